/* Splits an answer into named parts, by material or by volume: `group`, `parts`, `mother` and `top`.
 *
 * The steps are parts_parse(), parts_plan(), a trace and parts_add() for each side of the filter, and
 * parts_finish(). A trace fills cells, one for each material or tag. The cells of one name make a part. */
#pragma once

#include <jansson.h>

#include "api/query/filter.h"

/* What is in no group. */
#define PARTS_OTHER_MATERIALS "(other materials)"
#define PARTS_OTHER_VOLUMES "(other volumes)"

enum parts_split { PARTS_BY_MATERIAL, PARTS_BY_VOLUME, PARTS_NONE };

struct parts_query {
    struct query_value group, mother, parts, top;
};

extern const struct query_rule parts_rules[];

struct part {
    const char *name; /* no other part has it */
    double *values;   /* for each column */
    double rank;      /* the list falls by it: the sum of the values' magnitudes, but for groups */
    bool is_rest;     /* it is what no other part took */
};

/* What the cells of one side's trace stand for. */
struct part_cells {
    struct part *labels; /* for each: the part that it goes to, without values */
    uint32_t count;
};

/* Starts zeroed, and may be copied until the first parts_add(). Names and values are in the filter's arena.
 */
struct parts {
    struct parts_query query;
    enum parts_split split;

    struct filter *filter;
    size_t columns; /* values of a part, such as the bins of a budget */
    enum tally_split tally_split;
    struct part_cells cells[2];
    struct name_list
        listed; /* the groups' labels or the items of `parts`: parts even if nothing meets them */

    ARRAY(struct part) list;
    double *total; /* for each column */
    size_t merged; /* how many parts `top` has added up in the last one */
};

/* Sets `split`. `by` is the endpoint's own parameter: any choice but material and volume is PARTS_NONE. */
bool parts_parse(struct parts *parts, const struct query_value *by, struct error *err);
/* Looks the names up and tags the volumes, so it comes before the filter's selections are read. */
bool parts_plan(struct parts *parts, struct filter *filter, size_t columns, struct error *err);
/* Takes values[column * cells[side].count + cell]. The second side's are subtracted. */
bool parts_add(struct parts *parts, size_t side, const double *values, struct error *err);
/* Fills in the total and the list: groups in their order and then the rest, or else the largest first, and
 * no more than `top` of them. */
bool parts_finish(struct parts *parts, struct error *err);
/* The two halves of parts_finish(), for a caller that ranks or cuts the list by other means. */
void parts_gather(struct parts *parts);
bool parts_keep_top(struct parts *parts, size_t count, struct error *err);
/* Gives gathered parts the order that their names have in another gathered list, which is left unordered. */
void parts_order_like(struct parts *parts, struct parts *model);
void parts_free(struct parts *parts);

/* {name: [a value for each column]} */
json_t *parts_json(const struct parts *parts);
/* A part's name for a column of a table, unlike the other parts' names and `taken`, which ends in NULL. */
json_t *parts_heading(const struct parts *parts, size_t index, const char *const *taken);
