/* The volume tree, a page at a time. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/catalog/names.h"
#include "api/catalog/tree.h"
#include "api/encode/json.h"
#include "api/encode/table.h"
#include "api/topics/inquiry.h"

enum { VOLUME_BYTES = 4096 }; /* as JSON values and then as text */

static const struct rule own_rules[] = {
    {RULE(search, VALUE_TEXT), .may_be_empty = true, .fallback = ""},
    {RULE(depth, VALUE_INTEGER), .min = 0, .max = 1000, .fallback = "1000"},
    {RULE(offset, VALUE_INTEGER), .min = 0, .max = 1e9},
    {RULE(limit, VALUE_INTEGER), .min = 0, .max = 10000, .fallback = "1000"},
    {0},
};

static const struct rule *const rules[] = {own_rules, table_rules, filter_rules, NULL};

static const struct column columns[] = {
    {.heading = "name"},
    {.heading = "material"},
    {.heading = "solid"},
    {.heading = "depth"},
    {.heading = "copies"},
    {.heading = "daughters"},
    {.heading = "placements"},
    {.heading = "xmin", .key = "bounds.min.0"},
    {.heading = "xmax", .key = "bounds.max.0"},
    {.heading = "ymin", .key = "bounds.min.1"},
    {.heading = "ymax", .key = "bounds.max.1"},
    {.heading = "zmin", .key = "bounds.min.2"},
    {.heading = "zmax", .key = "bounds.max.2"},
    {.heading = "path"},
};

static json_t *path_of(const struct model *model, const struct tree *tree, uint32_t index)
{
    const struct tree_node *node = &tree->nodes.items[index];
    return json_push(index ? path_of(model, tree, node->mother) : json_array(),
                     json_text(model->volumes.items[node->volume].name));
}

static uint32_t count_daughters(const struct model *model, uint32_t volume)
{
    uint32_t count = 0;
    for (uint32_t at = 0; at < model->volumes.items[volume].daughter_count; count++)
        model_next_daughter(model, volume, &at);
    return count;
}

static json_t *describe_volume(const struct scene *scene, const struct tree *tree, uint32_t index)
{
    const struct model *model = scene_model(scene);
    const struct tree_node *node = &tree->nodes.items[index];
    uint32_t principal = model->volumes.items[node->volume].principal;
    const struct volume *volume = &model->volumes.items[principal];
    struct affine to_top = tree_to_top(tree, index);
    bool assembly = model_is_assembly(model, principal);
    json_t *row = json_object();
    row = json_put(row, "name", json_text(volume->name));
    row = json_put(row, "material",
                   assembly ? json_null() : json_text(model->materials.items[volume->material].name));
    row = json_put(row, "solid", json_text(model->shapes.items[volume->shape].type));
    row = json_put(row, "depth", json_integer(node->depth));
    row = json_put(row, "copies", json_count(node->copies));
    row = json_put(row, "daughters", json_integer(count_daughters(model, principal)));
    row = json_put(row, "placements", json_count(scene_placements(scene, principal) - assembly));
    row = json_put(row, "bounds", json_bounds(scene_bounds(scene, principal, NULL)));
    row = json_put(row, "placed_bounds", json_bounds(scene_bounds(scene, node->volume, &to_top)));
    return json_put(row, "path", path_of(model, tree, index));
}

static bool is_wanted(const struct inquiry *inquiry, const struct tree_node *node)
{
    const struct side *side = &inquiry->filter.sides[0];
    const struct volume *volume = &side->model->volumes.items[node->volume];
    const char *search = inquiry->query.search.text;
    bool counts = model_is_assembly(side->model, node->volume) ? !inquiry->query.only.given
                                                               : side->weights[volume->material] > 0;
    if (node->repeats || node->outside || !counts)
        return false;
    return strcasestr(volume->name, search) || (strchr(search, '*') && name_matches(volume->name, search));
}

static bool answer_page(const struct inquiry *inquiry, const struct tree *tree, struct bounds frame,
                        struct error *err)
{
    size_t offset = (size_t)inquiry->query.offset.numbers[0], limit = (size_t)inquiry->query.limit.numbers[0];
    if (!inquiry_reserve(inquiry, (limit < tree->nodes.count ? limit : tree->nodes.count) * VOLUME_BYTES,
                         err))
        return false;
    json_t *page = json_array();
    size_t total = 0;
    for (uint32_t i = 0; i < tree->nodes.count; i++)
        if (is_wanted(inquiry, &tree->nodes.items[i]) && ++total > offset && total <= offset + limit)
            page = json_push(page, describe_volume(inquiry->question->geometry.scene, tree, i));
    char note[128];
    snprintf(note, sizeof note, "%zu of %zu volumes. Bounds are in mm, in each volume's own frame.",
             json_array_size(page), total);
    const struct table table = {"volumes", columns, COUNT(columns)};
    return table_output(inquiry->answer, inquiry->query.format.choice, &table,
                        json_pack("{s:I, s:I, s:o, s:o}", "total", (json_int_t)total, "offset",
                                  (json_int_t)offset, "frame", json_bounds(frame), "volumes", page),
                        note, err);
}

static bool list_volumes(struct inquiry *inquiry, struct error *err)
{
    struct tree tree = {0};
    struct bounds frame;
    bool ok = tree_list(inquiry->question->geometry.scene, &inquiry->filter.sides[0].selection,
                        (unsigned)inquiry->query.depth.numbers[0], &tree, err) &&
              filter_frame(&inquiry->filter, &frame, err) && answer_page(inquiry, &tree, frame, err);
    free(tree.nodes.items);
    return ok;
}

const struct topic volumes_topic = {.name = "volumes", .rules = rules, .work = list_volumes};
