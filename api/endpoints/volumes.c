/* The volume tree, a page at a time. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/encode/jsonx.h"
#include "api/encode/table.h"
#include "api/endpoints/endpoint.h"
#include "api/index/names.h"
#include "api/index/tree.h"

enum { VOLUME_BYTES = 4096 }; /* as JSON values and then as text */

struct volumes_query {
    struct query_value search, depth, offset, limit;
};

struct volumes_state {
    struct volumes_query query;
    struct query_value format;
    struct volume_tree tree;
    struct bounds content;
};

static const struct query_rule own_rules[] = {
    {RULE(volumes_query, search, VALUE_TEXT), .may_be_empty = true, .default_text = ""},
    {RULE(volumes_query, depth, VALUE_INTEGER), .min = 0, .max = 1000, .default_text = "1000"},
    {RULE(volumes_query, offset, VALUE_INTEGER), .min = 0, .max = 1e9},
    {RULE(volumes_query, limit, VALUE_INTEGER), .min = 0, .max = 10000, .default_text = "1000"},
    {0},
};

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

static json_t *path_of(const struct model *model, const struct volume_tree *tree, uint32_t index)
{
    const struct tree_node *node = &tree->nodes.items[index];
    return jsonx_push(index ? path_of(model, tree, node->mother) : json_array(),
                      jsonx_text(model->volumes.items[node->volume].name));
}

static uint32_t count_daughters(const struct model *model, uint32_t volume)
{
    uint32_t count = 0;
    for (uint32_t at = 0; at < model->volumes.items[volume].daughter_count; count++)
        model_next_daughter(model, volume, &at);
    return count;
}

static json_t *describe_volume(const struct scene *scene, const struct volume_tree *tree, uint32_t index)
{
    const struct model *model = scene_model(scene);
    const struct tree_node *node = &tree->nodes.items[index];
    uint32_t principal = model->volumes.items[node->volume].principal;
    const struct volume *volume = &model->volumes.items[principal];
    struct affine to_top = tree_to_top(tree, index);
    bool assembly = model_is_assembly(model, principal);
    json_t *row = json_object();
    row = jsonx_put(row, "name", jsonx_text(volume->name));
    row = jsonx_put(row, "material",
                    assembly ? json_null() : jsonx_text(model->materials.items[volume->material].name));
    row = jsonx_put(row, "solid", jsonx_text(model->shapes.items[volume->shape].type));
    row = jsonx_put(row, "depth", json_integer(node->depth));
    row = jsonx_put(row, "copies", jsonx_count(node->copies));
    row = jsonx_put(row, "daughters", json_integer(count_daughters(model, principal)));
    row = jsonx_put(row, "placements", jsonx_count(scene_placements(scene, principal) - assembly));
    row = jsonx_put(row, "bounds", jsonx_bounds(scene_bounds(scene, principal, NULL)));
    row = jsonx_put(row, "placed_bounds", jsonx_bounds(scene_bounds(scene, node->volume, &to_top)));
    return jsonx_put(row, "path", path_of(model, tree, index));
}

static bool is_wanted(const struct request_context *context, const char *search, const struct tree_node *node)
{
    const struct filter_side *side = &context->filter.sides[0];
    const struct volume *volume = &side->model->volumes.items[node->volume];
    bool counts = model_is_assembly(side->model, node->volume) ? !context->request->filter.only.given
                                                               : side->weights[volume->material] > 0;
    if (node->repeats || node->unshown || node->outside || !counts)
        return false;
    return strcasestr(volume->name, search) ||
           (strchr(search, '*') && names_match_pattern(volume->name, search));
}

static bool compute(struct request_context *context, void *state, struct error *err)
{
    struct volumes_state *volumes = state;
    return tree_list(context->geometries[0].scene, &context->filter.sides[0].selection,
                     (unsigned)volumes->query.depth.numbers[0], &volumes->tree, err) &&
           filter_content_bounds(&context->filter, &volumes->content, err);
}

static bool encode(struct request_context *context, void *state, struct error *err)
{
    const struct volumes_state *volumes = state;
    const struct volume_tree *tree = &volumes->tree;
    size_t offset = (size_t)volumes->query.offset.numbers[0], limit = (size_t)volumes->query.limit.numbers[0];
    if (!endpoint_reserve(context, (limit < tree->nodes.count ? limit : tree->nodes.count) * VOLUME_BYTES,
                          err))
        return false;
    json_t *page = json_array();
    size_t total = 0;
    for (uint32_t i = 0; i < tree->nodes.count; i++)
        if (is_wanted(context, volumes->query.search.text, &tree->nodes.items[i]) && ++total > offset &&
            total <= offset + limit)
            page = jsonx_push(page, describe_volume(context->geometries[0].scene, tree, i));
    char note[128];
    snprintf(note, sizeof note, "%zu of %zu volumes. Bounds are in mm, in each volume's own frame.",
             json_array_size(page), total);
    const struct table table = {"volumes", columns, COUNT(columns)};
    return table_output(context->response, volumes->format.choice, &table,
                        json_pack("{s:I, s:I, s:o, s:o}", "total", (json_int_t)total, "offset",
                                  (json_int_t)offset, "frame", jsonx_bounds(volumes->content), "volumes",
                                  page),
                        note, err);
}

static void release(void *state)
{
    struct volumes_state *volumes = state;
    free(volumes->tree.nodes.items);
}

const struct endpoint endpoint_volumes = {
    .name = "volumes",
    .summary = "the volume tree",
    .example = "depth=2",
    .state_size = sizeof(struct volumes_state),
    .tables = {{own_rules, offsetof(struct volumes_state, query)},
               {endpoint_format_rules, offsetof(struct volumes_state, format)}},
    .compute = compute,
    .encode = encode,
    .release = release,
};
