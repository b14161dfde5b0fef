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

/* Reads the question by the tables of `rules`, which end with NULL, and lets `work` answer it. */
bool inquiry_run(const struct question *question, const struct rule *const *rules,
                 bool (*work)(struct inquiry *inquiry, struct error *err), struct answer *answer,
                 struct error *err);
/* Asks the caller's leave to allocate so much for the answer. */
bool inquiry_reserve(const struct inquiry *inquiry, size_t bytes, struct error *err);
/* Adds the header that names the back end. */
bool inquiry_name_backend(const struct inquiry *inquiry, struct error *err);
