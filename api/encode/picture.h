/* PNG files: libpng writes the chunks, and ISA-L deflates the pixels several times faster than zlib does. */
#pragma once

#include "api/encode/text.h"
#include "api/request.h"

enum picture_kind {
    PICTURE_GRAY,    /* a byte a pixel */
    PICTURE_PALETTE, /* a byte a pixel */
    PICTURE_GRAY16,  /* a uint16_t */
    PICTURE_RGB,     /* three bytes */
};

enum { PALETTE_COLORS = 256 };

struct picture {
    enum picture_kind kind;
    uint32_t width, height;
    const void *pixels;
    const uint32_t *palette; /* 0xrrggbb */
    /* Each becomes a text chunk, under its name less any "X-Xray-". */
    const struct response_header *notes;
    size_t note_count;
};

/* Uses at most `threads` threads; 0 for all cores. */
void picture_write_png(struct text_buffer *file, const struct picture *picture, unsigned threads);
