/* What the reader refuses, so that its time and memory stay bounded. docs/gdml.md states each. */
#pragma once

enum {
    GDML_MAX_ELEMENT_DEPTH = 128,
    GDML_MAX_ATTRIBUTES = 256, /* of one element */
    GDML_MAX_NAME_BYTES = 4096,
    GDML_MAX_MARKUP_MIB = 64,   /* one tag, comment or expression */
    GDML_MAX_ELEMENT_MIB = 512, /* held for one element that is not streamed */
    GDML_MAX_PARSER_MIB = 512,  /* all that expat ever allocates for one upload */
    GDML_MAX_INCLUDE_DEPTH = 32,
    GDML_MAX_ENTITIES = 20000,
    GDML_MAX_DECLARED_ATTRIBUTES = 1024,
    GDML_MAX_NESTED_ENTITIES = 256, /* entities whose text uses others */
    GDML_MAX_GROWTH = 16,           /* of the text, by entities and includes */
    GDML_FREE_GROWTH_MIB = 32,      /* allowed on top of that */
    GDML_MAX_EXPRESSION_DEPTH = 256,
    GDML_MAX_LOOP_DEPTH = 32, /* through modules too */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    GDML_MAX_LOOP_TURNS = 5000, /* more would take most of the fuzzer's time */
#else
    GDML_MAX_LOOP_TURNS = 10000000, /* of all loops together */
#endif
    GDML_MAX_LOOP_NAMES = 2000000, /* that they define */
    GDML_MAX_LOOP_MIB = 512,       /* of tags and attributes that they repeat */
    GDML_MAX_NUMBERS = 1 << 22,    /* constants, variables and matrix entries of one file */
    GDML_MAX_KEPT_MIB = 2048,      /* of names, definitions and mesh vertices */
    GDML_MAX_SOLIDS = 1 << 21,
    GDML_MAX_BOOLEAN_DEPTH = 100000,
    GDML_MAX_POLYGON_POINTS = 1 << 16,
    GDML_MAX_TRIANGLES = 1 << 24, /* of one mesh */
    GDML_MAX_STEPS = 500000000,   /* of checking polygons, and of writing out cells and assemblies */
    GDML_MAX_CONSTITUENTS = 256,  /* of one material */
    GDML_MAX_NESTING = 128,       /* of volumes and assemblies together */
    GDML_MAX_FAULTS = 100000,
    GDML_MAX_WARNINGS = 12, /* subjects of one kind; one more warning counts the rest */
};

#define GDML_MAX_EXPANDED 1e11 /* placements under one volume, fully expanded */

#define MIB(count) ((size_t)(count) << 20)
