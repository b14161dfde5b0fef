/* A radix sort by the Morton code of six numbers: where a ray comes closest to the middle, and where it
 * points.
 */
#include "gpu/batch/order.h"

#include <stdlib.h>

enum { AXES = 6, AXIS_BITS = 10, AXIS_STEPS = 1 << AXIS_BITS, DIGIT_BITS = 10, DIGITS = 1 << DIGIT_BITS };

#define LEVER 0.3 /* of the radius: an angle matters as much as the offset that it makes this far away */

struct keyed_row {
    uint64_t key;
    uint32_t index;
};

static void place_of(const struct ray_row *row, struct vec3 middle, double radius, double place[AXES])
{
    struct vec3 p = vec3_sub(row->p, middle);
    p = vec3_add(p, vec3_scale(row->d, max_of(0, min_of(row->length, -vec3_dot(p, row->d)))));
    for (int axis = 0; axis < 3; axis++) {
        place[axis] = max_of(-radius, min_of(radius, vec3_axis(p, axis)));
        place[3 + axis] = LEVER * radius * vec3_axis(row->d, axis);
    }
}

static void make_keys(const struct ray_row *rows, struct keyed_row *keyed, size_t count, struct vec3 middle,
                      double radius)
{
    double place[AXES], low[AXES], high[AXES], extent = 0;
    for (size_t i = 0; i < count; i++) {
        place_of(&rows[keyed[i].index], middle, radius, place);
        for (int axis = 0; axis < AXES; axis++) {
            low[axis] = i ? min_of(low[axis], place[axis]) : place[axis];
            high[axis] = i ? max_of(high[axis], place[axis]) : place[axis];
        }
    }
    for (int axis = 0; axis < AXES; axis++)
        extent = max_of(extent, high[axis] - low[axis]);
    uint64_t spread[AXIS_STEPS] = {0};
    for (unsigned step = 1; step < AXIS_STEPS; step++)
        spread[step] = spread[step / 2] << AXES | (step & 1);
    double scale = extent > 1e-100 ? (AXIS_STEPS - 1) / extent : 0;
    for (size_t i = 0; i < count; i++) {
        place_of(&rows[keyed[i].index], middle, radius, place);
        for (int axis = 0; axis < AXES; axis++)
            keyed[i].key |= spread[(unsigned)((place[axis] - low[axis]) * scale)] << axis;
    }
}

static void sort_by_digit(const struct keyed_row *from, struct keyed_row *to, size_t count, unsigned shift)
{
    uint32_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 0; digit < DIGITS; digit++)
        starts[digit + 1] += starts[digit];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
}

bool order_rows(const struct ray_row *rows, uint32_t *indices, size_t count, struct vec3 middle,
                double radius)
{
    if (count < 2)
        return true;
    struct keyed_row *keyed = calloc(2 * count, sizeof *keyed);
    if (!keyed)
        return false;
    memory_prefer_huge_pages(keyed, 2 * count * sizeof *keyed);
    for (size_t i = 0; i < count; i++)
        keyed[i].index = indices[i];
    make_keys(rows, keyed, count, middle, radius);
    for (unsigned shift = 0; shift < AXES * AXIS_BITS; shift += 2 * DIGIT_BITS) {
        sort_by_digit(keyed, keyed + count, count, shift);
        sort_by_digit(keyed + count, keyed, count, shift + DIGIT_BITS);
    }
    for (size_t i = 0; i < count; i++)
        indices[i] = keyed[i].index;
    free(keyed);
    return true;
}
