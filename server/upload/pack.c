/* Writes files as the bytes of an upload. */
#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>
#include <string.h>

#include "server/upload/files.h"

typedef ARRAY(char) packed_bytes;

static la_ssize_t append(struct archive *archive, void *context, const void *bytes, size_t size)
{
    (void)archive;
    packed_bytes *out = context;
    if (!ARRAY_RESERVE(*out, size))
        return -1;
    memcpy(out->items + out->count, bytes, size);
    out->count += size;
    return (la_ssize_t)size;
}

static bool write_file(struct archive *archive, const struct upload_file *file)
{
    enum { STEP_BYTES = 1 << 20 };
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        return false;
    archive_entry_copy_pathname(entry, file->legacy_path ? file->legacy_path : file->path);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)file->size);
    bool ok = archive_write_header(archive, entry) >= ARCHIVE_WARN;
    archive_entry_free(entry);
    for (size_t at = 0; ok && at < file->size; at += STEP_BYTES)
        ok = archive_write_data(archive, file->bytes + at,
                                file->size - at < STEP_BYTES ? file->size - at : STEP_BYTES) > 0;
    return ok;
}

char *upload_pack(const struct upload *upload, bool is_gzipped, size_t *size, struct error *err)
{
    packed_bytes out = {0};
    struct archive *archive = archive_write_new();
    /* GNU's format takes a path of any length as bytes, whatever the locale. */
    bool ok = archive &&
              (upload->is_archive ? archive_write_set_format_gnutar(archive)
                                  : archive_write_set_format_raw(archive)) == ARCHIVE_OK &&
              (!is_gzipped ||
               (archive_write_add_filter_gzip(archive) == ARCHIVE_OK &&
                archive_write_set_options(archive, "compression-level=1,!timestamp") == ARCHIVE_OK)) &&
              archive_write_set_bytes_in_last_block(archive, 1) == ARCHIVE_OK &&
              archive_write_open(archive, &out, NULL, append, NULL) == ARCHIVE_OK;
    for (size_t i = 0; ok && i < upload->files.count; i++)
        ok = write_file(archive, &upload->files.items[i]);
    ok = ok && archive_write_close(archive) == ARCHIVE_OK;
    archive_write_free(archive);
    *size = out.count;
    if (ok)
        return out.items;
    free(out.items);
    error_no_memory(err);
    return NULL;
}
