#include "server/daemon.h"

#include <signal.h>
#include <stdlib.h>

#include "gpu/base/clock.h"
#include "server/http/http.h"
#include "server/limits/heap.h"
#include "server/log.h"
#include "server/preload.h"
#include "server/stop_requests.h"

#define TICK_SECONDS 0.1
#define DRAIN_TICK_SECONDS 0.005
#define TIDY_SECONDS 1.0
#define CANCEL_GRACE_SECONDS 2.0 /* for cancelled requests to send their 503 */

static void take_over_signals(void)
{
    stop_requests_block_signals();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is a failed write, like a full disk */
}

/* Sleeps for so long. False if told to stop. */
static bool tick(struct http *http, double seconds)
{
    http_drop_slow_clients(http);
    return !stop_requests_take(seconds);
}

static void serve(struct service *service, struct http *http)
{
    double next_tidy = clock_seconds() + TIDY_SECONDS;
    unsigned long requests = 0;
    while (tick(http, TICK_SECONDS) && engine_alive(service->engine)) {
        if (clock_seconds() < next_tidy)
            continue;
        unsigned long before = requests;
        requests = service->metrics.api_requests;
        service_tidy(service, requests == before && !admission_queue_count(&service->renders).active);
        next_tidy = clock_seconds() + TIDY_SECONDS;
    }
}

/* False if requests are still in flight after that long, or another signal came. */
static bool wait_for_requests(struct http *http, double seconds)
{
    double end = clock_seconds() + seconds;
    while (tick(http, DRAIN_TICK_SECONDS)) {
        if (!http_is_busy(http))
            return true;
        if (clock_seconds() > end)
            break;
    }
    return false;
}

static void drain(struct service *service, struct http *http)
{
    service->draining = true;
    bool graceful = engine_alive(service->engine);
    if (graceful)
        log_message(LOG_LEVEL_INFO, "shutting down: finishing the requests in flight");
    else
        log_message(LOG_LEVEL_ERROR,
                    "the GPU has failed: exiting, since only a new process can use it again");
    for (double end = clock_seconds() + service->config->drain_delay; graceful && clock_seconds() < end;)
        graceful = tick(http, DRAIN_TICK_SECONDS);
    http_stop_accepting(http);
    if (graceful && wait_for_requests(http, service->config->drain_timeout))
        return;
    log_message(LOG_LEVEL_WARNING, "cancelling the requests in flight");
    service->abandoned = true;
    wait_for_requests(http, CANCEL_GRACE_SECONDS);
}

int daemon_run(const struct config *config)
{
    heap_configure();
    log_configure(config->log_format, config->log_level);
    for (size_t i = 0; i < config->warnings.count; i++)
        log_message(LOG_LEVEL_WARNING, "%s", config->warnings.items[i]);
    take_over_signals();
    json_object_seed(0); /* before there are threads to race for it */

    struct error err;
    struct service service;
    struct http *http = http_open(config, &service, &err);
    if (!http) {
        log_message(LOG_LEVEL_ERROR, "%s", err.message);
        return EXIT_FAILURE;
    }
    struct deadline until_stopped = DEADLINE_NONE;
    until_stopped.abandoned = stop_requests_flag();
    bool ok = service_open(&service, config, &err) && stop_requests_watch(config->exit_with_parent, &err) &&
              preload_geometries(&service, &until_stopped, &err) && http_start(http, &err);
    if (ok) {
        serve(&service, http);
        drain(&service, http);
        ok = engine_alive(service.engine);
    } else {
        ok = *until_stopped.abandoned;
        log_message(ok ? LOG_LEVEL_INFO : LOG_LEVEL_ERROR, "%s", err.message);
    }
    http_close(http);
    service_close(&service);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
