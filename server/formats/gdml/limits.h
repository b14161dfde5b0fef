/* What the GDML reader refuses, beyond the model's limits, so that its time and memory stay bounded.
 * docs/gdml.md states each. */
#pragma once

#include "gpu/model/limits.h"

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
};
