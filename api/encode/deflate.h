/* A picture's rows, filtered and compressed as a PNG holds them. */
#pragma once

#include "api/encode/text.h"

enum { DEFLATE_MAX_STRIPS = 8 };

struct deflate_input {
    const uint8_t *bytes;
    size_t count, row_bytes, pixel_bytes;
    bool wide; /* 16-bit samples, in the host's order */
};

/* One zlib stream, in the pieces that were compressed side by side. The caller frees each. */
struct deflated {
    struct text_buffer strips[DEFLATE_MAX_STRIPS];
};

/* False if memory ran out. The same rows always give the same bytes, whatever `threads` is: the most to use,
 * or 0 for all cores. */
bool deflate_rows(const struct deflate_input *rows, unsigned threads, struct deflated *deflated);
