/* The files of one stored geometry: the upload, its record and its description. */
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "api/encode/text.h"
#include "server/formats/formats.h"
#include "server/store/file.h"
#include "server/store/layout.h"
#include "server/timestamp.h"
#include "server/upload_options.h"

/* Format 2 is only for what a daemon that knows just format 1 could not read. */
enum { FIRST_FORMAT = 1, LATEST_FORMAT = 2 };
enum { MAX_RECORD_BYTES = 1 << 20, MAX_DESCRIPTION_BYTES = 64 << 20 };

/* Explains a file that is not as it should be. It may only have been deleted meanwhile. */
static bool damaged(struct store *store, const char *id, const char *file, const char *fault,
                    struct error *err)
{
    if (store_lacks(store, id))
        return error_set(err, ERROR_NOT_FOUND, "there is no geometry \"%s\"", id);
    return error_set(err, ERROR_GEOMETRY,
                     "the stored copy of geometry %s is damaged (\"%s\" %s): upload it again", id, file,
                     fault);
}

static bool unreadable(struct store *store, const char *id, const char *file, struct error *err)
{
    if (errno == ENOENT || errno == ENOTDIR || errno == EISDIR || errno == ESTALE)
        return damaged(store, id, file, "is missing", err);
    if (errno == EFBIG || errno == EIO)
        return damaged(store, id, file, "cannot be read", err);
    return store_failed(err, "read a stored geometry");
}

static char *read_part(struct store *store, const char *id, const char *file, size_t limit, size_t *size)
{
    return file_read(store->dir, store_path(GEOMETRIES_DIR, id, file).text, limit, size);
}

static json_int_t checksum(const char *text, size_t size)
{
    return (json_int_t)crc32_z(0, (const Bytef *)text, size);
}

static json_t *read_description(struct store *store, const char *id, json_int_t crc)
{
    size_t size;
    char *text = read_part(store, id, DESCRIPTION_FILE, MAX_DESCRIPTION_BYTES, &size);
    json_t *description = text && checksum(text, size) == crc ? json_loadb(text, size, 0, NULL) : NULL;
    free(text);
    return description;
}

/* Paths and options are any bytes and JSON is UTF-8, so other bytes, and '%', are written as %XX. */
static json_t *encode_option(const char *value)
{
    char *text = malloc(3 * strlen(value) + 1), *end = text;
    for (const unsigned char *c = (const unsigned char *)value; text && *c; c++)
        end += sprintf(end, *c == '%' || *c > '~' ? "%%%02X" : "%c", *c);
    json_t *encoded = text ? json_stringn(text, (size_t)(end - text)) : NULL;
    free(text);
    return encoded;
}

static bool decode_options(const json_t *root, struct upload_options *options, struct error *err)
{
    for (const char *const *name = upload_options_names; *name; name++) {
        const char *text = json_string_value(json_object_get(root, *name));
        char *value = text ? strdup(text) : NULL;
        if (text && !value)
            return error_no_memory(err);
        *upload_options_field(options, *name) = value ? text_percent_decode(value) : NULL;
    }
    return true;
}

static bool unpack_record(struct store *store, const char *id, json_t *root, struct store_record *record,
                          struct error *err)
{
    json_int_t format = json_integer_value(json_object_get(root, "format")), size, crc;
    const char *own_id, *created, *described_by;
    json_t *entry;
    if (format > LATEST_FORMAT)
        return error_set(err, ERROR_INTERNAL, "geometry %s was stored by a newer xrayd, in format %lld", id,
                         format);
    if (format < FIRST_FORMAT ||
        json_unpack(root, "{s:s, s:o, s:s, s:I, s:{s:s, s:I}}", "id", &own_id, "entry", &entry, "created",
                    &created, "size", &size, "description", "build", &described_by, "crc32", &crc) != 0 ||
        strcmp(own_id, id) != 0)
        return damaged(store, id, RECORD_FILE, "is not a valid record", err);
    struct stat status;
    if (fstatat(store->dir, store_path(GEOMETRIES_DIR, id, UPLOAD_FILE).text, &status, 0) != 0)
        return unreadable(store, id, UPLOAD_FILE, err);
    if (status.st_size != size)
        return damaged(store, id, UPLOAD_FILE, "has the wrong size", err);
    if (!decode_options(root, &record->options, err))
        return false;
    record->size = (size_t)size;
    snprintf(record->created, sizeof record->created, "%s", created);
    snprintf(record->described_by, sizeof record->described_by, "%s", described_by);
    record->description = read_description(store, id, crc);
    return true;
}

static bool read_record(struct store *store, const char *id, struct store_record *record, struct error *err)
{
    size_t size;
    char *text = read_part(store, id, RECORD_FILE, MAX_RECORD_BYTES, &size);
    if (!text)
        return unreadable(store, id, RECORD_FILE, err);
    json_t *root = json_loadb(text, size, 0, NULL);
    bool ok = unpack_record(store, id, root, record, err);
    json_decref(root);
    free(text);
    return ok;
}

bool store_read_record(struct store *store, const char *id, struct store_record *record, struct error *err)
{
    *record = (struct store_record){0};
    /* A geometry that is deleted and uploaded again while it is read looks damaged once. */
    return read_record(store, id, record, err) ||
           (err->kind == ERROR_GEOMETRY && read_record(store, id, record, err));
}

