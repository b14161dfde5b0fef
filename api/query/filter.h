/* What counts in a request: `volume`, `exclude`, `only`, `hide`, `show` and `within`, in its one or two
 * geometries. */
#pragma once

#include "api/geometry.h"
#include "api/index/names.h"
#include "api/query/query.h"

struct filter_query {
    struct query_value volume, exclude, only, hide, show, within, minus;
};

extern const struct query_rule filter_rules[]; /* all but `minus` */
extern const struct query_rule filter_minus_rules[];

/* The geometry that is asked about, or the one that `minus` names. */
struct filter_side {
    const struct geometry *geometry;
    const struct model *model;
    struct selection selection; /* it points at the arrays below */
    double *weights;            /* 1 for a material that counts and else 0, until quantity_weigh() */
    uint16_t *tags;             /* of `hide` and of parts; NULL until a volume has one */

    /* NULL without `show`. All but the first are for each tag index. */
    uint8_t *relations;  /* for each volume, from shown_relate() */
    bool *shown;         /* some copy of the volume is shown, or lies in one that is */
    uint16_t *show_tags; /* what `show` adds to the tags */
    uint16_t *all_tags;  /* both together, for the selection */
};

/* Starts zeroed. */
struct filter {
    struct filter_side sides[2];
    size_t count;
    const struct filter_side *leading; /* the first that has the rendered volume */
    struct arena arena;
};

enum filter_kind { FILTER_MATERIALS, FILTER_VOLUMES };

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
/* Hides the volumes that have nothing to do with what `show` names, so that a trace need not open them. */
void filter_hide_unshown(struct filter *filter);
void filter_free(struct filter *filter);

/* The one volume that a value names, on each side. One side may lack it, and then has NAME_ABSENT. */
bool filter_find_volume(const struct filter *filter, const struct query_value *value, uint32_t volumes[2],
                        struct error *err);
/* NULL for a side that is not there. */
const struct sorted_names *filter_names(const struct filter *filter, size_t side, enum filter_kind kind);
const char *filter_name(const struct filter *filter, size_t side, enum filter_kind kind, uint32_t index);
/* A zeroed array for each side, in the arena, with room for each material or each tag index. */
bool filter_make_marks(struct filter *filter, enum filter_kind kind, uint16_t *marks[2], struct error *err);
/* Gives `mark` to the materials or principal volumes of a comma-separated list, unless they have one. */
bool filter_mark(struct filter *filter, enum filter_kind kind, const struct query_value *value,
                 uint16_t *const marks[2], uint16_t mark, struct error *err);
/* The same for volumes, with each item's number, from 1, as their mark. */
bool filter_mark_each(struct filter *filter, const struct query_value *value, uint16_t *const marks[2],
                      struct name_list *list, struct error *err);
/* The same in the tags, which it then spreads. */
bool filter_tag_each(struct filter *filter, const struct query_value *value, struct name_list *list,
                     struct error *err);
/* To tag volumes by other means: make room, tag the principals, and then spread the tags. */
bool filter_make_tags(struct filter *filter, struct error *err);
void filter_spread_tags(struct filter *filter, bool outermost_wins);

/* The part of the leading side's volume that a picture shows by default. */
bool filter_content_bounds(const struct filter *filter, struct bounds *content, struct error *err);
