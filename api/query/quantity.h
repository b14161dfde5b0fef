/* What a ray adds up. Each quantity is a weight for each material and a measure. */
#pragma once

#include "api/query/filter.h"

enum quantity {
    QUANTITY_DENSITY,
    QUANTITY_X0,
    QUANTITY_LAMBDA,
    QUANTITY_LENGTH,
    QUANTITY_STEPS,
    QUANTITY_TRANSMISSION,
    QUANTITY_COUNT,
};

struct quantity_info {
    const char *unit;  /* in headers and JSON */
    const char *label; /* on the axis of a plot; NULL if it has no budget */
    enum measure measure;
};

extern const char *const quantity_names[]; /* NULL after the last */
extern const struct quantity_info quantity_table[];
extern const struct query_rule quantity_energy_rules[]; /* `energy` alone, into a struct query_value */

/* `name` is one of quantity_names. */
enum quantity quantity_named(const char *name);
/* What a mm of a material adds, or NAN if that is unknown. `energy` is in keV, and only for transmission. */
double quantity_weight(enum quantity quantity, const struct material *material, double energy);
/* Gives the materials that count their weights. An unknown one that a ray could meet is ERROR_GEOMETRY. */
bool quantity_weigh(struct filter *filter, enum quantity quantity, double energy, struct error *err);
