#include "api/query/filter.h"

#include <stdlib.h>
#include <string.h>

#include "api/index/scene_index.h"
#include "api/index/shown.h"

enum { LIST_MAX_ITEMS = 1000 };

const struct query_rule filter_rules[] = {
    {RULE(filter_query, volume, VALUE_TEXT)},
    {RULE(filter_query, exclude, VALUE_TEXT)},
    {RULE(filter_query, only, VALUE_TEXT)},
    {RULE(filter_query, hide, VALUE_TEXT)},
    {RULE(filter_query, show, VALUE_TEXT)},
    {RULE(filter_query, within, VALUE_NUMBERS), .form = "r,z", .max = INFINITY, .default_text = "inf,inf"},
    {0},
};

const struct query_rule filter_minus_rules[] = {
    {RULE(filter_query, minus, VALUE_TEXT)},
    {0},
};

const struct sorted_names *filter_names(const struct filter *filter, size_t side, enum filter_kind kind)
{
    if (side >= filter->count)
        return NULL;
    const struct scene_index *index = filter->sides[side].geometry->index;
    return kind == FILTER_VOLUMES ? &index->volumes : &index->materials;
}

const char *filter_name(const struct filter *filter, size_t side, enum filter_kind kind, uint32_t index)
{
    const struct model *model = filter->sides[side].model;
    return kind == FILTER_VOLUMES ? model->volumes.items[index].name : model->materials.items[index].name;
}

static bool is_exact_name(const struct filter *filter, enum filter_kind kind, const char *text, size_t length)
{
    for (size_t side = 0; side < filter->count; side++)
        if (names_exact(filter_names(filter, side, kind), text, length) != NAME_ABSENT)
            return true;
    return false;
}

/* A list's first item ends at a comma, unless that is part of a name. */
static size_t item_length(const struct filter *filter, enum filter_kind kind, const char *text)
{
    size_t commas = 0, length = strcspn(text, ",");
    for (size_t side = 0; side < filter->count; side++)
        commas += filter_names(filter, side, kind)->most_commas;
    for (size_t end = length; commas > 0 && text[end]; commas--) {
        end += 1 + strcspn(text + end + 1, ",");
        if (is_exact_name(filter, kind, text, end))
            length = end;
    }
    return length;
}

