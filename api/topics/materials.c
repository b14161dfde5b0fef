/* The table of materials. */
#include <stdlib.h>

#include "api/catalog/elements.h"
#include "api/catalog/tree.h"
#include "api/encode/colors.h"
#include "api/encode/json.h"
#include "api/encode/table.h"
#include "api/topics/inquiry.h"

enum { ROW_BYTES = 1024 }; /* of a material or a constituent, as JSON values and then as text */

static const struct rule *const rules[] = {table_rules, filter_rules, NULL};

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
            json_push(list, json_pack("{s:s?, s:o, s:o, s:o}", "element", *symbol.text ? symbol.text : NULL,
                                      "z", json_finite(part->z), "a", json_finite(part->molar_mass),
                                      "fraction", json_finite(part->mass_fraction)));
    }
    return list;
}

/* For one cell of a table: "H 0.1119 O 0.8881". */
static json_t *spell_composition(const struct material *material)
{
    struct text text = {0};
    for (size_t i = 0; i < material->constituent_count; i++) {
        struct element_symbol symbol = element_symbol(material->constituents[i].z);
        text_format(&text, "%s%s %.4g", i ? " " : "", *symbol.text ? symbol.text : "?",
                    material->constituents[i].mass_fraction);
    }
    return json_take_text(&text);
}

static json_t *describe_material(const struct model *model, uint32_t index, enum table_format format)
{
    const struct material *material = &model->materials.items[index];
    return json_pack("{s:i, s:o, s:o, s:o, s:o, s:o, s:o}", "index", (int)index, "name",
                     json_text(material->name), "density", json_finite(material->density), "x0",
                     json_finite(material->x0), "lambda", json_finite(material->lambda), "color",
                     json_color(color_of_material(model, index)), "composition",
                     (format == TABLE_JSON ? list_composition : spell_composition)(material));
}

/* Zeroes the weights of the materials that no volume in the selection has. */
static bool drop_absent(const struct side *side, struct error *err)
{
    bool *present = calloc(side->model->materials.count + 1, sizeof *present);
    if (!present)
        return error_no_memory(err);
    struct tree tree = {0};
    bool ok = tree_list(side->geometry->scene, &side->selection, TREE_WHOLE, &tree, err);
    for (size_t i = 0; i < tree.nodes.count; i++)
        present[side->model->volumes.items[tree.nodes.items[i].volume].material] |=
            !tree.nodes.items[i].outside;
    for (size_t i = 0; i < side->model->materials.count; i++)
        side->weights[i] *= present[i];
    free(tree.nodes.items);
    free(present);
    return ok;
}

static bool list_materials(struct inquiry *inquiry, struct error *err)
{
    const struct query *query = &inquiry->query;
    const struct side *side = &inquiry->filter.sides[0];
    if ((query->volume.given || query->hide.given || query->within.given) && !drop_absent(side, err))
        return false;
    size_t rows = 0;
    for (size_t i = 0; i < side->model->materials.count; i++)
        rows += side->weights[i] > 0 ? 1 + side->model->materials.items[i].constituent_count : 0;
    if (!inquiry_reserve(inquiry, rows * ROW_BYTES, err))
        return false;
    json_t *list = json_array();
    for (uint32_t i = 0; list && i < side->model->materials.count; i++)
        if (side->weights[i] > 0)
            list = json_push(list, describe_material(side->model, i, query->format.choice));
    const struct table table = {"materials", columns, COUNT(columns)};
    return table_output(inquiry->answer, query->format.choice, &table, json_pack("{s:o}", "materials", list),
                        "density is in g/cm3, x0 and lambda are in mm, and the composition is by mass.", err);
}

const struct topic materials_topic = {.name = "materials", .rules = rules, .work = list_materials};
