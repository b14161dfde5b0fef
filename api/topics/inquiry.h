/* What the topics share: a question whose parameters and filters have been read. */
#pragma once

#include "api/query/filter.h"

struct inquiry {
    const struct question *question;
    struct query query;
    struct filter filter;
    struct answer *answer;
};

extern const struct topic render_topic, slice_topic, ray_topic, budget_topic, overlaps_topic, volumes_topic,
    materials_topic;

extern const struct rule table_rules[]; /* `format`, whose choice is an enum table_format */

/* Asks the caller's leave to allocate so much for the answer. */
bool inquiry_reserve(const struct inquiry *inquiry, size_t bytes, struct error *err);
/* Adds the header that names the back end. */
bool inquiry_name_backend(const struct inquiry *inquiry, struct error *err);
