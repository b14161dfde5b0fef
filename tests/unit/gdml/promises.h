/* Checks a model against what gpu/model/model.h promises of it. The unit tests and the fuzzer share this. */
#pragma once

#include "gpu/model/model.h"

/* The first promise that is broken, or NULL. */
const char *broken_promise(const struct model *model);
/* Signed: positive if the triangles are wound outwards. */
double mesh_volume(const struct shape *shape);
