/* A solid as a CSG tree of unions and intersections over the tracer's primitives. NULL is the empty solid. */
#pragma once

#include "gpu/builder/hull.h"
#include "gpu/builder/tables.h"

/* Where a primitive stands in its solid. */
struct csg_transform {
    struct affine to_solid;
    uint32_t frame; /* its quads, or NO_INDEX for the identity */
    bool rigid;
};

enum csg_kind { CSG_PRIMITIVE, CSG_UNION, CSG_INTERSECTION };

struct csg_node {
    enum csg_kind kind;
    bool negative;         /* in an intersection: it is taken away */
    struct csg_node *next; /* sibling */
    struct csg_node *first, *last;
    struct op op;

    const struct csg_transform *transform;
    /* May be NULL. It holds all of the node that the intersections around it leave. */
    const struct hull *hull;
    struct bounds bounds; /* in the solid's frame; UNBOUNDED for a half-space and the like */
    uint32_t size;        /* the work of csg_support() */
    uint32_t height;

    /* Set by the program writer. */
    bool one_op;      /* `op` is all of it */
    uint32_t pending; /* operands set aside at once while it is evaluated */
};

#define UNBOUNDED 1e30
#define EVERYWHERE ((struct bounds){{-UNBOUNDED, -UNBOUNDED, -UNBOUNDED}, {UNBOUNDED, UNBOUNDED, UNBOUNDED}})

/* Where nodes are made. Once memory has run out, the functions below give NULL. */
struct csg_builder {
    struct arena *arena;
    struct tables *tables;
    const struct csg_transform *transform; /* of the nodes made next */
    size_t primitives;                     /* made so far */
    double reach, thinnest; /* of the current solid: its operands' largest coordinate, and least wall */
    double gain;            /* and how many times one of them magnifies the rounding of a ray; at least 1 */
};

void *csg_allocate(struct csg_builder *csg, size_t count, size_t size);
/* Out of memory, or past the limit on a scene's primitives. */
bool csg_is_full(const struct csg_builder *csg);
/* Sets the builder's transform to `inner` within the current one. */
void csg_move(struct csg_builder *csg, const struct affine *inner);
/* Notes a wall that a node's box does not show. */
void csg_note_wall(struct csg_builder *csg, double thickness);
/* Notes a surface whose equation changes by `gain` for each mm that a point moves. */
void csg_note_gain(struct csg_builder *csg, double gain);

struct csg_node *csg_primitive(struct csg_builder *csg, enum op_code code, uint32_t at, uint32_t count);
/* These take their operands, and give one node that may be one of them. */
struct csg_node *csg_union(struct csg_builder *csg, struct csg_node *a, struct csg_node *b);
struct csg_node *csg_intersect(struct csg_builder *csg, struct csg_node *a, struct csg_node *b);
struct csg_node *csg_subtract(struct csg_builder *csg, struct csg_node *a, struct csg_node *b);
struct csg_node *csg_enclose(struct csg_builder *csg, struct csg_node *node, const struct hull *hull);

bool csg_is_bounded(const struct csg_node *node);
/* At least the greatest value of direction.q in the node. */
double csg_support(const struct csg_node *node, struct vec3 direction);
/* Whether csg_support() is that value exactly. */
bool csg_is_tight(const struct csg_node *node);
struct bounds csg_bounds(const struct csg_node *node, const struct affine *map);
