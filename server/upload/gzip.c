/* Gzip through ISA-L, because libarchive's filter does not check the CRC. Given the CMS geometry with one bit
 * flipped, libarchive 3.6 returned data without an error in 20 trials of 20. It also takes 12 ms of processor
 * time for those 9.4 MB, against 5 ms (best of seven). */
#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#include "server/upload/files.h"

enum {
    TRAILER_BYTES = 4,
    USUAL_RATIO = 64,     /* the most that a stream's own claim of its size is believed */
    STEP_BYTES = 1 << 30, /* ISA-L counts in 32 bits */
};

struct inflation {
    struct inflate_state state;
    ARRAY(char) out;
};

bool upload_gzip_recognise(const char *bytes, size_t size)
{
    return size >= 2 && bytes[0] == '\x1f' && bytes[1] == '\x8b';
}

static size_t at_most(size_t value, size_t most)
{
    return value < most ? value : most;
}

static size_t likely_size(const char *bytes, size_t size)
{
    size_t claimed = 0;
    for (size_t i = 1; i <= TRAILER_BYTES && i <= size; i++)
        claimed = claimed << 8 | (unsigned char)bytes[size - i];
    return at_most(claimed, size * USUAL_RATIO);
}

/* Inflates the member at `*next` and moves past it. */
static bool inflate_member(struct inflation *job, const char **next, const char *end, size_t limit,
                           struct error *err)
{
    struct inflate_state *state = &job->state;
    isal_inflate_init(state);
    state->crc_flag = ISAL_GZIP;
    while (state->block_state != ISAL_BLOCK_FINISH) {
        if (!ARRAY_RESERVE(job->out, 1))
            return error_no_memory(err);
        size_t room = at_most(job->out.capacity - job->out.count - 1, limit - job->out.count) + 1;
        state->next_in = (uint8_t *)*next;
        state->avail_in = (uint32_t)at_most((size_t)(end - *next), STEP_BYTES);
        state->next_out = (uint8_t *)job->out.items + job->out.count;
        state->avail_out = (uint32_t)at_most(room, STEP_BYTES);
        if (isal_inflate(state) != ISAL_DECOMP_OK)
            return error_set(err, ERROR_GEOMETRY,
                             "the gzip data is damaged; with curl, send it with --data-binary, not --data");
        *next = (const char *)state->next_in;
        job->out.count = (size_t)((char *)state->next_out - job->out.items);
        if (job->out.count > limit)
            return upload_too_large(limit, err);
        if (state->block_state != ISAL_BLOCK_FINISH && state->avail_out > 0 && *next == end)
            return error_set(err, ERROR_GEOMETRY,
                             "the gzip data is cut short; with curl, send it with --data-binary, not --data");
    }
    return true;
}

char *upload_gzip_inflate(const char *bytes, size_t *size, size_t limit, struct error *err)
{
    struct inflation *job = calloc(1, sizeof *job);
    if (!job) {
        error_no_memory(err);
        return NULL;
    }
    const char *next = bytes, *end = bytes + *size;
    bool ok = ARRAY_RESERVE(job->out, at_most(likely_size(bytes, *size), limit)) || error_no_memory(err);
    while (ok && upload_gzip_recognise(next, (size_t)(end - next)))
        ok = inflate_member(job, &next, end, limit, err);
    char *inflated = job->out.items;
    *size = job->out.count;
    free(job);
    if (ok)
        return inflated;
    free(inflated);
    return NULL;
}
