/* Finds where a budget is right, and yet not what its reader would take it for. */
#include <stdlib.h>
#include <string.h>

#include "api/encode/hint.h"
#include "api/encode/output.h"
#include "api/endpoints/budget.h"
#include "api/index/tree.h"
#include "gpu/probe.h"
#include "gpu/trace/camera.h"

#define GOLDEN_RATIO 1.618033988749895
#define NOTABLE_STAKE 0.01 /* of a bin */
#define GRAVE_STAKE 0.5    /* of a bin */
#define NOTABLE_HALL 0.4   /* of the budget */
#define NAMED_SHARE 0.9    /* of the hall: its materials are named until they make up this much */
#define IN_PLACE 1e-6      /* mm, and the same for the elements of a rotation */

enum { HALL_RAYS = 233, MAX_NAMED_MATERIALS = 3 };

/* The pair that is worst on one ray need not be the one that costs most, so this recalls the heaviest volume
 * that the upload found swallowed. */
static void recall_swallowed(struct text_buffer *message, const struct model *model)
{
    for (size_t i = 0; i < model->warnings.count; i++)
        if (strcmp(model->warnings.items[i].kind, "swallowed-volume") == 0) {
            text_format(message, " In this geometry, %s.", model->warnings.items[i].message);
            return;
        }
}

static bool warn_of_overlaps(const struct budget *budget, size_t side, struct error *err)
{
    const struct budget_stakes *stakes = &budget->stakes[side];
    uint32_t count = 0, worst = 0;
    for (uint32_t bin = 0; bin < budget->bins; bin++) {
        if (stakes->means[bin] <= max_of(NOTABLE_STAKE * stakes->total[bin], BUDGET_NEGLIGIBLE))
            continue;
        if (!count++ || stakes->means[bin] * stakes->total[worst] > stakes->means[worst] * stakes->total[bin])
            worst = bin;
    }
    if (!count)
        return true;
    const char *unit = quantity_table[budget->quantity].unit;
    struct text_buffer message = {0};
    text_format(&message,
                "Overlaps%s put over 1%% at stake in %u of %u bin%s: for %s from %.4g to %.4g, about %.3g %s "
                "where the budget is %.3g.",
                side ? " in the geometry that is subtracted" : "", count, budget->bins,
                budget->bins == 1 ? "" : "s", budget->axis->name, budget->edges[worst],
                budget->edges[worst + 1], stakes->means[worst], unit, stakes->total[worst]);
    if (stakes->worst.found) {
        text_add(&message, " ");
        hint_describe(&message, &budget->context->filter.sides[side], &stakes->worst, unit);
    }
    if (stakes->means[worst] > GRAVE_STAKE * stakes->total[worst])
        recall_swallowed(&message, budget->context->filter.sides[side].model);
    return output_warning(budget->context->response, "overlap", &message, err);
}

/* Adds the shortest form of a name that works in a request. */
static void add_name(struct text_buffer *text, const struct filter *filter, enum filter_kind kind,
                     uint32_t index)
{
    size_t side = (size_t)(filter->leading - filter->sides);
    const char *name = filter_name(filter, side, kind, index);
    text_append(text, name, names_short_length(filter_names(filter, side, kind), name));
}

static bool is_identity(const struct affine *map)
{
    double deviation = vec3_length(map->shift);
    for (int i = 0; i < 3; i++)
        deviation = max_of(deviation, vec3_length(vec3_sub(map->row[i], AFFINE_IDENTITY.row[i])));
    return deviation <= IN_PLACE;
}

/* Whether the world has a copy of the side's volume whose frame is not the world's. */
static bool find_if_moved(const struct filter_side *side, bool *moved, struct error *err)
{
    const struct selection world = {.volume = side->model->world, .within_r = INFINITY, .within_z = INFINITY};
    struct volume_tree tree = {0};
    bool ok = tree_list(side->geometry->scene, &world, TREE_WHOLE, &tree, err);
    for (uint32_t i = 0; ok && i < tree.nodes.count; i++)
        if (side->model->volumes.items[tree.nodes.items[i].volume].principal == side->selection.volume) {
            struct affine to_world = tree_to_top(&tree, i);
            *moved = *moved || tree.nodes.items[i].copies > 1 || !is_identity(&to_world);
        }
    free(tree.nodes.items);
    return ok;
}

static bool warn_of_own_frame(const struct budget *budget, struct error *err)
{
    const struct filter *filter = &budget->context->filter;
    const struct filter_side *side = filter->leading;
    bool moved = false;
    if (side->selection.volume != side->model->world && !find_if_moved(side, &moved, err))
        return false;
    if (!moved)
        return true;
    struct text_buffer message = {0};
    text_add(&message, "Rays start in ");
    add_name(&message, filter, FILTER_VOLUMES, side->selection.volume);
    text_add(&message, "'s own frame, which is not the world's. To count it where it stands, give show=");
    add_name(&message, filter, FILTER_VOLUMES, side->selection.volume);
    text_add(&message, " in place of volume.");
    return output_warning(budget->context->response, "own-frame", &message, err);
}

