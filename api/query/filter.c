#include "api/query/filter.h"

#include <stdlib.h>
#include <string.h>

#include "api/index/scene_index.h"

enum { LIST_MAX_ITEMS = 1000 };

const struct query_rule filter_rules[] = {
    {RULE(filter_query, volume, VALUE_TEXT)},
    {RULE(filter_query, exclude, VALUE_TEXT)},
    {RULE(filter_query, only, VALUE_TEXT)},
    {RULE(filter_query, hide, VALUE_TEXT)},
    {RULE(filter_query, within, VALUE_NUMBERS), .form = "r,z", .max = INFINITY, .default_text = "inf,inf"},
    {0},
};

const struct query_rule filter_minus_rules[] = {
    {RULE(filter_query, minus, VALUE_TEXT)},
    {0},
};

enum named { NAMED_MATERIALS, NAMED_VOLUMES };

/* NULL for a side that is not there. */
static const struct sorted_names *names_of(const struct filter *filter, size_t side, enum named named)
{
    if (side >= filter->count)
        return NULL;
    const struct scene_index *index = filter->sides[side].geometry->index;
    return named == NAMED_VOLUMES ? &index->volumes : &index->materials;
}

static bool is_exact_name(const struct filter *filter, enum named named, const char *text, size_t length)
{
    for (size_t side = 0; side < filter->count; side++)
        if (names_exact(names_of(filter, side, named), text, length) != NAME_ABSENT)
            return true;
    return false;
}

/* A list's first item ends at a comma, unless that is part of a name. */
static size_t item_length(const struct filter *filter, enum named named, const char *text)
{
    size_t commas = 0, length = strcspn(text, ",");
    for (size_t side = 0; side < filter->count; side++)
        commas += names_of(filter, side, named)->most_commas;
    for (size_t end = length; commas > 0 && text[end]; commas--) {
        end += 1 + strcspn(text + end + 1, ",");
        if (is_exact_name(filter, named, text, end))
            length = end;
    }
    return length;
}

static bool split_list(struct filter *filter, enum named named, const struct query_value *value,
                       struct name_list *list, struct error *err)
{
    char *text = arena_string(&filter->arena, value->text);
    *list = (struct name_list){arena_take(&filter->arena, LIST_MAX_ITEMS, sizeof *list->items), 0};
    if (!text || !list->items)
        return error_no_memory(err);
    for (bool more = true; more;) {
        size_t length = item_length(filter, named, text);
        if (length == 0)
            return error_set(err, ERROR_PARAMETER, "%s has an empty name in its list", value->key);
        if (list->count == LIST_MAX_ITEMS)
            return error_set(err, ERROR_PARAMETER, "%s has more than %d names; use * patterns", value->key,
                             LIST_MAX_ITEMS);
        more = text[length] == ',';
        text[length] = '\0';
        list->items[list->count++] = text;
        text += length + 1;
    }
    return true;
}

/* One side may lack it, and then has NAME_ABSENT. */
static bool find_name(const struct filter *filter, enum named named, const char *key, const char *text,
                      uint32_t found[2], struct error *err)
{
    const struct sorted_names *names[2] = {names_of(filter, 0, named), names_of(filter, 1, named)};
    found[1] = NAME_ABSENT;
    if (!names_find(names[0], key, text, &found[0], err) ||
        (names[1] && !names_find(names[1], key, text, &found[1], err)))
        return false;
    if (found[0] == NAME_ABSENT && found[1] == NAME_ABSENT)
        return names_refuse(names[0], names[1], key, text, err);
    for (size_t side = 0; names[1] && side < 2; side++)
        if (found[side] == NAME_ABSENT)
            found[side] = names_counterpart(names[1 - side], text, names[side]);
    return true;
}

static void mark(const struct filter_side *side, enum named named, uint32_t index, uint16_t value)
{
    uint16_t *marks = named == NAMED_VOLUMES ? side->tags : side->listed;
    if (index != NAME_ABSENT && !marks[index])
        marks[index] = value;
}

/* Marks what a name or pattern matches, unless it has a mark. */
static bool mark_item(const struct filter *filter, enum named named, const char *key, const char *text,
                      uint16_t value, struct error *err)
{
    if (!strchr(text, '*') || is_exact_name(filter, named, text, strlen(text))) {
        uint32_t found[2];
        if (!find_name(filter, named, key, text, found, err))
            return false;
        mark(&filter->sides[0], named, found[0], value);
        mark(&filter->sides[1], named, found[1], value);
        return true;
    }
    bool matched = false;
    for (size_t side = 0; side < filter->count; side++) {
        const struct sorted_names *names = names_of(filter, side, named);
        for (size_t i = 0; i < names->entries.count; i++)
            if (names_match_pattern(names->entries.items[i].text, text)) {
                mark(&filter->sides[side], named, names->entries.items[i].index, value);
                matched = true;
            }
    }
    return matched || names_refuse(names_of(filter, 0, named), names_of(filter, 1, named), key, text, err);
}

/* Zeroes the weights of the listed materials, or of the others. */
static bool drop_materials(struct filter *filter, const struct query_value *value, bool listed,
                           struct error *err)
{
    if (!value->given)
        return true;
    for (struct filter_side *side = filter->sides; side < filter->sides + filter->count; side++) {
        side->listed = arena_take(&filter->arena, side->model->materials.count, sizeof *side->listed);
        if (!side->listed)
            return error_no_memory(err);
    }
    struct name_list list;
    if (!split_list(filter, NAMED_MATERIALS, value, &list, err))
        return false;
    for (size_t i = 0; i < list.count; i++)
        if (!mark_item(filter, NAMED_MATERIALS, value->key, list.items[i], true, err))
            return false;
    for (struct filter_side *side = filter->sides; side < filter->sides + filter->count; side++)
        for (size_t i = 0; i < side->model->materials.count; i++)
            if (side->listed[i] == listed)
                side->weights[i] = 0;
    return true;
}

