/* Draws points of a volume and its contents in proportion to their mass (importance sampling), so that a
 * small, dense part of a large envelope is not missed. Masses are kg. */
#pragma once

#include "gpu/base/random.h"
#include "gpu/scene.h"

#define KG_PER_MM3 1e-6 /* of 1 g/cm3 */

/* Rough figures. They only steer the drawing, whose weights make up for their errors. */
struct matter_amount {
    double volume, mass;
};

struct matter {
    const struct scene *scene;
    struct matter_amount *volumes;    /* of the solid, and with the contents; 0 until prepared */
    struct matter_amount *placements; /* summed over the siblings up to each */
};

/* Over many draws, the mean of mass x f(point) is the integral of density x f. */
struct matter_sample {
    struct vec3 point; /* in the volume's frame */
    double mass;       /* 0 for a draw that missed */
    uint32_t material;
};

/* False when out of memory. Free it either way. */
bool matter_start(struct matter *matter, const struct scene *scene);
void matter_free(struct matter *matter);

/* Readies a volume that can be traced, and returns its rough mass. One thread at a time; it writes nothing
 * that belongs to volumes that are ready. */
double matter_prepare(struct matter *matter, uint32_t volume);
struct matter_sample matter_draw(const struct matter *matter, uint32_t volume, struct random *random);
