#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "server/upload/files.h"

enum {
    GZIP_LAYERS = 2,                           /* a client may compress a .gz again */
    TAR_OVERHEAD = UPLOAD_MAX_FILES * 4 * 512, /* headers and padding, which are not files */
    HINT_BYTES = 512,
    NAME_BYTES = 512,
};

static const char single_file_name[] = "upload.gdml";
static const char *const usual_endings[] = {".gdml", ".xml", ".gz", ".tgz", ".tar", ".zip"};

static const struct {
    const char *start, *what;
} other_formats[] = {
    {"BZh", "compressed with bzip2"},
    {"\xfd\x37zXZ", "compressed with xz"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd"},
    {"\x1f\x8b", "gzipped more than twice"},
    {"7z\xbc\xaf", "a 7z archive"},
    {"Rar!", "a RAR archive"},
    {"root", "a ROOT file (TGeoManager::Export writes GDML)"},
    {"ISO-10303", "a STEP file"},
};

bool unpacked_too_large(size_t limit, struct error *err)
{
    return error_set(err, ERROR_TOO_LARGE, "the upload unpacks to more than the limit of %zu bytes", limit);
}

static bool is_only_a_file_name(const char *bytes, size_t size)
{
    for (size_t i = 0; size < NAME_BYTES && i < COUNT(usual_endings); i++) {
        size_t length = strlen(usual_endings[i]);
        if (size > length && memcmp(bytes + size - length, usual_endings[i], length) == 0)
            return !memchr(bytes, '<', size);
    }
    return false;
}

static bool take_single_file(struct upload *upload, const char *bytes, size_t size, size_t limit,
                             struct error *err)
{
    if (size == 0)
        return error_set(err, ERROR_GEOMETRY, "the upload is empty");
    if (size > limit)
        return unpacked_too_large(limit, err);
    if (is_only_a_file_name(bytes, size))
        return error_set(err, ERROR_GEOMETRY,
                         "the upload is a file's name, not its content; with curl, write @%.*s", (int)size,
                         bytes);
    for (size_t i = 0; i < COUNT(other_formats); i++) {
        size_t length = strlen(other_formats[i].start);
        if (size >= length && memcmp(bytes, other_formats[i].start, length) == 0)
            return error_set(err, ERROR_GEOMETRY,
                             "the upload is %s; send GDML, gzipped GDML, or a zip, tar or tar.gz",
                             other_formats[i].what);
    }
    upload->unpacked_size = size;
    return ARRAY_PUSH(upload->files, (struct upload_file){single_file_name, bytes, size}) ||
           error_no_memory(err);
}

static bool unpack(struct upload *upload, const char *bytes, size_t size, size_t limit, struct error *err)
{
    size_t gzip_limit = limit < SIZE_MAX / 2 ? limit + TAR_OVERHEAD : limit;
    for (int layer = 0; layer < GZIP_LAYERS && is_gzip(bytes, size); layer++) {
        char *inflated = gzip_inflate(bytes, &size, gzip_limit, err);
        if (!inflated)
            return err->kind == ERROR_TOO_LARGE && unpacked_too_large(limit, err);
        free(upload->inflated);
        bytes = upload->inflated = inflated;
    }
    upload->is_archive = is_archive(bytes, size);
    if (!upload->is_archive)
        return take_single_file(upload, bytes, size, limit, err);
    bool ok = archive_unpack(upload, bytes, size, limit, err);
    free(upload->inflated);
    upload->inflated = NULL;
    return ok;
}

static bool choose_main_file(struct upload *upload, const char *entry, struct error *err)
{
    if (!upload->is_archive) {
        upload->main = upload->files.items;
        return true;
    }
    if (!path_index(upload))
        return error_no_memory(err);
    if (!entry) {
        upload->main = entry_find(upload, err);
        return upload->main;
    }
    char hint[HINT_BYTES];
    upload->main = path_find(upload, NULL, NULL, entry);
    return upload->main || error_set(err, ERROR_GEOMETRY, "entry: the archive has no file \"%.200s\"%s",
                                     entry, path_hint(upload, entry, hint, sizeof hint));
}

static void hash_field(struct sha256_ctx *hash, const char *bytes, size_t size)
{
    uint8_t length[8];
    for (size_t i = 0; i < sizeof length; i++)
        length[i] = (uint8_t)((uint64_t)size >> 8 * i);
    sha256_update(hash, sizeof length, length);
    sha256_update(hash, size, (const uint8_t *)bytes);
}

/* Stored geometries are known by this, so it must never change. docs/gdml.md gives the method. */
static void compute_id(struct upload *upload)
{
    struct sha256_ctx hash;
    sha256_init(&hash);
    hash_field(&hash, upload->main->path, strlen(upload->main->path));
    for (size_t i = 0; i < upload->files.count; i++) {
        const struct upload_file *file = &upload->files.items[i];
        hash_field(&hash, file->path, strlen(file->path));
        hash_field(&hash, file->bytes, file->size);
    }
    uint8_t digest[UPLOAD_ID_LENGTH / 2];
    sha256_digest(&hash, sizeof digest, digest);
    base16_encode_update(upload->id, sizeof digest, digest);
}

struct upload *upload_open(const void *bytes, size_t size, const char *entry, size_t max_unpacked,
                           struct error *err)
{
    struct upload *upload = calloc(1, sizeof *upload);
    if (!upload) {
        error_no_memory(err);
        return NULL;
    }
    if (!unpack(upload, bytes, size, max_unpacked, err) || !choose_main_file(upload, entry, err)) {
        if (err->kind == ERROR_GEOMETRY && !*err->file) /* clients may count on a place */
            error_locate(err, upload->is_archive ? "upload" : single_file_name, 1);
        upload_free(upload);
        return NULL;
    }
    compute_id(upload);
    return upload;
}

void upload_free(struct upload *upload)
{
    if (!upload)
        return;
    free(upload->inflated);
    free(upload->files.items);
    arena_free(&upload->arena);
    free(upload);
}

const char *upload_id(const struct upload *upload)
{
    return upload->id;
}

const char *upload_entry(const struct upload *upload)
{
    return upload->is_archive ? upload->main->path : NULL;
}

const struct upload_file *upload_main_file(const struct upload *upload)
{
    return upload->main;
}

size_t upload_unpacked_size(const struct upload *upload)
{
    return upload->unpacked_size;
}

const struct upload_file *upload_include(const struct upload *upload, enum include_kind kind,
                                         const char *including, const char *path, struct error *err)
{
    if (!upload->is_archive) {
        error_set(
            err, ERROR_GEOMETRY,
            "the included file \"%.200s\" is missing: upload an archive (zip, tar or tar.gz) of the main "
            "file and all that it includes",
            path);
        return NULL;
    }
    const char *main_path = upload->main->path;
    const struct upload_file *file = kind == INCLUDE_MODULE ? path_find(upload, main_path, including, path)
                                                            : path_find(upload, including, main_path, path);
    char hint[HINT_BYTES];
    if (!file)
        error_set(err, ERROR_GEOMETRY,
                  "the included file \"%.200s\" is missing: upload an archive that holds it at that path%s",
                  path, path_hint(upload, path, hint, sizeof hint));
    return file;
}
