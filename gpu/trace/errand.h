/* A walk can give away some of what it has still to do, as an errand for another packet with the same rays.
 * Between them they make each crossing once, wherever it was split. */
#pragma once

#include "gpu/trace/walk.h"

struct errand {
    struct saved_cursor cursor;
    bool shown; /* it is in a volume that is shown */
};

enum { LEAST_NODES_TO_HALVE = 16 };

TRACE bool walk_can_give(const struct walk *walk)
{
    return walk->depth > walk->bottom ||
           walk->now.level.end_node >= walk->now.level.node + LEAST_NODES_TO_HALVE;
}

/* The oldest of its cursors, which has the most left, or else half of the nodes of its only one. A BVH in
 * depth-first order can be entered anywhere. */
TRACE struct errand walk_give(struct walk *walk, walk_stack stack)
{
    struct errand errand;
    errand.shown = walk->shown_depth <= walk->bottom;
    if (walk->depth > walk->bottom) {
        errand.cursor = stack[walk->bottom++];
        return errand;
    }
    struct cursor half = walk->now;
    half.item = NO_INDEX;
    half.level.node = walk->now.level.end_node = (half.level.node + half.level.end_node) / 2;
    errand.cursor.resume = splat(0);
    cursor_save(&half, &errand.cursor);
    return errand;
}

/* Turns a walk that has just been started into one of an errand. */
TRACE void walk_take(struct walk *walk, const struct errand *errand)
{
    cursor_restore(&walk->now, &errand->cursor);
    walk->shown_depth = errand->shown ? 0 : NO_INDEX;
}

/* A sum that does not depend on the order of its terms. Each is cut at fixed powers of two, into parts that
 * add up without rounding; only the last part, below 1e-31 of the bound, is whatever is left. */
enum { SUM_PARTS = 4 };

struct orderless_sum {
    real parts[SUM_PARTS];
};

/* `bound` is a power of two. The sizes of the terms, of which there may be SCENE_MAX_CROSSINGS, add up to
 * less than SCENE_MAX_DEPTH times that. */
TRACE void orderless_add(struct orderless_sum *sum, real term, double bound)
{
    double large = 0x1.8p8 * bound;
    UNROLLED
    for (int i = 0; i < SUM_PARTS - 1; i++) {
        real part = (term + large) - large;
        sum->parts[i] += part;
        term -= part;
        large *= 0x1p-30;
    }
    sum->parts[SUM_PARTS - 1] += term;
}

TRACE real orderless_total(const struct orderless_sum *sum)
{
    return ((sum->parts[0] + sum->parts[1]) + sum->parts[2]) + sum->parts[3];
}
