/* The parts of a running daemon, which every request shares. */
#pragma once

#include "config/config.h"
#include "server/limits/admission_queue.h"
#include "server/limits/memory_budget.h"
#include "server/metrics.h"
#include "server/scene_cache.h"
#include "server/store/store.h"

struct service {
    const struct config *config;
    char build[32]; /* the version and a checksum of the program: another build may give other bytes */
    char host[256]; /* what else the bytes of an answer depend on */
    struct engine *engine;
    struct store *store;
    struct scene_cache *scenes;
    struct admission_queue renders, uploads;
    struct admission_queue loads; /* of stored geometries that are not in memory */
    struct memory_budget buffers;
    struct metrics metrics;
    atomic_bool draining;  /* not ready; requests are still answered */
    atomic_bool abandoned; /* work in flight is cancelled */
};

/* The settings must outlive the service. Close it after a failure too. */
bool service_open(struct service *service, const struct config *config, struct error *err);
void service_close(struct service *service);
/* NULL if it can render, and otherwise why not. */
const char *service_unready(const struct service *service);
/* Frees what other daemons have deleted, and memory that is no longer used. Call about once a second. */
void service_tidy(struct service *service, bool idle);
