/* What a geometry's description says of its content: volumes, placements, bounds, warnings and more. */
#pragma once

#include "api/encode/jsonx.h"

/* NULL when out of memory. */
json_t *describe_scene(const struct scene *scene);
