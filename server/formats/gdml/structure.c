#include "server/formats/gdml/structure.h"

#include "gpu/base/nearest.h"
#include "server/formats/gdml/attributes.h"
#include "server/formats/gdml/define.h"
#include "server/formats/gdml/document.h"
#include "server/formats/gdml/loop.h"
#include "server/formats/gdml/materials.h"

struct gdml_physvol {
    struct model_reference logical;
    struct gdml_pose pose;
};

struct model_logical *gdml_logical_find(const struct gdml_reader *reader, const struct gdml_scope *scope,
                                        const char *name)
{
    struct model_logical *logical = model_names_get(&scope->assemblies, name);
    if (!logical)
        logical = model_names_get(&reader->builder->volumes, name);
    /* A module cannot mean the volume that includes it, if it has one of that name itself. */
    struct model_logical *own =
        logical && gdml_logical_of(logical)->is_open && gdml_logical_of(logical)->scope != scope
            ? model_names_get(&scope->shadowed, name)
            : NULL;
    return own ? own : logical;
}

bool gdml_logical_begin(struct gdml_reader *reader, struct model_open_volume *open,
                        struct xml_element *element)
{
    if (!model_has_room_for_volume(reader->builder, element->source))
        return false;
    struct gdml_logical *own = gdml_begin_definition(reader, element, sizeof *own);
    if (!own)
        return false;
    struct model_logical *logical = &own->logical;
    own->scope = reader->scope;
    own->is_open = true;
    logical->is_assembly = gdml_has_tag(element, "assembly");
    struct model_names *names = logical->is_assembly ? &reader->scope->assemblies : &reader->builder->volumes;
    const struct model_logical *first = model_names_get(names, logical->definition.name);
    if (first) {
        model_warn_duplicate(reader->builder, &first->definition, &logical->definition);
        names = &reader->scope->shadowed;
    }
    return model_begin_volume(reader->builder, open, logical) &&
           (model_names_get(names, logical->definition.name) ||
            model_allocated(reader->builder, model_names_put(names, &logical->definition)));
}

static struct model_reference refer(struct gdml_reader *reader, const struct xml_element *element,
                                    const char *name, const void *target)
{
    return (struct model_reference){(struct model_definition *)target,
                                    name && !target ? model_keep_string(reader->builder, name) : NULL,
                                    element->source};
}

bool gdml_take_volumeref(struct gdml_reader *reader, struct xml_element *child,
                         struct model_reference *reference)
{
    if (!gdml_has_tag(child, "volumeref"))
        return false;
    struct name_buffer buffer;
    const char *name = gdml_name(reader, child, "ref", &buffer);
    *reference = refer(reader, child, name, name ? gdml_logical_find(reader, reader->scope, name) : NULL);
    return true;
}

void gdml_add_daughter(struct gdml_reader *reader, struct model_open_volume *open,
                       const struct xml_element *element, struct model_daughter daughter)
{
    if (!daughter.logical.target && !daughter.logical.name)
        gdml_fail(reader, element, "it has no <volumeref>");
    model_place(reader->builder, open, element->source, daughter);
}

static void take_module(struct gdml_reader *reader, struct xml_element *child,
                        struct model_reference *reference)
{
    struct name_buffer buffer;
    const char *path = gdml_name(reader, child, "name", &buffer);
    struct gdml_scope *module = path ? gdml_document_read_module(reader, child, path) : NULL;
    if (!module)
        return;
    if (!gdml_has_value(child, "volname")) {
        *reference = refer(reader, child, NULL, gdml_setup_world(reader, module));
        return;
    }
    const char *name = gdml_name(reader, child, "volname", &buffer);
    const struct model_logical *logical = name ? gdml_logical_find(reader, module, name) : NULL;
    if (name && !logical)
        gdml_fail_unknown(reader, child, &reader->builder->volumes, name, "%.200s has no volume \"%.160s\"",
                          module->definition.name, name);
    *reference = refer(reader, child, NULL, logical);
}

/* Whether an unknown element could be meant to move or name the volume: a misspelt tag, or a homemade one. */
static bool may_be_geometry(struct xml_element *child, const char *const *tags)
{
    static const char *const attributes[] = {"x", "y", "z", "ref", "unit", "lunit", "aunit"};
    for (size_t i = 0; i < COUNT(attributes); i++)
        if (gdml_text(child, attributes[i]))
            return true;
    struct nearest nearest = nearest_start(child->tag);
    for (; *tags; tags++)
        nearest_offer(&nearest, *tags);
    return nearest.count > 0 || child->first_child;
}

static void take_physvol_child(struct gdml_reader *reader, struct xml_element *child, void *context)
{
    static const char *const tags[] = {"volumeref", "file", GDML_POSE_TAGS, "scale", "scaleref", NULL};
    struct gdml_physvol *physvol = context;
    if (gdml_take_volumeref(reader, child, &physvol->logical) ||
        gdml_pose_take(reader, child, "", &physvol->pose) ||
        gdml_pose_take_scale(reader, child, &physvol->pose))
        return;
    if (gdml_has_tag(child, "file"))
        take_module(reader, child, &physvol->logical);
    else if (may_be_geometry(child, tags))
        gdml_fail_unknown_element(reader, child, tags);
    else
        gdml_warn_unknown_element(reader, child);
}

