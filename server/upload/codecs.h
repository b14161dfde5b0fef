/* The compressions, behind one streaming interface. Their own libraries are used, because libarchive's gzip
 * filter does not check the CRC, and its xz filter has no limit on memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct codec_stream {
    const char *in;
    char *out;
    size_t in_left, out_left; /* below 4 GiB */
    bool is_last;             /* no input follows `in_left` */
};

enum codec_status { CODEC_MORE, CODEC_END, CODEC_DAMAGED, CODEC_NO_MEMORY, CODEC_WIDE_WINDOW };

enum { CODEC_MAX_WINDOW_MIB = 128 };

struct codec {
    const char *name, *ending;
    bool (*recognise)(const char *bytes, size_t size);
    void *(*open)(void); /* for one member; NULL when out of memory */
    enum codec_status (*step)(void *state, struct codec_stream *stream);
    void (*close)(void *state);
};

enum { CODEC_GZIP, CODEC_BZIP2, CODEC_XZ, CODEC_ZSTD, CODECS };

extern const struct codec upload_codecs[CODECS];
