/* Tells of the overlap that has the most at stake in an answer. */
#pragma once

#include "api/encode/text.h"
#include "api/request.h"

/* Adds X-Xray-Overlap if the hint has found one. `of_image` says where: by column and row, or else by bin. */
bool hint_header(struct response *response, const struct model *model, const struct overlap_hint *hint,
                 bool of_image, struct error *err);
/* Adds a sentence about a hint that has found one. */
void hint_describe(struct text_buffer *text, const struct filter_side *side, const struct overlap_hint *hint,
                   const char *unit);
