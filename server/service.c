#include "server/service.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "server/limits/heap.h"
#include "server/log.h"

static void identify_build(char *text, size_t size)
{
    unsigned char block[1 << 16];
    uLong crc = 0;
    int program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    for (ssize_t got; program >= 0 && (got = read(program, block, sizeof block)) > 0;)
        crc = crc32(crc, block, (uInt)got);
    if (program >= 0)
        close(program);
    snprintf(text, size, "%s+%08lx", XRAYD_VERSION, crc);
}

/* The tracer and libm both choose their code by the processor's vector instructions, and zlib makes the PNGs.
 * The number of threads changes nothing. */
static void identify_host(const struct engine_info *info, char *text, size_t size)
{
    int vectors = 0;
#ifdef __x86_64__
    vectors = (__builtin_cpu_supports("avx2") ? 1 : 0) + (__builtin_cpu_supports("fma") ? 2 : 0) +
              (__builtin_cpu_supports("avx512dq") ? 4 : 0) + (__builtin_cpu_supports("avx512vl") ? 8 : 0);
#endif
    snprintf(text, size, "%s vectors=%d glibc=%s zlib=%s %s", info->backend, vectors, gnu_get_libc_version(),
             zlibVersion(), strcmp(info->backend, "cpu") == 0 ? "" : info->device);
}

static size_t device_budget(const struct config *config, const struct engine_info *info)
{
    if (config->device_memory)
        return config->device_memory;
    return info->free_bytes ? info->free_bytes / 10 * 9 : SIZE_MAX;
}

bool service_open(struct service *service, const struct config *config, struct error *err)
{
    *service = (struct service){.config = config, .buffers.limit = config->buffer_memory};
    identify_build(service->build, sizeof service->build);
    admission_queue_init(&service->renders, "render", config->max_renders, config->render_queue);
    admission_queue_init(&service->uploads, "upload", config->max_uploads, config->upload_queue);
    admission_queue_init(&service->loads, "load", config->max_uploads,
                         config->max_renders + config->render_queue);
    metrics_init(&service->metrics);

    struct engine_options options = {.backend = (enum backend)config->backend,
                                     .device = (int)config->device,
                                     .threads = config->threads,
                                     .slots = config->slots};
    if (!(service->engine = engine_open(&options, err)) ||
        !(service->store = store_open(config->data_dir, config->disk_quota, err)))
        return false;
    const struct engine_info *info = engine_info(service->engine);
    identify_host(info, service->host, sizeof service->host);
    log_message(LOG_LEVEL_INFO, "xrayd %s, back end %s (%s), data in %s", XRAYD_VERSION, info->backend,
                info->device, config->data_dir);
    if (info->cpu_reason)
        log_message(LOG_LEVEL_WARNING, "tracing on the CPU: %s", info->cpu_reason);
    service->scenes = scene_cache_open(service->engine, config->host_memory, device_budget(config, info));
    return service->scenes || error_no_memory(err);
}

void service_close(struct service *service)
{
    scene_cache_close(service->scenes);
    store_close(service->store);
    engine_close(service->engine);
    metrics_free(&service->metrics);
}

const char *service_unready(const struct service *service)
{
    if (!engine_alive(service->engine))
        return "the GPU has failed, and the server is about to exit";
    struct error ignored;
    if (!store_check_present(service->store, &ignored))
        return STORE_GONE;
    return service->draining ? "the server is shutting down" : NULL;
}

static bool is_deleted(void *store, const char *id)
{
    return store_lacks(store, id);
}

void service_tidy(struct service *service, bool idle)
{
    scene_cache_sweep(service->scenes, is_deleted, service->store);
    if (idle)
        heap_trim();
}
