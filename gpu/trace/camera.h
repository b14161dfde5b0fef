/* From a place in the window to a ray, in double precision. */
#pragma once

#include "gpu/trace/pass.h"

/* p + t d for near <= t <= far, with d of unit length. */
struct world_ray {
    struct vec3 p, d;
    double near, far;
};

HOST_DEVICE struct vec3 outward_direction(enum projection projection, double a, double b)
{
    double sine, cosine, phi = b * (PI / 180);
    if (projection == PROJECTION_ETA_PHI) {
        double half_tangent = exp(-fabs(a)), scale = 1 / (1 + half_tangent * half_tangent);
        sine = 2 * half_tangent * scale;
        cosine = copysign(2 * scale - 1, a);
    } else if (projection == PROJECTION_THETA_PHI) {
        sine = sin(a * (PI / 180));
        cosine = cos(a * (PI / 180));
    } else {
        cosine = max_of(-1, min_of(1, a));
        sine = sqrt(1 - cosine * cosine);
    }
    struct vec3 d = {sine * cos(phi), sine * sin(phi), cosine};
    return d;
}

/* `across` and `down` are shares of the window, from its top left corner. */
HOST_DEVICE struct world_ray camera_ray_at(const struct camera *camera, double across, double down)
{
    double a = camera->window[0] + across * (camera->window[1] - camera->window[0]);
    double b = camera->window[3] - down * (camera->window[3] - camera->window[2]);
    struct world_ray line = {camera->origin, camera->w, camera->near, camera->far};
    if (projection_is_outward(camera->projection)) {
        line.d = outward_direction(camera->projection, a, b);
        return line;
    }
    line.p = vec3_add(line.p, vec3_add(vec3_scale(camera->u, a), vec3_scale(camera->v, b)));
    if (camera->projection == PROJECTION_CONE) {
        line.d = vec3_unit(vec3_sub(line.p, camera->source));
        line.p = camera->source;
    }
    return line;
}

/* One of the samples x samples rays of a pixel. */
HOST_DEVICE struct world_ray camera_sample_ray(const struct pass *pass, uint32_t column, uint32_t row,
                                               uint32_t sample)
{
    uint32_t n = pass->source.samples, down = sample / n;
    return camera_ray_at(&pass->source.camera,
                         (column * n + sample % n + 0.5) / (pass->source.camera.width * n),
                         (row * n + down + 0.5) / (pass->source.camera.height * n));
}

/* Where in its cell a ray of a tally lies. No two rays of a bin share either coordinate, and by the golden
 * ratio every run of rows or columns is spread evenly, so that a wedge of phi has no bias in eta. */
HOST_DEVICE double camera_stagger(uint32_t index)
{
    return (double)(uint32_t)(0x80000000U + index * 0x9e3779b9U) / 4294967296.0;
}

/* One of the rays of a tally's bin. */
HOST_DEVICE struct world_ray camera_bin_ray(const struct pass *pass, uint32_t bin, uint32_t column,
                                            uint32_t row)
{
    double across = (column + camera_stagger(row)) / pass->source.camera.width;
    double down = (row + camera_stagger(column)) / pass->source.camera.height;
    if (pass->source.bins_along_b)
        down = (pass->source.bins - 1 - bin + down) / pass->source.bins;
    else
        across = (bin + across) / pass->source.bins;
    return camera_ray_at(&pass->source.camera, across, down);
}

/* At right angles to `d`, in no special direction, and no longer than `distance`. */
HOST_DEVICE struct vec3 nudge_across(struct vec3 d, double distance)
{
    struct vec3 skew = {0.5377 * distance, 0.3188 * distance, 0.7805 * distance};
    return vec3_cross(d, skew);
}

/* Moves a ray sideways by far more than double precision's rounding and far less than anything in a detector.
 * A ray that lay in a face is then on one side of it for every volume. */
HOST_DEVICE void world_ray_nudge(struct world_ray *line, double distance)
{
    line->p = vec3_add(line->p, nudge_across(line->d, distance));
}

HOST_DEVICE void world_ray_limit(struct world_ray *line, double middle, double half)
{
    line->near = max_of(line->near, middle - half);
    line->far = min_of(line->far, middle + half);
}

/* Cuts the range down to a cylinder about the z axis. */
HOST_DEVICE void world_ray_within(struct world_ray *line, double radius, double half_z)
{
    struct vec3 p = line->p, d = line->d;
    if (half_z < INFINITY && d.z != 0)
        world_ray_limit(line, -p.z / d.z, half_z / fabs(d.z));
    else if (fabs(p.z) > half_z)
        world_ray_limit(line, 0, -1);
    if (radius == INFINITY)
        return;
    double rate = d.x * d.x + d.y * d.y, closest = rate > 0 ? -(p.x * d.x + p.y * d.y) / rate : 0;
    double x = p.x + closest * d.x, y = p.y + closest * d.y, room = radius * radius - x * x - y * y;
    if (room < 0)
        world_ray_limit(line, 0, -1);
    else if (rate > 0)
        world_ray_limit(line, closest, sqrt(room / rate));
}

/* Starts the ray beside the volume and bounds its range. Returns the old t of the new p. */
HOST_DEVICE double world_ray_prepare(struct world_ray *line, const struct pass *pass, bool nudged)
{
    double shift = vec3_dot(vec3_sub(pass->middle, line->p), line->d);
    line->p = vec3_add(line->p, vec3_scale(line->d, shift));
    line->near -= shift;
    line->far -= shift;
    if (nudged)
        world_ray_nudge(line, pass->nudge);
    world_ray_within(line, pass->within_r, pass->within_z);
    line->near = max_of(line->near, -pass->radius);
    line->far = min_of(line->far, pass->overlap == OVERLAP_GEANT4 ? PASS_FURTHEST_OVERHANG : pass->radius);
    struct vec3 aside = vec3_sub(line->p, pass->middle);
    if (!(line->near < line->far && vec3_dot(aside, aside) < pass->radius * pass->radius)) {
        line->p = pass->middle;
        line->near = 1;
        line->far = -1;
    }
    return shift;
}
