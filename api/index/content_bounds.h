/* Finds what a picture should show by default: the detector rather than its hall. */
#pragma once

#include "gpu/scene.h"

/* A box in the volume's own frame, never empty. Fails only when out of memory. */
bool content_bounds_find(const struct scene *scene, uint32_t volume, struct bounds *content,
                         struct error *err);
