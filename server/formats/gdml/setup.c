/* <setup>: which volume is the world. */
#include "server/formats/gdml/attributes.h"
#include "server/formats/gdml/structure.h"

void gdml_setup_read(struct gdml_reader *reader, struct xml_element *element)
{
    const char *name = gdml_text(element, "name");
    struct gdml_setup setup = {model_keep_string(reader->builder, name ? name : ""), NULL, element->source};
    for (struct xml_element *child = element->first_child; child; child = child->next) {
        const char *world = gdml_text(child, "ref");
        if (!gdml_has_tag(child, "world"))
            gdml_warn_unknown_element(reader, child);
        else if (world)
            setup = (struct gdml_setup){setup.name, model_keep_string(reader->builder, world), child->source};
    }
    model_allocated(reader->builder, ARRAY_PUSH(reader->scope->setups, setup));
}

static void fail_without_setup(struct gdml_reader *reader, const struct gdml_scope *scope)
{
    const struct model_logical *last = NULL;
    for (size_t i = scope->first_volume; i < reader->builder->logicals.count; i++)
        if (gdml_logical_of(reader->builder->logicals.items[i])->scope == scope &&
            !reader->builder->logicals.items[i]->is_assembly)
            last = reader->builder->logicals.items[i];
    const struct xml_element *root = GDML_ELEMENT_AT("gdml", scope->definition.source);
    if (last)
        gdml_fail(
            reader, root,
            "no <setup> names the world; add one, such as <setup name=\"Default\" version=\"1.0\"><world "
            "ref=\"%.160s\"/></setup>",
            last->definition.name);
    else
        gdml_fail(reader, root,
                  "the file has no <volume>, and no <setup> to name the world: is it the main GDML file?");
}

/* The last named Default, else any if they all name one world. */
static const struct gdml_setup *choose_setup(struct gdml_reader *reader, const struct gdml_scope *scope)
{
    const struct gdml_setup *setups = scope->setups.items, *chosen = NULL, *other = NULL;
    if (scope->setups.count == 0) {
        fail_without_setup(reader, scope);
        return NULL;
    }
    for (size_t i = 0; i < scope->setups.count; i++) {
        if (strcmp(setups[i].name, "Default") == 0)
            chosen = &setups[i];
        if (i > 0 && (!setups[i].world || !setups[0].world || strcmp(setups[i].world, setups[0].world) != 0))
            other = &setups[i];
    }
    if (chosen || !other)
        return chosen ? chosen : setups;
    gdml_fail(reader, GDML_ELEMENT_AT("setup", other->source),
              "the setups \"%.160s\" and \"%.160s\" name different worlds; name the one to use \"Default\"",
              setups[0].name, other->name);
    return NULL;
}

/* Geant4 compares the world's name without its 0x suffix, and takes the first volume that matches. */
static struct model_logical *first_with_stem(const struct gdml_reader *reader, const struct gdml_scope *scope,
                                             const char *name)
{
    size_t stem = model_stem_length(name);
    for (size_t i = scope->first_volume; i < reader->builder->logicals.count; i++) {
        struct model_logical *logical = reader->builder->logicals.items[i];
        if (!logical->is_assembly && strncmp(logical->definition.name, name, stem) == 0 &&
            model_stem_length(logical->definition.name) == stem)
            return logical;
    }
    return NULL;
}

static struct model_logical *find_world(struct gdml_reader *reader, const struct gdml_scope *scope,
                                        const struct gdml_setup *setup)
{
    const struct xml_element *element = GDML_ELEMENT_AT("world", setup->source);
    if (!setup->world) {
        gdml_fail(reader, GDML_ELEMENT_AT("setup", setup->source), "it has no <world ref=\"...\"/>");
        return NULL;
    }
    struct model_logical *exact = gdml_logical_find(reader, scope, setup->world);
    struct model_logical *world =
        exact && scope->is_module ? exact : first_with_stem(reader, scope, setup->world);
    if (!world && exact) {
        gdml_warn(
            reader, WARNING_NOT_GEANT4, element,
            "\"%.160s\" is an assembly, which Geant4 refuses as a world; around its parts there is nothing",
            setup->world);
        return exact;
    }
    if (!world)
        gdml_fail_unknown(reader, element, &reader->builder->volumes, setup->world,
                          "the volume \"%.160s\" is not defined", setup->world);
    else if (exact && exact != world && !exact->is_assembly)
        gdml_warn(
            reader, WARNING_DUPLICATE_NAME, element,
            "the world is \"%.160s\", the first volume with the name of \"%.160s\" but for its 0x suffix, "
            "as in Geant4",
            world->definition.name, setup->world);
    return world;
}

struct model_logical *gdml_setup_world(struct gdml_reader *reader, struct gdml_scope *scope)
{
    if (!scope->world && model_inherit_fault(reader->builder, &scope->definition)) {
        struct model_owner owner = reader->builder->owner;
        reader->builder->owner = (struct model_owner){0};
        const struct gdml_setup *setup = choose_setup(reader, scope);
        scope->world = setup ? find_world(reader, scope, setup) : NULL;
        scope->definition.fault = reader->builder->fault;
        reader->builder->owner = owner;
    }
    return scope->world;
}
