#include "server/formats/gdml/resolve.h"

#include <stdio.h>
#include <string.h>

#include "gpu/scene.h"
#include "server/formats/gdml/materials.h"
#include "server/formats/gdml/solids.h"

struct walk {
    struct reader *reader;
    struct resolution *all;
    const struct logical *path[GDML_MAX_NESTING];
    int length;
};

static void take_later_target(struct reader *reader, struct reference *reference, const char *tag,
                              const void *target)
{
    reference->target = (struct definition *)target;
    if (target)
        warn(reader, WARNING_NOT_GEANT4, ELEMENT_AT(tag, reference->source),
             "\"%.160s\" is defined only later, which Geant4 refuses", reference->name);
}

static bool resolve_material(struct reader *reader, struct logical *volume)
{
    struct reference *material = &volume->material;
    if (!material->target)
        take_later_target(reader, material, "materialref", material_find(reader, material->name));
    if (!material->target)
        return material_fail_unknown(reader, ELEMENT_AT("materialref", material->source), material->name);
    return inherit(reader, material->target);
}

/* An unknown solid is given a stand-in that holds the fault, as a faulty one does. */
static bool resolve_solid(struct reader *reader, struct logical *volume)
{
    struct reference *solid = &volume->solid;
    if (!solid->target)
        take_later_target(reader, solid, "solidref", names_get(&reader->solids, solid->name));
    if (solid->target)
        return true;
    fail_unknown(reader, ELEMENT_AT("solidref", solid->source), &reader->solids, solid->name,
                 "the solid \"%.160s\" is not defined", solid->name);
    struct solid stand_in = {{solid->name, solid->source, take_fault(reader)}, 0};
    solid->target = keep(reader, &stand_in, 1, sizeof stand_in);
    return !reader->stopped;
}

bool resolve_shape(struct reader *reader, struct logical *volume, uint32_t *shape)
{
    *shape = ((const struct solid *)volume->solid.target)->shape;
    return inherit(reader, volume->solid.target);
}

static bool fail_cycle(const struct walk *walk, const struct logical *again, const struct element *element)
{
    char chain[640] = "";
    int first = 0;
    while (walk->path[first] != again)
        first++;
    for (int i = first; i < walk->length; i++)
        snprintf(chain + strlen(chain), sizeof chain - strlen(chain), "%.80s > ",
                 walk->path[i]->definition.name);
    return fail(walk->reader, element, "the %s \"%.160s\" contains itself: %s%.80s", logical_tag(again),
                again->definition.name, chain, again->definition.name);
}

/* NOLINTBEGIN(misc-no-recursion): at most GDML_MAX_NESTING deep */
static bool visit(struct walk *walk, struct logical *logical);

static bool visit_daughter(struct walk *walk, const struct logical *mother, struct daughter *daughter)
{
    struct reader *reader = walk->reader;
    struct reference *reference = &daughter->logical;
    const struct element *element = ELEMENT_AT("volumeref", reference->source);
    if (!reference->target)
        take_later_target(reader, reference, "volumeref",
                          logical_find(reader, mother->scope, reference->name));
    struct logical *logical = (struct logical *)reference->target;
    if (!logical) {

        return fail_unknown(reader, element, &reader->volumes, reference->name,
                            "the volume \"%.160s\" is not defined", reference->name);
    }
    if (walk->all[logical->number].state == RESOLVING)
        return fail_cycle(walk, logical, element);
    if (logical->is_assembly && (daughter->slicing || daughter->dimensions))
        return fail(reader, element, "\"%.160s\" is an assembly, which has no solid to give a cell",
                    logical->definition.name);
    if (walk->length == GDML_MAX_NESTING ||
        walk->length + walk->all[logical->number].nesting > GDML_MAX_NESTING)
        return fail_limit(reader, element, "volumes and assemblies nest deeper than the limit of %d",
                          GDML_MAX_NESTING);
    return visit(walk, logical);
}

static bool visit_contents(struct walk *walk, struct logical *logical, struct resolution *own)
{
    struct reader *reader = walk->reader;
    if (!logical->is_assembly && !(resolve_material(reader, logical) && resolve_solid(reader, logical)))
        return false;
    for (size_t i = 0; i < logical->daughter_count; i++) {
        struct daughter *daughter = &logical->daughters[i];
        if (!visit_daughter(walk, logical, daughter))
            return false;
        const struct logical *target = (const struct logical *)daughter->logical.target;
        const struct resolution *inner = &walk->all[target->number];
        own->depth = inner->depth > own->depth ? inner->depth : own->depth;
        own->nesting = inner->nesting > own->nesting ? inner->nesting : own->nesting;
        own->placements += target->is_assembly ? inner->placements : 1;
        own->is_sliced |= daughter->slicing != NULL;
    }
    own->depth += !logical->is_assembly;
    own->nesting++;
    const struct element *element = ELEMENT_AT(logical_tag(logical), logical->definition.source);
    if (own->depth > SCENE_MAX_DEPTH)
        return fail_limit(reader, element, "volumes nest deeper than the limit of %d", SCENE_MAX_DEPTH);
    if (own->placements > MODEL_MAX_PLACEMENTS)
        return fail_limit(reader, element, "its assemblies hold more than the limit of %d placements",
                          MODEL_MAX_PLACEMENTS);
    return true;
}

static bool visit(struct walk *walk, struct logical *logical)
{
    struct reader *reader = walk->reader;
    struct resolution *own = &walk->all[logical->number];
    if (own->state == UNRESOLVED && !logical->definition.fault) {
        struct owner owner = reader->owner;
        reader->owner = (struct owner){logical_tag(logical), logical->definition.name};
        walk->path[walk->length++] = logical;
        own->state = RESOLVING;
        if (!visit_contents(walk, logical, own))
            logical->definition.fault = reader->fault;
        own->state = RESOLVED;
        walk->length--;
        reader->owner = owner;
    }
    return inherit(reader, &logical->definition) && !reader->stopped;
}
/* NOLINTEND(misc-no-recursion) */

bool resolve(struct reader *reader, struct resolution *all, struct logical *logical)
{
    return visit(&(struct walk){.reader = reader, .all = all}, logical);
}