bool filter_make_tags(struct filter *filter, struct error *err)
{
    for (struct filter_side *side = filter->sides; side < filter->sides + filter->count; side++) {
        if (!side->tags)
            side->tags =
                arena_take(&filter->arena, scene_tag_count(side->geometry->scene), sizeof *side->tags);
        if (!side->tags)
            return error_no_memory(err);
        side->selection.tags = side->tags;
    }
    return true;
}

void filter_spread_tags(struct filter *filter, bool outermost_wins)
{
    for (struct filter_side *side = filter->sides; side < filter->sides + filter->count; side++)
        scene_spread_tags(side->geometry->scene, side->tags, outermost_wins);
}

bool filter_tag_volumes(struct filter *filter, const struct query_value *value, uint16_t tag, uint16_t step,
                        struct name_list *list, struct error *err)
{
    if (!filter_make_tags(filter, err) || !split_list(filter, NAMED_VOLUMES, value, list, err))
        return false;
    for (size_t i = 0; i < list->count; i++)
        if (!mark_item(filter, NAMED_VOLUMES, value->key, list->items[i], tag + i * step, err))
            return false;
    filter_spread_tags(filter, false);
    return true;
}

bool filter_find_volume(const struct filter *filter, const struct query_value *value, uint32_t volumes[2],
                        struct error *err)
{
    const char *text = value->text;
    if (strchr(text, '*') && !is_exact_name(filter, NAMED_VOLUMES, text, strlen(text)))
        return error_set(err, ERROR_PARAMETER, "%s takes one name, not the pattern \"%.200s\"", value->key,
                         text);
    return find_name(filter, NAMED_VOLUMES, value->key, text, volumes, err);
}

/* A side that lacks the volume counts 0, so that a difference shows a new or a dropped volume whole. */
static bool choose_volume(struct filter *filter, const struct query_value *value, struct error *err)
{
    uint32_t volumes[2] = {0};
    if (!filter_find_volume(filter, value, volumes, err))
        return false;
    filter->leading = &filter->sides[volumes[0] == NAME_ABSENT];
    for (size_t i = 0; i < filter->count; i++) {
        struct filter_side *side = &filter->sides[i];
        if (volumes[i] != NAME_ABSENT)
            side->selection.volume = volumes[i];
        else if (filter_make_tags(filter, err))
            side->tags[side->selection.volume] = TAG_HIDDEN;
        else
            return false;
        if (!scene_can_trace(side->geometry->scene, side->selection.volume, err))
            return false;
    }
    return true;
}

static bool add_side(struct filter *filter, const struct geometry *geometry, const struct query_value *within,
                     struct error *err)
{
    const struct model *model = scene_model(geometry->scene);
    double *weights = malloc((model->materials.count + 1) * sizeof *weights);
    if (!weights)
        return error_no_memory(err);
    for (size_t i = 0; i < model->materials.count; i++)
        weights[i] = i < model_named_materials(model);
    struct selection selection = {.resident = geometry->resident, .volume = model->world, .weights = weights};
    selection.within_r = within->numbers[0] < MODEL_MAX_LENGTH ? within->numbers[0] : INFINITY;
    selection.within_z = within->numbers[1] < MODEL_MAX_LENGTH ? within->numbers[1] : INFINITY;
    filter->sides[filter->count++] = (struct filter_side){geometry, model, selection, weights, NULL, NULL};
    return true;
}

bool filter_check(const struct filter_query *query, struct error *err)
{
    if (query->within.numbers[0] == 0 || query->within.numbers[1] == 0)
        return error_set(err, ERROR_PARAMETER, "within is empty: its radius and half-length must be above 0");
    return true;
}

bool filter_resolve(const struct filter_query *query, const struct geometry geometries[2],
                    struct filter *filter, struct error *err)
{
    if (!add_side(filter, &geometries[0], &query->within, err) ||
        (query->minus.given && !add_side(filter, &geometries[1], &query->within, err)))
        return false;
    filter->leading = &filter->sides[0];
    struct name_list hidden;
    return (!query->volume.given || choose_volume(filter, &query->volume, err)) &&
           drop_materials(filter, &query->only, false, err) &&
           drop_materials(filter, &query->exclude, true, err) &&
           (!query->hide.given || filter_tag_volumes(filter, &query->hide, TAG_HIDDEN, 0, &hidden, err));
}

void filter_free(struct filter *filter)
{
    for (size_t side = 0; side < filter->count; side++)
        free(filter->sides[side].weights);
    arena_free(&filter->arena);
}

bool filter_content_bounds(const struct filter *filter, struct bounds *content, struct error *err)
{
    const struct filter_side *side = filter->leading;
    if (!scene_index_content_bounds(side->geometry->index, side->geometry->scene, side->selection.volume,
                                    content, err))
        return false;
    double r = side->selection.within_r, z = side->selection.within_z;
    struct bounds cut = bounds_intersection(*content, (struct bounds){{-r, -r, -z}, {r, r, z}});
    if (cut.min.x < cut.max.x && cut.min.y < cut.max.y && cut.min.z < cut.max.z)
        *content = cut;
    return true;
}
