/* The table of materials. */
#include <stdlib.h>

#include "api/encode/colors.h"
#include "api/encode/jsonx.h"
#include "api/encode/table.h"
#include "api/endpoints/endpoint.h"
#include "api/index/elements.h"
#include "api/index/tree.h"

enum { ROW_BYTES = 1024 }; /* of a material or a constituent, as JSON values and then as text */

struct materials_state {
    struct query_value format;
};

static const struct column columns[] = {
    {.heading = "index"},  {.heading = "name"},  {.heading = "density"},     {.heading = "x0"},
    {.heading = "lambda"}, {.heading = "color"}, {.heading = "composition"},
};

static json_t *list_composition(const struct material *material)
{
    json_t *list = json_array();
    for (size_t i = 0; i < material->constituent_count; i++) {
        const struct constituent *part = &material->constituents[i];
        struct element_symbol symbol = element_symbol(part->z);
        list =
            jsonx_push(list, json_pack("{s:s?, s:o, s:o, s:o}", "element", *symbol.text ? symbol.text : NULL,
                                       "z", jsonx_finite(part->z), "a", jsonx_finite(part->molar_mass),
                                       "fraction", jsonx_finite(part->mass_fraction)));
    }
    return list;
}

/* For one cell of a table: "H 0.1119 O 0.8881". */
static json_t *spell_composition(const struct material *material)
{
    struct text_buffer text = {0};
    for (size_t i = 0; i < material->constituent_count; i++) {
        struct element_symbol symbol = element_symbol(material->constituents[i].z);
        text_format(&text, "%s%s %.4g", i ? " " : "", *symbol.text ? symbol.text : "?",
                    material->constituents[i].mass_fraction);
    }
    return jsonx_take_text(&text);
}

static json_t *describe_material(const struct model *model, uint32_t index, enum table_format format)
{
    const struct material *material = &model->materials.items[index];
    return json_pack("{s:i, s:o, s:o, s:o, s:o, s:o, s:o}", "index", (int)index, "name",
                     jsonx_text(material->name), "density", jsonx_finite(material->density), "x0",
                     jsonx_finite(material->x0), "lambda", jsonx_finite(material->lambda), "color",
                     jsonx_color(color_of_material(model, index)), "composition",
                     (format == TABLE_JSON ? list_composition : spell_composition)(material));
}

/* Zeroes the weights of the materials that no volume in the selection has. */
static bool drop_absent(const struct filter_side *side, struct error *err)
{
    bool *present = calloc(side->model->materials.count + 1, sizeof *present);
    if (!present)
        return error_no_memory(err);
    struct volume_tree tree = {0};
    bool ok = tree_list(side->geometry->scene, &side->selection, TREE_WHOLE, &tree, err);
    for (size_t i = 0; i < tree.nodes.count; i++)
        present[side->model->volumes.items[tree.nodes.items[i].volume].material] |=
            !tree.nodes.items[i].outside && !tree.nodes.items[i].unshown;
    for (size_t i = 0; i < side->model->materials.count; i++)
        side->weights[i] *= present[i];
    free(tree.nodes.items);
    free(present);
    return ok;
}

/* The result is the filter's weights: a material is listed if it has one. */
static bool compute(struct request_context *context, void *state, struct error *err)
{
    (void)state;
    const struct filter_query *query = &context->request->filter;
    bool whole_geometry =
        !query->volume.given && !query->hide.given && !query->show.given && !query->within.given;
    return whole_geometry || drop_absent(&context->filter.sides[0], err);
}

static bool encode(struct request_context *context, void *state, struct error *err)
{
    const struct materials_state *materials = state;
    const struct filter_side *side = &context->filter.sides[0];
    size_t rows = 0;
    for (size_t i = 0; i < side->model->materials.count; i++)
        rows += side->weights[i] > 0 ? 1 + side->model->materials.items[i].constituent_count : 0;
    if (!endpoint_reserve(context, rows * ROW_BYTES, err))
        return false;
    json_t *list = json_array();
    for (uint32_t i = 0; list && i < side->model->materials.count; i++)
        if (side->weights[i] > 0)
            list = jsonx_push(list, describe_material(side->model, i, materials->format.choice));
    const struct table table = {"materials", columns, COUNT(columns)};
    return table_output(context->response, materials->format.choice, &table,
                        json_pack("{s:o}", "materials", list),
                        "density is in g/cm3, x0 and lambda are in mm, and the composition is by mass.", err);
}

const struct endpoint endpoint_materials = {
    .name = "materials",
    .summary = "the table of materials",
    .example = "format=csv",
    .state_size = sizeof(struct materials_state),
    .tables = {{endpoint_format_rules, offsetof(struct materials_state, format)}},
    .compute = compute,
    .encode = encode,
};
