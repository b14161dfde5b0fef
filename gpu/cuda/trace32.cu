/* The tracer in single precision: the kernels that do nearly all the work. */
#define TRACE_DOUBLE 0
#include "gpu/cuda/geant4.cuh"
#include "gpu/cuda/trace32.cuh"

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_WARPS / BLOCK_WARPS)
    image32(const __grid_constant__ struct pass pass, struct tile_range tiles, struct refine_queue *queue)
{
    trace_and_list(pass, tiles, queue, NULL);
}

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_WARPS / BLOCK_WARPS)
    plain32(const __grid_constant__ struct pass pass, struct tile_range tiles, struct refine_queue *queue)
{
    trace_and_list(plain_pass(pass), tiles, queue, NULL);
}

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_WARPS / BLOCK_WARPS)
    scattered32(const __grid_constant__ struct pass pass, struct refine_queue *queue)
{
    trace_scattered(&pass, queue, NULL);
}

void launch_image32(const struct pass *pass, struct tile_range tiles, struct refine_queue *queue,
                    void *scratch, cudaStream_t stream)
{
    unsigned blocks = tiles.count / BLOCK_WARPS + 1;
    if (pass->overlap == OVERLAP_GEANT4)
        geant4_image32(pass, tiles, queue, scratch, stream);
    else if (!pass_is_plain(pass))
        image32<<<blocks, BLOCK_THREADS, 0, stream>>>(*pass, tiles, queue);
    else
        plain32<<<blocks, BLOCK_THREADS, 0, stream>>>(*pass, tiles, queue);
}

void launch_scattered(const struct pass *pass, struct refine_queue *queue, unsigned multiprocessors,
                      cudaStream_t stream)
{
    if (pass->overlap == OVERLAP_GEANT4)
        geant4_scattered(pass, queue, multiprocessors, stream);
    else
        scattered32<<<RESIDENT_WARPS * multiprocessors, BLOCK_THREADS, 0, stream>>>(*pass, queue);
}

void launch_warm_up(struct refine_queue *queue, cudaStream_t stream)
{
    const enum overlap_rule rules[] = {OVERLAP_PLACED, OVERLAP_GEANT4};
    struct tile_range none = {0, 0};
    cudaMemsetAsync(&queue->counts, 0, sizeof queue->counts, stream);
    for (size_t i = 0; i < COUNT(rules); i++) {
        struct pass pass = {};
        pass.overlap = rules[i];
        pass.source.samples = 1;
        launch_image32(&pass, none, queue, NULL, stream);
        pass.filtered = true;
        launch_image32(&pass, none, queue, NULL, stream);
        launch_scattered(&pass, queue, 1, stream);
        launch_refine(&pass, queue, 1, stream);
        launch_image64(&pass, none, stream);
        pass.output.kind = OUTPUT_TALLY;
        launch_tally(&pass, none, stream);
    }
}
