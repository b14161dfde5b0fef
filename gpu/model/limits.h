/* What the model builder refuses in any format, so that its time and memory stay bounded. model.h has the
 * limits that a finished model keeps, and docs/gdml.md states them all. */
#pragma once

enum {
    MODEL_MAX_KEPT_MIB = 2048, /* of names, definitions and mesh vertices */
    MODEL_MAX_SHAPES = 1 << 21,
    MODEL_MAX_BOOLEAN_DEPTH = 100000,
    MODEL_MAX_PRIMITIVES = 1 << 22, /* in the shapes of all volumes; a scene must hold as many */
    MODEL_MAX_POLYGON_POINTS = 1 << 16,
    MODEL_MAX_TRIANGLES = 1 << 24, /* of one mesh */
    MODEL_MAX_STEPS = 500000000,   /* of writing out cells and assemblies */
    MODEL_MAX_CONSTITUENTS = 256,  /* of one material */
    MODEL_MAX_DEPTH = 64,          /* of volumes, the world included; a scene must hold as many */
    MODEL_MAX_NESTING = 128,       /* of volumes and assemblies together */
    MODEL_MAX_FAULTS = 100000,
    MODEL_MAX_WARNINGS = 12, /* subjects of one kind; one more warning counts the rest */
};

#define MODEL_MAX_EXPANDED 1e11 /* placements under one volume, fully expanded */

#define MIB(count) ((size_t)(count) << 20)
