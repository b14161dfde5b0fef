/* What many tracks cross: straight lines, or helices about z. Lengths are mm. */
#pragma once

#include "gpu/engine.h"

enum { RAYS_MAX_CHORDS = 1 << 17 }; /* of one helix */

struct ray_row {
    struct vec3 p, d; /* d has unit length */
    double length;    /* not negative; may be infinite */
    double turn;      /* radians about z for a mm of arc; 0 for a straight line */
};

/* Its batches are sorted, so rows may come in any order. */
struct rays_job {
    struct selection selection; /* a material counts if its weight is above 0 */
    const struct ray_row *rows;
    size_t count;
    double sagitta; /* how far a chord may lie from its helix */
    struct progress progress;
};

/* What the work takes on the host for each row, beside the rows and the results. */
enum { RAYS_WORK_BYTES = 128 };

/* Packed, since there may be tens of millions. */
struct __attribute__((packed)) ray_segment {
    double from, to;
    uint32_t volume;
};

struct ray_segments {
    /* Called whenever the list has grown by `extra` segments; false, with the error set, ends the job. If it
     * is NULL, they are only counted. */
    bool (*admit)(void *owner, size_t total, size_t extra, struct error *err);
    void *owner;
    uint32_t *counts; /* the caller's, zeroed: one for each row */
    size_t *firsts;   /* the same: where a row's segments start in the list. Unused if only counted */
    ARRAY(struct ray_segment) list;
};

struct rays;

/* Sorts the rows and cuts the helices into chords. A helix that needs too many is an ERROR_PARAMETER that
 * names its row. */
struct rays *rays_open(struct engine *engine, const struct rays_job *job, struct error *err);
/* Returns the time of all that was asked. Accepts NULL. */
struct timing rays_close(struct rays *rays);

/* Fills values[row * count + channel] with the sum of weight times length; a channel has a weight for each
 * material. */
bool rays_sum(struct rays *rays, const double *const *channels, uint32_t count, float *values);
/* Fills values[row * count + material] with weight times length, for the first `count` materials. */
bool rays_split(struct rays *rays, const double *weights, uint32_t count, float *values);
/* Lists each row's intervals in one placed volume that count, in order. The caller frees the list. */
bool rays_list(struct rays *rays, struct ray_segments *segments);
