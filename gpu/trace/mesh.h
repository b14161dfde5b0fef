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

/* What is known of the crossings beyond `from`. */
struct mesh_hits {
    real winding;
    real entry, second_entry, exit; /* the nearest */
};

TRACE void mesh_hits_add(struct mesh_hits *found, struct real3 a, struct real3 b, struct real3 c, real from,
                         struct graze *graze)
{
    struct edge_function u = edge_of(b, c), v = edge_of(c, a), w = edge_of(a, b);
    real area = u.area + v.area + w.area;
    mask hit = unless(from < FAR, (u.left ^ v.left) | (v.left ^ w.left));
    if (!TRACE_DOUBLE) {
        real size = vabs(b.x - a.x) + vabs(b.y - a.y) + vabs(c.x - a.x) + vabs(c.y - a.y);
        real spread = vabs(u.area) + vabs(v.area) + vabs(w.area), margin = graze->tolerance * size;
        mask edge_on = vabs(area) < GRAZING_ANGLE * size * (size + vabs(b.z - a.z) + vabs(c.z - a.z));
        graze->found |= (spread < vabs(area) + margin) & (edge_on | u.touched | v.touched | w.touched);
    }
    hit &= area != 0;
    if (!any_lane(hit))
        return;
    real t = a.z + (v.area * (b.z - a.z) + w.area * (c.z - a.z)) / pick(hit, area, splat(1));
    mask leaves = hit & (t > from) & u.left, enters = unless(hit & (t > from), u.left);
    real entry = pick(enters, t, splat(FAR));
    found->winding += pick(leaves, splat(1), pick(enters, splat(-1), splat(0)));
    found->second_entry = vmin(found->second_entry, vmax(found->entry, entry));
    found->entry = vmin(found->entry, entry);
    found->exit = vmin(found->exit, pick(leaves, t, splat(FAR)));
}

TRACE struct span mesh_hits_span(struct mesh_hits found, real from)
{
    mask inside = found.winding > 0, enters = (found.winding == 0) & (found.entry < found.exit);
    real hi = pick(inside | enters, found.exit, vmin(found.entry, found.exit));
    real next = pick(enters, found.second_entry, pick(found.winding == 1, found.entry, hi));
    return span_of(pick(inside, from, pick(enters, found.entry, hi)), hi, vmax(next, hi));
}

TRACE struct span mesh_span(const struct scene_view *scene, uint32_t node, uint32_t end, struct ray ray,
                            real from, struct graze *graze)
{
    const quad *corners = QUADS(scene);
    struct ray_frame frame = ray_frame_of(ray);
    ray.p = frame.p;
    struct inverse_ray inverse = inverse_ray_of(ray);
    real start = from - frame.shift - 8 * ROUNDING * vabs(frame.shift);
    struct mesh_hits found = {splat(0), splat(FAR), splat(FAR), splat(FAR)};
    mask met = no_lanes();
    for (uint32_t i; (i = next_leaf(scene, &node, end, &inverse, start, splat(FAR / 2), &met)) != NO_INDEX;) {
        for (bool last = false; !last; i++) {
            struct triangle triangle = scene->triangles[i];
            struct graze own = {graze->size, graze->tolerance, no_lanes()};
            mesh_hits_add(&found, ray_frame_project(&frame, corners[triangle.corners[0]]),
                          ray_frame_project(&frame, corners[triangle.corners[1]]),
                          ray_frame_project(&frame, corners[triangle.corners[2]]), from, &own);
            graze->found |= own.found & met;
            last = triangle.last;
        }
    }
    return mesh_hits_span(found, from);
}
