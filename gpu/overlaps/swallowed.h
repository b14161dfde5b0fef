/* Warns of volumes that lose most of their mass to siblings that were placed before them. */
#pragma once

#include "gpu/builder/built.h"

/* Adds to the warnings of a finished scene's model. False when out of memory. */
bool swallowed_warn(struct scene *scene);
