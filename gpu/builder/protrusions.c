#include "gpu/builder/protrusions.h"

#include <stdio.h>
#include <stdlib.h>

#include "gpu/base/load_budget.h"
#include "gpu/builder/separation.h"

#define LEAST_DEPTH 1e-3 /* mm; less is a file's rounding */
enum { MAX_WARNINGS = 10 };

static const char KIND[] = "daughter-outside-mother";

/* The worst of one mother. */
struct protrusion {
    uint32_t mother, daughter;
    double depth;
    size_t count;
};

static struct protrusion protrusion_of(const struct scene *scene, uint32_t mother)
{
    const struct volume *volume = &scene->model->volumes.items[mother];
    const struct csg_node *outer = scene_solid(scene, mother)->node;
    struct protrusion worst = {.mother = mother};
    for (uint32_t i = 0; outer && i < volume->daughter_count && load_budget_poll(); i++) {
        const struct placement *daughter = &scene->model->placements.items[volume->first_daughter + i];
        const struct csg_node *inner = scene_solid(scene, daughter->volume)->node;
        double depth =
            inner ? separation_protrusion_bound(&scene->tables, inner, &daughter->to_mother, outer) : 0;
        worst.count += depth > LEAST_DEPTH;
        if (depth > worst.depth) {
            worst.depth = depth;
            worst.daughter = daughter->volume;
        }
    }
    return worst;
}

static int deepest_first(const void *a, const void *b)
{
    const struct protrusion *first = a, *second = b;
    if (first->depth != second->depth)
        return first->depth < second->depth ? 1 : -1;
    return first->mother < second->mother ? -1 : 1;
}

static bool add_warning(struct model *model, const char *text, size_t count, uint32_t mother)
{
    struct warning warning = {KIND, arena_string(&model->arena, text), count,
                              model->volumes.items[mother].source};
    return warning.message && ARRAY_PUSH(model->warnings, warning);
}

static bool report(struct model *model, const struct protrusion *found, size_t count)
{
    char text[768];
    size_t others = 0;
    for (size_t i = 0; i < count; i++) {
        if (i >= MAX_WARNINGS) {
            others += found[i].count;
            continue;
        }
        snprintf(text, sizeof text,
                 "volume '%.250s' reaches at least %.3g mm outside its mother '%.250s'; only the part inside "
                 "counts",
                 model->volumes.items[found[i].daughter].name, found[i].depth,
                 model->volumes.items[found[i].mother].name);
        if (!add_warning(model, text, found[i].count, found[i].mother))
            return false;
    }
    if (!others)
        return true;
    snprintf(text, sizeof text,
             "%zu more volumes have daughters that reach outside them; the overlaps report lists them",
             count - MAX_WARNINGS);
    return add_warning(model, text, others, found[MAX_WARNINGS].mother);
}

bool protrusions_warn(struct scene *scene)
{
    struct model *model = scene->model;
    ARRAY(struct protrusion) found = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < model->volumes.count; i++) {
        if (model->volumes.items[i].principal != i || model_is_assembly(model, i) ||
            scene->info[i].holds_daughters)
            continue;
        struct protrusion worst = protrusion_of(scene, i);
        ok = load_budget_poll() && (!worst.count || ARRAY_PUSH(found, worst));
    }
    if (ok && found.count) {
        qsort(found.items, found.count, sizeof *found.items, deepest_first);
        ok = report(model, found.items, found.count);
    }
    free(found.items);
    return ok;
}
