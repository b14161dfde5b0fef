/* The XML and GDML state of one reading. Faults and warnings go to the model builder (gpu/model/builder.h). A
 * value that is at fault reads as 0. */
#pragma once

#include "gpu/model/builder.h"
#include "gpu/model/matter.h"
#include "server/formats/gdml/limits.h"
#include "server/upload/upload.h"

struct xml_attribute {
    const char *name, *value;
    bool used;
};

struct xml_element {
    const char *tag; /* without a namespace prefix */
    struct xml_attribute *attributes;
    size_t attribute_count;
    const char *text; /* of an <expression>; else NULL */
    struct xml_element *first_child, *next;
    struct source source;
    size_t bytes;                   /* of its own tag, attributes and text */
    double length_unit, angle_unit; /* 0 until first needed */
};

/* What the main file and each module have to themselves. */
struct gdml_scope {
    struct model_definition definition; /* named by the file's path */
    struct model_names numbers, positions, rotations, scales, assemblies;
    struct model_names shadowed; /* its volumes whose names an earlier one has */
    ARRAY(struct gdml_setup) setups;
    size_t first_volume;         /* of the builder's, the first defined in this file */
    struct model_logical *world; /* of a module, once it is asked for */
    bool is_module, finished;
};

enum loop_cost { LOOP_TURNS, LOOP_PLACEMENTS, LOOP_NAMES, LOOP_MIB, LOOP_COSTS };

struct gdml_reader {
    const struct upload *upload;
    struct model_builder *builder;

    struct gdml_scope *scope;
    struct model_names scopes, isotopes, elements, formulas, materials, solids;
    bool natural_in_use[MATTER_MAX_Z + 1]; /* by Z: from then on its symbol is an element's name */
    const struct gdml_atom
        *symbol_holders[MATTER_MAX_Z + 1]; /* the first element that Geant4 gives the symbol */
    struct gdml_waiting_boolean *waiting;  /* the solid in hand, if it is one; see operands.h */
    struct model_names units;              /* those that expressions have used, as numbers */

    /* Counted against the limits. */
    int include_depth, all_loop_depth, loop_depth /* in this file */;
    double loop_costs[LOOP_COSTS];
    double outer_turns; /* the product of the turns of the loops now running */
    size_t included_bytes, parser_bytes, material_hints;
};

/* For a message about an element that is no longer held. */
#define GDML_ELEMENT_AT(tag_name, place) (&(struct xml_element){.tag = (tag_name), .source = (place)})

static inline struct model_site gdml_site(const struct xml_element *element)
{
    return MODEL_SITE(element->tag, element->source);
}

static inline bool gdml_failed(const struct gdml_reader *reader)
{
    return model_failed(reader->builder);
}

/* The builder's functions of these names, at an element. */
#define gdml_fail(reader, element, ...) model_fail((reader)->builder, gdml_site(element), __VA_ARGS__)
#define gdml_fail_limit(reader, element, ...)                                                                \
    model_fail_limit((reader)->builder, gdml_site(element), __VA_ARGS__)
#define gdml_fail_unknown(reader, element, ...)                                                              \
    model_fail_unknown((reader)->builder, gdml_site(element), __VA_ARGS__)
#define gdml_warn(reader, kind, element, ...)                                                                \
    model_warn((reader)->builder, kind, gdml_site(element), __VA_ARGS__)
