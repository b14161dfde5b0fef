/* The files of one upload, unpacked in memory: a file, a zip or a tar, compressed or not.
 * What they hold is for server/formats to say. */
#pragma once

#include <stddef.h>

#include "gpu/base/error.h"

enum {
    UPLOAD_ID_LENGTH = 32,
    UPLOAD_MAX_FILES = 10000, /* members of an archive, folders included */
    UPLOAD_MAX_PATH = 1024,   /* bytes, with the final 0 */
};

struct upload;

struct upload_file {
    const char *path; /* UTF-8, from the archive's root, with "/" between its parts */
    const char *bytes;
    size_t size;
    const char *legacy_path; /* as the archive spells it, if that is not UTF-8; else NULL */
};

/* What a user may say about an upload. NULL is not given. */
struct upload_options {
    const char *entry;    /* an archive's main file */
    const char *material; /* of a mesh */
    const char *unit;     /* of the lengths in a mesh or a ROOT file */
    const char *object;   /* which geometry of a ROOT file */
};

/* The bytes must outlive the result. More than `max_unpacked` bytes of files is ERROR_TOO_LARGE. */
struct upload *upload_unpack(const void *bytes, size_t size, size_t max_unpacked, struct error *err);
/* An archive of at least one file, whose paths and bytes must outlive the result. */
struct upload *upload_of_files(const struct upload_file *files, size_t count, struct error *err);
void upload_free(struct upload *upload);
/* Bytes that unpack to the same files: a tar, or the single file. The caller frees them. */
char *upload_pack(const struct upload *upload, bool is_gzipped, size_t *size, struct error *err);

/* With gzip, bzip2, xz or zstd. */
bool upload_is_compressed(const char *bytes, size_t size);
/* For such bytes. Replaces `size` and returns bytes that the caller frees. Past `limit` it is
 * ERROR_TOO_LARGE. */
char *upload_decompress(const char *bytes, size_t *size, size_t limit, struct error *err);
/* The length of a path without ".gz" or the like. */
size_t upload_plain_length(const char *path);
bool upload_archive_recognise(const char *bytes, size_t size);

bool upload_has_compressed_members(const struct upload *upload);
/* Puts the content of each in its place, under its plain path. Choose the main file afterwards. */
bool upload_expand_members(struct upload *upload, size_t limit, struct error *err);
/* Whether it took more than gzip around the whole to come to these files. */
bool upload_needs_more_than_gzip(const struct upload *upload);

bool upload_is_archive(const struct upload *upload);
/* At least one, in bytewise order of their paths. */
const struct upload_file *upload_files(const struct upload *upload, size_t *count);
/* The sum of the files' sizes. */
size_t upload_unpacked_size(const struct upload *upload);
/* What upload_unpack() was given, for a format with compression of its own. */
size_t upload_unpacked_limit(const struct upload *upload);

/* Tries `path` beside each of two files (NULL: not there), then from the root. If none is exact, a path that
 * differs only in case, Unicode normal form or code page will do, provided that just one does. */
const struct upload_file *upload_find(const struct upload *upload, const char *first, const char *second,
                                      const char *path);
/* The same, but "a.gdml.gz" also finds "a.gdml", which it has become. */
const struct upload_file *upload_find_member(const struct upload *upload, const char *first,
                                             const char *second, const char *path);
/* Writes `path`, taken from the folder of the file `beside` (NULL: the root), without "." or "..". False if
 * it leaves the archive or is too long. */
bool upload_path_join(const char *beside, const char *path, char joined[UPLOAD_MAX_PATH]);
/* Writes a "did you mean" with the files nearest to `path`. */
const char *upload_hint(const struct upload *upload, const char *path, char *text, size_t size);

/* Chooses one of the files, copies the options and computes the id; everything below needs it. A file that
 * came without an archive gets the path `single_path`, which must outlive the upload. */
bool upload_set_main_file(struct upload *upload, const struct upload_file *file, const char *single_path,
                          const struct upload_options *options, struct error *err);

/* Hex digits of a hash of the unpacked files, the entry and the options; wrapping does not change it. */
const char *upload_id(const struct upload *upload);
/* The options that open the same bytes as the same upload again. Their entry is upload_entry(). */
const struct upload_options *upload_options(const struct upload *upload);
/* The main file's path in the archive; NULL if the upload is a single file. */
const char *upload_entry(const struct upload *upload);
const struct upload_file *upload_main_file(const struct upload *upload);

enum upload_search_order {
    UPLOAD_INCLUDER_FIRST, /* tried from the including file's folder, the main file's, then the root */
    UPLOAD_MAIN_FIRST,     /* tried from the main file's folder, the including file's, then the root */
};

/* The file that the one at `including` means by `path`. Fills `err`, without a place, if there is none. */
const struct upload_file *upload_include(const struct upload *upload, enum upload_search_order order,
                                         const char *including, const char *path, struct error *err);

/* Gives the file at `path` beside `first` or else `second`; or NULL, with `err` filled. */
typedef const struct upload_file *upload_source(void *context, const char *first, const char *second,
                                                const char *path, struct error *err);
/* Has upload_include() ask `source`. Only for learning what a file on disk needs: never for a client's bytes.
 */
void upload_set_source(struct upload *upload, upload_source *source, void *context);
