#include "gpu/overlaps/chord.h"

struct chord chord_draw(struct bounds box, struct random *random)
{
    struct vec3 p = random_point(random, box), d = random_direction(random), half = bounds_half(box);
    d = vec3_unit((struct vec3){d.x * half.x, d.y * half.y, d.z * half.z});
    struct chord chord = {p, d, -INFINITY, INFINITY, .box_volume = chord_box_volume(box)};
    for (int axis = 0; axis < 3; axis++) {
        double step = vec3_axis(d, axis);
        if (step == 0)
            continue;
        double a = vec3_axis(vec3_sub(box.min, p), axis) / step,
               b = vec3_axis(vec3_sub(box.max, p), axis) / step;
        chord.from = max_of(chord.from, min_of(a, b));
        chord.to = min_of(chord.to, max_of(a, b));
    }
    if (chord.box_volume == 0)
        chord.from = chord.to = 0;
    return chord;
}

/* Reservoir sampling: each interval takes the choice over with its share of the length so far. */
void chord_add(struct chord *chord, double from, double to, struct random *random)
{
    from = max_of(from, chord->from);
    to = min_of(to, chord->to);
    if (to <= from)
        return;
    chord->length += to - from;
    double draw = random_between(random, 0, chord->length);
    if (draw <= to - from)
        chord->chosen = from + draw;
}
