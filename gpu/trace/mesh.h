/* The span of a closed mesh, by its winding number: the exits beyond a point less the entries.
 *
 * This is watertight ray-triangle intersection: corners are projected along the ray, and each edge is judged
 * by comparing two products. Both triangles of an edge make the same comparison, so a ray cannot slip between
 * them or hit both. */
#pragma once

#include "gpu/trace/primitives.h"

/* Two axes across the ray, and one along it that gives t. */
struct ray_frame {
    struct real3 p, across, up, along;
    real shift; /* the t of p */
};

/* It starts beside the mesh, however far that is from the middle of a Boolean. */
TRACE struct ray_frame ray_frame_of(struct ray ray)
{
    struct real3 d = ray.d;
    real inverse = 1 / dot(d, d), shift = -dot(ray.p, d) * inverse;
    mask steep = vabs(d.z) > vabs(d.x);
    struct real3 a = {pick(steep, splat(0), -d.y), pick(steep, -d.z, d.x), pick(steep, d.y, splat(0))};
    real scale = vinverse(vsqrt(dot(a, a)));
    a = real3_of(a.x * scale, a.y * scale, a.z * scale);
    struct ray_frame frame = {advance(ray.p, d, shift),
                              a,
                              {d.y * a.z - d.z * a.y, d.z * a.x - d.x * a.z, d.x * a.y - d.y * a.x},
                              {d.x * inverse, d.y * inverse, d.z * inverse},
                              shift};
    return frame;
}

TRACE real repeatable_dot(struct real3 a, struct real3 b)
{
    return vfma(a.x, b.x, vfma(a.y, b.y, a.z * b.z));
}

TRACE struct real3 ray_frame_project(const struct ray_frame *frame, quad corner)
{
    struct real3 v = {corner.x - frame->p.x, corner.y - frame->p.y, corner.z - frame->p.z};
    return real3_of(repeatable_dot(v, frame->across), repeatable_dot(v, frame->up),
                    dot(v, frame->along) + frame->shift);
}

struct edge_function {
    real area; /* twice that of the triangle from the ray to the edge */
    mask left; /* the ray passes on this side; a ray on the line is moved off it by a fixed, tiny step */
    mask touched;
};

TRACE struct edge_function edge_of(struct real3 a, struct real3 b)
{
    real forward = a.x * b.y, backward = a.y * b.x;
    mask touched = forward == backward;
    mask moved_left = (a.y > b.y) | ((a.y == b.y) & (b.x > a.x));
    struct edge_function edge = {forward - backward, (mask)((forward > backward) | (touched & moved_left)),
                                 touched};
    return edge;
}

/* What is known of the crossings after `since`. */
struct mesh_hits {
    real since, from;
    real passed, beyond;            /* the exits less the entries, up to `from` and after it */
    real entry, second_entry, exit; /* the nearest after `from` */
    real entry_slack, exit_slack;
    mask grazes; /* the ray may be on either side of a triangle that it all but lies in, or of an edge */
};

#define GRAZING_ANGLE ((scalar)1e-4)

struct triangle_crossing {
    real t, slack;
};

/* From the edge functions that face b and c, and the sum of all three. Those of a long, narrow triangle have
 * few digits, and give a point of it that is well off the ray: its plane leads from there to the ray. */
TRACE struct triangle_crossing triangle_crossing_of(struct real3 a, struct real3 b, struct real3 c, real of_b,
                                                    real of_c, real area, const struct tolerance *tolerance)
{
    struct real3 e = {b.x - a.x, b.y - a.y, b.z - a.z}, f = {c.x - a.x, c.y - a.y, c.z - a.z};
    real inverse = 1 / area;
    struct real3 point = advance(advance(a, e, of_b * inverse), f, of_c * inverse);
    if (TRACE_DOUBLE) {
        struct triangle_crossing crossing = {point.z, splat(0)};
        return crossing;
    }
    real x = (e.y * f.z - e.z * f.y) * inverse, y = (e.z * f.x - e.x * f.z) * inverse;
    struct triangle_crossing crossing = {point.z + (x * point.x + y * point.y),
                                         2 * LIKELY_SHARE * face_slack(tolerance, vsqrt(x * x + y * y + 1))};
    return crossing;
}

