#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <nettle/version.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "server/upload/files.h"

enum {
    GZIP_LAYERS = 2,                           /* a client may compress a .gz again */
    TAR_OVERHEAD = UPLOAD_MAX_FILES * 4 * 512, /* headers and padding, which are not files */
    HINT_BYTES = 512,
};

bool upload_too_large(size_t limit, struct error *err)
{
    return error_set(err, ERROR_TOO_LARGE, "the upload unpacks to more than the limit of %zu bytes", limit);
}

static bool take_single_file(struct upload *upload, const char *bytes, size_t size, size_t limit,
                             struct error *err)
{
    if (size == 0)
        return error_set(err, ERROR_GEOMETRY, "the upload is empty");
    if (size > limit)
        return upload_too_large(limit, err);
    upload->unpacked_size = size;
    return ARRAY_PUSH(upload->files, (struct upload_file){.path = "upload", .bytes = bytes, .size = size}) ||
           error_no_memory(err);
}

static bool unpack(struct upload *upload, const char *bytes, size_t size, size_t limit, struct error *err)
{
    size_t gzip_limit = limit < SIZE_MAX / 2 ? limit + TAR_OVERHEAD : limit;
    for (int layer = 0; layer < GZIP_LAYERS && upload_gzip_recognise(bytes, size); layer++) {
        char *inflated = upload_gzip_inflate(bytes, &size, gzip_limit, err);
        if (!inflated)
            return err->kind == ERROR_TOO_LARGE && upload_too_large(limit, err);
        free(upload->inflated);
        bytes = upload->inflated = inflated;
    }
    upload->is_archive = upload_archive_recognise(bytes, size);
    if (!upload->is_archive)
        return take_single_file(upload, bytes, size, limit, err);
    bool ok = upload_archive_unpack(upload, bytes, size, limit, err) &&
              (upload_index(upload) || error_no_memory(err));
    free(upload->inflated);
    upload->inflated = NULL;
    return ok;
}

static void hash_field(struct sha256_ctx *hash, const char *bytes, size_t size)
{
    uint8_t length[8];
    for (size_t i = 0; i < sizeof length; i++)
        length[i] = (uint8_t)((uint64_t)size >> 8 * i);
    sha256_update(hash, sizeof length, length);
    sha256_update(hash, size, (const uint8_t *)bytes);
}

/* Nettle 4 takes no length, and always writes the whole digest. */
static void hash_finish(struct sha256_ctx *hash, uint8_t digest[SHA256_DIGEST_SIZE])
{
#if NETTLE_VERSION_MAJOR >= 4
    sha256_digest(hash, digest);
#else
    sha256_digest(hash, SHA256_DIGEST_SIZE, digest);
#endif
}

uint64_t upload_hash(const void *bytes, size_t size)
{
    struct sha256_ctx hash;
    uint8_t digest[SHA256_DIGEST_SIZE];
    uint64_t start;
    sha256_init(&hash);
    sha256_update(&hash, size, bytes);
    hash_finish(&hash, digest);
    memcpy(&start, digest, sizeof start);
    return start;
}

/* It is hashed like a file, under a name that no file can have. */
static void hash_option(struct sha256_ctx *hash, const char *name, const char *value)
{
    if (!value)
        return;
    hash_field(hash, name, strlen(name));
    hash_field(hash, value, strlen(value));
}

/* Stored geometries are known by this, so it must never change. docs/formats.md gives the method. */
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
    hash_option(&hash, "/material", upload->options.material);
    hash_option(&hash, "/object", upload->options.object);
    hash_option(&hash, "/unit", upload->options.unit);
    uint8_t digest[SHA256_DIGEST_SIZE];
    hash_finish(&hash, digest);
    base16_encode_update(upload->id, UPLOAD_ID_LENGTH / 2, digest);
}

struct upload *upload_unpack(const void *bytes, size_t size, size_t max_unpacked, struct error *err)
{
    struct upload *upload = calloc(1, sizeof *upload);
    if (!upload) {
        error_no_memory(err);
        return NULL;
    }
    if (unpack(upload, bytes, size, max_unpacked, err))
        return upload;
    if (err->kind == ERROR_GEOMETRY && upload->is_archive)
        error_locate(err, "upload", 1);
    upload_free(upload);
    return NULL;
}

void upload_free(struct upload *upload)
{
    if (!upload)
        return;
    free(upload->inflated);
    free(upload->files.items);
    free(upload->aliases.items);
    arena_free(&upload->arena);
    free(upload);
}

bool upload_is_archive(const struct upload *upload)
{
    return upload->is_archive;
}

const struct upload_file *upload_files(const struct upload *upload, size_t *count)
{
    *count = upload->files.count;
    return upload->files.items;
}

static bool keep_option(struct upload *upload, const char *value, const char **kept)
{
    *kept = value ? arena_string(&upload->arena, value) : NULL;
    return *kept || !value;
}

bool upload_set_main_file(struct upload *upload, const struct upload_file *file, const char *single_path,
                          const struct upload_options *options, struct error *err)
{
    if (!keep_option(upload, options->material, &upload->options.material) ||
        !keep_option(upload, options->unit, &upload->options.unit) ||
        !keep_option(upload, options->object, &upload->options.object))
        return error_no_memory(err);
    if (!upload->is_archive)
        upload->files.items[0].path = single_path;
    upload->main = file;
    upload->options.entry = upload_entry(upload);
    compute_id(upload);
    return true;
}

const struct upload_options *upload_options(const struct upload *upload)
{
    return &upload->options;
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

const struct upload_file *upload_include(const struct upload *upload, enum upload_search_order order,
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
    const struct upload_file *file = order == UPLOAD_MAIN_FIRST
                                         ? upload_find(upload, main_path, including, path)
                                         : upload_find(upload, including, main_path, path);
    char hint[HINT_BYTES];
    if (!file)
        error_set(err, ERROR_GEOMETRY,
                  "the included file \"%.200s\" is missing: upload an archive that holds it at that path%s",
                  path, upload_hint(upload, path, hint, sizeof hint));
    return file;
}
