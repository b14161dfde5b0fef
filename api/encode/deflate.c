#include "api/encode/deflate.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "gpu/base/cores.h"
#include "gpu/base/parallel.h"

enum {
    STRIP_BYTES = 192 << 10, /* the least that is worth a thread */
    BAND_BYTES = 128 << 10,  /* filtered at a time, so that they are still in the cache when deflated */
    CHUNK_BYTES = 64 << 10,
    OPENING_BYTES = 8,
    LANES = 16, /* the filters go in steps of this many bytes, which compilers make one instruction */
    FILTER_SUB = 1,
};

struct strip {
    struct deflate_input rows;
    struct text_buffer *output;
    uint32_t checksum;
    bool last;
};

struct deflater {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL1_MEDIUM];
    uint8_t chunk[CHUNK_BYTES];
    uint8_t band[]; /* BAND_BYTES and one more row */
};

/* PNG's Sub filter: each byte less the same byte of the pixel before. */
static void subtract_left(uint8_t *restrict filtered, const uint8_t *restrict row, size_t size, size_t step)
{
    memcpy(filtered, row, step);
    size_t i = step;
    for (; i + LANES <= size; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            filtered[i + lane] = row[i + lane] - row[i + lane - step];
    for (; i < size; i++)
        filtered[i] = row[i] - row[i - step];
}

static void make_big_endian(uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i += 2) {
        uint8_t low = bytes[i];
        bytes[i] = bytes[i + 1];
        bytes[i + 1] = low;
    }
}

static void deflate_bytes(struct deflater *deflater, size_t size, uint16_t flush, struct text_buffer *output)
{
    struct isal_zstream *stream = &deflater->stream;
    stream->avail_in = (uint32_t)size;
    stream->flush = flush;
    for (bool done = false; !done && !output->failed;) {
        stream->next_out = deflater->chunk;
        stream->avail_out = CHUNK_BYTES;
        output->failed |= isal_deflate(stream) != COMP_OK;
        text_append(output, deflater->chunk, CHUNK_BYTES - stream->avail_out);
        enum isal_zstate_state state = stream->internal_state.state;
        done = stream->end_of_stream ? state == ZSTATE_END
                                     : !stream->avail_in && (flush == NO_FLUSH || state == ZSTATE_NEW_HDR);
    }
}

/* A flush ends a strip on a whole byte, where the next can go on. */
static void deflate_band(struct deflater *deflater, size_t size, bool ends, struct strip *strip)
{
    struct isal_zstream *stream = &deflater->stream;
    strip->checksum = isal_adler32(strip->checksum, deflater->band, size);
    stream->next_in = deflater->band;
    if (stream->total_in == 0 && size > OPENING_BYTES) {
        /* At the start of a long input, ISA-L 2.30's output depends on the stream's address, about once in a
         * thousand times. After a short flushed opening, the same picture always gives the same bytes. */
        deflate_bytes(deflater, OPENING_BYTES, SYNC_FLUSH, strip->output);
        size -= OPENING_BYTES;
    }
    stream->end_of_stream = ends && strip->last;
    deflate_bytes(deflater, size, ends && !strip->last ? SYNC_FLUSH : NO_FLUSH, strip->output);
}

static void deflate_strip(struct strip *strip)
{
    const struct deflate_input *rows = &strip->rows;
    struct deflater *deflater = malloc(sizeof *deflater + BAND_BYTES + 1 + rows->row_bytes);
    if (!deflater) {
        strip->output->failed = true;
        return;
    }
    isal_deflate_init(&deflater->stream);
    deflater->stream.level = 1;
    deflater->stream.level_buf = deflater->tables;
    deflater->stream.level_buf_size = sizeof deflater->tables;
    for (size_t row = 0, used = 0; row < rows->count; row++) {
        deflater->band[used++] = FILTER_SUB;
        subtract_left(deflater->band + used, rows->bytes + row * rows->row_bytes, rows->row_bytes,
                      rows->pixel_bytes);
        if (rows->wide)
            make_big_endian(deflater->band + used, rows->row_bytes);
        used += rows->row_bytes;
        bool ends = row + 1 == rows->count;
        if (used >= BAND_BYTES || ends) {
            deflate_band(deflater, used, ends, strip);
            used = 0;
        }
    }
    free(deflater);
}

static void deflate_numbered_strip(void *strips, size_t number, unsigned thread)
{
    (void)thread;
    deflate_strip((struct strip *)strips + number);
}

bool deflate_rows(const struct deflate_input *rows, unsigned threads, struct deflated *deflated)
{
    size_t count = rows->count * rows->row_bytes / STRIP_BYTES;
    count = count < 1 ? 1 : count > DEFLATE_MAX_STRIPS ? DEFLATE_MAX_STRIPS : count;
    count = count > rows->count ? rows->count : count;
    *deflated = (struct deflated){0};
    text_add(deflated->strips, "\x78\x01"); /* zlib's header: a 32 kB window, the fastest method */

    struct strip strips[DEFLATE_MAX_STRIPS];
    for (size_t i = 0; i < count; i++) {
        size_t first = rows->count * i / count;
        strips[i] = (struct strip){*rows, &deflated->strips[i], .checksum = 1, .last = i + 1 == count};
        strips[i].rows.bytes += first * rows->row_bytes;
        strips[i].rows.count = rows->count * (i + 1) / count - first;
    }
    parallel_for(count, threads || count == 1 ? threads : cores_available(), deflate_numbered_strip, strips);
    uint32_t checksum = 1;
    bool ok = true;
    for (struct strip *strip = strips; strip < strips + count; strip++) {
        z_off_t size = (z_off_t)(strip->rows.count * (1 + rows->row_bytes));
        checksum = (uint32_t)adler32_combine(checksum, strip->checksum, size);
        const uint8_t trailer[] = {checksum >> 24, checksum >> 16, checksum >> 8, checksum};
        text_append(strip->output, trailer, strip->last ? sizeof trailer : 0);
        ok &= !strip->output->failed;
    }
    return ok;
}
