#include "api/query/window.h"

#define MARGIN 1.04            /* of the box's size */
#define MAX_RATIO 8.0          /* of the longer side to the shorter */
#define LEAST_SIZE 1e-6        /* mm, and as a share of the distance from the plane's zero */
#define NEAREST_TO_SOURCE 0.25 /* of the way to the far side of the box: it bounds the magnification */

enum { DEFAULT_SIDE = 1024 };

static struct vec3 corner_of(struct bounds box, int corner)
{
    return (struct vec3){corner & 1 ? box.max.x : box.min.x, corner & 2 ? box.max.y : box.min.y,
                         corner & 4 ? box.max.z : box.min.z};
}

/* How far a point is from a cone's source, along w, as a share of the way to the image plane. */
static double share_of_throw(const struct camera *camera, struct vec3 point)
{
    return vec3_dot(vec3_sub(point, camera->source), camera->w) /
           vec3_dot(vec3_sub(camera->origin, camera->source), camera->w);
}

/* The corners of a box, moved along the rays onto the image plane, in that plane's coordinates. */
static struct bounds shadow_of(const struct camera *camera, struct bounds box)
{
    double furthest = 0;
    for (int corner = 0; camera->projection == PROJECTION_CONE && corner < 8; corner++)
        furthest = max_of(furthest, share_of_throw(camera, corner_of(box, corner)));
    struct bounds shadow = BOUNDS_EMPTY;
    for (int corner = 0; corner < 8; corner++) {
        struct vec3 point = corner_of(box, corner);
        if (furthest > LEAST_SIZE) {
            double share = max_of(share_of_throw(camera, point), NEAREST_TO_SOURCE * furthest);
            point = vec3_add(camera->source, vec3_scale(vec3_sub(point, camera->source), 1 / share));
        }
        point = vec3_sub(point, camera->origin);
        point = (struct vec3){vec3_dot(point, camera->u), vec3_dot(point, camera->v), 0};
        shadow = bounds_union(shadow, (struct bounds){point, point});
    }
    return shadow;
}

void window_around(struct camera *camera, struct bounds box)
{
    struct bounds shadow = shadow_of(camera, box);
    struct vec3 centre = bounds_centre(shadow), half = vec3_scale(bounds_half(shadow), MARGIN);
    double least = max_of(max_of(half.x, half.y) / MAX_RATIO, LEAST_SIZE * max_of(vec3_length(centre), 1));
    for (int axis = 0; axis < 2; axis++) {
        double reach = max_of(vec3_axis(half, axis), least);
        camera->window[2 * axis] = vec3_axis(centre, axis) - reach;
        camera->window[2 * axis + 1] = vec3_axis(centre, axis) + reach;
    }
}

void window_complete_size(double size[2], double ratio)
{
    if (size[0] == 0 && size[1] == 0)
        size[ratio >= 1 ? 0 : 1] = DEFAULT_SIDE;
    if (size[0] == 0)
        size[0] = max_of(round(size[1] * ratio), 1);
    if (size[1] == 0)
        size[1] = max_of(round(size[0] / ratio), 1);
}

/* The nearest double to count x 10^exponent, which prints as briefly as that. */
static double decimal(double count, int exponent)
{
    return exponent < 0 ? count / pow(10, -exponent) : count * pow(10, exponent);
}

void window_square_pixels(struct camera *camera)
{
    double *window = camera->window;
    const double size[2] = {camera->width, camera->height};
    double pixel = max_of((window[1] - window[0]) / size[0], (window[3] - window[2]) / size[1]);
    int exponent = (int)floor(log10(pixel)) - 2; /* three digits for a pixel */
    double unit = decimal(1, exponent), units = ceil(pixel / unit);
    for (int axis = 0; axis < 2; axis++) {
        double centre = round((window[2 * axis] + window[2 * axis + 1]) / 2 / unit);
        window[2 * axis] = decimal(centre - units * size[axis] / 2, exponent);
        window[2 * axis + 1] = decimal(centre + units * size[axis] / 2, exponent);
    }
}
