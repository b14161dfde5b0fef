#include "server/upload/codecs.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

static void advance(struct codec_stream *stream, size_t in_left, size_t out_left)
{
    stream->in += stream->in_left - in_left;
    stream->out += stream->out_left - out_left;
    stream->in_left = in_left;
    stream->out_left = out_left;
}

/* Given the CMS geometry with one bit flipped, libarchive 3.6 returned data without an error in 20 trials of
 * 20. It also takes 12 ms of processor time for those 9.4 MB, against ISA-L's 5 ms (best of seven). */
static bool gzip_recognise(const char *bytes, size_t size)
{
    return size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

static void *gzip_open(void)
{
    struct inflate_state *state = calloc(1, sizeof *state);
    if (state) {
        isal_inflate_init(state);
        state->crc_flag = ISAL_GZIP;
    }
    return state;
}

static enum codec_status gzip_step(void *context, struct codec_stream *stream)
{
    struct inflate_state *state = context;
    state->next_in = (uint8_t *)stream->in;
    state->avail_in = (uint32_t)stream->in_left;
    state->next_out = (uint8_t *)stream->out;
    state->avail_out = (uint32_t)stream->out_left;
    if (isal_inflate(state) != ISAL_DECOMP_OK)
        return CODEC_DAMAGED;
    advance(stream, state->avail_in, state->avail_out);
    return state->block_state == ISAL_BLOCK_FINISH ? CODEC_END : CODEC_MORE;
}

/* After the block size comes the magic number of a block, or of the stream's end. */
static bool bzip2_recognise(const char *bytes, size_t size)
{
    return size >= 7 && memcmp(bytes, "BZh", 3) == 0 &&
           (memcmp(bytes + 4, "1AY", 3) == 0 || memcmp(bytes + 4, "\x17rE", 3) == 0);
}

static void *bzip2_open(void)
{
    bz_stream *state = calloc(1, sizeof *state);
    if (state && BZ2_bzDecompressInit(state, 0, 0) == BZ_OK)
        return state;
    free(state);
    return NULL;
}

static enum codec_status bzip2_step(void *context, struct codec_stream *stream)
{
    bz_stream *state = context;
    state->next_in = (char *)stream->in;
    state->avail_in = (unsigned)stream->in_left;
    state->next_out = stream->out;
    state->avail_out = (unsigned)stream->out_left;
    int status = BZ2_bzDecompress(state);
    advance(stream, state->avail_in, state->avail_out);
    if (status == BZ_OK || status == BZ_STREAM_END)
        return status == BZ_OK ? CODEC_MORE : CODEC_END;
    return status == BZ_MEM_ERROR ? CODEC_NO_MEMORY : CODEC_DAMAGED;
}

static void bzip2_close(void *state)
{
    BZ2_bzDecompressEnd(state);
    free(state);
}

static bool xz_recognise(const char *bytes, size_t size)
{
    return size >= 5 && memcmp(bytes, "\xfd\x37zXZ", 5) == 0;
}

static void *xz_open(void)
{
    lzma_stream *state = calloc(1, sizeof *state);
    if (state &&
        lzma_stream_decoder(state, (uint64_t)(CODEC_MAX_WINDOW_MIB + 1) << 20, LZMA_CONCATENATED) == LZMA_OK)
        return state;
    free(state);
    return NULL;
}

static enum codec_status xz_step(void *context, struct codec_stream *stream)
{
    lzma_stream *state = context;
    state->next_in = (const uint8_t *)stream->in;
    state->avail_in = stream->in_left;
    state->next_out = (uint8_t *)stream->out;
    state->avail_out = stream->out_left;
    lzma_ret status = lzma_code(state, stream->is_last ? LZMA_FINISH : LZMA_RUN);
    advance(stream, state->avail_in, state->avail_out);
    switch (status) {
    case LZMA_OK:
    case LZMA_BUF_ERROR:
        return CODEC_MORE;
    case LZMA_STREAM_END:
        return CODEC_END;
    case LZMA_MEM_ERROR:
        return CODEC_NO_MEMORY;
    case LZMA_MEMLIMIT_ERROR:
        return CODEC_WIDE_WINDOW;
    default:
        return CODEC_DAMAGED;
    }
}

static void xz_close(void *state)
{
    lzma_end(state);
    free(state);
}

/* A frame, or a skippable one, with which pzstd starts. */
static bool zstd_recognise(const char *bytes, size_t size)
{
    return size >= 4 && (memcmp(bytes, "\x28\xb5\x2f\xfd", 4) == 0 ||
                         ((bytes[0] & 0xf0) == 0x50 && memcmp(bytes + 1, "\x2a\x4d\x18", 3) == 0));
}

static void *zstd_open(void)
{
    ZSTD_DCtx *state = ZSTD_createDCtx();
    if (state)
        ZSTD_DCtx_setParameter(state, ZSTD_d_windowLogMax, 20 + __builtin_ctz(CODEC_MAX_WINDOW_MIB));
    return state;
}

static enum codec_status zstd_step(void *state, struct codec_stream *stream)
{
    ZSTD_inBuffer in = {stream->in, stream->in_left, 0};
    ZSTD_outBuffer out = {stream->out, stream->out_left, 0};
    size_t status = ZSTD_decompressStream(state, &out, &in);
    advance(stream, in.size - in.pos, out.size - out.pos);
    switch (ZSTD_getErrorCode(status)) {
    case ZSTD_error_no_error:
        return status == 0 ? CODEC_END : CODEC_MORE;
    case ZSTD_error_memory_allocation:
        return CODEC_NO_MEMORY;
    case ZSTD_error_frameParameter_windowTooLarge:
        return CODEC_WIDE_WINDOW;
    default:
        return CODEC_DAMAGED;
    }
}

static void zstd_close(void *state)
{
    ZSTD_freeDCtx(state);
}

const struct codec upload_codecs[CODECS] = {
    [CODEC_GZIP] = {"gzip", ".gz", gzip_recognise, gzip_open, gzip_step, free},
    [CODEC_BZIP2] = {"bzip2", ".bz2", bzip2_recognise, bzip2_open, bzip2_step, bzip2_close},
    [CODEC_XZ] = {"xz", ".xz", xz_recognise, xz_open, xz_step, xz_close},
    [CODEC_ZSTD] = {"zstd", ".zst", zstd_recognise, zstd_open, zstd_step, zstd_close},
};
