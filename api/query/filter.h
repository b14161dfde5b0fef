/* What counts in a request: `volume`, `exclude`, `only`, `hide` and `within`, in its one or two geometries.
 */
#pragma once

#include "api/geometry.h"
#include "api/query/query.h"

struct filter_query {
    struct query_value volume, exclude, only, hide, within, minus;
};

extern const struct query_rule filter_rules[]; /* all but `minus` */
extern const struct query_rule filter_minus_rules[];

/* The geometry that is asked about, or the one that `minus` names. */
struct filter_side {
    const struct geometry *geometry;
    const struct model *model;
    struct selection selection; /* it points at the arrays below */
    double *weights;            /* 1 for a material that counts and else 0, until quantity_weigh() */
    uint16_t *tags;             /* NULL until a volume has one */
    uint16_t *listed;           /* for each material, while a list of them is read */
};

/* Starts zeroed. */
struct filter {
    struct filter_side sides[2];
    size_t count;
    const struct filter_side *leading; /* the first that has the rendered volume */
    struct arena arena;
};

/* Names and patterns, in the filter's arena. */
struct name_list {
    const char **items;
    size_t count;
};

/* The checks that need no geometry. */
bool filter_check(const struct filter_query *query, struct error *err);
/* Looks the names up; in the second geometry too if `minus` is given. Free the filter on failure too. */
bool filter_resolve(const struct filter_query *query, const struct geometry geometries[2],
                    struct filter *filter, struct error *err);
void filter_free(struct filter *filter);

/* The one volume that a value names, on each side. One side may lack it, and then has NAME_ABSENT. */
bool filter_find_volume(const struct filter *filter, const struct query_value *value, uint32_t volumes[2],
                        struct error *err);
/* Gives the volumes of each item of a comma-separated list a tag, unless they have one: `tag`, then
 * `tag + step`, and so on. */
bool filter_tag_volumes(struct filter *filter, const struct query_value *value, uint16_t tag, uint16_t step,
                        struct name_list *list, struct error *err);
/* To tag volumes by other means: make room, tag the principals, and then spread the tags. */
bool filter_make_tags(struct filter *filter, struct error *err);
void filter_spread_tags(struct filter *filter, bool outermost_wins);

/* The part of the leading side's volume that a picture shows by default. */
bool filter_content_bounds(const struct filter *filter, struct bounds *content, struct error *err);
