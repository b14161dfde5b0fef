/* Which rays a request asks for: `view`, `direction`, `window`, `range` and the like. */
#pragma once

#include "api/request.h"

#define MAX_ETA 40.0
#define MAX_PHI 720.0

/* Each table below fills a part of it. */
struct view_query {
    struct query_value view, source, direction, up, width, height, window, origin, range;
};

extern const struct query_rule view_render_rules[]; /* `view` and `source` */
extern const struct query_rule view_slice_rules[];  /* `view` */
extern const struct query_rule view_image_rules[];  /* the rest that both have */
extern const struct query_rule view_range_rules[];
extern const struct query_rule view_origin_rules[];

/* The camera of a render or a slice, as far as it is known without the geometry. */
bool view_parse(const struct view_query *query, size_t max_pixels, struct camera *camera, struct error *err);
/* Completes it: where no window is given, fits one to the filter's content. */
bool view_fit(const struct view_query *query, size_t max_pixels, const struct filter *filter,
              struct camera *camera, struct error *err);
/* Rays outwards from `origin` over `range`, with no window or size yet. */
struct camera view_outwards(const struct view_query *query, enum projection projection);
/* Checks that the edges, which `key` gave, are values that an angle can have. */
bool view_check_angle(const char *key, const char *angle, const double edges[2], struct error *err);
/* The names of the rightward and the upward axis. */
void view_axes(const struct camera *camera, const char *names[2]);
/* Adds the headers that every image has, but for the back end's. */
bool view_describe(const struct camera *camera, const char *unit, struct response *response,
                   struct error *err);
