/* Decompresses in bounded memory. What grows more than geometries do is first measured without being kept, so
 * a bomb is refused before it takes the limit's worth of memory. */
#include <stdlib.h>
#include <string.h>

#include "gpu/base/load_budget.h"
#include "server/upload/codecs.h"
#include "server/upload/files.h"

enum {
    STEP_BYTES = 1 << 20,
    TRUSTED_BYTES = 64 << 20, /* kept without being measured first, */
    TRUSTED_RATIO = 16,       /* with this many times the compressed size */
};

struct decompression {
    const struct codec *codec;
    const char *bytes, *next, *end;
    size_t room, limit, trusted;
    size_t total; /* of what has come out; `out` holds it all unless that is more than `trusted` */
    ARRAY(char) out;
    struct error *err;
};

static const struct codec *codec_of(const char *bytes, size_t size)
{
    for (size_t i = 0; i < CODECS; i++)
        if (upload_codecs[i].recognise(bytes, size))
            return &upload_codecs[i];
    return NULL;
}

bool upload_is_compressed(const char *bytes, size_t size)
{
    return codec_of(bytes, size) != NULL;
}

size_t upload_plain_length(const char *path)
{
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && dot > path && dot[-1] != '/' && i < CODECS; i++)
        if (strcasecmp(dot, upload_codecs[i].ending) == 0)
            return (size_t)(dot - path);
    return strlen(path);
}

static bool refuse(const struct decompression *job, enum codec_status status)
{
    if (status == CODEC_NO_MEMORY)
        return error_no_memory(job->err);
    if (status == CODEC_WIDE_WINDOW)
        return error_set(
            job->err, ERROR_TOO_LARGE,
            "the %s data needs a window past the limit of %d MiB; compress it with the usual settings",
            job->codec->name, CODEC_MAX_WINDOW_MIB);
    return error_set(job->err, ERROR_GEOMETRY,
                     "the %s data is %s at byte %td; with curl, send it with --data-binary, not --data",
                     job->codec->name, status == CODEC_DAMAGED ? "damaged" : "cut short",
                     job->next - job->bytes);
}

static bool read_member(struct decompression *job, void *state)
{
    for (;;) {
        job->out.count = job->total <= job->trusted ? job->total : 0;
        if (!load_budget_poll() || (job->out.count == job->out.capacity && !ARRAY_RESERVE(job->out, 4096)))
            return error_no_memory(job->err);
        size_t left = (size_t)(job->end - job->next), room = job->out.capacity - job->out.count;
        struct codec_stream stream = {job->next, job->out.items + job->out.count,
                                      left < STEP_BYTES ? left : STEP_BYTES,
                                      room < STEP_BYTES ? room : STEP_BYTES, left <= STEP_BYTES};
        enum codec_status status = job->codec->step(state, &stream);
        size_t made = (size_t)(stream.out - job->out.items) - job->out.count;
        bool is_stuck = made == 0 && stream.in == job->next;
        job->next = stream.in;
        job->total += made;
        if (job->total > job->room)
            return upload_too_large(job->limit, job->err);
        if (status == CODEC_END)
            return true;
        if (status != CODEC_MORE || is_stuck)
            return refuse(job, status);
    }
}

/* Parallel compressors write many members. What follows the last is ignored, as gzip(1) does. */
static bool read_members(struct decompression *job)
{
    bool ok = true;
    job->total = 0;
    for (job->next = job->bytes; ok && job->codec->recognise(job->next, (size_t)(job->end - job->next));) {
        void *state = job->codec->open();
        if (!state)
            return error_no_memory(job->err);
        ok = read_member(job, state);
        job->codec->close(state);
    }
    return ok;
}

char *upload_decompress_part(const char *bytes, size_t *size, size_t room, size_t limit, struct error *err)
{
    struct decompression job = {.codec = codec_of(bytes, *size),
                                .bytes = bytes,
                                .end = bytes + *size,
                                .room = room,
                                .limit = limit,
                                .trusted = TRUSTED_BYTES + TRUSTED_RATIO * *size,
                                .err = err};
    bool ok = read_members(&job);
    if (ok && job.total > job.trusted) {
        free(job.out.items);
        job.trusted = job.total;
        job.out.capacity = job.total + 1;
        job.out.items = malloc(job.out.capacity);
        ok = job.out.items ? read_members(&job) : error_no_memory(err);
    }
    if (!ok) {
        free(job.out.items);
        return NULL;
    }
    *size = job.total;
    char *fitted = realloc(job.out.items, job.total + 1);
    return fitted ? fitted : job.out.items;
}

char *upload_decompress(const char *bytes, size_t *size, size_t limit, struct error *err)
{
    return upload_decompress_part(bytes, size, limit, limit, err);
}
