#include "server/metrics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Upper edges in seconds. */
static const double buckets[METRICS_BUCKETS] = {
    0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120, INFINITY};

static const struct {
    const char *name, *help;
} stages[STAGE_COUNT] = {
    [STAGE_REQUEST] = {"request_duration_seconds", "From a request's first line to the end of its response."},
    [STAGE_QUEUE] = {"queue_duration_seconds", "Waiting for a turn, a slot or the geometry to load."},
    [STAGE_TRACE] = {"trace_duration_seconds", "From a request's first kernel to the end of its last."},
    [STAGE_ENCODE] = {"encode_duration_seconds", "Encoding an answer."},
};

void metrics_init(struct metrics *metrics)
{
    *metrics = (struct metrics){0};
    pthread_mutex_init(&metrics->mutex, NULL);
}

void metrics_free(struct metrics *metrics)
{
    free(metrics->routes.items);
    free(metrics->statuses.items);
    pthread_mutex_destroy(&metrics->mutex);
}

static void count_status(struct metrics *metrics, const char *route, unsigned status)
{
    for (size_t i = 0; i < metrics->statuses.count; i++) {
        struct status_count *item = &metrics->statuses.items[i];
        if (item->status == status && strcmp(item->route, route) == 0) {
            item->count++;
            return;
        }
    }
    (void)ARRAY_PUSH(metrics->statuses, (struct status_count){route, status, 1});
}

/* NULL when out of memory. */
static struct route_metrics *find_route(struct metrics *metrics, const char *route)
{
    for (size_t i = 0; i < metrics->routes.count; i++)
        if (strcmp(metrics->routes.items[i].route, route) == 0)
            return &metrics->routes.items[i];
    bool added = ARRAY_PUSH(metrics->routes, (struct route_metrics){.route = route});
    return added ? &metrics->routes.items[metrics->routes.count - 1] : NULL;
}

static void observe(struct metrics_histogram *histogram, double seconds)
{
    size_t bucket = 0;
    while (seconds > buckets[bucket])
        bucket++;
    histogram->counts[bucket]++;
    histogram->sum += seconds;
}

void metrics_record(struct metrics *metrics, const char *route, unsigned status, const double ms[STAGE_COUNT])
{
    pthread_mutex_lock(&metrics->mutex);
    count_status(metrics, route, status);
    struct route_metrics *found = find_route(metrics, route);
    for (int stage = 0; found && stage < STAGE_COUNT; stage++)
        if (!isnan(ms[stage]))
            observe(&found->stages[stage], ms[stage] / 1e3);
    pthread_mutex_unlock(&metrics->mutex);
}

/* By Prometheus's convention, the name says whether it is a counter. */
void metrics_print_heading(FILE *out, const char *name, const char *help)
{
    const char *type = strstr(name, "_total")       ? "counter"
                       : strstr(name, "_duration_") ? "histogram"
                                                    : "gauge";
    fprintf(out, "# HELP xrayd_%s %s\n# TYPE xrayd_%s %s\n", name, help, name, type);
}

static void print_histogram(FILE *out, const char *name, const char *route,
                            const struct metrics_histogram *histogram)
{
    unsigned long count = 0;
    for (size_t i = 0; i < METRICS_BUCKETS; i++) {
        char edge[16];
        snprintf(edge, sizeof edge, isinf(buckets[i]) ? "+Inf" : "%g", buckets[i]);
        count += histogram->counts[i];
        fprintf(out, "xrayd_%s_bucket{route=\"%s\",le=\"%s\"} %lu\n", name, route, edge, count);
    }
    fprintf(out, "xrayd_%s_sum{route=\"%s\"} %.9g\n", name, route, histogram->sum);
    fprintf(out, "xrayd_%s_count{route=\"%s\"} %lu\n", name, route, count);
}

void metrics_print_requests(struct metrics *metrics, FILE *out)
{
    pthread_mutex_lock(&metrics->mutex);
    metrics_print_heading(out, "requests_total",
                          "Requests answered. Status 499 means that the client left first.");
    for (size_t i = 0; i < metrics->statuses.count; i++) {
        const struct status_count *item = &metrics->statuses.items[i];
        fprintf(out, "xrayd_requests_total{route=\"%s\",status=\"%u\"} %lu\n", item->route, item->status,
                item->count);
    }
    find_route(metrics, "render"); /* so that each histogram is there from the start */
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        metrics_print_heading(out, stages[stage].name, stages[stage].help);
        for (size_t i = 0; i < metrics->routes.count; i++) {
            const struct route_metrics *item = &metrics->routes.items[i];
            if (item->stages[stage].sum > 0 || strcmp(item->route, "render") == 0)
                print_histogram(out, stages[stage].name, item->route, &item->stages[stage]);
        }
    }
    pthread_mutex_unlock(&metrics->mutex);
}
