/* The material budget: the mean of a quantity in bins of an angle, split into parts. */
#pragma once

#include "api/endpoints/endpoint.h"
#include "api/query/parts.h"
#include "api/query/quantity.h"
#include "api/query/view.h"

#define BUDGET_NEGLIGIBLE 1e-12 /* in any unit: what a vacuum adds is less, and is worth no warning */

struct budget_axis {
    const char *name, *label;
    enum projection projection;
    bool is_phi; /* the bins are along phi, and the mean is over eta */
    bool in_degrees;
    double span[2], over[2]; /* the defaults */
};

struct budget_query {
    struct query_value axis, bins, span, over, quantity, by, rays, format, title;
};

/* What overlaps put at stake in one geometry. */
struct budget_stakes {
    struct overlap_hint worst;
    double *means, *total; /* for each bin: what is at stake, and this geometry's own budget */
};

struct budget {
    struct budget_query query;
    struct view_query view;
    struct query_value overlap;
    struct request_context *context;
    const struct budget_axis *axis;
    enum quantity quantity;
    uint32_t bins;
    double span[2], over[2];
    double rays;   /* traced in each geometry */
    double *edges; /* in the filter's arena, as the stakes' arrays are */
    struct parts parts;
    struct budget_stakes stakes[2];
};

/* Traces the job's camera in each geometry, and fills in the parts. For a plot they are in the order that
 * they have by radiation lengths, so that each keeps its place and colour from one quantity to the next. */
bool budget_tally(struct budget *budget, struct tally_job job, bool for_plot, struct error *err);
/* Adds the response's warnings, once the parts are there. */
bool budget_warn(const struct budget *budget, const struct camera *camera, struct error *err);
/* Encodes the stacked plot. */
bool budget_plot(const struct budget *budget, struct error *err);
