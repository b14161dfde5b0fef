/* Where a point lies, straight from the definitions in gpu/model/model.h. Shares no code with the tracer. */
#pragma once

#include "gpu/job.h"
#include "gpu/model/model.h"

#define NOWHERE UINT32_MAX

bool shape_contains(const struct model *model, uint32_t shape, struct vec3 p);

/* The volume whose own material is at p, or the hidden one around it, or NOWHERE. A daughter counts only
 * inside its mother, and of siblings that overlap the one placed first wins. */
uint32_t volume_at(const struct model *model, const struct selection *selection, struct vec3 p);
