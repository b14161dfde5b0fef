#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/base/load_budget.h"
#include "server/upload/files.h"

enum {
    TAR_BLOCK = 512,
    TAR_MAGIC_AT = 257,
    TAR_CHECKSUM_AT = 148,
    TAR_CHECKSUM_BYTES = 8,
    READ_BYTES = 1 << 16,
    LINK_HOPS = 8
};

struct packed_member {
    struct upload_file file;
    const char *link; /* the path whose bytes it has, or NULL */
    size_t order;
};

struct unpacking {
    struct upload *upload;
    struct archive *archive;
    size_t limit;
    bool is_measuring; /* the members' stated sizes are added up, and nothing is kept */
    ARRAY(struct packed_member) members;
    ARRAY(char) buffer;
    struct error *err;
};

/* The sum of a tar header's bytes, with blanks for the checksum itself. Some old tars add signed bytes. */
static bool has_tar_checksum(const char *header)
{
    char field[TAR_CHECKSUM_BYTES + 1] = "";
    memcpy(field, header + TAR_CHECKSUM_AT, TAR_CHECKSUM_BYTES);
    long stated = strtol(field, NULL, 8), sum = 0, signed_sum = 0;
    for (size_t i = 0; i < TAR_BLOCK; i++) {
        bool in_field = i >= TAR_CHECKSUM_AT && i < TAR_CHECKSUM_AT + TAR_CHECKSUM_BYTES;
        sum += in_field ? ' ' : (unsigned char)header[i];
        signed_sum += in_field ? ' ' : (signed char)header[i];
    }
    return stated > 0 && (stated == sum || stated == signed_sum);
}

bool upload_archive_recognise(const char *bytes, size_t size)
{
    if (size >= 4 && (memcmp(bytes, "PK\3\4", 4) == 0 || memcmp(bytes, "PK\5\6", 4) == 0))
        return true;
    /* A tar's checksum ends in a zero. The oldest tars have zeros for a magic, as much other data has. */
    if (size < TAR_BLOCK || !memchr(bytes + TAR_CHECKSUM_AT + TAR_CHECKSUM_BYTES - 2, 0, 2))
        return false;
    return memcmp(bytes + TAR_MAGIC_AT, "ustar", 5) == 0 ||
           (memcmp(bytes + TAR_MAGIC_AT, "\0\0\0\0", 5) == 0 && has_tar_checksum(bytes));
}

static bool damaged(struct unpacking *job)
{
    const char *why = archive_error_string(job->archive);
    return error_set(job->err, ERROR_GEOMETRY, "the archive is damaged or cut short: %s",
                     why ? why : "it cannot be read");
}

/* What macOS and Windows add to an archive by themselves. */
static bool is_litter(const char *path)
{
    const char *name = basename(path);
    return strncmp(path, "__MACOSX/", strlen("__MACOSX/")) == 0 || strncmp(name, "._", 2) == 0 ||
           strcmp(name, ".DS_Store") == 0 || strcmp(name, "Thumbs.db") == 0 ||
           strcmp(name, "desktop.ini") == 0;
}

/* Keeps a path as UTF-8, in its plain form. It stays NULL if it leads out of the archive. */
static bool keep_path(struct unpacking *job, const char *beside, const char *raw, struct upload_file *file)
{
    char path[UPLOAD_MAX_PATH], joined[UPLOAD_MAX_PATH];
    bool is_legacy;
    if (!upload_path_decode(raw, path, &is_legacy, job->err))
        return false;
    if (!upload_path_join(beside, path, joined))
        return true;
    file->path = arena_string(&job->upload->arena, joined);
    file->legacy_path = is_legacy ? arena_string(&job->upload->arena, raw) : NULL;
    return (file->path && (file->legacy_path || !is_legacy)) || error_no_memory(job->err);
}

static bool charge(struct unpacking *job, size_t bytes)
{
    if (bytes > job->limit - job->upload->unpacked_size)
        return upload_too_large(job->limit, job->err);
    job->upload->unpacked_size += bytes;
    return true;
}

static bool read_bytes(struct unpacking *job, struct archive_entry *entry, struct upload_file *file)
{
    if (archive_entry_is_encrypted(entry))
        return error_set(job->err, ERROR_GEOMETRY, "\"%s\" is encrypted; pack it without a password",
                         file->path);
    if (job->is_measuring)
        return archive_entry_size(entry) <= 0 || charge(job, (size_t)archive_entry_size(entry));
    job->buffer.count = 0;
    for (la_ssize_t got = 1; got > 0; job->buffer.count += (size_t)got) {
        if (!load_budget_poll() || !ARRAY_RESERVE(job->buffer, READ_BYTES))
            return error_no_memory(job->err);
        got = archive_read_data(job->archive, job->buffer.items + job->buffer.count, READ_BYTES);
        if (got < 0)
            return damaged(job);
        if (!charge(job, (size_t)got))
            return false;
    }
    file->size = job->buffer.count;
    file->bytes = arena_copy(&job->upload->arena, job->buffer.items, file->size, 1);
    return file->bytes || error_no_memory(job->err);
}

