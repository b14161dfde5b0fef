/* Rays p + t d, their frames, and their way through a BVH. */
#pragma once

#include "gpu/trace/data.h"
#include "gpu/trace/lanes.h"

#if TRACE_DOUBLE
typedef struct quad64 quad;
#define QUADS(scene) ((scene)->quads64)
#else
typedef struct quad32 quad;
#define QUADS(scene) ((scene)->quads32)
#endif

struct real3 {
    real x, y, z;
};

/* d has unit length, except inside a scaled solid: t is the same in every frame of one solid. */
struct ray {
    struct real3 p, d;
};

TRACE struct real3 real3_of(real x, real y, real z)
{
    struct real3 result = {x, y, z};
    return result;
}

TRACE real dot(struct real3 a, struct real3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

TRACE real dot_quad(quad q, struct real3 a)
{
    return q.x * a.x + q.y * a.y + q.z * a.z;
}

/* A direction's component across the faces of a plate with these traits. */
TRACE real across_plate(uint32_t traits, struct real3 d)
{
    return !(traits & TRAIT_PLATE_Y) ? d.x : !(traits & TRAIT_PLATE_X) ? d.y : d.z;
}

TRACE struct real3 advance(struct real3 p, struct real3 d, real t)
{
    return real3_of(p.x + t * d.x, p.y + t * d.y, p.z + t * d.z);
}

TRACE struct real3 frame_offset(const quad *frame, struct real3 p)
{
    return real3_of(p.x - frame[0].w, p.y - frame[1].w, p.z - frame[2].w);
}

TRACE struct ray frame_turn(const quad *frame, struct real3 p, struct real3 d)
{
    quad a = frame[0], b = frame[1], c = frame[2];
    struct ray ray = {{dot_quad(a, p), dot_quad(b, p), dot_quad(c, p)},
                      {dot_quad(a, d), dot_quad(b, d), dot_quad(c, d)}};
    return ray;
}

TRACE struct ray frame_ray(const quad *frame, struct ray ray)
{
    return frame_turn(frame, frame_offset(frame, ray.p), ray.d);
}

/* A ray made ready for the slab test of many boxes: coordinate x is reached at t = x * rate.x + start.x. */
struct inverse_ray {
    struct real3 rate, start;
};

TRACE struct inverse_ray inverse_ray_of(struct ray ray)
{
    struct real3 rate = {reciprocal(ray.d.x), reciprocal(ray.d.y), reciprocal(ray.d.z)};
    struct inverse_ray inverse = {rate, {-ray.p.x * rate.x, -ray.p.y * rate.y, -ray.p.z * rate.z}};
    return inverse;
}

TRACE void slab_test(real rate, real start, scalar centre, real half, real *lo, real *hi)
{
    real middle = centre * rate + start;
    *lo = vmax(*lo, vfma(-half, vabs(rate), middle));
    *hi = vmin(*hi, vfma(half, vabs(rate), middle));
}

/* The builder has widened every box by more than the rounding of this test. */
TRACE mask box_test(const struct inverse_ray *inverse, struct bvh_node box, real lo, real hi)
{
    slab_test(inverse->rate.x, inverse->start.x, box.centre[0], splat(box.half[0]), &lo, &hi);
    slab_test(inverse->rate.y, inverse->start.y, box.centre[1], splat(box.half[1]), &lo, &hi);
    slab_test(inverse->rate.z, inverse->start.z, box.centre[2], splat(box.half[2]), &lo, &hi);
    return lo <= hi;
}

TRACE mask grown_box_test(const struct inverse_ray *inverse, struct bvh_node box, struct real3 margins,
                          real lo, real hi)
{
    slab_test(inverse->rate.x, inverse->start.x, box.centre[0], box.half[0] + margins.x, &lo, &hi);
    slab_test(inverse->rate.y, inverse->start.y, box.centre[1], box.half[1] + margins.y, &lo, &hi);
    slab_test(inverse->rate.z, inverse->start.z, box.centre[2], box.half[2] + margins.z, &lo, &hi);
    return lo <= hi;
}

/* The item of the next leaf before `end` that some lane meets between lo and hi, or NO_INDEX. */
TRACE uint32_t next_leaf(const struct scene_view *scene, uint32_t *at, uint32_t end,
                         const struct inverse_ray *inverse, real lo, real hi, mask *met)
{
    uint32_t next = *at;
    while (next < end) {
        struct bvh_node node = scene->nodes[next];
        *met = box_test(inverse, node, lo, hi);
        *at = node.skip;
        next = any_lane(*met) ? node.into : node.skip;
    }
    return next >= NODE_LEAF ? next - NODE_LEAF : NO_INDEX;
}
