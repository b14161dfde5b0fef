/* The draw graph: a scene as the rasteriser reads it. Lengths are mm.
 *
 * What a placed volume holds of a ray is its solid, inside its ancestors and outside the earlier siblings of
 * it and of them. The builder proves most of those irrelevant, and the rest are the volume's cuts. A node is
 * a volume with one list of cuts, so all its instances run the same code on the same numbers. */
#pragma once

#include "gpu/trace/data.h"

enum draw_kind {
    DRAW_SIMPLE,    /* one op of op_is_shell(), in the node's own frame, and no cuts */
    DRAW_FLAT,      /* a short list of steps (steps.h) */
    DRAW_COMPOSITE, /* any others */
    DRAW_WALK,      /* too tangled for cuts: the walk takes `record` and all in it, within the cuts */
    DRAW_KINDS,
    DRAW_NOTHING = DRAW_KINDS, /* a group of daughters, which is there to be culled as one */
};

enum { DRAW_MAX_CUTS = 16, DRAW_MAX_RUNS = 64 };

struct ALIGNED draw_cut {
    struct quad32 frame[FRAME_QUADS]; /* from the node's to its own */
    uint32_t first_op;
    uint32_t tag_index; /* of the volume, if what it takes is at stake; else NO_INDEX */
    float reach;        /* bounds its coordinates, in either frame */
    float radial_reach,
        tilt; /* likewise across its z axis, and the sine of the angle from the node's to that */
    uint16_t material;
    bool inside;    /* the node counts only inside it; else only outside */
    bool is_mother; /* the volume is, and not a sibling */
    bool turned;    /* else it is given in the node's frame */
};

struct ALIGNED draw_node {
    struct quad32 first_quad; /* of its own solid, if that is `one_shell` */
    float centre[3], bore;    /* a box that holds it, and a cylinder about the z axis that it keeps out of */
    float half[3], radius;    /* and one that holds it */
    float plate[3],
        plate_middle; /* the axis along which its solid is thinnest, and the box's centre on that */
    float slant[3];   /* a direction in which it is much thinner still, or else 0 */
    float wall;       /* of a thin tube, the difference of its radii's squares; else 0 */

    uint8_t kind;
    uint8_t code;  /* with `count` and `at`, of its own solid if that is `one_shell` */
    uint16_t cost; /* of a ray, in those of a box */
    uint32_t count, at;
    uint32_t first_op;

    float reach; /* bounds its coordinates, and those of its operands */
    float slop;  /* the least of a run's */
    union {
        uint32_t first_step; /* of a flat one */
        uint32_t first_cut;
    };
    uint32_t cut_count;

    /* Runs. The first are its solid again, in pieces that share nothing, for where it is large in the
     * picture. */
    uint32_t first_run, first_daughter_run, end_run;
    uint32_t record;

    uint16_t piece_count;
    bool one_shell; /* its own solid is that of a simple one */
    bool is_plate;  /* as for TRAIT_PLATE */
    bool is_thin;   /* as for TRAIT_THIN */
    bool sparse;    /* it may fill little of its box */
    bool takes_beams;
    bool has_stake; /* in one of its cuts */
};

/* Instances of one node in another. Each has an edge. */
struct draw_run {
    uint32_t node;
    uint32_t first_edge, edge_count;
    uint32_t material, tag_index; /* the latter is NO_INDEX for a piece or a group */
    float slop; /* how deep a cut that was left out may reach into them, and into all that they hold */
};

struct draw_edge {
    uint32_t frame; /* its first quad, or NO_INDEX for none */
    uint32_t box;   /* the BVH node that holds it in the parent's frame, or NO_INDEX */
};

/* In host or in device memory. */
struct draw_graph {
    const struct draw_node *nodes;
    const struct draw_run *runs;
    const struct draw_edge *edges;
    const struct draw_cut *cuts;
    const struct quad32 *steps;
};
