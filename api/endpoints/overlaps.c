/* Siblings that overlap and daughters that stick out. */
#include "gpu/overlaps.h"

#include <stdio.h>
#include <stdlib.h>

#include "api/encode/jsonx.h"
#include "api/encode/table.h"
#include "api/endpoints/endpoint.h"
#include "api/endpoints/overlaps_minus.h"
#include "gpu/base/clock.h"

enum { OVERLAP_BYTES = 2048 }; /* as JSON values and then as text */

struct overlaps_query {
    struct query_value limit, samples, tolerance, sort;
};

struct overlaps_state {
    struct overlaps_query query;
    struct query_value format;
    struct overlap_report report;
    size_t known; /* left out, since the geometry of `minus` has them too */
};

enum sort { SORT_DEPTH, SORT_MASS };
static const char *const sorts[] = {"depth", "mass", NULL};

static const struct query_rule own_rules[] = {
    {RULE(overlaps_query, limit, VALUE_INTEGER), .min = 0, .max = 1e6, .default_text = "1000"},
    {RULE(overlaps_query, samples, VALUE_INTEGER), .min = 1, .max = 1e6},
    {RULE(overlaps_query, tolerance, VALUE_NUMBERS), .min = 1e-9, .max = 1e6, .unit = " mm"},
    {RULE(overlaps_query, sort, VALUE_CHOICE), .choices = sorts},
    {0},
};

static const struct column columns[] = {
    {.heading = "kind"},
    {.heading = "depth"},
    {.heading = "first", .key = "volumes.0"},
    {.heading = "second", .key = "volumes.1"},
    {.heading = "x", .key = "point.0"},
    {.heading = "y", .key = "point.1"},
    {.heading = "z", .key = "point.2"},
    {.heading = "count"},
    {.heading = "mother"},
    {.heading = "mass"},
};

/* A point on an axis comes through its rotations with coordinates such as 6e-14. */
static json_t *describe_point(struct vec3 point)
{
    double coordinates[] = {point.x, point.y, point.z};
    for (size_t i = 0; i < COUNT(coordinates); i++)
        if (fabs(coordinates[i]) < 1e-14 * vec3_length(point))
            coordinates[i] = 0;
    return jsonx_numbers(coordinates, COUNT(coordinates));
}

static json_t *describe_overlap(const struct filter_side *side, const struct overlap *overlap)
{
    const struct volume *volumes = side->model->volumes.items;
    bool siblings = overlap->kind == OVERLAP_SIBLINGS;
    json_t *placements = json_array();
    for (int i = 0; i <= siblings; i++)
        placements =
            jsonx_push(placements, jsonx_placement(side->geometry, overlap->mother, overlap->placements[i]));
    return json_pack("{s:s, s:o, s:[o, o], s:o, s:o, s:o, s:I, s:o}", "kind",
                     siblings ? "overlap" : "protrusion", "depth", jsonx_finite(overlap->depth), "volumes",
                     jsonx_text(volumes[overlap->volumes[0]].name),
                     jsonx_text(volumes[overlap->volumes[1]].name), "point", describe_point(overlap->point),
                     "mother", jsonx_text(volumes[overlap->mother].name), "placements", placements, "count",
                     (json_int_t)overlap->count, "mass", jsonx_finite(overlap->mass));
}

static bool compute(struct request_context *context, void *state, struct error *err)
{
    struct overlaps_state *overlaps = state;
    const struct overlap_search wanted = {
        .selection = context->filter.sides[0].selection,
        .shown = context->filter.sides[0].shown,
        .samples = (unsigned)overlaps->query.samples.numbers[0],
        .tolerance = overlaps->query.tolerance.numbers[0],
        .threads = context->threads,
        .progress = context->progress,
        .by_mass = overlaps->query.sort.choice == SORT_MASS,
    };
    double began = clock_ms();
    bool ok = overlaps_find(context->geometries[0].scene, &wanted, &overlaps->report, err);
    size_t found = overlaps->report.overlaps.count;
    ok = ok && (context->filter.count == 1 ||
                overlaps_minus(context->filter.sides, &wanted, &overlaps->report, err));
    overlaps->known = found - overlaps->report.overlaps.count;
    context->response->timing.trace_ms = clock_ms() - began;
    return ok;
}

static bool encode(struct request_context *context, void *state, struct error *err)
{
    const struct overlaps_state *overlaps = state;
    const struct overlap_report *report = &overlaps->report;
    size_t total = report->overlaps.count,
           listed = (size_t)min_of((double)total, overlaps->query.limit.numbers[0]);
    if (!endpoint_reserve(context, listed * OVERLAP_BYTES, err))
        return false;
    json_t *list = json_array();
    for (size_t i = 0; list && i < listed; i++)
        list = jsonx_push(list, describe_overlap(&context->filter.sides[0], &report->overlaps.items[i]));
    json_t *sampling = json_pack("{s:i, s:f, s:I, s:I, s:I}", "samples", (int)report->samples, "tolerance",
                                 report->tolerance, "placements", (json_int_t)report->placements, "pairs",
                                 (json_int_t)report->pairs, "rays", (json_int_t)report->rays);
    char note[384], known[80] = "";
    bool compares = context->filter.count == 2;
    if (compares)
        snprintf(known, sizeof known, ", besides %zu that the other geometry has too", overlaps->known);
    snprintf(note, sizeof note,
             "%zu found deeper than %g mm%s, and %zu listed. Masses are kg. Sampled %zu placement%s and "
             "%zu pair%s of siblings with %u ray%s each; siblings that cannot meet need none.",
             total, report->tolerance, known, listed, report->placements, report->placements == 1 ? "" : "s",
             report->pairs, report->pairs == 1 ? "" : "s", report->samples, report->samples == 1 ? "" : "s");
    const struct table table = {"overlaps", columns, COUNT(columns)};
    context->response->found_overlaps = total > 0;
    json_t *document =
        json_pack("{s:I, s:o, s:o}", "total", (json_int_t)total, "sampling", sampling, "overlaps", list);
    if (compares && json_object_set_new(document, "known", json_integer((json_int_t)overlaps->known)) != 0) {
        json_decref(document);
        return error_no_memory(err);
    }
    return table_output(context->response, overlaps->format.choice, &table, document, note, err);
}

static void release(void *state)
{
    struct overlaps_state *overlaps = state;
    free(overlaps->report.overlaps.items);
}

const struct endpoint endpoint_overlaps = {
    .name = "overlaps",
    .summary = "overlaps and protrusions",
    .example = "tolerance=0.01",
    .queued = true,
    .compares = true,
    .state_size = sizeof(struct overlaps_state),
    .tables = {{own_rules, offsetof(struct overlaps_state, query)},
               {endpoint_format_rules, offsetof(struct overlaps_state, format)}},
    .compute = compute,
    .encode = encode,
    .release = release,
};
