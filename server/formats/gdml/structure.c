#include "server/formats/gdml/structure.h"

#include "server/formats/gdml/attributes.h"
#include "server/formats/gdml/define.h"
#include "server/formats/gdml/document.h"
#include "server/formats/gdml/loop.h"
#include "server/formats/gdml/materials.h"

struct physvol {
    struct reference logical;
    struct pose pose;
};

struct logical *logical_find(const struct reader *reader, const struct scope *scope, const char *name)
{
    struct logical *logical = names_get(&scope->assemblies, name);
    if (!logical)
        logical = names_get(&reader->volumes, name);
    /* A module cannot mean the volume that includes it, if it has one of that name itself. */
    struct logical *own =
        logical && logical->is_open && logical->scope != scope ? names_get(&scope->shadowed, name) : NULL;
    return own ? own : logical;
}

bool logical_begin(struct reader *reader, struct open_logical *open, struct element *element)
{
    if (reader->logicals.count == MODEL_MAX_VOLUMES)
        return stop(reader, ERROR_TOO_LARGE, element->source, "more than the limit of %d volumes",
                    MODEL_MAX_VOLUMES);
    struct logical *logical = begin_definition(reader, element, sizeof *logical);
    if (!logical)
        return false;
    logical->scope = reader->scope;
    logical->number = (uint32_t)reader->logicals.count;
    logical->is_assembly = has_tag(element, "assembly");
    logical->is_open = true;
    reader->owner.tag = logical_tag(logical);
    struct names *names = logical->is_assembly ? &reader->scope->assemblies : &reader->volumes;
    const struct logical *first = names_get(names, logical->definition.name);
    if (first) {
        warn_duplicate(reader, &first->definition, &logical->definition);
        names = &reader->scope->shadowed;
    }
    open->logical = logical;
    open->daughters.count = 0;
    return allocated(
        reader, ARRAY_PUSH(reader->logicals, logical) &&
                    (names_get(names, logical->definition.name) || names_put(names, &logical->definition)));
}

static struct reference refer(struct reader *reader, const struct element *element, const char *name,
                              const void *target)
{
    return (struct reference){(struct definition *)target, name && !target ? keep_string(reader, name) : NULL,
                              element->source};
}

bool take_volumeref(struct reader *reader, struct element *child, struct reference *reference)
{
    if (!has_tag(child, "volumeref"))
        return false;
    struct name_buffer buffer;
    const char *name = name_of(reader, child, "ref", &buffer);
    *reference = refer(reader, child, name, name ? logical_find(reader, reader->scope, name) : NULL);
    return true;
}

void add_daughter(struct reader *reader, struct open_logical *open, const struct element *element,
                  struct daughter daughter)
{
    if (!daughter.logical.target && !daughter.logical.name)
        fail(reader, element, "it has no <volumeref>");
    if (failed(reader))
        return;
    if (++reader->daughter_count > MODEL_MAX_PLACEMENTS)
        stop(reader, ERROR_TOO_LARGE, element->source, "more than the limit of %d placements are written out",
             MODEL_MAX_PLACEMENTS);
    else
        allocated(reader, ARRAY_PUSH(open->daughters, daughter));
}

static void take_module(struct reader *reader, struct element *child, struct reference *reference)
{
    struct name_buffer buffer;
    const char *path = name_of(reader, child, "name", &buffer);
    struct scope *module = path ? document_read_module(reader, child, path) : NULL;
    if (!module)
        return;
    if (!has_value(child, "volname")) {
        *reference = refer(reader, child, NULL, setup_world(reader, module));
        return;
    }
    const char *name = name_of(reader, child, "volname", &buffer);
    const struct logical *logical = name ? logical_find(reader, module, name) : NULL;
    if (name && !logical)
        fail_unknown(reader, child, &reader->volumes, name, "%.200s has no volume \"%.160s\"",
                     module->definition.name, name);
    *reference = refer(reader, child, NULL, logical);
}

