/* Cuts a volume's bounds into boxes for stratified sampling, so that what is small or dense is not lost in a
 * hall of air. The estimate is unbiased for any such cut; a good one only makes it converge sooner. */
#pragma once

#include "gpu/engine.h"

enum { REGIONS_MAX = 256 };

/* The total, and each logical volume for its own sake. */
enum region_aim { AIM_TOTAL, AIM_VOLUMES, AIM_COUNT };

struct region {
    struct bounds box;
    double spreads[AIM_COUNT]; /* a guess at the standard deviation that one sample of it has */
};

struct regions {
    size_t count; /* 0 if nothing counts */
    struct region items[REGIONS_MAX];
};

/* False if out of memory. */
bool regions_find(const struct scene *scene, const struct selection *selection, struct regions *regions);

static inline double region_volume(struct bounds box)
{
    struct vec3 size = vec3_sub(box.max, box.min);
    return size.x > 0 && size.y > 0 && size.z > 0 ? size.x * size.y * size.z : 0;
}
