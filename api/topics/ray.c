/* What one ray crosses, with running totals. */
#include <stdlib.h>

#include "api/encode/json.h"
#include "api/encode/table.h"
#include "api/query/quantity.h"
#include "api/query/view.h"
#include "api/topics/inquiry.h"
#include "gpu/base/clock.h"
#include "gpu/probe.h"

enum { SEGMENT_BYTES = 2048 }; /* as JSON values and then as text */

static const struct rule own_rules[] = {
    {RULE(direction, VALUE_NUMBERS), .form = "dx,dy,dz"},
    {RULE(eta, VALUE_NUMBERS), .min = -MAX_ETA, .max = MAX_ETA},
    {RULE(theta, VALUE_NUMBERS), .min = 0, .max = 180, .unit = " degrees"},
    {RULE(phi, VALUE_NUMBERS), .min = -MAX_PHI, .max = MAX_PHI, .unit = " degrees"},
    {0},
};

static const struct rule *const rules[] = {origin_rules, own_rules,    range_rules, energy_rules,
                                           table_rules,  filter_rules, NULL};

static const struct column columns[] = {
    {.heading = "from"},      {.heading = "to"},
    {.heading = "thickness"}, {.heading = "volume"},
    {.heading = "material"},  {.heading = "counted"},
    {.heading = "density"},   {.heading = "x0"},
    {.heading = "lambda"},    {.heading = "transmission", .optional = true},
    {.heading = "path"},
};

struct ray {
    const struct inquiry *inquiry;
    const struct side *side;
    struct track track;
    json_t **labels;                        /* of each visit's placement, made when first needed */
    double sums[QUANTITY_TRANSMISSION + 1]; /* NAN once a weight is unknown */
};

/* Exact at the multiples of a right angle, so that such a ray lies in a plane of the axes. */
static double sine(double degrees)
{
    return fmod(degrees, 180) == 0 ? 0 : sin(degrees * PI / 180);
}

static bool read_direction(const struct query *query, struct vec3 *direction, struct error *err)
{
    if (query->direction.given + query->eta.given + query->theta.given != 1)
        return error_set(err, ERROR_PARAMETER,
                         "a ray needs exactly one of direction=dx,dy,dz, eta and theta");
    if (query->direction.given)
        return value_refuse(&query->phi, "applies only with eta or theta", err) &&
               value_direction(&query->direction, direction, err);
    double eta = query->eta.numbers[0], theta = query->theta.numbers[0], phi = query->phi.numbers[0];
    double across = query->eta.given ? 1 / cosh(eta) : sine(theta);
    double along = query->eta.given ? tanh(eta) : sine(theta + 90);
    *direction = (struct vec3){across * sine(phi + 90), across * sine(phi), along};
    return true;
}

static uint32_t volume_of_visit(const struct ray *ray, uint32_t visit)
{
    const struct placement *placements = ray->side->model->placements.items;
    return visit ? placements[ray->track.visits.items[visit].placement].volume : ray->side->selection.volume;
}

static json_t *path_of(struct ray *ray, uint32_t visit)
{
    const struct model *model = ray->side->model;
    const struct visit *step = visit ? &ray->track.visits.items[visit] : NULL;
    if (!ray->labels[visit])
        ray->labels[visit] =
            step ? json_placement(ray->side->geometry, volume_of_visit(ray, step->mother), step->placement)
                 : json_text(model->volumes.items[ray->side->selection.volume].name);
    return json_push(step ? path_of(ray, step->mother) : json_array(), json_incref(ray->labels[visit]));
}

/* Adds the sums of the three quantities that every ray has, and the transmission if there is an energy. */
static json_t *put_sums(const struct ray *ray, json_t *object)
{
    for (enum quantity quantity = QUANTITY_DENSITY; quantity <= QUANTITY_LAMBDA; quantity++)
        object = json_put(object, quantity_names[quantity], json_finite(ray->sums[quantity]));
    if (ray->inquiry->query.energy.given)
        object = json_put(object, "transmission", json_finite(exp(-ray->sums[QUANTITY_TRANSMISSION])));
    return object;
}

static json_t *cross(struct ray *ray, const struct segment *segment)
{
    const struct value *energy = &ray->inquiry->query.energy;
    const struct volume *volume = &ray->side->model->volumes.items[segment->volume];
    const struct material *material = &ray->side->model->materials.items[volume->material];
    bool counted = !segment->hidden && ray->side->weights[volume->material] > 0;
    double thickness = segment->to - segment->from;
    for (enum quantity quantity = QUANTITY_DENSITY; counted && quantity < COUNT(ray->sums); quantity++)
        if (quantity == QUANTITY_STEPS)
            ray->sums[quantity]++;
        else if (quantity != QUANTITY_TRANSMISSION || energy->given)
            ray->sums[quantity] += thickness * quantity_weight(quantity, material, energy->numbers[0]);
    json_t *row =
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:b}", "from", json_finite(segment->from), "to",
                  json_finite(segment->to), "thickness", json_finite(thickness), "volume",
                  json_text(volume->name), "material", json_text(material->name), "counted", counted);
    return json_put(put_sums(ray, row), "path", path_of(ray, segment->visit));
}

static json_t *describe_ray(struct ray *ray, struct vec3 origin, struct vec3 direction)
{
    size_t visits = ray->track.visits.count + 1;
    ray->labels = calloc(visits, sizeof *ray->labels);
    if (!ray->labels)
        return NULL;
    json_t *segments = json_array();
    for (size_t i = 0; segments && i < ray->track.segments.count; i++)
        segments = json_push(segments, cross(ray, &ray->track.segments.items[i]));
    for (size_t i = 0; i < visits; i++)
        json_decref(ray->labels[i]);
    free(ray->labels);
    json_t *total = json_put(put_sums(ray, json_object()), "length", json_finite(ray->sums[QUANTITY_LENGTH]));
    total = json_put(total, "steps", json_count(ray->sums[QUANTITY_STEPS]));
    return json_pack("{s:o, s:o, s:o, s:o}", "origin", json_vector(origin), "direction",
                     json_vector(direction), "total", total, "segments", segments);
}

static bool follow(struct inquiry *inquiry, struct error *err)
{
    const struct query *query = &inquiry->query;
    struct camera start = view_outwards(query, PROJECTION_PARALLEL);
    if (!read_direction(query, &start.w, err))
        return false;
    struct ray ray = {.inquiry = inquiry, .side = &inquiry->filter.sides[0]};
    double began = clock_ms();
    bool ok = probe_ray(ray.side->geometry->scene, &ray.side->selection, start.origin, start.w, start.near,
                        start.far, &ray.track, err);
    inquiry->answer->timing.trace_ms = clock_ms() - began;
    const struct table table = {"segments", columns, COUNT(columns)};
    ok =
        ok && inquiry_reserve(inquiry, ray.track.segments.count * SEGMENT_BYTES, err) &&
        table_output(inquiry->answer, query->format.choice, &table, describe_ray(&ray, start.origin, start.w),
                     "Lengths are in mm. density (g/cm2), x0 and lambda are running totals.", err);
    track_free(&ray.track);
    return ok;
}

const struct topic ray_topic = {.name = "ray", .rules = rules, .work = follow};