static void take_physvol_child(struct reader *reader, struct element *child, void *context)
{
    static const char *const tags[] = {"volumeref", "file", POSE_TAGS, "scale", "scaleref", NULL};
    struct physvol *physvol = context;
    if (take_volumeref(reader, child, &physvol->logical) || pose_take(reader, child, "", &physvol->pose) ||
        pose_take_scale(reader, child, &physvol->pose))
        return;
    if (has_tag(child, "file"))
        take_module(reader, child, &physvol->logical);
    else
        fail_unknown_element(reader, child, tags);
}

/* A placement can mirror, but not stretch. */
static struct vec3 signs_of(struct reader *reader, const struct element *element, struct vec3 scale)
{
    struct vec3 signs = {copysign(1, scale.x), copysign(1, scale.y), copysign(1, scale.z)};
    if (vec3_length(vec3_sub(scale, signs)) <= 1e-6)
        return signs;
    if (scale.x * scale.y * scale.z <= 0)
        fail(reader, element,
             "its scale is (%g, %g, %g); a placement can only mirror, with factors of 1 or -1", scale.x,
             scale.y, scale.z);
    else
        warn(reader, WARNING_IGNORED, element,
             "of its scale (%g, %g, %g) only the signs count, as in Geant4; a <scaledSolid> changes a size",
             scale.x, scale.y, scale.z);
    return signs;
}

static void physvol_read(struct reader *reader, struct open_logical *open, struct element *element)
{
    /* No picture depends on its name or number, so a fault in them goes no further. */
    struct name_buffer buffer;
    const char *name = has_value(element, "name") ? name_of(reader, element, "name", &buffer) : NULL;
    struct daughter daughter = {.name = name ? keep_string_in_model(reader, name) : NULL};
    daughter.copy = integer_of(reader, element, "copynumber");
    take_fault(reader);

    struct physvol physvol = {.pose = POSE_AT_REST};
    each_child(reader, element, take_physvol_child, &physvol);
    if (!failed(reader) && !physvol.logical.target && !physvol.logical.name) {
        warn(reader, WARNING_IGNORED, element, "it has no <volumeref>, so it places nothing");
        return;
    }
    physvol.pose.scale = signs_of(reader, element, physvol.pose.scale);
    daughter.logical = physvol.logical;
    daughter.to_mother = pose_of_volume(&physvol.pose);
    add_daughter(reader, open, element, daughter);
}

void logical_add(struct reader *reader, struct open_logical *open, struct element *child)
{
    struct logical *logical = open->logical;
    struct name_buffer buffer;
    if (failed(reader))
        return;
    if (has_tag(child, "physvol")) {
        physvol_read(reader, open, child);
    } else if (has_tag(child, "paramvol")) {
        paramvol_read(reader, open, child);
    } else if (has_tag(child, "replicavol")) {
        replicavol_read(reader, open, child);
    } else if (has_tag(child, "divisionvol")) {
        divisionvol_read(reader, open, child);
    } else if (!logical->is_assembly && has_tag(child, "solidref")) {
        const char *name = name_of(reader, child, "ref", &buffer);
        logical->solid = refer(reader, child, name, name ? names_get(&reader->solids, name) : NULL);
    } else if (!logical->is_assembly && has_tag(child, "materialref")) {
        const char *name = name_of(reader, child, "ref", &buffer);
        logical->material = refer(reader, child, name, name ? material_find(reader, name) : NULL);
    } else {
        warn_unknown_element(reader, child);
    }
}

void logical_end(struct reader *reader, struct open_logical *open)
{
    struct logical *logical = open->logical;
    const struct element *element = ELEMENT_AT(logical_tag(logical), logical->definition.source);
    if (!logical->is_assembly && !logical->solid.source.file)
        fail(reader, element, "it has no <solidref>");
    if (!logical->is_assembly && !logical->material.source.file)
        fail(reader, element, "it has no <materialref>");
    if (!failed(reader) && open->daughters.count > 0) {
        logical->daughters =
            keep(reader, open->daughters.items, open->daughters.count, sizeof(struct daughter));
        logical->daughter_count = open->daughters.count;
    }
    logical->is_open = false;
    logical->definition.fault = take_fault(reader);
    reader->owner = (struct owner){0};
}
