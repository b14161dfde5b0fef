/* What one ray crosses, with running totals. */
#include <stdlib.h>

#include "api/encode/jsonx.h"
#include "api/encode/table.h"
#include "api/endpoints/endpoint.h"
#include "api/query/overlap_rule.h"
#include "api/query/quantity.h"
#include "api/query/view.h"
#include "gpu/base/clock.h"
#include "gpu/probe.h"

enum { SEGMENT_BYTES = 2048, NAME_BYTES = 256 }; /* as JSON values and then as text */

struct ray_query {
    struct query_value direction, eta, theta, phi;
};

static const struct query_rule own_rules[] = {
    {RULE(ray_query, direction, VALUE_NUMBERS), .form = "dx,dy,dz"},
    {RULE(ray_query, eta, VALUE_NUMBERS), .min = -MAX_ETA, .max = MAX_ETA},
    {RULE(ray_query, theta, VALUE_NUMBERS), .min = 0, .max = 180, .unit = " degrees"},
    {RULE(ray_query, phi, VALUE_NUMBERS), .min = -MAX_PHI, .max = MAX_PHI, .unit = " degrees"},
    {0},
};

static const struct column columns[] = {
    {.heading = "from"},      {.heading = "to"},
    {.heading = "thickness"}, {.heading = "volume"},
    {.heading = "material"},  {.heading = "counted"},
    {.heading = "density"},   {.heading = "x0"},
    {.heading = "lambda"},    {.heading = "transmission", .optional = true},
    {.heading = "path"},      {.heading = "displaced"},
};

struct ray_state {
    struct ray_query query;
    struct view_query view;
    struct query_value energy, overlap, format;
    struct camera start; /* its origin, w and range are the ray's */
    const struct filter_side *side;
    struct track track;
    json_t **labels;             /* of each visit's placement, made when first needed */
    double sums[QUANTITY_COUNT]; /* NAN once a weight is unknown */
};

/* Exact at the multiples of a right angle, so that such a ray lies in a plane of the axes. */
static double sine(double degrees)
{
    return fmod(degrees, 180) == 0 ? 0 : sin(degrees * PI / 180);
}

static bool read_direction(const struct ray_query *query, struct vec3 *direction, struct error *err)
{
    if (query->direction.given + query->eta.given + query->theta.given != 1)
        return error_set(err, ERROR_PARAMETER,
                         "a ray needs exactly one of direction=dx,dy,dz, eta and theta");
    if (query->direction.given)
        return query_refuse(&query->phi, "applies only with eta or theta", err) &&
               query_direction(&query->direction, direction, err);
    double eta = query->eta.numbers[0], theta = query->theta.numbers[0], phi = query->phi.numbers[0];
    double across = query->eta.given ? 1 / cosh(eta) : sine(theta);
    double along = query->eta.given ? tanh(eta) : sine(theta + 90);
    *direction = (struct vec3){across * sine(phi + 90), across * sine(phi), along};
    return true;
}

static uint32_t volume_of_visit(const struct ray_state *ray, uint32_t visit)
{
    const struct placement *placements = ray->side->model->placements.items;
    return visit ? placements[ray->track.visits.items[visit].placement].volume : ray->side->selection.volume;
}

static json_t *path_of(struct ray_state *ray, uint32_t visit)
{
    const struct model *model = ray->side->model;
    const struct visit *step = visit ? &ray->track.visits.items[visit] : NULL;
    if (!ray->labels[visit])
        ray->labels[visit] =
            step ? jsonx_placement(ray->side->geometry, volume_of_visit(ray, step->mother), step->placement)
                 : jsonx_text(model->volumes.items[ray->side->selection.volume].name);
    return jsonx_push(step ? path_of(ray, step->mother) : json_array(), json_incref(ray->labels[visit]));
}

static json_t *list_displaced(const struct ray_state *ray, const struct segment *segment)
{
    json_t *names = json_array();
    for (uint32_t i = 0; i < segment->displaced_count; i++) {
        uint32_t volume = ray->track.displaced.items[segment->first_displaced + i];
        names = jsonx_push(names, jsonx_text(ray->side->model->volumes.items[volume].name));
    }
    return names;
}

/* Adds the sums of the three quantities that every ray has, and the transmission if there is an energy. */
static json_t *put_sums(const struct ray_state *ray, json_t *object)
{
    static const enum quantity always[] = {QUANTITY_DENSITY, QUANTITY_X0, QUANTITY_LAMBDA};
    for (size_t i = 0; i < COUNT(always); i++)
        object = jsonx_put(object, quantity_names[always[i]], jsonx_finite(ray->sums[always[i]]));
    if (ray->energy.given)
        object = jsonx_put(object, "transmission", jsonx_finite(exp(-ray->sums[QUANTITY_TRANSMISSION])));
    return object;
}