/* A placement can mirror, but not stretch. */
static struct vec3 signs_of(struct gdml_reader *reader, const struct xml_element *element, struct vec3 scale)
{
    struct vec3 signs = {copysign(1, scale.x), copysign(1, scale.y), copysign(1, scale.z)};
    if (vec3_length(vec3_sub(scale, signs)) <= 1e-6)
        return signs;
    if (scale.x * scale.y * scale.z <= 0)
        gdml_fail(reader, element,
                  "its scale is (%g, %g, %g); a placement can only mirror, with factors of 1 or -1", scale.x,
                  scale.y, scale.z);
    else
        gdml_warn(
            reader, WARNING_IGNORED, element,
            "of its scale (%g, %g, %g) only the signs count, as in Geant4; a <scaledSolid> changes a size",
            scale.x, scale.y, scale.z);
    return signs;
}

/* ROOT's writer names the position of the node N in the volume V "NinVpos". */
static bool is_written_by_root(const char *name, struct xml_element *physvol)
{
    for (struct xml_element *child = physvol->first_child; child; child = child->next) {
        const char *position = gdml_has_tag(child, "positionref") ? gdml_text(child, "ref") : NULL;
        if (position && strncmp(position, name, strlen(name)) == 0) {
            const char *rest = position + strlen(name);
            return strlen(rest) > strlen("inpos") && strncmp(rest, "in", strlen("in")) == 0 &&
                   strcmp(rest + strlen(rest) - strlen("pos"), "pos") == 0;
        }
    }
    return false;
}

static void physvol_read(struct gdml_reader *reader, struct model_open_volume *open,
                         struct xml_element *element)
{
    /* No picture depends on its name or number, so a fault in them goes no further. */
    struct name_buffer buffer;
    const char *name = gdml_has_value(element, "name") ? gdml_name(reader, element, "name", &buffer) : NULL;
    struct model_daughter daughter = {.name = name ? model_store_string(reader->builder, name) : NULL};
    daughter.copy = gdml_integer(reader, element, "copynumber");
    model_take_fault(reader->builder);
    if (name && !reader->builder->model->exported_by_root)
        reader->builder->model->exported_by_root = is_written_by_root(name, element);

    struct gdml_physvol physvol = {.pose = GDML_IDENTITY_POSE};
    gdml_each_child(reader, element, take_physvol_child, &physvol);
    if (!gdml_failed(reader) && !physvol.logical.target && !physvol.logical.name) {
        gdml_warn(reader, WARNING_IGNORED, element, "it has no <volumeref>, so it places nothing");
        return;
    }
    physvol.pose.scale = signs_of(reader, element, physvol.pose.scale);
    daughter.logical = physvol.logical;
    daughter.to_mother = gdml_pose_of_volume(&physvol.pose);
    gdml_add_daughter(reader, open, element, daughter);
}

void gdml_logical_add(struct gdml_reader *reader, struct model_open_volume *open, struct xml_element *child)
{
    struct model_logical *logical = open->logical;
    struct name_buffer buffer;
    if (gdml_failed(reader))
        return;
    if (gdml_has_tag(child, "physvol")) {
        physvol_read(reader, open, child);
    } else if (gdml_has_tag(child, "paramvol")) {
        gdml_paramvol_read(reader, open, child);
    } else if (gdml_has_tag(child, "replicavol")) {
        gdml_replicavol_read(reader, open, child);
    } else if (gdml_has_tag(child, "divisionvol")) {
        gdml_divisionvol_read(reader, open, child);
    } else if (!logical->is_assembly && gdml_has_tag(child, "solidref")) {
        const char *name = gdml_name(reader, child, "ref", &buffer);
        logical->solid = refer(reader, child, name, name ? model_names_get(&reader->solids, name) : NULL);
    } else if (!logical->is_assembly && gdml_has_tag(child, "materialref")) {
        const char *name = gdml_name(reader, child, "ref", &buffer);
        logical->material = refer(reader, child, name, name ? gdml_material_find(reader, name) : NULL);
    } else {
        gdml_warn_unknown_element(reader, child);
    }
}

void gdml_logical_end(struct gdml_reader *reader, struct model_open_volume *open)
{
    struct model_logical *logical = open->logical;
    const struct xml_element *element =
        GDML_ELEMENT_AT(model_logical_tag(logical), logical->definition.source);
    if (!logical->is_assembly && !logical->solid.source.file)
        gdml_fail(reader, element, "it has no <solidref>");
    if (!logical->is_assembly && !logical->material.source.file)
        gdml_fail(reader, element, "it has no <materialref>");
    ((struct gdml_logical *)logical)->is_open = false;
    model_end_volume(reader->builder, open);
}
