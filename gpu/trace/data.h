/* A scene as the tracer reads it: a few immutable arrays, linked by index. Lengths are mm. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gpu/base/portable.h"

#define ALIGNED __attribute__((aligned(16)))
#define NO_INDEX UINT32_MAX

/* Every number of a scene stands at the same index in two arrays, one of each precision. */
struct ALIGNED quad32 {
    float x, y, z, w;
};

struct ALIGNED quad64 {
    double x, y, z, w;
};

/* A frame is three quads: the rows of a matrix M, and T in their w. It takes p to M (p - T). */
enum { FRAME_QUADS = 3 };

/* A BVH in depth-first order, with skip links so that it is walked without a stack. */
struct ALIGNED bvh_node {
    float centre[3];
    uint32_t skip; /* where to go if no ray meets the box */
    float half[3];
    uint32_t into; /* and if one does: the next node, or NODE_LEAF plus a record, an op or a first triangle */
};

#define NODE_LEAF 0x80000000U

/* A leaf of a mesh runs to the first triangle marked last. Corners are quads. */
struct ALIGNED triangle {
    uint32_t corners[3];
    uint32_t last;
};

/* A solid is a CSG program for an accumulator that holds a span. The comments give a primitive's quads. */
enum op_code {
    OP_BOX,     /* half lengths */
    OP_TUBE,    /* z0, z1, outer and inner radius; then `count` planes */
    OP_SLICE,   /* z0, z1 and a number n; then `count` planes; then the n planes of a convex bore */
    OP_PLANES,  /* `count` of them: an outward unit normal n and w; inside is n.p + w <= 0 */
    OP_CONE,    /* z0, z1, and the radii at z0; then their slopes. Hollow if `count` */
    OP_QUADRIC, /* a b c d, e f g h: a (xx + yy) + b zz + 2 (c xz + d yz + e x + f y + g z) + h <= 0 */
    OP_TORUS,   /* the radii of the ring and of the tube */
    OP_TWIST,   /* a0 a1 b0 b1, c0 c1 c2 k, half z and radius: a(z) x + b(z) y + c(z) <= 0, turned by k z */
    OP_MESH,    /* none: `at` and `count` are the first node and the one past the last */
    OP_GUARD,   /* none: go to the op of the first leaf met among nodes `at` to `count`, else to op `frame` */
    OP_BEGIN,   /* set the accumulator aside and start an operand; op `count` follows its OP_END */
    OP_END,
    OP_INVERT,
    OP_STOP,
};

enum combine { COMBINE_SET, COMBINE_UNION, COMBINE_INTERSECT, COMBINE_SUBTRACT };

/* These compare ranges, which is one instruction; the order of the enums is theirs to rely on. */
HOST_DEVICE bool op_is_simple(uint32_t code)
{
    return code <= OP_SLICE;
}

HOST_DEVICE bool op_is_shell(uint32_t code)
{
    return code <= OP_CONE;
}

HOST_DEVICE bool op_is_primitive(uint32_t code)
{
    return code <= OP_MESH;
}

HOST_DEVICE bool combine_cuts(uint32_t combine)
{
    return combine >= COMBINE_INTERSECT;
}

struct ALIGNED op {
    uint16_t code, combine;
    uint32_t at; /* its first quad */
    uint32_t count;
    uint32_t frame; /* from the solid's frame to the primitive's, or NO_INDEX */
};

/* Open OP_BEGINs. The deepest operand goes first and needs none, so this grows as the log of the size. */
enum { SOLID_MAX_PENDING = 28 };

enum record_trait {
    TRAIT_SIMPLE = 1, /* the solid is one box, tube or slice, given by `code`, `at` and `count` */
    TRAIT_ROUGH = 2,  /* curved or composite: where a ray enters depends on all the digits of its position */
    TRAIT_MOTHER = 4,
    TRAIT_CANDIDATES = 8,       /* overlap candidates: earlier siblings that may overlap it */
    TRAIT_FIRM_CANDIDATES = 16, /* and by more than single precision can tell from touching */
    /* A plate is one primitive with two flat faces across the axis along which it is thinnest. */
    TRAIT_PLATE_X = 64,
    TRAIT_PLATE_Y = 128,
    TRAIT_PLATE_Z = TRAIT_PLATE_X | TRAIT_PLATE_Y,
    TRAIT_PLATE = TRAIT_PLATE_Z, /* the bits of all three */
    TRAIT_THIN =
        32 /* single precision may miss it altogether, so a miss adds to the error estimate as a hit does */
};

/* What every crossing reads, in one load. */
struct ALIGNED record_head {
    uint32_t material;
    uint8_t traits, code, count;
    uint8_t log_size : 7;  /* log2 of the placements in it, fully expanded */
    uint8_t gives_way : 1; /* as in a placement */
    uint32_t at;
    float reach; /* bounds its coordinates, and those of its operands, in the mother's frame */
};

/* A placement, with what the tracer needs of its volume. After the placements comes a record for each volume
 * on its own. Record i owns the quads from i * RECORD_QUADS: the frame from its mother's to its own; then its
 * middle less T, in the mother's axes, and the radius of the solid about that middle. */
struct record {
    struct record_head head;

    uint32_t first_node, end_node; /* the BVH of its daughters */
    uint32_t turn;                 /* the frame in which they are given, or NO_INDEX for the volume's own */
    uint32_t tag_index;            /* which tag is its own (gpu/builder/tags.h) */

    uint32_t first_op;
    uint32_t first_candidate, end_firm_candidate,
        end_candidate; /* nodes; those of later siblings are passed over */
};

enum { RECORD_QUADS = FRAME_QUADS + 1 };

/* In host or in device memory. */
struct scene_view {
    const struct record *records;
    const struct bvh_node *nodes;
    const struct op *ops;
    const struct triangle *triangles; /* NULL if it has no mesh */
    const struct quad32 *quads32;
    const struct quad64 *quads64;
};
