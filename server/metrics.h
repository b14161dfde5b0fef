/* What the daemon counts. Safe from any thread. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "gpu/base/memory.h"

enum stage { STAGE_REQUEST, STAGE_QUEUE, STAGE_TRACE, STAGE_ENCODE, STAGE_COUNT };
enum { METRICS_BUCKETS = 17 };

struct metrics_histogram {
    unsigned long counts[METRICS_BUCKETS]; /* each bucket's own, not those below it */
    double sum;
};

struct route_metrics {
    const char *route;
    struct metrics_histogram stages[STAGE_COUNT];
};

struct status_count {
    const char *route;
    unsigned status;
    unsigned long count;
};

struct metrics {
    pthread_mutex_t mutex;
    ARRAY(struct route_metrics) routes;
    ARRAY(struct status_count) statuses;
    atomic_ulong api_requests; /* tells whether the daemon is idle */
    atomic_ulong load_failures, dropped_connections;
    atomic_uint connections;
};

void metrics_init(struct metrics *metrics);
void metrics_free(struct metrics *metrics);
/* `route` is one of a fixed set of static strings. A stage that the request did not have is NAN. */
void metrics_record(struct metrics *metrics, const char *route, unsigned status,
                    const double ms[STAGE_COUNT]);

/* In Prometheus's text format: the HELP and TYPE lines of xrayd_`name`, and the series of the requests. */
void metrics_print_heading(FILE *out, const char *name, const char *help);
void metrics_print_requests(struct metrics *metrics, FILE *out);
