/* Single rays on the calling thread, by the tracer's own code in double precision. Lengths are mm. */
#pragma once

#include "gpu/job.h"
#include "gpu/scene.h"

#define PROBE_FAR 1e30

/* Of the line p + t d after some t: it is outside until `enter`, inside until `leave`, and outside again at
 * least until `resume`. enter == leave says only that nothing comes before `resume`. */
struct probe_span {
    double enter, leave, resume;
};

/* The first interval of a volume's solid after `from`, in the volume's frame; `d` is a unit vector. Call
 * again from `resume`, which always advances, until it reaches PROBE_FAR. Intervals may abut. */
struct probe_span probe_solid(const struct scene *scene, uint32_t volume, struct vec3 p, struct vec3 d,
                              double from);

/* Calls `visit` with each earlier sibling that the builder could not prove apart from this placement, as
 * indices of the model's placements. Most of them only touch it or come near. False from `visit` stops. */
void probe_candidates(const struct scene *scene, uint32_t placement,
                      bool (*visit)(void *context, uint32_t candidate), void *context);

struct pass;
struct world_ray;

/* The walk's work along one ray of a pass, or `most` if that is less. To ask a simple volume counts 1. */
uint32_t probe_work(const struct scene *scene, const struct pass *pass, const struct world_ray *ray,
                    uint32_t most);

enum { PROBE_MAX_VISITS = 1 << 20 };

/* One pass of a ray through a placed volume. */
struct visit {
    uint32_t placement; /* unused in visit 0, which stands for the top volume */
    uint32_t mother;    /* the visit that holds this one */
};

/* An interval in one volume's own material. */
struct segment {
    double from, to;
    uint32_t volume;
    uint32_t visit;                            /* follow `mother` up to visit 0 for the path */
    bool hidden;                               /* by the selection's tags; its daughters are not listed */
    uint32_t first_displaced, displaced_count; /* in the track's list */
};

struct track {
    ARRAY(struct segment) segments; /* in order along the ray */
    ARRAY(struct visit) visits;
    /* For each segment, the principal volumes off its path that hold some of it too, each once. */
    ARRAY(uint32_t) displaced;
};

/* Lists what origin + t direction crosses for near <= t <= far, within the selection's cylinder. `direction`
 * is a unit vector. The selection's resident and weights are unused. Free the track on failure too. */
bool probe_ray(const struct scene *scene, const struct selection *selection, struct vec3 origin,
               struct vec3 direction, double near, double far, struct track *track, struct error *err);
void track_free(struct track *track);
