#include "server/metrics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/service.h"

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

static void observe(struct histogram *histogram, double seconds)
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
static void print_heading(FILE *out, const char *name, const char *help)
{
    const char *type = strstr(name, "_total")       ? "counter"
                       : strstr(name, "_duration_") ? "histogram"
                                                    : "gauge";
    fprintf(out, "# HELP xrayd_%s %s\n# TYPE xrayd_%s %s\n", name, help, name, type);
}

static void print_value(FILE *out, const char *name, double value, const char *help)
{
    print_heading(out, name, help);
    fprintf(out, isinf(value) ? "xrayd_%s +Inf\n" : "xrayd_%s %.0f\n", name, value);
}

static void print_histogram(FILE *out, const char *name, const char *route, const struct histogram *histogram)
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

static void print_requests(struct metrics *metrics, FILE *out)
{
    pthread_mutex_lock(&metrics->mutex);
    print_heading(out, "requests_total", "Requests answered. Status 499 means that the client left first.");
    for (size_t i = 0; i < metrics->statuses.count; i++) {
        const struct status_count *item = &metrics->statuses.items[i];
        fprintf(out, "xrayd_requests_total{route=\"%s\",status=\"%u\"} %lu\n", item->route, item->status,
                item->count);
    }
    find_route(metrics, "render"); /* so that each histogram is there from the start */
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        print_heading(out, stages[stage].name, stages[stage].help);
        for (size_t i = 0; i < metrics->routes.count; i++) {
            const struct route_metrics *item = &metrics->routes.items[i];
            if (item->stages[stage].sum > 0 || strcmp(item->route, "render") == 0)
                print_histogram(out, stages[stage].name, item->route, &item->stages[stage]);
        }
    }
    pthread_mutex_unlock(&metrics->mutex);
}

static void print_queues(struct service *service, FILE *out)
{
    static const char *const kinds[][2] = {
        {"queue_active", "Requests at work."},
        {"queue_waiting", "Requests waiting for their turn."},
        {"queue_refusals_total", "Requests refused because the queue was full."},
    };
    struct gate *gates[] = {&service->renders, &service->uploads, &service->loads};
    for (size_t kind = 0; kind < COUNT(kinds); kind++) {
        print_heading(out, kinds[kind][0], kinds[kind][1]);
        for (size_t i = 0; i < COUNT(gates); i++) {
            struct gate_count count = gate_count(gates[i]);
            const unsigned long values[] = {count.active, count.waiting, count.refused};
            fprintf(out, "xrayd_%s{queue=\"%s\"} %lu\n", kinds[kind][0], gates[i]->name, values[kind]);
        }
    }
}

static void print_memory(struct service *service, FILE *out)
{
    struct registry_usage usage = registry_usage(service->registry);
    print_value(out, "resident_geometries", usage.device.geometries, "Geometries on the device.");
    print_value(out, "resident_bytes", usage.device.bytes, "Device memory that they take.");
    print_value(out, "resident_limit_bytes",
                usage.device.budget == SIZE_MAX ? INFINITY : (double)usage.device.budget,
                "The budget for it.");
    print_value(out, "loads_total", usage.device.loads, "Geometries copied to the device.");
    print_value(out, "evictions_total", usage.device.evictions,
                "Geometries that left the device to make room.");
    print_value(out, "host_geometries", usage.host.geometries, "Geometries in host memory.");
    print_value(out, "host_bytes", usage.host.bytes, "Host memory that they take.");
    print_value(out, "host_limit_bytes", usage.host.budget, "The budget for it.");
    print_value(out, "host_loads_total", usage.host.loads, "Geometries parsed and built.");
    print_value(out, "host_evictions_total", usage.host.evictions,
                "Geometries that left host memory to make room.");
    print_value(out, "load_failures_total", service->metrics.load_failures,
                "Times that a stored geometry could not be loaded.");
    print_value(out, "buffer_bytes", service->buffers.used,
                "Memory held by uploads and responses in flight.");
    print_value(out, "buffer_limit_bytes", service->buffers.limit, "The budget for it.");
}

static void print_process(FILE *out)
{
    char text[128];
    FILE *statm = fopen("/proc/self/statm", "re");
    const char *second = statm && fgets(text, sizeof text, statm) ? strchr(text, ' ') : NULL;
    if (second)
        fprintf(out,
                "# HELP process_resident_memory_bytes Host memory that the process occupies.\n"
                "# TYPE process_resident_memory_bytes gauge\nprocess_resident_memory_bytes %ld\n",
                strtol(second, NULL, 10) * sysconf(_SC_PAGESIZE));
    if (statm)
        fclose(statm);
}

void metrics_print(struct service *service, FILE *out)
{
    print_heading(out, "build_info", "The version and the back end.");
    fprintf(out, "xrayd_build_info{version=\"%s\",backend=\"%s\"} 1\n", XRAYD_VERSION,
            engine_info(service->engine)->backend);
    print_value(out, "ready", !service_unready(service), "1 while /readyz succeeds.");
    print_value(out, "connections", service->metrics.connections, "Open connections.");
    print_value(out, "connections_dropped_total", service->metrics.dropped_connections,
                "Connections closed for being idle or slow.");
    print_requests(&service->metrics, out);
    print_queues(service, out);
    print_memory(service, out);
    print_process(out);
}