static json_t *describe_segment(struct ray_state *ray, const struct segment *segment)
{
    const struct query_value *energy = &ray->energy;
    const struct volume *volume = &ray->side->model->volumes.items[segment->volume];
    const struct material *material = &ray->side->model->materials.items[volume->material];
    bool counted = !segment->hidden && ray->side->weights[volume->material] > 0;
    double thickness = segment->to - segment->from;
    for (enum quantity quantity = 0; counted && quantity < COUNT(ray->sums); quantity++)
        if (quantity == QUANTITY_STEPS)
            ray->sums[quantity]++;
        else if (quantity != QUANTITY_TRANSMISSION || energy->given)
            ray->sums[quantity] += thickness * quantity_weight(quantity, material, energy->numbers[0]);
    json_t *row =
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:b}", "from", jsonx_finite(segment->from), "to",
                  jsonx_finite(segment->to), "thickness", jsonx_finite(thickness), "volume",
                  jsonx_text(volume->name), "material", jsonx_text(material->name), "counted", counted);
    row = jsonx_put(put_sums(ray, row), "path", path_of(ray, segment->visit));
    return jsonx_put(row, "displaced", list_displaced(ray, segment));
}

static json_t *describe_ray(struct ray_state *ray, struct vec3 origin, struct vec3 direction)
{
    size_t visits = ray->track.visits.count + 1;
    ray->labels = calloc(visits, sizeof *ray->labels);
    if (!ray->labels)
        return NULL;
    json_t *segments = json_array();
    for (size_t i = 0; segments && i < ray->track.segments.count; i++)
        segments = jsonx_push(segments, describe_segment(ray, &ray->track.segments.items[i]));
    for (size_t i = 0; i < visits; i++)
        json_decref(ray->labels[i]);
    free(ray->labels);
    json_t *total =
        jsonx_put(put_sums(ray, json_object()), "length", jsonx_finite(ray->sums[QUANTITY_LENGTH]));
    total = jsonx_put(total, "steps", jsonx_count(ray->sums[QUANTITY_STEPS]));
    return json_pack("{s:o, s:o, s:o, s:o}", "origin", jsonx_vector(origin), "direction",
                     jsonx_vector(direction), "total", total, "segments", segments);
}

static bool parse(const struct request *request, void *state, struct error *err)
{
    struct ray_state *ray = state;
    (void)request;
    ray->start = view_outwards(&ray->view, PROJECTION_PARALLEL);
    return read_direction(&ray->query, &ray->start.w, err);
}

static bool compute(struct request_context *context, void *state, struct error *err)
{
    struct ray_state *ray = state;
    const struct camera *start = &ray->start;
    overlap_rule_apply(&context->filter, &ray->overlap);
    ray->side = &context->filter.sides[0];
    double began = clock_ms();
    bool ok = probe_ray(ray->side->geometry->scene, &ray->side->selection, start->origin, start->w,
                        start->near, start->far, &ray->track, err);
    context->response->timing.trace_ms = clock_ms() - began;
    return ok;
}

static bool encode(struct request_context *context, void *state, struct error *err)
{
    struct ray_state *ray = state;
    const struct table table = {"segments", columns, COUNT(columns)};
    return endpoint_reserve(
               context, ray->track.segments.count * SEGMENT_BYTES + ray->track.displaced.count * NAME_BYTES,
               err) &&
           table_output(context->response, ray->format.choice, &table,
                        describe_ray(ray, ray->start.origin, ray->start.w),
                        "Lengths are in mm. density (g/cm2), x0 and lambda are running totals.", err);
}

static void release(void *state)
{
    struct ray_state *ray = state;
    track_free(&ray->track);
}

const struct endpoint endpoint_ray = {
    .name = "ray",
    .summary = "what one ray crosses",
    .example = "eta=1.2 phi=30",
    .state_size = sizeof(struct ray_state),
    .tables = {{view_origin_rules, offsetof(struct ray_state, view)},
               {own_rules, offsetof(struct ray_state, query)},
               {view_range_rules, offsetof(struct ray_state, view)},
               {overlap_rule_rules, offsetof(struct ray_state, overlap)},
               {quantity_energy_rules, offsetof(struct ray_state, energy)},
               {endpoint_format_rules, offsetof(struct ray_state, format)}},
    .parse = parse,
    .compute = compute,
    .encode = encode,
    .release = release,
};
