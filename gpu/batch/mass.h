/* The integral of the weights over a volume, in parts, by stratified Monte Carlo. The samples are lines and
 * not points, so a layer counts in full however thin it is. */
#pragma once

#include "gpu/engine.h"

enum { MASS_REPLICATES = 16 }; /* independent estimates, whose scatter gives the error */

#define MASS_MAX_RAYS 4e9

struct mass_job {
    struct selection selection;
    enum tally_split split;
    uint32_t parts;
    double precision; /* the most that the error of the total may be, as a share of it */
    uint64_t seed;
    struct progress progress;
};

struct mass_result {
    double rays;
    struct timing timing;
};

struct mass_estimate {
    double mean, error; /* three standard errors */
};

/* Fills the zeroed values[replicate * parts + part] with weight times mm3. */
bool mass_trace(struct engine *engine, const struct mass_job *job, double *values, struct mass_result *result,
                struct error *err);
struct mass_estimate mass_estimate_of(const double replicates[MASS_REPLICATES]);
