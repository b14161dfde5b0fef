#include "api/encode/png.h"

#include <isa-l/igzip_lib.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

enum {
    BAND_BYTES = 128 << 10, /* filtered at a time, so that they are still in the cache when deflated */
    CHUNK_BYTES = 64 << 10, /* of an IDAT */
    OPENING_BYTES = 8,
    LANES = 16, /* the filters go in steps of this many bytes, which compilers make one instruction */
};

static const char note_prefix[] = "X-Xray-";

static const struct {
    int color_type, bits;
    size_t pixel_bytes;
} kinds[] = {
    [PICTURE_GRAY] = {PNG_COLOR_TYPE_GRAY, 8, 1},
    [PICTURE_PALETTE] = {PNG_COLOR_TYPE_PALETTE, 8, 1},
    [PICTURE_GRAY16] = {PNG_COLOR_TYPE_GRAY, 16, 2},
    [PICTURE_RGB] = {PNG_COLOR_TYPE_RGB, 8, 3},
};

struct deflater {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL1_MEDIUM];
    uint8_t chunk[CHUNK_BYTES];
    uint8_t band[]; /* BAND_BYTES and one more row */
};

static void write_bytes(png_structp png, png_bytep bytes, size_t size)
{
    text_append(png_get_io_ptr(png), bytes, size);
}

static void flush_nothing(png_structp png)
{
    (void)png;
}

static void fail_quietly(png_structp png, png_const_charp message)
{
    (void)message;
    png_longjmp(png, 1);
}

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

static void deflate_band(png_structp png, struct deflater *deflater, size_t size, bool last)
{
    struct isal_zstream *stream = &deflater->stream;
    stream->next_in = deflater->band;
    if (stream->total_in == 0 && size > OPENING_BYTES) {
        /* At the start of a long input, ISA-L 2.30's output depends on the stream's address, about once in a
         * thousand times. After a short flushed opening, the same picture always gives the same bytes. */
        stream->avail_in = OPENING_BYTES;
        stream->flush = SYNC_FLUSH;
        if (isal_deflate(stream) != COMP_OK)
            png_error(png, "deflate");
        stream->flush = NO_FLUSH;
        size -= OPENING_BYTES;
    }
    stream->avail_in = (uint32_t)size;
    stream->end_of_stream = last;
    for (bool done = false; !done;) {
        if (isal_deflate(stream) != COMP_OK)
            png_error(png, "deflate");
        bool ended = stream->internal_state.state == ZSTATE_END;
        done = last ? ended : stream->avail_in == 0;
        if (stream->avail_out == 0 || ended) {
            png_write_chunk(png, (png_const_bytep) "IDAT", deflater->chunk, CHUNK_BYTES - stream->avail_out);
            stream->next_out = deflater->chunk;
            stream->avail_out = CHUNK_BYTES;
        }
    }
}

static void write_pixels(png_structp png, const struct picture *picture, struct deflater *deflater)
{
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_init(stream);
    stream->gzip_flag = IGZIP_ZLIB;
    stream->level = 1;
    stream->level_buf = deflater->tables;
    stream->level_buf_size = sizeof deflater->tables;
    stream->next_out = deflater->chunk;
    stream->avail_out = CHUNK_BYTES;
    size_t step = kinds[picture->kind].pixel_bytes, row_bytes = picture->width * step, used = 0;
    for (size_t row = 0; row < picture->height; row++) {
        deflater->band[used++] = PNG_FILTER_VALUE_SUB;
        subtract_left(deflater->band + used, (const uint8_t *)picture->pixels + row * row_bytes, row_bytes,
                      step);
        if (picture->kind == PICTURE_GRAY16)
            make_big_endian(deflater->band + used, row_bytes);
        used += row_bytes;
        bool last = row + 1 == picture->height;
        if (used >= BAND_BYTES || last) {
            deflate_band(png, deflater, used, last);
            used = 0;
        }
    }
}

static void write_head(png_structp png, png_infop info, const struct picture *picture)
{
    png_set_IHDR(png, info, picture->width, picture->height, kinds[picture->kind].bits,
                 kinds[picture->kind].color_type, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    if (picture->kind == PICTURE_PALETTE) {
        png_color colors[PALETTE_COLORS];
        for (size_t i = 0; i < COUNT(colors); i++)
            colors[i] = (png_color){picture->palette[i] >> 16, picture->palette[i] >> 8, picture->palette[i]};
        png_set_PLTE(png, info, colors, COUNT(colors));
    }
    for (const struct header *note = picture->notes; note < picture->notes + picture->note_count; note++) {
        size_t prefix = strncmp(note->name, note_prefix, strlen(note_prefix)) ? 0 : strlen(note_prefix);
        png_text text = {.compression = PNG_TEXT_COMPRESSION_NONE,
                         .key = (char *)note->name + prefix,
                         .text = note->value};
        png_set_text(png, info, &text, 1);
    }
    png_write_info(png, info);
}

static bool write_file(png_structp png, png_infop info, const struct picture *picture,
                       struct deflater *deflater)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    write_head(png, info, picture);
    write_pixels(png, picture, deflater);
    png_write_chunk(png, (png_const_bytep) "IEND", NULL, 0);
    return true;
}

void text_add_png(struct text *file, const struct picture *picture)
{
    size_t row_bytes = 1 + picture->width * kinds[picture->kind].pixel_bytes;
    struct deflater *deflater = malloc(sizeof *deflater + BAND_BYTES + row_bytes);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, fail_quietly, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, file, write_bytes, flush_nothing);
    if (!deflater || !info || !write_file(png, info, picture, deflater))
        file->failed = true;
    png_destroy_write_struct(&png, &info);
    free(deflater);
}
