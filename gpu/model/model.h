/* A detector as builder.h makes it of any file, ready to become a scene: materials, shapes, volumes and
 * placements. Lengths are mm and angles radians. Every shape keeps the conditions given here (promises.h
 * checks them), and every number is finite and below MODEL_MAX_LENGTH. Pointers lead into the model's arena.
 */
#pragma once

#include <stdint.h>

#include "gpu/base/affine.h"
#include "gpu/base/memory.h"

#define MODEL_MAX_LENGTH 1e24 /* mm */

enum {
    MODEL_MAX_MATERIALS = 65535,    /* besides the void */
    MODEL_MAX_VOLUMES = 1 << 21,    /* variants included */
    MODEL_MAX_PLACEMENTS = 1 << 22, /* records, not the expanded tree */
    MODEL_MAX_SIDES = 4096,         /* of a polyhedra */
};

/* Where something is defined, for messages. `file` may be NULL. */
struct source {
    const char *file;
    long line;
};

struct constituent {
    double z, molar_mass /* g/mol */, mass_fraction;
};

struct material {
    const char *name;  /* unique in the model */
    double density;    /* g/cm3 */
    double x0, lambda; /* mm. INFINITY without density; NAN with a density but no composition */
    const struct constituent *constituents;
    size_t constituent_count;
};

/* From `start` anticlockwise through `delta`; 0 < delta <= 2 PI, and exactly 2 PI for a full turn. */
struct wedge {
    double start, delta;
};

struct point2 {
    double x, y;
};

/* Positive if the points run anticlockwise. */
double polygon_area(const struct point2 *points, size_t count);

struct zplane {
    double z, rmin, rmax; /* 0 <= rmin <= rmax */
};

struct xtru_section {
    double z, scale; /* scale >= 0 */
    struct point2 offset;
};

struct operand {
    uint32_t shape;          /* less than the index of the shape that uses it */
    struct affine to_parent; /* any invertible map: it may scale and mirror */
};

enum shape_kind {
    SHAPE_EMPTY, /* a solid of no thickness */
    SHAPE_BOX,
    SHAPE_ARB8, /* also trd, trap and para */
    SHAPE_TET,
    SHAPE_POLYCONE, /* also tube, cone and polyhedra */
    SHAPE_OUTLINE,  /* genericPolycone and genericPolyhedra */
    SHAPE_CUT_TUBE,
    SHAPE_SPHERE, /* also orb */
    SHAPE_TORUS,
    SHAPE_ELTUBE,
    SHAPE_ELLIPSOID,
    SHAPE_ELCONE,
    SHAPE_PARABOLOID,
    SHAPE_HYPE,
    SHAPE_XTRU,
    SHAPE_MESH,
    SHAPE_TWISTED_TRAP, /* also twistedbox and twistedtrd */
    SHAPE_TWISTED_TUBE,
    SHAPE_UNION, /* also multiUnion; with one operand, scaledSolid and reflectedSolid */
    SHAPE_SUBTRACTION,
    SHAPE_INTERSECTION,
    SHAPE_ENVELOPE, /* of one assembly: the box about its daughters, which the scene finds */
};

