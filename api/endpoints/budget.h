/* The material budget: the mean of a quantity in bins of an angle, split into parts. */
#pragma once

#include "api/endpoints/endpoint.h"
#include "api/query/quantity.h"
#include "api/query/view.h"

#define BUDGET_REST "(other)"

struct budget_axis {
    const char *name, *label;
    enum projection projection;
    bool is_phi; /* the bins are along phi, and the mean is over eta */
    bool in_degrees;
    double span[2], over[2]; /* the defaults */
};

struct budget_part {
    const char *name;
    double *values; /* for each bin */
    double size;    /* the sum of their magnitudes */
};

enum budget_split { SPLIT_BY_MATERIAL, SPLIT_BY_VOLUME, SPLIT_NONE };

struct budget_query {
    struct query_value axis, bins, span, over, quantity, by, mother, parts, top, rays, format, title;
};

struct budget {
    struct budget_query query;
    struct view_query view;
    struct request_context *context;
    enum budget_split split;
    const struct budget_axis *axis;
    enum quantity quantity;
    uint32_t bins;
    double span[2], over[2];
    double rays;           /* traced in each geometry */
    double *edges, *total; /* in the filter's arena, as the parts' values are */
    ARRAY(struct budget_part) parts;
    size_t merged; /* how many parts the last one adds up, if it is BUDGET_REST; else 0 */
};

/* Traces the job's camera in each geometry and fills in the total and the parts, the largest first. */
bool budget_tally(struct budget *budget, struct tally_job job, struct error *err);
/* Keeps the largest parts, and adds up the others as BUDGET_REST. */
void budget_keep_top(struct budget *budget, size_t count);
/* Encodes the stacked plot. */
bool budget_plot(const struct budget *budget, struct error *err);
