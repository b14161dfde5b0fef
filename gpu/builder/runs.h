/* Writes the children of a node of the draw graph as runs. Where they are many, groups go between. */
#pragma once

#include "gpu/builder/tables.h"

struct draw_child {
    uint32_t node;
    struct draw_edge edge;
    uint32_t record;    /* for the material and tag of its run; NO_INDEX for a piece or a group */
    uint32_t tag_index; /* children of one node and tag make one run */
    float slop;
    struct bounds box; /* in the parent's frame */
    uint32_t order;    /* scratch */
    uint32_t alike;    /* scratch */
};

/* Replaces the children, which come in an order that keeps neighbours together, by so few that they make at
 * most `max_runs` runs. Returns their new count, and adds the levels of groups to `height`. */
size_t runs_group(struct tables *tables, struct draw_child *children, size_t count, size_t max_runs,
                  uint32_t *height);
/* Appends the runs of children that runs_group() has given. */
void runs_write(struct tables *tables, const struct draw_child *children, size_t count);
/* Puts such children in a group, whose frame is `frame`. */
struct draw_child runs_add_group(struct tables *tables, const struct draw_child *children, size_t count,
                                 uint32_t frame);
/* A node that draws nothing yet, with a box that allows for the rounding of numbers up to `reach`. */
struct draw_node runs_node_of(struct bounds box, double reach, double slop);
