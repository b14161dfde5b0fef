#include "gpu/base/bvh.h"

#include <stdlib.h>

#include "gpu/base/load_budget.h"

enum {
    BINS = 16,
    SIZE_AXIS = 3,           /* beside x, y and z: it parts large shells from the small things among them */
    MAX_LEVELS_LEFT_OUT = 1, /* in a row: the halves of a stack of foils have nearly its area */
    MAX_SAH_DEPTH = 48,      /* below it ranges are halved, which bounds the recursion */
    POLLED_COUNT = 256,      /* smaller ranges do not ask whether the load has been stopped */
};

#define WORTHWHILE_AREA 0.6 /* of the parent's */

struct bvh_entry {
    struct bounds box;
    float key[SIZE_AXIS + 1];
    uint32_t index;
};

struct bvh_builder {
    struct bvh *bvh;
    struct bvh_entry *entries;
    unsigned leaf_size;
};

struct split {
    int axis, bins, first_right_bin;
    float low, scale;
    double cost;
};

static int bin_of(const struct split *split, const struct bvh_entry *entry)
{
    int bin = (int)((entry->key[split->axis] - split->low) * split->scale);
    return bin < split->bins ? bin : split->bins - 1;
}

static void try_axis(const struct bvh_entry *entries, size_t count, int axis, struct split *best)
{
    float low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        low = entries[i].key[axis] < low ? entries[i].key[axis] : low;
        high = entries[i].key[axis] > high ? entries[i].key[axis] : high;
    }
    if (!(high - low > 1e-20F))
        return;
    struct split split = {.axis = axis, .bins = count < BINS / 2 ? BINS / 4 : BINS, .low = low};
    split.scale = (float)split.bins / (high - low);
    struct bounds boxes[BINS];
    size_t counts[BINS] = {0};
    for (int bin = 0; bin < split.bins; bin++)
        boxes[bin] = BOUNDS_EMPTY;
    for (size_t i = 0; i < count; i++) {
        int bin = bin_of(&split, &entries[i]);
        boxes[bin] = bounds_union(boxes[bin], entries[i].box);
        counts[bin]++;
    }
    double right_area[BINS];
    struct bounds side = BOUNDS_EMPTY;
    for (int bin = split.bins - 1; bin > 0; bin--) {
        side = bounds_union(side, boxes[bin]);
        right_area[bin] = bounds_area(side);
    }
    side = BOUNDS_EMPTY;
    size_t left = 0;
    for (int bin = 1; bin < split.bins; bin++) {
        side = bounds_union(side, boxes[bin - 1]);
        left += counts[bin - 1];
        split.first_right_bin = bin;
        split.cost = bounds_area(side) * (double)left + right_area[bin] * (double)(count - left);
        if (left > 0 && left < count && split.cost < best->cost)
            *best = split;
    }
}

/* Reorders the entries and returns how many go left. */
static size_t partition(struct bvh_entry *entries, size_t count, int axes)
{
    struct split best = {.cost = INFINITY};
    for (int axis = 0; axis < axes && count > 2 && (count < POLLED_COUNT || load_budget_poll()); axis++)
        try_axis(entries, count, axis, &best);
    if (best.cost == INFINITY)
        return count / 2;
    size_t left = 0;
    for (size_t right = count; left < right;) {
        if (bin_of(&best, &entries[left]) < best.first_right_bin) {
            left++;
        } else {
            struct bvh_entry moved = entries[left];
            entries[left] = entries[--right];
            entries[right] = moved;
        }
    }
    return left;
}

/* The last node above a range that was not left out. */
struct parent {
    double area;
    int depth;
};

static bool add_range(struct bvh_builder *builder, size_t first, size_t count, struct parent parent,
                      int depth)
{
    struct bvh *bvh = builder->bvh;
    struct bvh_build_node node = {BOUNDS_EMPTY, (uint32_t)bvh->nodes.count + 1, (uint32_t)first,
                                  (uint32_t)count};
    for (size_t i = first; i < first + count; i++)
        node.box = bounds_union(node.box, builder->entries[i].box);
    if (count <= builder->leaf_size)
        return ARRAY_PUSH(bvh->nodes, node);

    double area = bounds_area(node.box);
    bool kept = depth > 0 && (area < WORTHWHILE_AREA * parent.area ||
                              (count > 3 && depth - parent.depth > MAX_LEVELS_LEFT_OUT));
    size_t at = bvh->nodes.count;
    node.count = 0;
    if (kept && !ARRAY_PUSH(bvh->nodes, node))
        return false;
    if (kept || depth == 0)
        parent = (struct parent){area, depth};
    int axes = depth >= MAX_SAH_DEPTH ? 0 : builder->leaf_size > 1 ? SIZE_AXIS : SIZE_AXIS + 1;
    size_t left = partition(builder->entries + first, count, axes);
    if ((count >= POLLED_COUNT && !load_budget_poll()) ||
        !add_range(builder, first, left, parent, depth + 1) ||
        !add_range(builder, first + left, count - left, parent, depth + 1))
        return false;
    if (kept)
        bvh->nodes.items[at].skip = (uint32_t)bvh->nodes.count;
    return true;
}

bool bvh_build(struct bvh *bvh, const struct bounds *boxes, size_t count, unsigned leaf_size)
{
    *bvh = (struct bvh){.order = malloc((count + 1) * sizeof *bvh->order)};
    struct bvh_builder builder = {bvh, malloc((count + 1) * sizeof *builder.entries), leaf_size};
    bool ok = bvh->order && builder.entries;
    size_t used = 0;
    for (size_t i = 0; ok && i < count; i++) {
        if (bounds_is_empty(boxes[i]))
            continue;
        struct vec3 centre = bounds_centre(boxes[i]);
        float size = (float)sqrt(bounds_area(boxes[i]));
        builder.entries[used++] = (struct bvh_entry){
            boxes[i], {(float)centre.x, (float)centre.y, (float)centre.z, size}, (uint32_t)i};
    }
    ok = ok && (used == 0 || add_range(&builder, 0, used, (struct parent){0}, 0));
    for (size_t i = 0; ok && i < used; i++)
        bvh->order[i] = builder.entries[i].index;
    free(builder.entries);
    return ok;
}

void bvh_free(struct bvh *bvh)
{
    free(bvh->nodes.items);
    free(bvh->order);
}
