/* <setup>: which volume is the world. */
#include "server/formats/gdml/attributes.h"
#include "server/formats/gdml/structure.h"

void setup_read(struct reader *reader, struct element *element)
{
    const char *name = text_of(element, "name");
    struct setup setup = {keep_string(reader, name ? name : ""), NULL, element->source};
    for (struct element *child = element->first_child; child; child = child->next) {
        const char *world = text_of(child, "ref");
        if (!has_tag(child, "world"))
            warn_unknown_element(reader, child);
        else if (world)
            setup = (struct setup){setup.name, keep_string(reader, world), child->source};
    }
    allocated(reader, ARRAY_PUSH(reader->scope->setups, setup));
}

static void fail_without_setup(struct reader *reader, const struct scope *scope)
{
    const struct logical *last = NULL;
    for (size_t i = scope->first_volume; i < reader->logicals.count; i++)
        if (reader->logicals.items[i]->scope == scope && !reader->logicals.items[i]->is_assembly)
            last = reader->logicals.items[i];
    const struct element *root = ELEMENT_AT("gdml", scope->definition.source);
    if (last)
        fail(reader, root,
             "no <setup> names the world; add one, such as <setup name=\"Default\" version=\"1.0\"><world "
             "ref=\"%.160s\"/></setup>",
             last->definition.name);
    else
        fail(reader, root,
             "the file has no <volume>, and no <setup> to name the world: is it the main GDML file?");
}

/* The last named Default, else any if they all name one world. */
static const struct setup *choose_setup(struct reader *reader, const struct scope *scope)
{
    const struct setup *setups = scope->setups.items, *chosen = NULL, *other = NULL;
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
    fail(reader, ELEMENT_AT("setup", other->source),
         "the setups \"%.160s\" and \"%.160s\" name different worlds; name the one to use \"Default\"",
         setups[0].name, other->name);
    return NULL;
}

/* Geant4 compares the world's name without its 0x suffix, and takes the first volume that matches. */
static struct logical *first_with_stem(const struct reader *reader, const struct scope *scope,
                                       const char *name)
{
    size_t stem = stem_length(name);
    for (size_t i = scope->first_volume; i < reader->logicals.count; i++) {
        struct logical *logical = reader->logicals.items[i];
        if (!logical->is_assembly && strncmp(logical->definition.name, name, stem) == 0 &&
            stem_length(logical->definition.name) == stem)
            return logical;
    }
    return NULL;
}

static struct logical *find_world(struct reader *reader, const struct scope *scope, const struct setup *setup)
{
    const struct element *element = ELEMENT_AT("world", setup->source);
    if (!setup->world) {
        fail(reader, ELEMENT_AT("setup", setup->source), "it has no <world ref=\"...\"/>");
        return NULL;
    }
    struct logical *exact = logical_find(reader, scope, setup->world);
    struct logical *world = exact && scope->is_module ? exact : first_with_stem(reader, scope, setup->world);
    if (!world && exact)
        fail(reader, element, "\"%.160s\" is an assembly, and the world must be a volume", setup->world);
    else if (!world)
        fail_unknown(reader, element, &reader->volumes, setup->world, "the volume \"%.160s\" is not defined",
                     setup->world);
    else if (exact && exact != world && !exact->is_assembly)
        warn(reader, WARNING_DUPLICATE_NAME, element,
             "the world is \"%.160s\", the first volume with the name of \"%.160s\" but for its 0x suffix, "
             "as in Geant4",
             world->definition.name, setup->world);
    return world;
}

struct logical *setup_world(struct reader *reader, struct scope *scope)
{
    if (!scope->world && inherit(reader, &scope->definition)) {
        struct owner owner = reader->owner;
        reader->owner = (struct owner){0};
        const struct setup *setup = choose_setup(reader, scope);
        scope->world = setup ? find_world(reader, scope, setup) : NULL;
        scope->definition.fault = reader->fault;
        reader->owner = owner;
    }
    return scope->world;
}
