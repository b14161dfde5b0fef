/* Warns of daughters that certainly reach out of their mothers. */
#pragma once

#include "gpu/builder/built.h"

/* Adds to the model's warnings. False when out of memory. */
bool protrusions_warn(struct scene *scene);
