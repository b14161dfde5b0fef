#include "gpu/contents.h"

#include <stdlib.h>

#include "gpu/builder/built.h"
#include "gpu/probe.h"

enum { CHORDS = 13, CHORD_STRIDE = 8, SPANS_IN_A_CHORD = 8 }; /* a Fibonacci lattice */

struct measurer {
    const struct scene *scene;
    struct contents *contents;
    double *sizes;      /* of each shape in mm3; 0 until it is measured */
    size_t *last_until; /* for each tag index, the count of shares when it was last added */
};

/* The share of a line along x through a box that is inside a solid, judged by its first few spans. */
static double chord_share(const struct scene *scene, uint32_t volume, struct vec3 start, double length)
{
    double inside = 0, from = 0;
    for (int i = 0; i < SPANS_IN_A_CHORD && from < length; i++) {
        struct probe_span span = probe_solid(scene, volume, start, (struct vec3){1, 0, 0}, from);
        inside += max_of(0, min_of(span.leave, length) - span.enter);
        from = min_of(span.resume, length);
    }
    return inside / from;
}

static double solid_size(struct measurer *measurer, uint32_t volume)
{
    const struct scene *scene = measurer->scene;
    double *size = &measurer->sizes[scene->model->volumes.items[volume].shape];
    if (*size > 0)
        return *size;
    struct bounds box = scene_bounds(scene, volume, NULL);
    struct vec3 side = vec3_sub(box.max, box.min);
    if (!(side.x > 0 && side.y > 0 && side.z > 0))
        return 0;
    struct record_head head = scene->tables.records.items[scene_top_record(scene, volume)].head;
    double share = (head.traits & TRAIT_SIMPLE) && head.code == OP_BOX;
    for (int i = share > 0 ? CHORDS : 0; i < CHORDS; i++) {
        struct vec3 start = {box.min.x, box.min.y + side.y * (i + 0.5) / CHORDS,
                             box.min.z + side.z * (i * CHORD_STRIDE % CHORDS + 0.5) / CHORDS};
        share += chord_share(scene, volume, start, side.x) / CHORDS;
    }
    /* What every chord missed fills less than one would have shown. */
    *size = side.x * side.y * side.z * (share > 0 ? share : 0.1 / CHORDS);
    return *size;
}

static bool add_shares(struct measurer *measurer, uint32_t mother)
{
    const struct model *model = measurer->scene->model;
    const struct volume *volume = &model->volumes.items[mother];
    struct contents *contents = measurer->contents;
    size_t first = contents->shares.count;
    double room = solid_size(measurer, mother), filled = 0;
    for (uint32_t i = volume->first_daughter; room > 0 && i < volume->first_daughter + volume->daughter_count;
         i++) {
        uint32_t daughter = model->placements.items[i].volume, tag = scene_tag_index(measurer->scene, i);
        if (measurer->last_until[tag] <= first) {
            if (!ARRAY_PUSH(contents->shares, (struct content_share){mother, daughter, tag, 0}))
                return false;
            measurer->last_until[tag] = contents->shares.count;
        }
        double share = min_of(1, solid_size(measurer, daughter) / room);
        contents->shares.items[measurer->last_until[tag] - 1].share += (float)share;
        filled += share;
    }
    for (size_t i = first; filled > 1 && i < contents->shares.count; i++)
        contents->shares.items[i].share /= (float)filled;
    return true;
}

/* A variant is taken to be filled as its principal is, since there may be very many with the same daughters.
 */
static bool add_level(struct measurer *measurer, uint32_t depth)
{
    const struct model *model = measurer->scene->model;
    bool ok = true;
    for (uint32_t i = 0; ok && i < model->volumes.count; i++)
        if (measurer->scene->info[i].depth == depth && model->volumes.items[i].principal == i &&
            i != model->world && !model_is_assembly(model, i))
            ok = add_shares(measurer, i);
    for (uint32_t i = 0; ok && i < model->volumes.count; i++) {
        uint32_t principal = model->volumes.items[i].principal;
        if (measurer->scene->info[i].depth == depth && principal != i)
            ok = ARRAY_PUSH(measurer->contents->shares, (struct content_share){i, principal, principal, 1});
    }
    return ok;
}

bool contents_measure(const struct scene *scene, struct contents *contents)
{
    *contents = (struct contents){0};
    struct measurer measurer = {scene, contents, calloc(scene->model->shapes.count, sizeof(double)),
                                calloc(scene_tag_count(scene), sizeof(size_t))};
    uint32_t deepest = 0;
    for (size_t i = 0; i < scene->model->volumes.count; i++)
        deepest = scene->info[i].depth > deepest ? scene->info[i].depth : deepest;
    bool ok = measurer.sizes && measurer.last_until;
    for (uint32_t depth = 2; ok && depth <= deepest && depth <= SCENE_MAX_DEPTH; depth++)
        ok = add_level(&measurer, depth);
    free(measurer.sizes);
    free(measurer.last_until);
    return ok;
}

static bool is_hidden(const struct selection *selection, size_t tag_index)
{
    return selection->tags && selection->tags[tag_index] == TAG_HIDDEN;
}

void contents_weigh(const struct scene *scene, const struct contents *contents,
                    const struct selection *selection, float *means)
{
    const struct volume *volumes = scene->model->volumes.items;
    size_t volume_count = scene->model->volumes.count, count = scene_tag_count(scene);
    for (size_t i = 0; i < volume_count; i++)
        means[i] = (float)selection->weights[volumes[i].material];
    for (size_t i = 0; i < contents->shares.count; i++) {
        struct content_share part = contents->shares.items[i];
        float inner = is_hidden(selection, part.tag_index) ? 0 : means[part.daughter];
        float own = (float)selection->weights[volumes[part.mother].material];
        means[part.mother] = fmaxf(0, means[part.mother] + part.share * (inner - own));
    }
    for (size_t i = volume_count; i < count; i++)
        means[i] = means[scene->members.items[i - volume_count].inner];
    for (size_t i = 0; selection->tags && i < count; i++)
        means[i] = is_hidden(selection, i) ? 0 : means[i];
}