static bool read_member(struct unpacking *job, struct archive_entry *entry)
{
    const char *raw = archive_entry_pathname(entry);
    const char *hard = archive_entry_hardlink(entry), *soft = archive_entry_symlink(entry);
    struct packed_member member = {.order = job->members.count};
    if (!raw || (!hard && !soft && archive_entry_filetype(entry) != AE_IFREG))
        return true;
    if (!keep_path(job, NULL, raw, &member.file))
        return false;
    if (!member.file.path || is_litter(member.file.path))
        return true;
    struct upload_file target = {0};
    bool ok = hard   ? keep_path(job, NULL, hard, &target)
              : soft ? keep_path(job, member.file.path, soft, &target)
                     : read_bytes(job, entry, &member.file);
    member.link = target.path;
    return ok && (ARRAY_PUSH(job->members, member) || error_no_memory(job->err));
}

static bool read_members(struct unpacking *job, const char *bytes, size_t size)
{
    archive_read_support_format_tar(job->archive);
    archive_read_support_format_zip(job->archive);
    if (archive_read_open_memory(job->archive, bytes, size) != ARCHIVE_OK)
        return damaged(job);
    for (size_t count = 0;; count++) {
        struct archive_entry *entry;
        int status = archive_read_next_header(job->archive, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return damaged(job);
        if (count == UPLOAD_MAX_FILES)
            return error_set(job->err, ERROR_TOO_LARGE, "the archive holds more than the limit of %d files",
                             UPLOAD_MAX_FILES);
        if (!read_member(job, entry))
            return false;
    }
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct packed_member *)a)->file.path, ((const struct packed_member *)b)->file.path);
}

static int by_path_then_newest(const void *a, const void *b)
{
    int order = by_path(a, b);
    return order                                                                                 ? order
           : ((const struct packed_member *)a)->order > ((const struct packed_member *)b)->order ? -1
                                                                                                 : 1;
}

/* Of members with one path the last counts, as when unpacking to a disk. */
static void sort_members(struct unpacking *job)
{
    struct packed_member *members = job->members.items;
    qsort(members, job->members.count, sizeof *members, by_path_then_newest);
    size_t kept = 0;
    for (size_t i = 0; i < job->members.count; i++)
        if (kept == 0 || by_path(&members[kept - 1], &members[i]) != 0)
            members[kept++] = members[i];
    job->members.count = kept;
}

/* A link to a member has that member's bytes; any other link is left out. */
static bool list_files(struct unpacking *job)
{
    for (size_t i = 0; i < job->members.count; i++) {
        const struct packed_member *member = &job->members.items[i], *target = member;
        for (int hop = 0; target && target->link && hop < LINK_HOPS; hop++)
            target = bsearch(&(struct packed_member){.file.path = target->link}, job->members.items,
                             job->members.count, sizeof *member, by_path);
        if (!target || !target->file.bytes)
            continue;
        if (target != member && !charge(job, target->file.size))
            return false;
        struct upload_file file = {member->file.path, target->file.bytes, target->file.size,
                                   member->file.legacy_path};
        if (!ARRAY_PUSH(job->upload->files, file))
            return error_no_memory(job->err);
    }
    return true;
}

static bool read_archive(struct unpacking *job, const char *bytes, size_t size, bool is_measuring)
{
    job->is_measuring = is_measuring;
    job->members.count = job->upload->unpacked_size = 0;
    job->archive = archive_read_new();
    bool ok = job->archive ? read_members(job, bytes, size) : error_no_memory(job->err);
    archive_read_free(job->archive);
    return ok;
}

bool upload_archive_unpack(struct upload *upload, const char *bytes, size_t size, size_t limit,
                           struct error *err)
{
    struct unpacking job = {.upload = upload, .limit = limit, .err = err};
    /* libarchive gives paths in the thread's locale, and none for one that this cannot spell. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    bool ok = read_archive(&job, bytes, size, true) && read_archive(&job, bytes, size, false);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    if (ok && job.members.count > 0) {
        sort_members(&job);
        ok = list_files(&job);
    }
    free(job.members.items);
    free(job.buffer.items);
    return ok && (upload->files.count > 0 || error_set(err, ERROR_GEOMETRY, "the archive holds no files"));
}
