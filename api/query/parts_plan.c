/* From the parameters to the cells of a trace, and the part that each goes to. */
#include <stdio.h>
#include <string.h>

#include "api/encode/text.h"
#include "api/index/scene_index.h"
#include "api/query/parts.h"

enum { MAX_GROUPS = 1000 };

const struct query_rule parts_rules[] = {
    {RULE(parts_query, group, VALUE_TEXT), .repeats = true},
    {RULE(parts_query, mother, VALUE_TEXT)},
    {RULE(parts_query, parts, VALUE_TEXT)},
    {RULE(parts_query, top, VALUE_INTEGER), .min = 1, .max = 65535},
    {0},
};

static bool is_printable(const char *text, size_t size)
{
    for (size_t at = 0, length; at < size; at += length) {
        uint32_t code;
        length = text_utf8_decode(text + at, &code);
        if (!length || code < ' ')
            return false;
    }
    return true;
}

static bool check_groups(const struct query_value *groups, struct error *err)
{
    size_t count = 0;
    for (const struct parameter *group = groups->first; group; group = query_next(groups, group)) {
        const char *text = group->value;
        size_t label = strcspn(text, "=");
        if (++count > MAX_GROUPS)
            return error_set(err, ERROR_PARAMETER, "there are more than %d groups", MAX_GROUPS);
        if (label == 0 || !text[label] || !text[label + 1])
            return error_set(err, ERROR_PARAMETER,
                             "group must be a label, \"=\" and names, as in group=Pixel=Barrel,Disc*, "
                             "not \"%.100s\"",
                             text);
        if (!is_printable(text, label))
            return error_set(err, ERROR_PARAMETER, "the label of group %zu is not printable UTF-8", count);
        for (const struct parameter *other = groups->first; other != group; other = query_next(groups, other))
            if (strncmp(other->value, text, label + 1) == 0)
                return error_set(err, ERROR_PARAMETER,
                                 "two groups have the label \"%.*s\": list all its names in one",
                                 (int)min_of((double)label, 100), text);
    }
    return true;
}

bool parts_parse(struct parts *parts, const struct query_value *by, struct error *err)
{
    const struct parts_query *query = &parts->query;
    const struct query_value *volumes = query->parts.given ? &query->parts : &query->mother;
    parts->split = strcmp(by->text, "volume") == 0 || (volumes->given && !by->given) ? PARTS_BY_VOLUME
                   : strcmp(by->text, "material") == 0                               ? PARTS_BY_MATERIAL
                                                                                     : PARTS_NONE;
    if (query->group.given)
        return query_refuse(volumes, "is in place of group: give only one", err) &&
               query_refuse(&query->top, "does not apply to groups, which are all listed", err) &&
               (parts->split != PARTS_NONE ||
                query_refuse(&query->group, "applies only to by=material and by=volume", err)) &&
               check_groups(&query->group, err);
    return (parts->split == PARTS_BY_VOLUME || query_refuse(volumes, "applies only to by=volume", err)) &&
           (!query->parts.given || query_refuse(&query->mother, "is in place of parts: give only one", err));
}

static bool make_cells(struct parts *parts, size_t side, size_t room, struct error *err)
{
    parts->cells[side].labels = arena_take(&parts->filter->arena, room, sizeof(struct part));
    return parts->cells[side].labels || error_no_memory(err);
}

static void add_cell(struct parts *parts, size_t side, struct part label)
{
    parts->cells[side].labels[parts->cells[side].count++] = label;
}

/* A part of the second side goes by the name that the first has for it. */
static struct part label_of(const struct filter *filter, size_t side, enum filter_kind kind, uint32_t index)
{
    const char *name = filter_name(filter, side, kind, index);
    uint32_t counterpart =
        side ? names_counterpart(filter_names(filter, side, kind), name, filter_names(filter, 0, kind))
             : NAME_ABSENT;
    return (struct part){.name =
                             counterpart == NAME_ABSENT ? name : filter_name(filter, 0, kind, counterpart)};
}

static const char *rendered_name(const struct filter *filter)
{
    return filter->leading->model->volumes.items[filter->leading->selection.volume].name;
}

static bool split_by_material(struct parts *parts, struct error *err)
{
    const struct filter *filter = parts->filter;
    for (size_t side = 0; side < filter->count; side++) {
        size_t count = filter->sides[side].model->materials.count;
        if (!make_cells(parts, side, count, err))
            return false;
        for (uint32_t i = 0; i < count; i++)
            add_cell(parts, side, label_of(filter, side, FILTER_MATERIALS, i));
    }
    return true;
}

/* Cell 0 is what lies in no tagged volume. */
static bool split_by_listed_volumes(struct parts *parts, const char *rest, struct error *err)
{
    if (!make_cells(parts, 0, 1 + parts->listed.count, err))
        return false;
    add_cell(parts, 0, (struct part){.name = rest, .is_rest = parts->split != PARTS_NONE});
    for (size_t i = 0; i < parts->listed.count; i++)
        add_cell(parts, 0, (struct part){.name = parts->listed.items[i]});
    parts->cells[1] = parts->cells[0];
    return true;
}