/* Where a line enters a box and leaves it, by the slab method. Both are infinite if it misses. */
static void clip_to_box(const struct world_ray *line, struct bounds box, double *enter, double *leave)
{
    *enter = -INFINITY;
    *leave = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        double p = vec3_axis(line->p, axis), d = vec3_axis(line->d, axis);
        double a = (vec3_axis(box.min, axis) - p) / d, b = (vec3_axis(box.max, axis) - p) / d;
        *enter = fmax(*enter, fmin(a, b));
        *leave = fmin(*leave, fmax(a, b));
    }
    if (*enter >= *leave)
        *enter = *leave = INFINITY;
}

static bool add_interval(const struct filter_side *side, const struct world_ray *line, double from, double to,
                         double *sums, struct error *err)
{
    struct track track = {0};
    struct selection selection = side->selection;
    selection.overlap = OVERLAP_PLACED;
    bool ok =
        from >= to || probe_ray(side->geometry->scene, &selection, line->p, line->d, from, to, &track, err);
    for (size_t i = 0; ok && i < track.segments.count; i++) {
        const struct segment *segment = &track.segments.items[i];
        uint32_t material = side->model->volumes.items[segment->volume].material;
        if (!segment->hidden)
            sums[material] += side->weights[material] * (segment->to - segment->from) / HALL_RAYS;
    }
    track_free(&track);
    return ok;
}

/* The mean of what each material adds outside a box, from rays on a Fibonacci lattice. */
static bool measure_outside(const struct request_context *context, const struct camera *camera,
                            struct bounds box, double *means, struct error *err)
{
    const struct filter_side *side = context->filter.leading;
    for (int i = 0; i < HALL_RAYS; i++) {
        struct world_ray line =
            camera_ray_at(camera, (i + 0.5) / HALL_RAYS, fmod((i + 0.5) * GOLDEN_RATIO, 1));
        double enter, leave;
        clip_to_box(&line, box, &enter, &leave);
        if (context->progress.proceed && !context->progress.proceed(context->progress.context, 1))
            return error_set(err, ERROR_CANCELLED, "the request was cancelled");
        if (!add_interval(side, &line, line.near, min_of(enter, line.far), means, err) ||
            !add_interval(side, &line, max_of(leave, line.near), line.far, means, err))
            return false;
    }
    return true;
}

/* The largest first. Zeroes the means of those that it lists. */
static void list_materials(struct text_buffer *list, const struct filter *filter, double *means, double sum)
{
    double listed = 0;
    for (int count = 0; count < MAX_NAMED_MATERIALS && listed < NAMED_SHARE * sum; count++) {
        uint32_t largest = 0;
        for (uint32_t i = 0; i < filter->leading->model->materials.count; i++)
            largest = means[i] > means[largest] ? i : largest;
        text_add(list, count ? "," : "");
        add_name(list, filter, FILTER_MATERIALS, largest);
        listed += means[largest];
        means[largest] = 0;
    }
}

static bool describe_hall(const struct budget *budget, double *means, double outside, double total,
                          struct error *err)
{
    struct text_buffer message = {0};
    text_format(&message, "About %.0f%% of this is the hall, or whatever else lies around the detector. ",
                5 * round(20 * min_of(outside / total, 1)));
    text_add(&message, "Leave out its main materials with exclude=");
    list_materials(&message, &budget->context->filter, means, outside);
    text_add(&message, " (in the detector too), or end the rays sooner with within or range.");
    return output_warning(budget->context->response, "hall", &message, err);
}

/* The detector is what a picture shows by default. One who says what is to count needs no warning. */
static bool warn_of_hall(const struct budget *budget, const struct camera *camera, struct error *err)
{
    struct request_context *context = budget->context;
    const struct filter_query *query = &context->request->filter;
    if (query->minus.given || query->within.given || query->show.given || query->only.given ||
        budget->view.range.given || budget->quantity == QUANTITY_LENGTH)
        return true;
    size_t materials = context->filter.leading->model->materials.count;
    double *means = arena_take(&context->filter.arena, materials, sizeof *means), outside = 0, total = 0;
    if (!means)
        return error_no_memory(err);
    struct bounds box;
    if (!filter_content_bounds(&context->filter, &box, err) ||
        !measure_outside(context, camera, box, means, err))
        return false;
    for (size_t i = 0; i < materials; i++)
        outside += means[i];
    for (size_t bin = 0; bin < budget->bins; bin++)
        total += budget->parts.total[bin] / budget->bins;
    return total < BUDGET_NEGLIGIBLE || outside < NOTABLE_HALL * total ||
           describe_hall(budget, means, outside, total, err);
}

bool budget_warn(const struct budget *budget, const struct camera *camera, struct error *err)
{
    for (size_t side = 0; side < budget->context->filter.count; side++)
        if (!warn_of_overlaps(budget, side, err))
            return false;
    return warn_of_own_frame(budget, err) && warn_of_hall(budget, camera, err);
}
