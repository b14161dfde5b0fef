#include "gpu/builder/polytope.h"

#include <string.h>

enum { MAX_GROWN = 3 * POLYTOPE_MAX_CORNERS }; /* the corners, and one more on each edge */

void polytope_set_box(struct polytope *polytope, struct bounds box)
{
    polytope->count = 8;
    for (unsigned i = 0; i < 8; i++) {
        bool mirrored = (i ^ i >> 1 ^ i >> 2) & 1;
        polytope->corners[i] = (struct vec3){i & 1 ? box.max.x : box.min.x, i & 2 ? box.max.y : box.min.y,
                                             i & 4 ? box.max.z : box.min.z};
        polytope->neighbours[i][0] = (uint8_t)(i ^ 1);
        polytope->neighbours[i][1 + mirrored] = (uint8_t)(i ^ 2);
        polytope->neighbours[i][2 - mirrored] = (uint8_t)(i ^ 4);
    }
}

void polytope_copy(struct polytope *to, const struct polytope *from)
{
    to->count = from->count;
    memcpy(to->neighbours, from->neighbours, from->count * sizeof *from->neighbours);
    memcpy(to->corners, from->corners, from->count * sizeof *from->corners);
}

static double height_of(struct quad64 plane, struct vec3 point)
{
    return plane.x * point.x + plane.y * point.y + plane.z * point.z + plane.w;
}

/* Goes round a face from one new corner, through the first `kept`, to the next new one. Returns 0 if rounding
 * has left no such face. */
static uint8_t next_on_rim(uint8_t (*neighbours)[3], uint8_t kept, uint8_t start)
{
    uint8_t before = start, at = neighbours[start][0];
    for (unsigned steps = 0; at < kept && steps < kept; steps++) {
        const uint8_t *around = neighbours[at];
        uint8_t next = around[0] == before ? around[1] : around[1] == before ? around[2] : around[0];
        before = at;
        at = next;
    }
    return at < kept || at == start ? 0 : at;
}

void polytope_clip(struct polytope *polytope, struct quad64 plane)
{
    double heights[POLYTOPE_MAX_CORNERS];
    struct vec3 corners[MAX_GROWN];
    uint8_t places[POLYTOPE_MAX_CORNERS], neighbours[MAX_GROWN][3] = {0}, kept = 0;
    for (uint32_t i = 0; i < polytope->count; i++) {
        heights[i] = height_of(plane, polytope->corners[i]);
        places[i] = kept;
        kept += heights[i] <= 0;
    }
    uint8_t count = kept;
    for (uint32_t i = 0; i < polytope->count; i++) {
        if (!(heights[i] <= 0))
            continue;
        struct vec3 own = corners[places[i]] = polytope->corners[i];
        for (int k = 0; k < 3; k++) {
            uint8_t other = polytope->neighbours[i][k];
            neighbours[places[i]][k] = heights[other] <= 0 ? places[other] : count;
            if (heights[other] <= 0)
                continue;
            double share = heights[i] / (heights[i] - heights[other]);
            corners[count] = vec3_add(own, vec3_scale(vec3_sub(polytope->corners[other], own), share));
            neighbours[count++][0] = places[i];
        }
    }
    if (!kept || count > POLYTOPE_MAX_CORNERS)
        return;
    for (uint8_t i = kept; i < count; i++) {
        uint8_t next = next_on_rim(neighbours, kept, i);
        if (!next || neighbours[next][1])
            return;
        neighbours[i][2] = next;
        neighbours[next][1] = i;
    }
    polytope->count = count;
    memcpy(polytope->neighbours, neighbours, count * sizeof *neighbours);
    memcpy(polytope->corners, corners, count * sizeof *corners);
}

struct heights polytope_heights(const struct polytope *polytope, struct quad64 plane)
{
    struct heights heights = {INFINITY, -INFINITY};
    for (uint32_t i = 0; i < polytope->count; i++) {
        double height = height_of(plane, polytope->corners[i]);
        heights = (struct heights){min_of(heights.least, height), max_of(heights.most, height)};
    }
    return heights;
}

struct bounds polytope_bounds(const struct polytope *polytope, const struct affine *map)
{
    struct bounds box = BOUNDS_EMPTY;
    for (uint32_t i = 0; i < polytope->count; i++) {
        struct vec3 point = affine_point(map, polytope->corners[i]);
        box = bounds_union(box, (struct bounds){point, point});
    }
    return box;
}

struct hull polytope_hull(const struct polytope *polytope)
{
    return (struct hull){.points = polytope->corners, .point_count = polytope->count};
}