static bool split_list(struct filter *filter, enum filter_kind kind, const struct query_value *value,
                       struct name_list *list, struct error *err)
{
    char *text = arena_string(&filter->arena, value->text);
    *list = (struct name_list){arena_take(&filter->arena, LIST_MAX_ITEMS, sizeof *list->items), 0};
    if (!text || !list->items)
        return error_no_memory(err);
    for (bool more = true; more;) {
        size_t length = item_length(filter, kind, text);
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
static bool find_name(const struct filter *filter, enum filter_kind kind, const char *key, const char *text,
                      uint32_t found[2], struct error *err)
{
    const struct sorted_names *names[2] = {filter_names(filter, 0, kind), filter_names(filter, 1, kind)};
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

static void set_mark(uint16_t *marks, uint32_t index, uint16_t mark)
{
    if (index != NAME_ABSENT && !marks[index])
        marks[index] = mark;
}

/* Marks what a name or pattern matches, unless it has a mark. */
static bool mark_item(const struct filter *filter, enum filter_kind kind, const char *key, const char *text,
                      uint16_t *const marks[2], uint16_t mark, struct error *err)
{
    if (!strchr(text, '*') || is_exact_name(filter, kind, text, strlen(text))) {
        uint32_t found[2];
        if (!find_name(filter, kind, key, text, found, err))
            return false;
        set_mark(marks[0], found[0], mark);
        set_mark(marks[1], found[1], mark);
        return true;
    }
    bool matched = false;
    for (size_t side = 0; side < filter->count; side++) {
        const struct sorted_names *names = filter_names(filter, side, kind);
        for (size_t i = 0; i < names->entries.count; i++)
            if (names_match_pattern(names->entries.items[i].text, text)) {
                set_mark(side ? marks[1] : marks[0], names->entries.items[i].index, mark);
                matched = true;
            }
    }
    return matched ||
           names_refuse(filter_names(filter, 0, kind), filter_names(filter, 1, kind), key, text, err);
}

bool filter_make_marks(struct filter *filter, enum filter_kind kind, uint16_t *marks[2], struct error *err)
{
    for (size_t i = 0; i < COUNT(filter->sides); i++) {
        const struct filter_side *side = &filter->sides[i];
        size_t count = i >= filter->count       ? 1
                       : kind == FILTER_VOLUMES ? scene_tag_count(side->geometry->scene)
                                                : side->model->materials.count;
        marks[i] = arena_take(&filter->arena, count, sizeof *marks[i]);
    }
    return (marks[0] && marks[1]) || error_no_memory(err);
}

bool filter_mark(struct filter *filter, enum filter_kind kind, const struct query_value *value,
                 uint16_t *const marks[2], uint16_t mark, struct error *err)
{
    struct name_list list;
    if (!split_list(filter, kind, value, &list, err))
        return false;
    for (size_t i = 0; i < list.count; i++)
        if (!mark_item(filter, kind, value->key, list.items[i], marks, mark, err))
            return false;
    return true;
}

/* Zeroes the weights of the listed materials, or of the others. */
static bool drop_materials(struct filter *filter, const struct query_value *value, bool listed,
                           struct error *err)
{
    if (!value->given)
        return true;
    uint16_t *marks[2];
    if (!filter_make_marks(filter, FILTER_MATERIALS, marks, err) ||
        !filter_mark(filter, FILTER_MATERIALS, value, marks, true, err))
        return false;
    for (size_t side = 0; side < filter->count; side++)
        for (size_t i = 0; i < filter->sides[side].model->materials.count; i++)
            if ((side ? marks[1] : marks[0])[i] == listed)
                filter->sides[side].weights[i] = 0;
    return true;
}

bool filter_make_tags(struct filter *filter, struct error *err)
{
    if (filter->sides[0].tags)
        return true;
    uint16_t *tags[2];
    if (!filter_make_marks(filter, FILTER_VOLUMES, tags, err))
        return false;
    filter->sides[0].selection.tags = filter->sides[0].tags = tags[0];
    filter->sides[1].selection.tags = filter->sides[1].tags = tags[1];
    return true;
}

/* TAG_HIDDEN has every bit, so it wins. */
static void join_tags(const struct filter_side *side)
{
    for (size_t i = 0, count = scene_tag_count(side->geometry->scene); side->show_tags && i < count; i++)
        side->all_tags[i] = side->tags[i] | side->show_tags[i];
}

void filter_spread_tags(struct filter *filter, bool outermost_wins)
{
    for (struct filter_side *side = filter->sides; side < filter->sides + filter->count; side++) {
        scene_spread_tags(side->geometry->scene, side->tags, outermost_wins);
        join_tags(side);
    }
}

bool filter_mark_each(struct filter *filter, const struct query_value *value, uint16_t *const marks[2],
                      struct name_list *list, struct error *err)
{
    if (!split_list(filter, FILTER_VOLUMES, value, list, err))
        return false;
    for (size_t i = 0; i < list->count; i++)
        if (!mark_item(filter, FILTER_VOLUMES, value->key, list->items[i], marks, (uint16_t)(i + 1), err))
            return false;
    return true;
}

bool filter_tag_each(struct filter *filter, const struct query_value *value, struct name_list *list,
                     struct error *err)
{
    if (!filter_make_tags(filter, err) ||
        !filter_mark_each(filter, value, (uint16_t *[]){filter->sides[0].tags, filter->sides[1].tags}, list,
                          err))
        return false;
    filter_spread_tags(filter, false);
    return true;
}

static bool hide_volumes(struct filter *filter, const struct query_value *value, struct error *err)
{
    if (!filter_make_tags(filter, err) ||
        !filter_mark(filter, FILTER_VOLUMES, value,
                     (uint16_t *[]){filter->sides[0].tags, filter->sides[1].tags}, TAG_HIDDEN, err))
        return false;
    filter_spread_tags(filter, false);
    return true;
}

/* `named` has TAG_SHOWN for the principal volumes that are shown, and becomes the side's show_tags. */
static bool show_on_side(struct filter_side *side, uint16_t *named, struct arena *arena, struct error *err)
{
    const struct scene *scene = side->geometry->scene;
    size_t count = scene_tag_count(scene);
    side->relations = arena_take(arena, side->model->volumes.count, sizeof *side->relations);
    side->shown = arena_take(arena, count, sizeof *side->shown);
    side->all_tags = arena_take(arena, count, sizeof *side->all_tags);
    if (!side->relations || !side->shown || !side->all_tags)
        return error_no_memory(err);
    if (!shown_relate(side->model, side->selection.volume, named, side->relations, err))
        return false;
    uint16_t *within = side->all_tags; /* until join_tags() */
    for (size_t i = 0; i < side->model->volumes.count; i++)
        within[i] = side->relations[i] & SHOWN_WITHIN;
    scene_spread_tags(scene, within, false);
    for (size_t i = 0; i < count; i++)
        side->shown[i] = within[i];
    scene_spread_tags(scene, named, false);
    side->show_tags = named;
    side->selection.tags = side->all_tags;
    side->selection.shown = TAG_SHOWN;
    join_tags(side);
    return true;
}

static bool show_volumes(struct filter *filter, const struct query_value *value, struct error *err)
{
    uint16_t *named[2];
    return filter_make_tags(filter, err) && filter_make_marks(filter, FILTER_VOLUMES, named, err) &&
           filter_mark(filter, FILTER_VOLUMES, value, named, TAG_SHOWN, err) &&
           show_on_side(&filter->sides[0], named[0], &filter->arena, err) &&
           (filter->count == 1 || show_on_side(&filter->sides[1], named[1], &filter->arena, err));
}

void filter_hide_unshown(struct filter *filter)
{
    for (struct filter_side *side = filter->sides; side < filter->sides + filter->count; side++) {
        if (!side->show_tags)
            continue;
        for (size_t i = 0; i < side->model->volumes.count; i++)
            if (!side->relations[i])
                side->show_tags[i] = TAG_HIDDEN;
        scene_spread_tags(side->geometry->scene, side->show_tags, false);
        join_tags(side);
    }
}

bool filter_find_volume(const struct filter *filter, const struct query_value *value, uint32_t volumes[2],
                        struct error *err)
{
    const char *text = value->text;
    if (strchr(text, '*') && !is_exact_name(filter, FILTER_VOLUMES, text, strlen(text)))
        return error_set(err, ERROR_PARAMETER, "%s takes one name, not the pattern \"%.200s\"", value->key,
                         text);
    return find_name(filter, FILTER_VOLUMES, value->key, text, volumes, err);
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
    filter->sides[filter->count++] = (struct filter_side){geometry, model, selection, .weights = weights};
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
    return (!query->volume.given || choose_volume(filter, &query->volume, err)) &&
           drop_materials(filter, &query->only, false, err) &&
           drop_materials(filter, &query->exclude, true, err) &&
           (!query->hide.given || hide_volumes(filter, &query->hide, err)) &&
           (!query->show.given || show_volumes(filter, &query->show, err));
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
