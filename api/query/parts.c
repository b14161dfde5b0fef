/* From the cells of a trace to the list of parts. */
#include "api/query/parts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/encode/jsonx.h"

static struct part *push_part(struct parts *parts, struct part label)
{
    label.values = arena_take(&parts->filter->arena, parts->columns, sizeof *label.values);
    return label.values && ARRAY_PUSH(parts->list, label) ? &parts->list.items[parts->list.count - 1] : NULL;
}

/* The parts that are there whatever the trace meets. */
static bool start_list(struct parts *parts)
{
    bool grouped = parts->query.group.given;
    parts->total = arena_take(&parts->filter->arena, parts->columns, sizeof *parts->total);
    for (size_t i = 0; i < parts->listed.count; i++) {
        double rank = grouped ? (double)(parts->listed.count - i) : 0;
        if (!push_part(parts, (struct part){.name = parts->listed.items[i], .rank = rank}))
            return false;
    }
    const char *rest = parts->split == PARTS_BY_MATERIAL ? PARTS_OTHER_MATERIALS : PARTS_OTHER_VOLUMES;
    return parts->total && (!grouped || push_part(parts, (struct part){.name = rest, .is_rest = true}));
}

bool parts_add(struct parts *parts, size_t side, const double *values, struct error *err)
{
    if (!parts->total && !start_list(parts))
        return error_no_memory(err);
    const struct part_cells *cells = &parts->cells[side];
    for (size_t cell = 0; cell < cells->count; cell++) {
        bool met = false;
        for (size_t column = 0; !met && column < parts->columns; column++)
            met = values[column * cells->count + cell] != 0;
        struct part *part = met ? push_part(parts, cells->labels[cell]) : NULL;
        if (met && !part)
            return error_no_memory(err);
        for (size_t column = 0; met && column < parts->columns; column++)
            part->values[column] = (side ? -1 : 1) * values[column * cells->count + cell];
    }
    return true;
}

static void absorb(struct part *part, const struct part *other, size_t columns)
{
    for (size_t column = 0; column < columns; column++)
        part->values[column] += other->values[column];
    part->rank += other->rank;
}

static int compare_by_name(const void *first, const void *second)
{
    const struct part *a = first, *b = second;
    int order = strcmp(a->name, b->name);
    return order ? order : a->is_rest - b->is_rest;
}

static int compare_by_rank(const void *a, const void *b)
{
    double excess = ((const struct part *)a)->rank - ((const struct part *)b)->rank;
    return excess > 0 ? -1 : excess < 0 ? 1 : compare_by_name(a, b);
}

static void sort_list(struct parts *parts, int (*compare)(const void *, const void *))
{
    if (parts->list.count)
        qsort(parts->list.items, parts->list.count, sizeof *parts->list.items, compare);
}

static bool names_another(const struct parts *parts, size_t index, const char *name)
{
    for (size_t i = 0; i < parts->list.count; i++)
        if (i != index && strcmp(parts->list.items[i].name, name) == 0)
            return true;
    return false;
}

/* The user's names stay as they are, and the rest gets more brackets until none is like it. */
static bool name_rest_apart(struct parts *parts, struct error *err)
{
    for (size_t i = 0; i < parts->list.count; i++) {
        struct part *part = &parts->list.items[i];
        while (part->is_rest && names_another(parts, i, part->name)) {
            size_t size = strlen(part->name) + sizeof "()";
            char *name = arena_take(&parts->filter->arena, size, 1);
            if (!name)
                return error_no_memory(err);
            snprintf(name, size, "(%s)", part->name);
            part->name = name;
        }
    }
    return true;
}

void parts_gather(struct parts *parts)
{
    struct part *items = parts->list.items;
    sort_list(parts, compare_by_name);
    size_t count = 0;
    for (size_t i = 0; i < parts->list.count; i++)
        if (count && compare_by_name(&items[count - 1], &items[i]) == 0)
            absorb(&items[count - 1], &items[i], parts->columns);
        else
            items[count++] = items[i];
    parts->list.count = count;
    for (size_t i = 0; i < count; i++)
        for (size_t column = 0; column < parts->columns; column++) {
            parts->total[column] += items[i].values[column];
            items[i].rank += parts->query.group.given ? 0 : fabs(items[i].values[column]);
        }
    sort_list(parts, compare_by_rank);
}

void parts_order_like(struct parts *parts, struct parts *model)
{
    sort_list(model, compare_by_name);
    for (size_t i = 0; model->list.count && i < parts->list.count; i++) {
        struct part *part = &parts->list.items[i];
        const struct part *twin =
            bsearch(part, model->list.items, model->list.count, sizeof *part, compare_by_name);
        part->rank = twin ? twin->rank : 0;
    }
    sort_list(parts, compare_by_rank);
}

bool parts_keep_top(struct parts *parts, size_t count, struct error *err)
{
    if (parts->list.count > count) {
        struct part *rest = &parts->list.items[count];
        for (size_t i = count + 1; i < parts->list.count; i++)
            absorb(rest, &parts->list.items[i], parts->columns);
        rest->name = "(other)";
        rest->is_rest = true;
        parts->merged = parts->list.count - count;
        parts->list.count = count + 1;
    }
    return name_rest_apart(parts, err);
}

bool parts_finish(struct parts *parts, struct error *err)
{
    parts_gather(parts);
    return parts_keep_top(parts, parts->query.top.given ? (size_t)parts->query.top.numbers[0] : SIZE_MAX,
                          err);
}

void parts_free(struct parts *parts)
{
    free(parts->list.items);
}

json_t *parts_json(const struct parts *parts)
{
    json_t *object = json_object();
    for (size_t i = 0; i < parts->list.count; i++) {
        const struct part *part = &parts->list.items[i];
        json_t *name = jsonx_text(part->name);
        object = jsonx_put(object, json_string_value(name), jsonx_numbers(part->values, parts->columns));
        json_decref(name);
    }
    return object;
}

static bool is_among(const char *const *texts, const char *text)
{
    while (*texts && strcmp(*texts, text) != 0)
        texts++;
    return *texts != NULL;
}

json_t *parts_heading(const struct parts *parts, size_t index, const char *const *taken)
{
    struct text_buffer heading = {0};
    text_add(&heading, parts->list.items[index].name);
    for (bool clashes = is_among(taken, parts->list.items[index].name); clashes;) {
        text_add(&heading, " (part)");
        clashes = !heading.failed && names_another(parts, index, heading.bytes.items);
    }
    return jsonx_take_text(&heading);
}
