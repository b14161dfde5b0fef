/* Tells by a few rays, which always give the same answer, whether the rasteriser would be quicker than the
 * walk. The walk costs in proportion to the volumes that it asks, and the rasteriser less for each but more
 * to start. */
#pragma once

#include "gpu/raster/plan.h"

struct pilot_report {
    bool favours_raster;
    float ray_work; /* the mean, as in probe_work(); REGION_MUCH_WORK at most */
};

struct pilot_report pilots_send(const struct scene *scene, const struct pass *pass,
                                const struct raster_plan *plan);
