#include "gpu/model/builder.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/base/load_budget.h"
#include "gpu/model/internal.h"
#include "gpu/model/promises.h"

/* About the least that a scene takes for each, while it is built. */
enum { PLACEMENT_BYTES = 340, VOLUME_BYTES = 280, PRIMITIVE_BYTES = 400 };

bool model_builder_init(struct model_builder *builder, const struct model_format *format, void *context,
                        struct error *err)
{
    static const struct model_format plain = {0};
    *builder = (struct model_builder){.model = calloc(1, sizeof(struct model)),
                                      .format = format ? format : &plain,
                                      .context = context,
                                      .err = err};
    return model_allocated(builder, builder->model);
}

static void assert_promises(const struct model *model)
{
#ifndef NDEBUG
    const char *broken = model_broken_promise(model);
    if (broken)
        fprintf(stderr, "the model breaks a promise: %s\n", broken);
    assert(!broken);
#else
    (void)model;
#endif
}

struct model *model_builder_finish(struct model_builder *builder, struct model_logical *world)
{
    assert(world || model_failed(builder));
    if (builder->fault)
        model_stop_with(builder, builder->fault);
    if (!builder->stopped && model_assemble(builder, world))
        model_warn_of_faults(builder);
    if (builder->stopped)
        return NULL;
    struct model *model = builder->model;
    builder->model = NULL;
    assert_promises(model);
    return model;
}

void model_builder_free(struct model_builder *builder)
{
    model_free(builder->model);
    model_names_free(&builder->volumes);
    model_names_free(&builder->material_names);
    free(builder->logicals.items);
    free(builder->extents.items);
    free(builder->faults.items);
    arena_free(&builder->arena);
}

void *model_define(struct model_builder *builder, struct model_site site, const char *name, size_t size)
{
    struct model_definition *definition = model_keep(builder, NULL, 1, size);
    name = definition ? model_keep_string(builder, *name ? name : "unnamed") : NULL;
    if (!name)
        return NULL;
    *definition = (struct model_definition){.name = name, .source = site.source};
    builder->owner = (struct model_owner){site.tag ? site.tag : "definition", name};
    return definition;
}

void model_end_definition(struct model_builder *builder, struct model_definition *definition)
{
    definition->fault = model_take_fault(builder);
    builder->owner = (struct model_owner){0};
}

static void *keep_in(struct model_builder *builder, struct arena *arena, const void *items, size_t count,
                     size_t size)
{
    if (builder->arena.bytes + builder->model->arena.bytes > MIB(MODEL_MAX_KEPT_MIB)) {
        model_stop(builder, ERROR_TOO_LARGE, builder->at,
                   "the definitions take more than the limit of %d MiB", MODEL_MAX_KEPT_MIB);
        return NULL;
    }
    void *kept = items ? arena_copy(arena, items, count, size) : arena_take(arena, count, size);
    model_allocated(builder, kept);
    return kept;
}

void *model_keep(struct model_builder *builder, const void *items, size_t count, size_t size)
{
    return keep_in(builder, &builder->arena, items, count, size);
}

char *model_keep_string(struct model_builder *builder, const char *text)
{
    return model_keep(builder, text, strlen(text) + 1, 1);
}

void *model_store(struct model_builder *builder, const void *items, size_t count, size_t size)
{
    return keep_in(builder, &builder->model->arena, items, count, size);
}

char *model_store_string(struct model_builder *builder, const char *text)
{
    return model_store(builder, text, strlen(text) + 1, 1);
}

bool model_may_go_on(struct model_builder *builder)
{
    return model_allocated(builder, load_budget_poll());
}

bool model_expect_placements(struct model_builder *builder, double count)
{
    const struct model *model = builder->model;
    double bytes = count * (double)sizeof(struct placement) +
                   (count + (double)model->placements.count) * PLACEMENT_BYTES +
                   (double)model->volumes.count * VOLUME_BYTES + builder->primitives * PRIMITIVE_BYTES;
    return model_allocated(builder, load_budget_expect(bytes, 1));
}

bool model_count_steps(struct model_builder *builder, size_t steps)
{
    builder->steps += steps;
    if (builder->steps <= MODEL_MAX_STEPS)
        return model_may_go_on(builder);
    return model_stop(builder, ERROR_TOO_LARGE, builder->at,
                      "writing out cells and assemblies takes more than the limit of %d steps",
                      MODEL_MAX_STEPS);
}
