/* A depth-first search of the volumes, for cycles and for the limits on nesting. */
#include <stdio.h>
#include <string.h>

#include "gpu/model/internal.h"

struct hierarchy_walk {
    struct model_builder *builder;
    struct subtree_info *all;
    const struct model_logical *path[MODEL_MAX_NESTING];
    int length;
};

static bool fail_cycle(const struct hierarchy_walk *walk, const struct model_logical *again,
                       struct model_site site)
{
    char chain[640] = "";
    int first = 0;
    while (walk->path[first] != again)
        first++;
    for (int i = first; i < walk->length; i++)
        snprintf(chain + strlen(chain), sizeof chain - strlen(chain), "%.80s > ",
                 walk->path[i]->definition.name);
    return model_fail(walk->builder, site, "the %s \"%.160s\" contains itself: %s%.80s",
                      model_logical_tag(again), again->definition.name, chain, again->definition.name);
}

static bool has_solid_and_material(struct model_builder *builder, struct model_logical *volume)
{
    if (builder->format->resolve_volume && !builder->format->resolve_volume(builder->context, volume))
        return false;
    if (!volume->solid.target || !volume->material.target)
        return model_fail(builder, MODEL_SITE(NULL, volume->definition.source), "it has no %s",
                          volume->solid.target ? "material" : "solid");
    return model_inherit_fault(builder, volume->material.target);
}

/* NOLINTBEGIN(misc-no-recursion): at most MODEL_MAX_NESTING deep */
static bool visit(struct hierarchy_walk *walk, struct model_logical *logical);

static bool visit_daughter(struct hierarchy_walk *walk, const struct model_logical *mother,
                           struct model_daughter *daughter)
{
    struct model_builder *builder = walk->builder;
    struct model_reference *reference = &daughter->logical;
    struct model_site site = MODEL_SITE(builder->format->reference_tag, reference->source);
    if (!reference->target && builder->format->resolve_daughter &&
        !builder->format->resolve_daughter(builder->context, mother, daughter))
        return false;
    struct model_logical *logical = (struct model_logical *)reference->target;
    if (!logical)
        return model_fail(builder, site, "a daughter has no volume");
    if (walk->all[logical->number].state == SUBTREE_OPEN)
        return fail_cycle(walk, logical, site);
    if (logical->is_assembly && (daughter->slicing || daughter->dimensions))
        return model_fail(builder, site, "\"%.160s\" is an assembly, which has no solid to give a cell",
                          logical->definition.name);
    if (walk->length == MODEL_MAX_NESTING ||
        walk->length + walk->all[logical->number].nesting > MODEL_MAX_NESTING)
        return model_fail_limit(builder, site, "volumes and assemblies nest deeper than the limit of %d",
                                MODEL_MAX_NESTING);
    return visit(walk, logical);
}

static bool visit_contents(struct hierarchy_walk *walk, struct model_logical *logical,
                           struct subtree_info *own)
{
    struct model_builder *builder = walk->builder;
    if (!logical->is_assembly && !has_solid_and_material(builder, logical))
        return false;
    for (size_t i = 0; i < logical->daughter_count; i++) {
        struct model_daughter *daughter = &logical->daughters[i];
        if (!visit_daughter(walk, logical, daughter))
            return false;
        const struct model_logical *target = (const struct model_logical *)daughter->logical.target;
        const struct subtree_info *inner = &walk->all[target->number];
        own->depth = inner->depth > own->depth ? inner->depth : own->depth;
        own->nesting = inner->nesting > own->nesting ? inner->nesting : own->nesting;
        own->placements += target->is_assembly ? inner->placements : 1;
        own->is_sliced |= daughter->slicing != NULL;
    }
    own->depth += !logical->is_assembly;
    own->nesting++;
    struct model_site site = MODEL_SITE(model_logical_tag(logical), logical->definition.source);
    if (own->depth > MODEL_MAX_DEPTH)
        return model_fail_limit(builder, site, "volumes nest deeper than the limit of %d", MODEL_MAX_DEPTH);
    if (own->placements > MODEL_MAX_PLACEMENTS)
        return model_fail_limit(builder, site, "its assemblies hold more than the limit of %d placements",
                                MODEL_MAX_PLACEMENTS);
    return model_expect_placements(builder, own->placements);
}

static bool visit(struct hierarchy_walk *walk, struct model_logical *logical)
{
    struct model_builder *builder = walk->builder;
    struct subtree_info *own = &walk->all[logical->number];
    if (own->state == SUBTREE_UNSEEN && !logical->definition.fault) {
        struct model_owner owner = builder->owner;
        builder->owner = (struct model_owner){model_logical_tag(logical), logical->definition.name};
        walk->path[walk->length++] = logical;
        own->state = SUBTREE_OPEN;
        if (!visit_contents(walk, logical, own))
            logical->definition.fault = builder->fault;
        own->state = SUBTREE_CHECKED;
        walk->length--;
        builder->owner = owner;
    }
    return model_inherit_fault(builder, &logical->definition) && !builder->stopped;
}
/* NOLINTEND(misc-no-recursion) */

bool model_check_hierarchy(struct model_builder *builder, struct subtree_info *all,
                           struct model_logical *logical)
{
    return visit(&(struct hierarchy_walk){.builder = builder, .all = all}, logical);
}
