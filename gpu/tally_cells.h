/* The fixed point of a tally's cells, as the host sets it up and reads it. */
#pragma once

#include "gpu/scene.h"
#include "gpu/trace/pass.h"

/* Makes the pass, which has its camera, that of the job. */
void tally_cells_plan(struct pass *pass, const struct scene *scene, const struct tally_job *job);
/* Fills in the means, and the stakes unless they are NULL, of the pass's bins. False when out of memory. */
bool tally_cells_read(const struct pass *pass, const struct scene *scene, const uint64_t *cells,
                      double *means, double *stakes);
