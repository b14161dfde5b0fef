/* Which rays a question asks for: `view`, `direction`, `window`, `range` and the like. */
#pragma once

#include "api/query/filter.h"

#define MAX_ETA 40.0
#define MAX_PHI 720.0

extern const struct rule render_view_rules[]; /* `view` and `source` */
extern const struct rule slice_view_rules[];  /* `view` */
extern const struct rule image_rules[];       /* the rest that both have */
extern const struct rule range_rules[];
extern const struct rule origin_rules[];

/* The camera of a render or a slice. The filter says what a default window is to frame. */
bool view_read(const struct question *question, const struct query *query, const struct filter *filter,
               struct camera *camera, struct error *err);
/* Rays outwards from `origin` over `range`, with no window or size yet. */
struct camera view_outwards(const struct query *query, enum projection projection);
/* Checks that the edges, which `key` gave, are values that an angle can have. */
bool view_check_angle(const char *key, const char *angle, const double edges[2], struct error *err);
/* The names of the rightward and the upward axis. */
void view_axes(const struct camera *camera, const char *names[2]);
/* Adds the headers that every image has, but for the back end's. */
bool view_describe(const struct camera *camera, const char *unit, struct answer *answer, struct error *err);
