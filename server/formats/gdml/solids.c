#include "server/formats/gdml/solids.h"

#define MAX_TANGENT 1e9

static const struct solid_type {
    const char *tag;
    gdml_shape_reader *read, *read_dimensions;
    bool has_children;
} types[] = {
    {"box", gdml_read_box, gdml_read_box, false},
    {"tube", gdml_read_tube, gdml_read_tube_dimensions, false},
    {"trd", gdml_read_trd, gdml_read_trd, false},
    {"trap", gdml_read_trap, gdml_read_trap, false},
    {"arb8", gdml_read_arb8, NULL, false},
    {"cone", gdml_read_cone, gdml_read_cone, false},
    {"union", gdml_read_union, NULL, true},
    {"subtraction", gdml_read_subtraction, NULL, true},
    {"intersection", gdml_read_intersection, NULL, true},
    {"polycone", gdml_read_polycone, gdml_read_polycone_dimensions, true},
    {"polyhedra", gdml_read_polyhedra, gdml_read_polyhedra_dimensions, true},
    {"para", gdml_read_para, gdml_read_para, false},
    {"cutTube", gdml_read_cut_tube, NULL, false},
    {"orb", gdml_read_orb, gdml_read_orb, false},
    {"sphere", gdml_read_sphere, gdml_read_sphere, false},
    {"torus", gdml_read_torus, gdml_read_torus, false},
    {"eltube", gdml_read_eltube, NULL, false},
    {"ellipsoid", gdml_read_ellipsoid, gdml_read_ellipsoid, false},
    {"elcone", gdml_read_elcone, NULL, false},
    {"paraboloid", gdml_read_paraboloid, NULL, false},
    {"hype", gdml_read_hype, gdml_read_hype, false},
    {"genericPolycone", gdml_read_generic_polycone, NULL, true},
    {"genericPolyhedra", gdml_read_generic_polyhedra, NULL, true},
    {"xtru", gdml_read_xtru, NULL, true},
    {"tet", gdml_read_tet, NULL, false},
    {"twistedbox", gdml_read_twisted_box, NULL, false},
    {"twistedtrd", gdml_read_twisted_trd, NULL, false},
    {"twistedtrap", gdml_read_twisted_trap, NULL, false},
    {"twistedtubs", gdml_read_twisted_tube, NULL, false},
    {"multiUnion", gdml_read_multi_union, NULL, true},
    {"scaledSolid", gdml_read_scaled, NULL, true},
    {"reflectedSolid", gdml_read_reflected, NULL, false},
};

double gdml_inner_radius(struct gdml_reader *reader, struct xml_element *element, const char *attribute,
                         double outer)
{
    double inner = gdml_size(reader, element, attribute);
    if (inner > outer * (1 + 1e-12) + MODEL_THIN)
        gdml_fail(reader, element, "%s, %.10g mm, is more than the outer radius, %.10g mm", attribute, inner,
                  outer);
    return min_of(inner, outer);
}

bool gdml_is_right_angle(struct gdml_reader *reader, struct xml_element *element, const char *attribute)
{
    return !(fabs(tan(gdml_angle(reader, element, attribute))) < MAX_TANGENT);
}

double gdml_tangent(struct gdml_reader *reader, struct xml_element *element, const char *attribute)
{
    double tangent = tan(gdml_angle(reader, element, attribute));
    return fabs(tangent) < MAX_TANGENT ? tangent
                                       : gdml_fail(reader, element, "%s is a right angle", attribute);
}

static void read_as(struct gdml_reader *reader, struct xml_element *element, const struct solid_type *type,
                    gdml_shape_reader *read, struct shape *shape)
{
    memset(shape, 0, sizeof *shape);
    shape->type = type->tag;
    read(reader, element, shape);
    gdml_warn_unused_attributes(reader, element);
    for (struct xml_element *child = element->first_child; child && !type->has_children; child = child->next)
        gdml_warn_unknown_element(reader, child);
}

struct model_solid *gdml_solid_begin(struct gdml_reader *reader, struct xml_element *element)
{
    return gdml_begin_definition(reader, element, sizeof(struct gdml_solid));
}

void gdml_solid_end(struct gdml_reader *reader, struct model_solid *solid, struct shape *shape)
{
    if (reader->waiting && !gdml_failed(reader))
        ((struct gdml_solid *)solid)->waiting = reader->waiting;
    else if (!model_names_get(&reader->solids, solid->definition.name))
        model_add_solid(reader->builder, solid, shape);
    reader->waiting = NULL;
    gdml_end_definition(reader, &reader->solids, &solid->definition);
}

static void fail_unknown_solid(struct gdml_reader *reader, const struct xml_element *element)
{
    const char *tags[COUNT(types) + 2] = {"tessellated"};
    for (size_t i = 0; i < COUNT(types); i++)
        tags[i + 1] = types[i].tag;
    gdml_fail_unknown_element(reader, element, tags);
}

void gdml_solids_read(struct gdml_reader *reader, struct xml_element *element)
{
    const struct solid_type *type = types;
    while (type < types + COUNT(types) && !gdml_has_tag(element, type->tag))
        type++;
    bool is_known = type < types + COUNT(types);
    if (!is_known && (gdml_is_idle_element(element) || !gdml_has_value(element, "name"))) {
        gdml_warn_unknown_element(reader, element);
        return;
    }
    struct model_solid *solid = gdml_solid_begin(reader, element);
    if (!solid)
        return;
    struct shape shape = {0};
    if (is_known)
        read_as(reader, element, type, type->read, &shape);
    else
        fail_unknown_solid(reader, element);
    gdml_solid_end(reader, solid, &shape);
}

bool gdml_takes_dimensions(const struct shape *shape)
{
    for (const struct solid_type *type = types; type < types + COUNT(types); type++)
        if (strcmp(shape->type, type->tag) == 0)
            return type->read_dimensions || type->read == gdml_read_generic_polyhedra;
    return false;
}

const struct shape *gdml_dimensions_read(struct gdml_reader *reader, struct xml_element *element)
{
    for (const struct solid_type *type = types; type < types + COUNT(types); type++) {
        size_t length = strlen(type->tag);
        if (!type->read_dimensions || strncmp(element->tag, type->tag, length) != 0)
            continue;
        if (gdml_has_tag(element, "trap"))
            gdml_warn(reader, WARNING_NOT_GEANT4, element,
                      "Geant4 writes this for <trap_dimensions>, and refuses to read it; it is read as that");
        else if (strcmp(element->tag + length, "_dimensions") != 0)
            continue;
        struct shape shape;
        read_as(reader, element, type, type->read_dimensions, &shape);
        shape.source = element->source;
        return gdml_failed(reader) ? NULL : model_keep(reader->builder, &shape, 1, sizeof shape);
    }
    return NULL;
}
