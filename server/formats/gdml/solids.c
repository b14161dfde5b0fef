#include "server/formats/gdml/solids.h"

#define MAX_TANGENT 1e9

static const struct solid_type {
    const char *tag;
    read_shape *read, *read_dimensions;
    bool has_children;
} types[] = {
    {"box", read_box, read_box, false},
    {"tube", read_tube, read_tube_dimensions, false},
    {"trd", read_trd, read_trd, false},
    {"trap", read_trap, read_trap, false},
    {"arb8", read_arb8, NULL, false},
    {"cone", read_cone, read_cone, false},
    {"union", read_union, NULL, true},
    {"subtraction", read_subtraction, NULL, true},
    {"intersection", read_intersection, NULL, true},
    {"polycone", read_polycone, read_polycone_dimensions, true},
    {"polyhedra", read_polyhedra, read_polyhedra_dimensions, true},
    {"para", read_para, read_para, false},
    {"cutTube", read_cut_tube, NULL, false},
    {"orb", read_orb, read_orb, false},
    {"sphere", read_sphere, read_sphere, false},
    {"torus", read_torus, read_torus, false},
    {"eltube", read_eltube, NULL, false},
    {"ellipsoid", read_ellipsoid, read_ellipsoid, false},
    {"elcone", read_elcone, NULL, false},
    {"paraboloid", read_paraboloid, NULL, false},
    {"hype", read_hype, read_hype, false},
    {"genericPolycone", read_generic_polycone, NULL, true},
    {"genericPolyhedra", read_generic_polyhedra, NULL, true},
    {"xtru", read_xtru, NULL, true},
    {"tet", read_tet, NULL, false},
    {"twistedbox", read_twisted_box, NULL, false},
    {"twistedtrd", read_twisted_trd, NULL, false},
    {"twistedtrap", read_twisted_trap, NULL, false},
    {"twistedtubs", read_twisted_tube, NULL, false},
    {"multiUnion", read_multi_union, NULL, true},
    {"scaledSolid", read_scaled, NULL, true},
    {"reflectedSolid", read_reflected, NULL, false},
};

bool has_thickness(struct reader *reader, const struct element *element, struct shape *shape,
                   double thickness)
{
    if (failed(reader))
        return false;
    if (thickness > THIN)
        return true;
    warn(reader, WARNING_NO_THICKNESS, element,
         "it has no thickness, which Geant4 refuses; it counts as empty");
    *shape = (struct shape){.kind = SHAPE_EMPTY, .type = shape->type};
    return false;
}

void set_planes(struct reader *reader, const struct element *element, struct shape *shape,
                const struct zplane *planes, size_t count)
{
    double thickness = 0;
    for (size_t i = 1; i < count; i++) {
        double wall = max_of(planes[i - 1].rmax - planes[i - 1].rmin, planes[i].rmax - planes[i].rmin);
        thickness = max_of(thickness, min_of(wall, planes[i].z - planes[i - 1].z));
    }
    if (!has_thickness(reader, element, shape, thickness))
        return;
    shape->kind = SHAPE_POLYCONE;
    shape->polycone.planes = keep_in_model(reader, planes, count, sizeof *planes);
    shape->polycone.count = count;
}

double inner_radius_of(struct reader *reader, struct element *element, const char *attribute, double outer)
{
    double inner = size_of(reader, element, attribute);
    if (inner > outer * (1 + 1e-12) + THIN)
        fail(reader, element, "%s, %.10g mm, is more than the outer radius, %.10g mm", attribute, inner,
             outer);
    return min_of(inner, outer);
}

double tangent_of(struct reader *reader, struct element *element, const char *attribute)
{
    double tangent = tan(angle_of(reader, element, attribute));
    return fabs(tangent) < MAX_TANGENT ? tangent : fail(reader, element, "%s is a right angle", attribute);
}

static void read_as(struct reader *reader, struct element *element, const struct solid_type *type,
                    read_shape *read, struct shape *shape)
{
    memset(shape, 0, sizeof *shape);
    shape->type = type->tag;
    read(reader, element, shape);
    warn_unused_attributes(reader, element);
    for (struct element *child = element->first_child; child && !type->has_children; child = child->next)
        warn_unknown_element(reader, child);
}

struct solid *solid_begin(struct reader *reader, struct element *element)
{
    return begin_definition(reader, element, sizeof(struct solid));
}

void solid_end(struct reader *reader, struct solid *solid, struct shape *shape)
{
    if (!failed(reader) && !names_get(&reader->solids, solid->definition.name)) {
        shape->name = keep_string_in_model(reader, solid->definition.name);
        shape->source = solid->definition.source;
        shape_add(reader, shape, &solid->shape);
    }
    end_definition(reader, &reader->solids, &solid->definition);
}

static void fail_unknown_solid(struct reader *reader, const struct element *element)
{
    const char *tags[COUNT(types) + 2] = {"tessellated"};
    for (size_t i = 0; i < COUNT(types); i++)
        tags[i + 1] = types[i].tag;
    fail_unknown_element(reader, element, tags);
}

void solids_read(struct reader *reader, struct element *element)
{
    const struct solid_type *type = types;
    while (type < types + COUNT(types) && !has_tag(element, type->tag))
        type++;
    bool is_known = type < types + COUNT(types);
    if (!is_known && (is_idle_element(element) || !has_value(element, "name"))) {
        warn_unknown_element(reader, element);
        return;
    }
    struct solid *solid = solid_begin(reader, element);
    if (!solid)
        return;
    struct shape shape = {0};
    if (is_known)
        read_as(reader, element, type, type->read, &shape);
    else
        fail_unknown_solid(reader, element);
    solid_end(reader, solid, &shape);
}

bool takes_dimensions(const struct shape *shape)
{
    for (const struct solid_type *type = types; type < types + COUNT(types); type++)
        if (strcmp(shape->type, type->tag) == 0)
            return type->read_dimensions || type->read == read_generic_polyhedra;
    return false;
}

const struct shape *dimensions_read(struct reader *reader, struct element *element)
{
    for (const struct solid_type *type = types; type < types + COUNT(types); type++) {
        size_t length = strlen(type->tag);
        if (!type->read_dimensions || strncmp(element->tag, type->tag, length) != 0)
            continue;
        if (has_tag(element, "trap"))
            warn(reader, WARNING_NOT_GEANT4, element,
                 "Geant4 writes this for <trap_dimensions>, and refuses to read it; it is read as that");
        else if (strcmp(element->tag + length, "_dimensions") != 0)
            continue;
        struct shape shape;
        read_as(reader, element, type, type->read_dimensions, &shape);
        shape.source = element->source;
        return failed(reader) ? NULL : keep(reader, &shape, 1, sizeof shape);
    }
    return NULL;
}
