/* Siblings that overlap and daughters that stick out. */
#include "gpu/overlaps.h"

#include <stdio.h>
#include <stdlib.h>

#include "api/encode/json.h"
#include "api/encode/table.h"
#include "api/topics/inquiry.h"
#include "gpu/base/clock.h"

enum { OVERLAP_BYTES = 2048 }; /* as JSON values and then as text */

static const struct rule own_rules[] = {
    {RULE(limit, VALUE_INTEGER), .min = 0, .max = 1e6, .fallback = "1000"},
    {RULE(samples, VALUE_INTEGER), .min = 1, .max = 1e6},
    {RULE(tolerance, VALUE_NUMBERS), .min = 1e-9, .max = 1e6, .unit = " mm"},
    {0},
};

static const struct rule *const rules[] = {own_rules, table_rules, filter_rules, NULL};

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
};

/* A point on an axis comes through its rotations with coordinates such as 6e-14. */
static json_t *describe_point(struct vec3 point)
{
    double coordinates[] = {point.x, point.y, point.z};
    for (size_t i = 0; i < COUNT(coordinates); i++)
        if (fabs(coordinates[i]) < 1e-14 * vec3_length(point))
            coordinates[i] = 0;
    return json_numbers(coordinates, COUNT(coordinates));
}

static json_t *describe_overlap(const struct side *side, const struct overlap *overlap)
{
    const struct volume *volumes = side->model->volumes.items;
    bool siblings = overlap->kind == OVERLAP_SIBLINGS;
    json_t *placements = json_array();
    for (int i = 0; i <= siblings; i++)
        placements =
            json_push(placements, json_placement(side->geometry, overlap->mother, overlap->placements[i]));
    return json_pack("{s:s, s:o, s:[o, o], s:o, s:o, s:o, s:I}", "kind", siblings ? "overlap" : "protrusion",
                     "depth", json_finite(overlap->depth), "volumes",
                     json_text(volumes[overlap->volumes[0]].name),
                     json_text(volumes[overlap->volumes[1]].name), "point", describe_point(overlap->point),
                     "mother", json_text(volumes[overlap->mother].name), "placements", placements, "count",
                     (json_int_t)overlap->count);
}

static bool answer_report(const struct inquiry *inquiry, const struct overlap_report *report,
                          struct error *err)
{
    size_t total = report->overlaps.count,
           listed = (size_t)min_of((double)total, inquiry->query.limit.numbers[0]);
    if (!inquiry_reserve(inquiry, listed * OVERLAP_BYTES, err))
        return false;
    json_t *list = json_array();
    for (size_t i = 0; list && i < listed; i++)
        list = json_push(list, describe_overlap(&inquiry->filter.sides[0], &report->overlaps.items[i]));
    json_t *sampling = json_pack("{s:i, s:f, s:I, s:I, s:I}", "samples", (int)report->samples, "tolerance",
                                 report->tolerance, "placements", (json_int_t)report->placements, "pairs",
                                 (json_int_t)report->pairs, "rays", (json_int_t)report->rays);
    char note[256];
    snprintf(note, sizeof note,
             "%zu found deeper than %g mm, and %zu listed. Sampled %zu placements and %zu pairs of siblings "
             "with %u rays each; siblings that cannot meet need none.",
             total, report->tolerance, listed, report->placements, report->pairs, report->samples);
    const struct table table = {"overlaps", columns, COUNT(columns)};
    inquiry->answer->found_overlaps = total > 0;
    return table_output(
        inquiry->answer, inquiry->query.format.choice, &table,
        json_pack("{s:I, s:o, s:o}", "total", (json_int_t)total, "sampling", sampling, "overlaps", list),
        note, err);
}

static bool search(struct inquiry *inquiry, struct error *err)
{
    const struct question *question = inquiry->question;
    const struct overlap_search wanted = {
        .selection = inquiry->filter.sides[0].selection,
        .samples = (unsigned)inquiry->query.samples.numbers[0],
        .tolerance = inquiry->query.tolerance.numbers[0],
        .threads = question->threads,
        .progress = question->progress,
    };
    struct overlap_report report = {0};
    double began = clock_ms();
    bool ok = overlaps_find(question->geometry.scene, &wanted, &report, err);
    inquiry->answer->timing.trace_ms = clock_ms() - began;
    ok = ok && answer_report(inquiry, &report, err);
    free(report.overlaps.items);
    return ok;
}

const struct topic overlaps_topic = {.name = "overlaps", .heavy = true, .rules = rules, .work = search};
