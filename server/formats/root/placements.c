/* Gives the builder the volumes and their placements, with MANY nodes resolved.
 *
 * A MANY node may overlap its siblings, and gives way to them and to all that they hold. In the model, the
 * sibling placed first wins. So a MANY volume is placed in two pieces: after the ordinary nodes, an assembly
 * of its contents, and last of all its emptied solid, the most deeply nested first. The contents are resolved
 * in the same way, and the cells of a divided MANY volume are MANY too. */
#include <stdlib.h>

#include "server/formats/root/reader.h"

struct root_placing {
    struct model_logical *whole;
    struct model_logical *contents, *emptied; /* NULL unless it is split */
    bool is_counted;
    double emptied_count; /* of the solids that one MANY node of it adds to its mother */
};

struct emptied_solid {
    struct model_daughter daughter;
    size_t depth, order;
};

struct placer {
    struct root_reader *reader;
    struct model_builder *builder;
    struct model_open_volume open;
    ARRAY(struct emptied_solid) emptied; /* for the open volume */
};

static bool gives_way(const struct root_node *node, bool in_many)
{
    return node->is_many || (in_many && node->is_cell);
}

static struct model_logical *define(struct placer *placer, const struct root_volume *volume, bool is_assembly)
{
    struct model_builder *builder = placer->builder;
    const struct model_solid *solid = is_assembly ? NULL : root_solid_of(placer->reader, volume);
    struct model_logical *logical = model_failed(builder) ? NULL
                                                          : model_define(builder, root_site(placer->reader),
                                                                         volume->name, sizeof *logical);
    builder->owner = (struct model_owner){0};
    if (!logical)
        return NULL;
    logical->is_assembly = is_assembly;
    logical->whole = volume->placing->whole;
    if (solid) {
        logical->solid = model_refer_to(&solid->definition, builder->at);
        logical->material = model_refer_to(&volume->material->definition, builder->at);
    }
    return logical;
}

/* NOLINTBEGIN(misc-no-recursion): split() bounds the depth by MODEL_MAX_NESTING, and add_emptied() follows it
 */

/* Defines the pieces of a volume that gives way, and of those within it. */
static void split(struct placer *placer, const struct root_volume *volume, size_t depth)
{
    struct root_placing *placing = volume->placing;
    if (placing->is_counted || model_failed(placer->builder))
        return;
    if (placing->contents) {
        model_fail(placer->builder, root_site(placer->reader), "the volume \"%.160s\" contains itself",
                   volume->name);
        return;
    }
    if (volume->node_count)
        placing->contents = define(placer, volume, true);
    if (volume->material)
        placing->emptied = volume->node_count ? define(placer, volume, false) : placing->whole;
    placing->emptied_count = volume->material != NULL;
    for (size_t i = 0; i < volume->node_count && depth < MODEL_MAX_NESTING; i++) {
        if (gives_way(&volume->nodes[i], true)) {
            split(placer, volume->nodes[i].volume, depth + 1);
            placing->emptied_count += volume->nodes[i].volume->placing->emptied_count;
        }
    }
    placing->is_counted = depth < MODEL_MAX_NESTING;
    if (!placing->is_counted)
        model_fail_limit(placer->builder, root_site(placer->reader),
                         "at \"%.160s\", MANY nodes nest deeper than the limit of %d", volume->name,
                         MODEL_MAX_NESTING);
}

static struct model_daughter daughter_of(const struct placer *placer, const struct root_node *node,
                                         const struct model_logical *logical)
{
    struct model_daughter daughter = {.logical = model_refer_to(&logical->definition, placer->builder->at),
                                      .name = node->name,
                                      .copy = node->copy,
                                      .to_mother = node->to_mother};
    daughter.to_mother.shift = vec3_scale(daughter.to_mother.shift, placer->reader->unit);
    return daughter;
}

