/* Checks the invariants that model.h promises. Each gives the first condition that does not hold, or NULL. */
#pragma once

#include "gpu/model/model.h"

const char *model_broken_promise(const struct model *model);
/* `index` is the shape's own in the model. */
const char *model_broken_shape_promise(const struct shape *shape, size_t index);
