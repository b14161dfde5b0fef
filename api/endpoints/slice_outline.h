/* Outlines the solids of some volumes on a slice: each copy whole, as the file has it, even where the overlap
 * rule gives its place to another. */
#pragma once

#include "api/request.h"

/* `rgb` has three bytes for each pixel of the camera. `items` gets the list's names and patterns. */
bool slice_outline_draw(struct request_context *context, const struct query_value *list,
                        const struct camera *camera, uint8_t *rgb, struct name_list *items,
                        struct error *err);
/* Of an item of the list. */
uint32_t slice_outline_color(size_t item);