static bool tag_daughters(struct parts *parts, size_t side, uint32_t index, struct error *err)
{
    static const struct volume absent = {0};
    const struct filter_side *own = &parts->filter->sides[side];
    const struct volume *volumes = own->model->volumes.items;
    const struct volume *mother = index == NAME_ABSENT ? &absent : &volumes[index];
    uint32_t most = (own->selection.shown ? TAG_SHOWN - 1 : TAG_HIDDEN) - 1;
    if (!make_cells(parts, side, 1 + mother->daughter_count, err))
        return false;
    add_cell(parts, side, (struct part){.name = rendered_name(parts->filter), .is_rest = true});
    for (uint32_t at = 0; at < mother->daughter_count;) {
        uint32_t daughter = volumes[model_next_daughter(own->model, index, &at)->volume].principal;
        if (own->tags[daughter] != TAG_NONE)
            continue;
        if (parts->cells[side].count > most)
            return error_set(err, ERROR_TOO_LARGE,
                             "\"%.200s\" has more than %u different daughters: name the parts", mother->name,
                             most);
        own->tags[daughter] = (uint16_t)parts->cells[side].count;
        add_cell(parts, side, label_of(parts->filter, side, FILTER_VOLUMES, daughter));
    }
    return true;
}

static bool split_by_daughters(struct parts *parts, struct error *err)
{
    struct filter *filter = parts->filter;
    const struct query_value *mother = &parts->query.mother;
    uint32_t mothers[2] = {filter->sides[0].selection.volume, filter->sides[1].selection.volume};
    if (!filter_make_tags(filter, err) ||
        (mother->given && !filter_find_volume(filter, mother, mothers, err)))
        return false;
    for (size_t side = 0; side < filter->count; side++)
        if (!tag_daughters(parts, side, side ? mothers[1] : mothers[0], err))
            return false;
    filter_spread_tags(filter, true);
    return true;
}

/* Lists the labels, and marks the members of each group with its number, from 1. */
static bool mark_groups(struct parts *parts, enum filter_kind kind, uint16_t *const marks[2],
                        struct error *err)
{
    struct filter *filter = parts->filter;
    const struct query_value *groups = &parts->query.group;
    parts->listed.items = arena_take(&filter->arena, MAX_GROUPS, sizeof *parts->listed.items);
    for (const struct parameter *group = groups->first; group; group = query_next(groups, group)) {
        char *label = arena_string(&filter->arena, group->value), key[200];
        if (!label || !parts->listed.items)
            return error_no_memory(err);
        size_t length = strcspn(label, "=");
        label[length] = '\0';
        parts->listed.items[parts->listed.count++] = label;
        snprintf(key, sizeof key, "group \"%.100s\"%s", label,
                 kind == FILTER_MATERIALS ? " (of materials, unless by=volume)" : "");
        const struct query_value members = {.key = key, .text = label + length + 1};
        if (!filter_mark(filter, kind, &members, marks, (uint16_t)parts->listed.count, err))
            return false;
    }
    return true;
}

static bool group_materials(struct parts *parts, struct error *err)
{
    struct filter *filter = parts->filter;
    uint16_t *marks[2];
    if (!filter_make_marks(filter, FILTER_MATERIALS, marks, err) ||
        !mark_groups(parts, FILTER_MATERIALS, marks, err))
        return false;
    const struct part rest = {.name = PARTS_OTHER_MATERIALS, .is_rest = true};
    for (size_t side = 0; side < filter->count; side++) {
        size_t count = filter->sides[side].model->materials.count;
        const uint16_t *group = side ? marks[1] : marks[0];
        if (!make_cells(parts, side, count, err))
            return false;
        for (size_t i = 0; i < count; i++)
            add_cell(parts, side, group[i] ? (struct part){.name = parts->listed.items[group[i] - 1]} : rest);
    }
    return true;
}

static bool group_volumes(struct parts *parts, struct error *err)
{
    struct filter *filter = parts->filter;
    if (!filter_make_tags(filter, err) ||
        !mark_groups(parts, FILTER_VOLUMES, (uint16_t *[]){filter->sides[0].tags, filter->sides[1].tags},
                     err))
        return false;
    filter_spread_tags(filter, false);
    return split_by_listed_volumes(parts, PARTS_OTHER_VOLUMES, err);
}

bool parts_plan(struct parts *parts, struct filter *filter, size_t columns, struct error *err)
{
    const struct parts_query *query = &parts->query;
    parts->filter = filter;
    parts->columns = columns;
    parts->tally_split = parts->split == PARTS_BY_MATERIAL          ? TALLY_BY_MATERIAL
                         : query->parts.given || query->group.given ? TALLY_BY_INNERMOST_TAG
                                                                    : TALLY_BY_OUTERMOST_TAG;
    if (parts->split == PARTS_BY_MATERIAL)
        return query->group.given ? group_materials(parts, err) : split_by_material(parts, err);
    if (query->group.given)
        return group_volumes(parts, err);
    if (parts->split == PARTS_BY_VOLUME && !query->parts.given)
        return split_by_daughters(parts, err);
    return (!query->parts.given || filter_tag_each(filter, &query->parts, &parts->listed, err)) &&
           split_by_listed_volumes(parts, rendered_name(filter), err);
}
