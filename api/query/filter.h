/* What counts in a question: `volume`, `exclude`, `only`, `hide` and `within`, in its one or two geometries.
 */
#pragma once

#include "api/query/query.h"

extern const struct rule filter_rules[];

/* The geometry that is asked about, or the one that `minus` names. */
struct side {
    const struct geometry *geometry;
    const struct model *model;
    struct selection selection; /* it points at the arrays below */
    double *weights;            /* 1 for a material that counts and else 0, until quantity_weigh() */
    uint16_t *tags;             /* NULL until a volume has one */
    uint16_t *listed;           /* for each material, while a list of them is read */
};

/* Starts zeroed. */
struct filter {
    struct side sides[2];
    size_t count;
    const struct side *leading; /* the first that has the rendered volume */
    struct arena arena;
};

/* Names and patterns, in the filter's arena. */
struct name_list {
    const char **items;
    size_t count;
};

/* Free the filter on failure too. */
bool filter_read(const struct question *question, const struct query *query, struct filter *filter,
                 struct error *err);
void filter_free(struct filter *filter);

/* The one volume that a value names, on each side. One side may lack it, and then has NAME_ABSENT. */
bool filter_find_volume(const struct filter *filter, const struct value *value, uint32_t volumes[2],
                        struct error *err);
/* Gives the volumes of each item of a comma-separated list a tag, unless they have one: `tag`, then
 * `tag + step`, and so on. */
bool filter_tag_volumes(struct filter *filter, const struct value *value, uint16_t tag, uint16_t step,
                        struct name_list *list, struct error *err);
/* To tag volumes by other means: make room, tag the principals, and then spread the tags. */
bool filter_make_tags(struct filter *filter, struct error *err);
void filter_spread_tags(struct filter *filter, bool outermost_wins);

/* The part of the leading side's volume that a picture shows by default. */
bool filter_frame(const struct filter *filter, struct bounds *frame, struct error *err);
