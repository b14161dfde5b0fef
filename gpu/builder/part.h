/* A solid as a tree of unions and intersections over the tracer's primitives. NULL is the empty solid. */
#pragma once

#include "gpu/builder/hull.h"
#include "gpu/builder/tables.h"

/* Where a primitive stands in its solid. */
struct stance {
    struct affine to_solid;
    uint32_t frame; /* its quads, or NO_INDEX for the identity */
    bool rigid;
};

enum part_kind { PART_PRIMITIVE, PART_UNION, PART_MEET };

struct part {
    enum part_kind kind;
    bool negative;     /* in a meet: it is taken away */
    struct part *next; /* sibling */
    struct part *first, *last;
    struct op op;

    const struct stance *stance;
    /* May be NULL. It holds all of the part that the meets around it leave. */
    const struct hull *hull;
    struct bounds bounds; /* in the solid's frame; UNBOUNDED for a half-space and the like */
    uint32_t size;        /* the work of part_support() */
    uint32_t height;

    /* Set by the program writer. */
    bool one_op;      /* `op` is all of it */
    uint32_t pending; /* operands set aside at once while it is evaluated */
};

#define UNBOUNDED 1e30

/* Where parts are made. Once memory has run out, the functions below give NULL. */
struct workshop {
    struct arena *arena;
    struct tables *tables;
    const struct stance *stance; /* of the parts made next */
    size_t primitives;           /* made so far */
    double reach, thinnest;      /* of the current solid: its operands' largest coordinate, and least wall */
};

void *workshop_take(struct workshop *shop, size_t count, size_t size);
/* Out of memory, or past the limit on a scene's primitives. */
bool workshop_is_full(const struct workshop *shop);
/* Sets the workshop's stance to `inner` within the current one. */
void workshop_move(struct workshop *shop, const struct affine *inner);
/* Notes a wall that a part's box does not show. */
void workshop_note_wall(struct workshop *shop, double thickness);

struct part *part_primitive(struct workshop *shop, enum op_code code, uint32_t at, uint32_t count);
/* These take their operands, and give one part that may be one of them. */
struct part *part_join(struct workshop *shop, struct part *a, struct part *b);
struct part *part_meet(struct workshop *shop, struct part *a, struct part *b);
struct part *part_subtract(struct workshop *shop, struct part *a, struct part *b);
struct part *part_enclose(struct workshop *shop, struct part *part, const struct hull *hull);

bool part_is_bounded(const struct part *part);
/* At least the greatest value of direction.q in the part. */
double part_support(const struct part *part, struct vec3 direction);
/* Whether part_support() is that value exactly. */
bool part_is_tight(const struct part *part);
struct bounds part_bounds(const struct part *part, const struct affine *map);