void store_read_created(struct store *store, const char *id, char created[STORE_TIME_SIZE])
{
    size_t size;
    char *text = read_part(store, id, RECORD_FILE, MAX_RECORD_BYTES, &size);
    json_t *root = text ? json_loadb(text, size, 0, NULL) : NULL;
    const char *time = json_string_value(json_object_get(root, "created"));
    snprintf(created, STORE_TIME_SIZE, "%s", time ? time : "");
    json_decref(root);
    free(text);
}

void store_record_free(struct store_record *record)
{
    for (const char *const *name = upload_options_names; *name; name++)
        free((char *)*upload_options_field(&record->options, *name));
    json_decref(record->description);
    *record = (struct store_record){0};
}

/* The limit of the day on unpacked size does not apply: what was once accepted stays readable. */
static bool unpack_upload(struct store *store, const char *id, struct store_upload *upload, size_t size,
                          const struct upload_options *options, struct error *err)
{
    upload->files = formats_open_with(upload->bytes, size, options, SIZE_MAX / 4, err);
    if (!upload->files && err->kind == ERROR_NO_MEMORY)
        return false;
    return (upload->files && strcmp(upload_id(upload->files), id) == 0) ||
           damaged(store, id, UPLOAD_FILE, "does not match the id", err);
}

static bool read_upload(struct store *store, const char *id, struct store_upload *upload, struct error *err)
{
    struct store_record record = {0};
    size_t size;
    bool ok = read_record(store, id, &record, err) &&
              ((upload->bytes = read_part(store, id, UPLOAD_FILE, record.size, &size))
                   ? unpack_upload(store, id, upload, size, &record.options, err)
                   : unreadable(store, id, UPLOAD_FILE, err));
    if (!ok)
        store_upload_free(upload);
    store_record_free(&record);
    return ok;
}

bool store_read_upload(struct store *store, const char *id, struct store_upload *upload, struct error *err)
{
    *upload = (struct store_upload){0};
    /* Twice, as for the record. */
    return read_upload(store, id, upload, err) ||
           (err->kind == ERROR_GEOMETRY && read_upload(store, id, upload, err));
}

void store_upload_free(struct store_upload *upload)
{
    if (upload->files)
        upload_free(upload->files);
    free(upload->bytes);
    *upload = (struct store_upload){0};
}

static bool are_same_options(struct upload_options first, struct upload_options second)
{
    for (const char *const *name = upload_options_names; *name; name++) {
        const char *a = *upload_options_field(&first, *name), *b = *upload_options_field(&second, *name);
        if (strcmp(a ? a : "", b ? b : "") != 0)
            return false;
    }
    return true;
}

bool store_verify_record(struct store *store, const struct store_addition *addition, bool *sound,
                         struct error *err)
{
    const char *id = upload_id(addition->files);
    struct store_record record = {0};
    struct store_upload stored = {0};
    size_t size;
    *sound = false;
    bool ok = read_record(store, id, &record, err) || err->kind == ERROR_GEOMETRY;
    bool same_options = are_same_options(record.options, *upload_options(addition->files));
    if (record.description && (stored.bytes = read_part(store, id, UPLOAD_FILE, record.size, &size)))
        *sound =
            (same_options && size == addition->size && memcmp(stored.bytes, addition->bytes, size) == 0) ||
            unpack_upload(store, id, &stored, size, &record.options, err);
    store_upload_free(&stored);
    store_record_free(&record);
    return ok;
}

static char *print_record(const struct store_addition *addition, const char *description)
{
    struct upload_options options = *upload_options(addition->files);
    int format = formats_fits_version_1(addition->files) ? FIRST_FORMAT : LATEST_FORMAT;
    json_t *root = json_pack("{s:i, s:s, s:n, s:s, s:I, s:{s:s, s:I}}", "format", format, "id",
                             upload_id(addition->files), "entry", "created", timestamp_now().text, "size",
                             (json_int_t)addition->size, "description", "build", addition->described_by,
                             "crc32", checksum(description, strlen(description)));
    bool ok = root != NULL;
    for (const char *const *name = upload_options_names; ok && *name; name++) {
        const char *value = *upload_options_field(&options, *name);
        ok = !value || json_object_set_new(root, *name, encode_option(value)) == 0;
    }
    char *text = ok ? json_dumps(root, JSON_INDENT(2)) : NULL;
    json_decref(root);
    return text;
}

bool store_write_record(struct store *store, const char *folder, const struct store_addition *addition,
                        int staged)
{
    const struct store_path upload = store_path(folder, UPLOAD_FILE, NULL);
    char *description = json_dumps(addition->description, JSON_COMPACT);
    char *record = description ? print_record(addition, description) : NULL;
    errno = ENOMEM;
    bool ok = record && mkdirat(store->dir, folder, 0777) == 0 &&
              ((staged >= 0 && file_link_staged(staged, store->dir, upload.text)) ||
               file_write(store->dir, upload.text, addition->bytes, addition->size)) &&
              file_write(store->dir, store_path(folder, DESCRIPTION_FILE, NULL).text, description,
                         strlen(description)) &&
              file_write(store->dir, store_path(folder, RECORD_FILE, NULL).text, record, strlen(record)) &&
              file_sync_directory(store->dir, folder);
    int cause = errno;
    free(record);
    free(description);
    errno = cause;
    return ok;
}
