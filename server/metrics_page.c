#include "server/metrics_page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_value(FILE *out, const char *name, double value, const char *help)
{
    metrics_print_heading(out, name, help);
    fprintf(out, isinf(value) ? "xrayd_%s +Inf\n" : "xrayd_%s %.0f\n", name, value);
}

static void print_queues(struct service *service, FILE *out)
{
    static const char *const kinds[][2] = {
        {"queue_active", "Requests at work."},
        {"queue_waiting", "Requests waiting for their turn."},
        {"queue_refusals_total", "Requests refused because the queue was full."},
    };
    struct admission_queue *queues[] = {&service->renders, &service->uploads, &service->loads};
    for (size_t kind = 0; kind < COUNT(kinds); kind++) {
        metrics_print_heading(out, kinds[kind][0], kinds[kind][1]);
        for (size_t i = 0; i < COUNT(queues); i++) {
            struct admission_queue_count count = admission_queue_count(queues[i]);
            const unsigned long values[] = {count.active, count.waiting, count.refused};
            fprintf(out, "xrayd_%s{queue=\"%s\"} %lu\n", kinds[kind][0], queues[i]->name, values[kind]);
        }
    }
}

static void print_memory(struct service *service, FILE *out)
{
    struct scene_cache_usage usage = scene_cache_usage(service->scenes);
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

void metrics_page_print(struct service *service, FILE *out)
{
    metrics_print_heading(out, "build_info", "The version and the back end.");
    fprintf(out, "xrayd_build_info{version=\"%s\",backend=\"%s\"} 1\n", XRAYD_VERSION,
            engine_info(service->engine)->backend);
    print_value(out, "ready", !service_unready(service), "1 while /readyz succeeds.");
    print_value(out, "connections", service->metrics.connections, "Open connections.");
    print_value(out, "connections_dropped_total", service->metrics.dropped_connections,
                "Connections closed for being idle or slow.");
    metrics_print_requests(&service->metrics, out);
    print_queues(service, out);
    print_memory(service, out);
    print_process(out);
}
