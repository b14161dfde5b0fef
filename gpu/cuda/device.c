/* Opens a GPU, and keeps scenes on it. */
#include "gpu/cuda/device.h"

#include <stdio.h>
#include <stdlib.h>

#include "gpu/builder/built.h"
#include "gpu/cuda/batch_launch.h"
#include "gpu/cuda/raster.h"

enum { DEFAULT_SLOTS = 5 };

bool cuda_check(struct cuda *cuda, cudaError_t status, const char *doing, struct error *err)
{
    if (status == cudaSuccess)
        return true;
    cudaGetLastError(); /* or the next launch on this thread would report it again */
    if (status == cudaErrorMemoryAllocation)
        return error_set(err, ERROR_NO_MEMORY, "the GPU ran out of memory while %s", doing);
    cuda->engine.dead = true;
    return error_set(err, ERROR_DEVICE, "the GPU failed while %s: %s", doing, cudaGetErrorString(status));
}

static void cuda_unload(struct engine *engine, struct resident *resident)
{
    struct cuda *cuda = (struct cuda *)engine;
    struct error ignored;
    cudaError_t status = cudaSetDevice(cuda->device);
    if (!status)
        status =
            cuda->pool_anchor ? cudaFreeAsync(resident->memory, cuda->loading) : cudaFree(resident->memory);
    cuda_check(cuda, status ? status : cudaStreamSynchronize(cuda->loading), "freeing a geometry", &ignored);
}

/* One allocation, in stream order where the card can, since cudaMalloc and cudaFree would stall every render.
 */
static bool cuda_load(struct engine *engine, struct resident *resident, struct error *err)
{
    struct cuda *cuda = (struct cuda *)engine;
    cudaError_t status = cudaSetDevice(cuda->device);
    size_t bytes = scene_device_bytes(resident->scene);
    if (!status)
        status = cuda->pool_anchor ? cudaMallocAsync(&resident->memory, bytes, cuda->loading)
                                   : cudaMalloc(&resident->memory, bytes);
    if (!cuda_check(cuda, status, "making room for a geometry", err))
        return false;
    struct table_bytes tables[TABLE_COUNT];
    tables_list(&resident->scene->tables, tables);
    const void *copies[TABLE_COUNT];
    unsigned char *next = resident->memory;
    for (int i = 0; i < TABLE_COUNT; i++) {
        copies[i] = tables[i].size ? next : NULL;
        if (tables[i].size && !status)
            status =
                cudaMemcpyAsync(next, tables[i].data, tables[i].size, cudaMemcpyHostToDevice, cuda->loading);
        next += table_padded_size(tables[i]);
    }
    resident->view = (struct scene_view){copies[0], copies[1], copies[2], copies[3], copies[4], copies[5]};
    resident->graph = (struct draw_graph){copies[6], copies[7], copies[8], copies[9], copies[10]};
    if (cuda_check(cuda, status ? status : cudaStreamSynchronize(cuda->loading), "copying a geometry", err))
        return true;
    cuda_unload(engine, resident);
    return false;
}

static void cuda_close(struct engine *engine)
{
    struct cuda *cuda = (struct cuda *)engine;
    if (cuda->loading) {
        cudaSetDevice(cuda->device);
        slots_close(cuda->slots);
        slots_close(cuda->canvas);
        for (int i = 0; i < WORKSPACES; i++)
            cudaFree(cuda->workspaces[i].sums);
        turns_close(cuda->workspace_turns);
        cudaFree(cuda->pool_anchor);
        cudaStreamDestroy(cuda->loading);
    }
    free(cuda);
}

/* Runs each kernel on nothing. That loads it and reserves its threads' stacks now, not in a request, and
 * shows whether this build has code for the card. */
static cudaError_t warm_up(struct cuda *cuda)
{
    struct slot *slot = &cuda->slots->all[0];
    launch_warm_up(&slot->device->queue, slot->stream);
    cuda_raster_warm_up(cuda, slot);
    batch_warm_up(slot->stream);
    launch_histogram(NULL, 0, &slot->device->summary.histogram, slot->stream);
    launch_tone(NULL, 0, (struct tone_curve){0}, NULL, slot->stream);
    cudaError_t status = cudaGetLastError();
    status = status ? status : cudaStreamSynchronize(slot->stream);
    return status;
}

static bool find_device(int device, struct error *err)
{
    int count = 0, driver = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess && cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0)
        return error_set(err, ERROR_DEVICE, "no CUDA device: there is no NVIDIA driver");
    if (status == cudaErrorInsufficientDriver)
        return error_set(
            err, ERROR_DEVICE,
            "no CUDA device: the NVIDIA driver is for CUDA %d.%d, and this xrayd was built with CUDA %d.%d; "
            "update the driver, or build with an older toolkit",
            driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    if (status != cudaSuccess)
        return error_set(err, ERROR_DEVICE, "no CUDA device: %s", cudaGetErrorString(status));
    if (device < 0 || device >= count)
        return error_set(err, ERROR_DEVICE, "no CUDA device %d: this machine has %d, numbered from 0", device,
                         count);
    return true;
}

static bool start(struct cuda *cuda, unsigned slots, struct error *err)
{
    struct cudaDeviceProp properties;
    size_t total;
    cudaError_t status = cudaSetDevice(cuda->device);
    status = status ? status : cudaSetDeviceFlags(cudaDeviceScheduleYield | cudaDeviceLmemResizeToMax);
    status = status ? status : cudaGetDeviceProperties(&properties, cuda->device);
    if (!cuda_check(cuda, status, "starting", err))
        return false;
    snprintf(cuda->name, sizeof cuda->name, "%s", properties.name);
    cuda->multiprocessors = (unsigned)properties.multiProcessorCount;
    status = cudaStreamCreateWithFlags(&cuda->loading, cudaStreamNonBlocking);
    status = status ? status : slots_open(slots, ENGINE_BAND_RAYS, &cuda->slots);
    status = status ? status : slots_open(1, CANVAS_PIXELS, &cuda->canvas);
    cuda->workspace_turns = turns_open(WORKSPACES, WORKSPACES - 1);
    status = status || cuda->workspace_turns ? status : cudaErrorMemoryAllocation;
    status = status ? status : cuda_raster_open(cuda);
    /* Virtual GPUs have no memory pools. */
    if (!status && properties.memoryPoolsSupported)
        status = cudaMallocAsync(&cuda->pool_anchor, 1, cuda->loading);
    status = status ? status : warm_up(cuda);
    status = status ? status : cudaMemGetInfo(&cuda->engine.info.free_bytes, &total);
    return cuda_check(cuda, status, "starting", err);
}

struct engine *cuda_open(const struct engine_options *options, struct error *err)
{
    if (!find_device(options->device, err))
        return NULL;
    struct cuda *cuda = calloc(1, sizeof *cuda);
    if (!cuda) {
        error_no_memory(err);
        return NULL;
    }
    cuda->engine = (struct engine){.kind = BACKEND_CUDA,
                                   .info = {.backend = "cuda", .device = cuda->name},
                                   .max_toned_pixels = CANVAS_PIXELS,
                                   .close = cuda_close,
                                   .load = cuda_load,
                                   .unload = cuda_unload,
                                   .draw = cuda_draw,
                                   .raster_tally = cuda_raster_tally,
                                   .tally = cuda_tally};
    cuda->device = options->device;
    if (start(cuda, options->slots ? options->slots : DEFAULT_SLOTS, err))
        return &cuda->engine;
    cuda_close(&cuda->engine);
    return NULL;
}
