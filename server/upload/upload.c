#include <nettle/base16.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/base/load_budget.h"
#include "server/sha256.h"
#include "server/upload/codecs.h"
#include "server/upload/files.h"

enum {
    LAYERS = 2,                                /* a client may compress a .gz again */
    TAR_OVERHEAD = UPLOAD_MAX_FILES * 4 * 512, /* headers and padding, which are not files */
    HINT_BYTES = 512,
    HASH_STEP_BYTES = 1 << 20,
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
    for (int layer = 0; layer < LAYERS && upload_is_compressed(bytes, size); layer++) {
        upload->needs_more_than_gzip |= !upload_codecs[CODEC_GZIP].recognise(bytes, size);
        char *inflated = upload_decompress_part(
            bytes, &size, limit < SIZE_MAX / 2 ? limit + TAR_OVERHEAD : limit, limit, err);
        if (!inflated)
            return false;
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
    for (size_t at = 0; at < size && load_budget_poll(); at += HASH_STEP_BYTES)
        sha256_update(hash, size - at < HASH_STEP_BYTES ? size - at : HASH_STEP_BYTES,
                      (const uint8_t *)bytes + at);
}

uint64_t upload_hash(const void *bytes, size_t size)
{
    struct sha256_ctx hash;
    uint8_t digest[SHA256_DIGEST_SIZE];
    uint64_t start;
    sha256_init(&hash);
    sha256_update(&hash, size, bytes);
    sha256_finish(&hash, digest);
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
    sha256_finish(&hash, digest);
    base16_encode_update(upload->id, UPLOAD_ID_LENGTH / 2, digest);
}

struct upload *upload_unpack(const void *bytes, size_t size, size_t max_unpacked, struct error *err)
{
    struct upload *upload = calloc(1, sizeof *upload);
    if (!upload) {
        error_no_memory(err);
        return NULL;
    }
    upload->limit = max_unpacked;
    if (unpack(upload, bytes, size, max_unpacked, err))
        return upload;
    if (err->kind == ERROR_GEOMETRY && upload->is_archive)
        error_locate(err, "upload", 1);
    upload_free(upload);
    return NULL;
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct upload_file *)a)->path, ((const struct upload_file *)b)->path);
}

bool upload_sort_files(struct upload *upload, struct error *err)
{
    struct upload_file *files = upload->files.items;
    qsort(files, upload->files.count, sizeof *files, by_path);
    for (size_t i = 1; i < upload->files.count; i++)
        if (by_path(&files[i - 1], &files[i]) == 0)
            return error_set(err, ERROR_GEOMETRY,
                             "the archive holds \"%.200s\" twice, compressed in two ways", files[i].path);
    upload->aliases.count = 0;
    return upload_index(upload) || error_no_memory(err);
}

struct upload *upload_of_files(const struct upload_file *files, size_t count, struct error *err)
{
    struct upload *upload = calloc(1, sizeof *upload);
    if (!upload || !ARRAY_RESERVE(upload->files, count)) {
        free(upload);
        error_no_memory(err);
        return NULL;
    }
    upload->is_archive = true;
    for (size_t i = 0; i < count; i++) {
        upload->files.items[upload->files.count++] = files[i];
        upload->unpacked_size += files[i].size;
    }
    if (upload_sort_files(upload, err))
        return upload;
    upload_free(upload);
    return NULL;
}

void upload_free(struct upload *upload)
{
    if (!upload)
        return;
    free(upload->inflated);
    for (size_t i = 0; i < upload->buffers.count; i++)
        free(upload->buffers.items[i]);
    free((void *)upload->buffers.items);
    free(upload->files.items);
    free(upload->aliases.items);
    arena_free(&upload->arena);
    free(upload);
}

bool upload_is_archive(const struct upload *upload)
{
    return upload->is_archive;
}

bool upload_needs_more_than_gzip(const struct upload *upload)
{
    return upload->needs_more_than_gzip;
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
    return load_budget_poll() || error_no_memory(err);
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

size_t upload_unpacked_limit(const struct upload *upload)
{
    return upload->limit;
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
    const char *first = order == UPLOAD_MAIN_FIRST ? upload->main->path : including;
    const char *second = order == UPLOAD_MAIN_FIRST ? including : upload->main->path;
    if (upload->source)
        return upload->source(upload->source_context, first, second, path, err);
    const struct upload_file *file = upload_find_member(upload, first, second, path);
    char hint[HINT_BYTES];
    if (!file)
        error_set(err, ERROR_GEOMETRY,
                  "the included file \"%.200s\" is missing: upload an archive that holds it at that path%s",
                  path, upload_hint(upload, path, hint, sizeof hint));
    return file;
}

void upload_set_source(struct upload *upload, upload_source *source, void *context)
{
    upload->source = source;
    upload->source_context = context;
}
