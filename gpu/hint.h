/* Names the overlap with the most at stake on a ray that a back end has picked by its estimates. */
#pragma once

#include "gpu/scene.h"
#include "gpu/trace/pass.h"

/* `pass` has its weights and tags on the host, and `ray_number` is a pass_ray_number(). */
struct overlap_hint hint_of_ray(const struct scene *scene, struct pass pass, uint32_t ray_number);
