#include "api/encode/picture.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "api/encode/deflate.h"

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
    for (size_t i = 0; i < picture->note_count; i++) {
        const struct response_header *note = &picture->notes[i];
        size_t prefix = strncmp(note->name, note_prefix, strlen(note_prefix)) ? 0 : strlen(note_prefix);
        png_text text = {.compression = PNG_TEXT_COMPRESSION_NONE,
                         .key = (char *)note->name + prefix,
                         .text = note->value};
        png_set_text(png, info, &text, 1);
    }
    png_write_info(png, info);
}

/* It frees each strip as it goes, so that the file is never held twice. */
static bool write_file(png_structp png, png_infop info, const struct picture *picture,
                       struct deflated *deflated)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    write_head(png, info, picture);
    for (struct text_buffer *strip = deflated->strips; strip < deflated->strips + DEFLATE_MAX_STRIPS;
         strip++) {
        if (strip->bytes.count)
            png_write_chunk(png, (png_const_bytep) "IDAT", (uint8_t *)strip->bytes.items, strip->bytes.count);
        free(text_take(strip));
    }
    png_write_chunk(png, (png_const_bytep) "IEND", NULL, 0);
    return true;
}

void picture_write_png(struct text_buffer *file, const struct picture *picture, unsigned threads)
{
    size_t pixel_bytes = kinds[picture->kind].pixel_bytes;
    const struct deflate_input rows = {picture->pixels, picture->height, picture->width * pixel_bytes,
                                       pixel_bytes, picture->kind == PICTURE_GRAY16};
    struct deflated deflated;
    bool ok = deflate_rows(&rows, threads, &deflated);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, fail_quietly, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, file, write_bytes, flush_nothing);
    if (!ok || !info || !write_file(png, info, picture, &deflated))
        file->failed = true;
    png_destroy_write_struct(&png, &info);
    for (size_t i = 0; i < DEFLATE_MAX_STRIPS; i++)
        free(deflated.strips[i].bytes.items);
}
