/* The model's own checks, and a measure of a mesh's winding. */
#pragma once

#include "gpu/model/promises.h"

/* Signed: positive if the triangles are wound outwards. */
double mesh_volume(const struct shape *shape);