/* For the nodes of `volume` that give way. `to_open` leads from it to the open volume, `depth` levels up. */
static void add_emptied(struct placer *placer, const struct root_volume *volume, const struct affine *to_open,
                        size_t depth)
{
    if (depth > MODEL_MAX_NESTING)
        model_fail_limit(placer->builder, root_site(placer->reader),
                         "MANY nodes nest deeper than the limit of %d", MODEL_MAX_NESTING);
    model_count_steps(placer->builder, volume->node_count);
    model_may_go_on(placer->builder);
    for (size_t i = 0; i < volume->node_count && !model_failed(placer->builder); i++) {
        const struct root_node *node = &volume->nodes[i];
        const struct root_placing *placing = node->volume->placing;
        if (!gives_way(node, depth > 0) || placing->emptied_count == 0)
            continue;
        struct emptied_solid solid = {
            daughter_of(placer, node, placing->emptied ? placing->emptied : placing->whole), depth,
            placer->emptied.count};
        solid.daughter.to_mother = affine_compose(to_open, &solid.daughter.to_mother);
        solid.daughter.gives_way = true;
        if (placing->emptied)
            model_allocated(placer->builder, ARRAY_PUSH(placer->emptied, solid));
        add_emptied(placer, node->volume, &solid.daughter.to_mother, depth + 1);
    }
}
/* NOLINTEND(misc-no-recursion) */

static int deepest_first(const void *a, const void *b)
{
    const struct emptied_solid *left = a, *right = b;
    if (left->depth != right->depth)
        return left->depth > right->depth ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

static void place_emptied(struct placer *placer, const struct root_volume *volume)
{
    struct model_builder *builder = placer->builder;
    double count = 0;
    for (size_t i = 0; i < volume->node_count; i++)
        count += volume->nodes[i].is_many ? volume->nodes[i].volume->placing->emptied_count : 0;
    if (count > MODEL_MAX_PLACEMENTS)
        model_fail_limit(builder, root_site(placer->reader),
                         "its MANY nodes come to %.3g placements, past the limit of %d", count,
                         MODEL_MAX_PLACEMENTS);
    if (count == 0 || model_failed(builder))
        return;
    placer->emptied.count = 0;
    add_emptied(placer, volume, &AFFINE_IDENTITY, 0);
    if (model_failed(builder))
        return;
    qsort(placer->emptied.items, placer->emptied.count, sizeof(struct emptied_solid), deepest_first);
    for (size_t i = 0; i < placer->emptied.count; i++)
        model_place(builder, &placer->open, builder->at, placer->emptied.items[i].daughter);
}

static void place_contents(struct placer *placer, const struct root_volume *volume, bool in_many)
{
    struct model_builder *builder = placer->builder;
    const struct root_node *end = volume->nodes + volume->node_count;
    for (const struct root_node *node = volume->nodes; node < end; node++)
        if (!gives_way(node, in_many))
            model_place(builder, &placer->open, builder->at,
                        daughter_of(placer, node, node->volume->placing->whole));
    for (const struct root_node *node = volume->nodes; node < end; node++)
        if (gives_way(node, in_many) && node->volume->placing->contents)
            model_place(builder, &placer->open, builder->at,
                        daughter_of(placer, node, node->volume->placing->contents));
}

/* `logical` is the whole of the volume, one of its pieces, or NULL. */
static void fill(struct placer *placer, const struct root_volume *volume, struct model_logical *logical)
{
    if (!logical || model_failed(placer->builder) ||
        !model_begin_volume(placer->builder, &placer->open, logical))
        return;
    if (volume->node_count && logical != volume->placing->emptied)
        place_contents(placer, volume, logical == volume->placing->contents);
    if (logical == volume->placing->whole)
        place_emptied(placer, volume);
    model_end_volume(placer->builder, &placer->open);
    model_inherit_fault(placer->builder, &logical->definition);
}

struct model_logical *root_place_all(struct root_reader *reader)
{
    struct model_builder *builder = reader->builder;
    struct placer placer = {.reader = reader, .builder = builder};
    struct root_volume **volumes = reader->volumes.items;
    size_t count = reader->volumes.count;
    struct root_placing *placings = model_keep(builder, NULL, count, sizeof *placings);
    for (size_t i = 0; i < count && !model_failed(builder); i++) {
        volumes[i]->placing = &placings[i];
        placings[i].whole = define(&placer, volumes[i], !volumes[i]->material);
    }
    for (size_t i = 0; i < count && !model_failed(builder); i++)
        for (size_t j = 0; j < volumes[i]->node_count; j++)
            if (volumes[i]->nodes[j].is_many)
                split(&placer, volumes[i]->nodes[j].volume, 0);
    for (size_t i = 0; i < count && !model_failed(builder); i++) {
        fill(&placer, volumes[i], placings[i].whole);
        fill(&placer, volumes[i], placings[i].contents);
        if (placings[i].emptied != placings[i].whole)
            fill(&placer, volumes[i], placings[i].emptied);
    }
    free(placer.open.daughters.items);
    free(placer.emptied.items);
    return model_failed(builder) ? NULL : placings[0].whole;
}