TRACE void mesh_hits_add(struct mesh_hits *found, struct real3 a, struct real3 b, struct real3 c, mask met,
                         const struct tolerance *tolerance)
{
    struct edge_function u = edge_of(b, c), v = edge_of(c, a), w = edge_of(a, b);
    real area = u.area + v.area + w.area;
    mask hit = unless(found->from < FAR, (u.left ^ v.left) | (v.left ^ w.left));
    if (!TRACE_DOUBLE) {
        real size = vabs(b.x - a.x) + vabs(b.y - a.y) + vabs(c.x - a.x) + vabs(c.y - a.y);
        real spread = vabs(u.area) + vabs(v.area) + vabs(w.area), margin = tolerance->offset * size;
        mask edge_on = vabs(area) < GRAZING_ANGLE * size * (size + vabs(b.z - a.z) + vabs(c.z - a.z));
        found->grazes |= met & (spread < vabs(area) + margin) & (edge_on | u.touched | v.touched | w.touched);
    }
    hit &= area != 0;
    if (!any_lane(hit))
        return;
    struct triangle_crossing crossing =
        triangle_crossing_of(a, b, c, v.area, w.area, pick(hit, area, splat(1)), tolerance);
    real t = crossing.t;
    mask ahead = hit & (t > found->from), leaves = ahead & u.left, enters = unless(ahead, u.left);
    real entry = pick(enters, t, splat(FAR)), sign = pick(u.left, splat(1), splat(-1));
    if (!TRACE_DOUBLE) {
        found->entry_slack = pick(entry < found->entry, crossing.slack, found->entry_slack);
        found->exit_slack = pick(leaves & (t < found->exit), crossing.slack, found->exit_slack);
    }
    found->passed += pick(unless(hit & (t > found->since), ahead), sign, splat(0));
    found->beyond += pick(ahead, sign, splat(0));
    found->second_entry = vmin(found->second_entry, vmax(found->entry, entry));
    found->entry = vmin(found->entry, entry);
    found->exit = vmin(found->exit, pick(leaves, t, splat(FAR)));
}

TRACE struct span mesh_hits_span(const struct mesh_hits *found, real winding)
{
    mask inside = winding > 0, enters = (winding == 0) & (found->entry < found->exit);
    real hi = pick(inside | enters, found->exit, vmin(found->entry, found->exit));
    real next = pick(enters, found->second_entry, pick(winding == 1, found->entry, hi));
    return span_of(pick(inside, found->from, pick(enters, found->entry, hi)), hi, vmax(next, hi));
}

/* A winding number from an earlier question about the same ray. With it, only the crossings up to `horizon`
 * are needed, and not all that lie ahead. */
struct mesh_memory {
    uint32_t op; /* that it is of, or NO_INDEX */
    real t, winding;
    real horizon; /* the answer need be right only until here */
};

TRACE struct span mesh_span(const struct scene_view *scene, uint32_t at, struct op op, struct ray ray,
                            real from, struct tolerance *tolerance, struct mesh_memory *memory)
{
    const quad *corners = QUADS(scene);
    struct ray_frame frame = ray_frame_of(ray);
    ray.p = frame.p;
    struct inverse_ray inverse = inverse_ray_of(ray);
    mask asks = from < FAR, met = no_lanes();
    mask known = memory->op == at ? (mask)(asks & (memory->t <= from) & (memory->horizon < FAR)) : no_lanes();
    real since = pick(known, memory->t, from), margin = 8 * ROUNDING * vabs(frame.shift);
    real start = since - frame.shift - margin;
    real end = pick(known, memory->horizon - frame.shift + margin, splat(FAR / 2));
    struct mesh_hits found = {since,      from,       splat(0), splat(0), splat(FAR),
                              splat(FAR), splat(FAR), splat(0), splat(0), no_lanes()};
    for (uint32_t i; (i = next_leaf(scene, &op.at, op.count, &inverse, start, end, &met)) != NO_INDEX;) {
        for (bool last = false; !last; i++) {
            struct triangle triangle = scene->triangles[i];
            mesh_hits_add(&found, ray_frame_project(&frame, corners[triangle.corners[0]]),
                          ray_frame_project(&frame, corners[triangle.corners[1]]),
                          ray_frame_project(&frame, corners[triangle.corners[2]]), met, tolerance);
            last = triangle.last;
        }
    }
    real winding = pick(known, memory->winding - found.passed, found.beyond);
    /* Of several meshes in one solid, the first that is asked keeps the memory. */
    if (memory->op == NO_INDEX || memory->op == at) {
        memory->t = pick(asks, from, memory->op == at ? memory->t : splat(FAR));
        memory->winding = pick(asks, winding, memory->winding);
        memory->op = at;
    }
    if (!TRACE_DOUBLE)
        tolerance->slack += pick(found.grazes, tolerance->size, found.entry_slack + found.exit_slack);
    return mesh_hits_span(&found, winding);
}
