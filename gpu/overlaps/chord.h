/* Monte Carlo integration over a part of a box by random chords. Lines find thin layers that points miss. */
#pragma once

#include "gpu/base/random.h"

/* The line point + t direction is in the box from `from` to `to`. */
struct chord {
    struct vec3 point, direction;
    double from, to;
    double box_volume;

    double length, chosen; /* of the intervals that were added: their sum, and a t taken evenly from them */
};

/* Through an evenly drawn point. Directions are stretched as the box is, so its proportions do not matter. */
struct chord chord_draw(struct bounds box, struct random *random);
/* Adds an interval of the line that lies in the part. */
void chord_add(struct chord *chord, double from, double to, struct random *random);

/* In mm3. Its mean over many chords is the part's volume. */
static inline double chord_volume(const struct chord *chord)
{
    return chord->length > 0 ? chord->box_volume * chord->length / (chord->to - chord->from) : 0;
}

static inline struct vec3 chord_chosen_point(const struct chord *chord)
{
    return vec3_add(chord->point, vec3_scale(chord->direction, chord->chosen));
}

static inline double chord_box_volume(struct bounds box)
{
    struct vec3 size = vec3_sub(box.max, box.min);
    return bounds_is_empty(box) ? 0 : size.x * size.y * size.z;
}