struct shape {
    enum shape_kind kind;
    const char *name;
    const char *type; /* what the file calls this kind of solid, for people: "tube" */
    struct source source;
    union {
        struct vec3 box; /* half lengths, all positive */
        struct {
            double half_z;
            /* Four at -half_z, then four at +half_z, in either winding. An end may be concave (arb8.h);
             * corners may coincide. A side that is not flat is the ruled surface between its edges. */
            struct point2 corners[8];
        } arb8;
        struct vec3 tet[4]; /* in any order, not in one plane */
        struct {
            struct wedge phi;
            unsigned sides; /* 0: round. Else they share phi, each less than PI, and radii reach the flats */
            const struct zplane *planes; /* z never falls; equal z makes a step */
            size_t count;
            bool was_falling; /* the file lists the planes from the top, so a division counts from there */
        } polycone;
        struct {
            struct wedge phi;
            unsigned sides;              /* as for a polycone: radii reach the flats */
            const struct point2 *points; /* x is r >= 0 and y is z: a simple polygon in either winding */
            size_t count;
        } outline;
        struct {
            double rmin, rmax, half_z;
            struct wedge phi;
            struct vec3 low, high; /* outward unit normals; low.z < 0 < high.z */
        } cut_tube;
        struct {
            double rmin, rmax;
            struct wedge phi;
            double theta_min, theta_max; /* 0 <= theta_min < theta_max <= PI */
        } sphere;
        struct {
            double rmin, rmax, rtor; /* 0 <= rmin < rmax <= rtor */
            struct wedge phi;
        } torus;
        struct vec3 eltube; /* semi-axes and half height */
        struct {
            struct vec3 semi_axes;
            double z_min, z_max; /* within the z semi-axis */
        } ellipsoid;
        struct {
            double slope_x, slope_y, z_apex, half_z; /* half_z <= z_apex */
        } elcone;
        struct {
            double r_low, r_high, half_z;
        } paraboloid;
        struct {
            double rmin, rmax, tan_inner, tan_outer, half_z;
        } hype;
        struct {
            const struct point2 *points; /* a simple polygon in either winding */
            size_t count;
            const struct xtru_section *sections; /* z never falls */
            size_t section_count;
        } xtru;
        struct {
            const struct vec3 *vertices;
            size_t vertex_count;
            /* Three vertex indices each, anticlockwise from outside. Closed: every edge is run along as
             * often one way as the other. Inside is where the winding number is positive. */
            const uint32_t *triangles;
            size_t triangle_count;
        } mesh;
        struct {
            /* The section at height z is the trapezoid between the two ends, turned anticlockwise by
             * twist * z / (2 half_z) about its centre, which lies at z * centre_slope. |twist| <= PI.
             * [0] is the end at -half_z. */
            double twist, half_z, half_y[2], half_x_at_low_y[2], half_x_at_high_y[2], tan_alpha;
            struct point2 centre_slope;
        } twisted_trap;
        struct {
            /* With k = twist_rate * z: rmin <= r / sqrt(1 + k k) <= rmax, and the azimuth is within
             * phi / 2 of atan(k). */
            double rmin, rmax, z_min, z_max, twist_rate, phi;
        } twisted_tube;
        struct {
            const struct operand *operands; /* a subtraction takes all the others from the first */
            size_t count;
        } boolean;
    };
};

/* A logical volume. The cells of a replica, division or paramvol that differ in shape are variants of one
 * volume: each has its own record, with the name, and usually the daughters, of the principal one.
 * An assembly is a volume too, so that it can be rendered alone, but only an imprint places it. It comes
 * after its daughters. */
struct volume {
    const char *name;   /* unique among principals, as the file spells it */
    uint32_t principal; /* its own index, unless it is a variant */
    uint32_t shape, material;
    uint32_t first_daughter, daughter_count; /* placements in file order; two ranges are equal or apart */
    struct source source;
};

/* Assemblies are dissolved into their mothers, and replicas, divisions and paramvols are written out. */
struct placement {
    const char *name;        /* the physvol's, or NULL */
    uint32_t volume;         /* no volume contains itself */
    int32_t copy;            /* the copy number, or the index of a cell */
    struct affine to_mother; /* rigid, and perhaps a mirror */
    uint32_t imprint;        /* that it is a part of, from 1; or 0 */
    bool gives_way;          /* it is meant to overlap the siblings before it, as ROOT's MANY nodes are */
};

struct warning {
    const char *kind, *message;
    size_t count;
    struct source source;
};

struct model {
    struct arena arena;
    ARRAY(struct material) materials;
    ARRAY(struct shape) shapes;
    ARRAY(struct volume) volumes; /* those outside the world's tree too: each can be rendered alone */
    ARRAY(struct placement) placements;
    /* Of assemblies that are not empty. Each is a run of its mother's placements: the assembly's own, moved,
     * in their order, and later in the list than those. */
    ARRAY(struct placement) imprints;
    ARRAY(struct warning) warnings;
    uint32_t world;        /* may be an assembly, around whose parts there is nothing */
    bool exported_by_root; /* a GDML file that ROOT wrote, which has lost any MANY marks */
    bool has_void; /* the last material is not the file's: it fills envelopes, and must weigh nothing */
};

static inline bool model_is_assembly(const struct model *model, uint32_t volume)
{
    return model->shapes.items[model->volumes.items[volume].shape].kind == SHAPE_ENVELOPE;
}

static inline size_t model_named_materials(const struct model *model)
{
    return model->materials.count - model->has_void;
}

/* Steps through a volume's daughters, with an imprint in place of its parts. `at` runs from 0 to the count of
 * daughters. */
const struct placement *model_next_daughter(const struct model *model, uint32_t volume, uint32_t *at);

/* Frees a model that came from calloc(), with its arrays and arena. Accepts NULL. */
void model_free(struct model *model);
