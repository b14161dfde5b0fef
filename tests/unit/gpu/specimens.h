/* Solids of every kind with their volume and one chord in closed form. Each lies within SPECIMEN_REACH of the
 * origin, and its faces, edges and apexes are at multiples of 10 mm, where rays can be aimed exactly. */
#pragma once

#include "gpu/model/model.h"

#define SPECIMEN_REACH 80.0

struct specimen {
    const char *name;
    struct shape shape;
    double volume;
    struct vec3 through, along;
    double chord; /* the length of that whole line inside the solid */
};

size_t specimen_count(void);
const struct specimen *specimen_at(size_t index);
