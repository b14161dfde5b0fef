/* The tracer in single precision: the kernels that do nearly all the work. */
#define TRACE_DOUBLE 0
#include "gpu/cuda/geant4.cuh"
#include "gpu/cuda/trace32.cuh"

TRACE void trace_place(struct pass pass, struct tile_range tiles, struct refine_queue *queue)
{
    uint32_t place = warp_place(), tile = tiles.first + place;
    pass.splits = true;
    if (place < tiles.count)
        queue_leftover(queue, tile, image_tile(&pass, tile, WHOLE_TILE, team_of_one(), no_notes()));
}

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_WARPS / BLOCK_WARPS)
    image32(const __grid_constant__ struct pass pass, struct tile_range tiles, struct refine_queue *queue)
{
    trace_place(pass, tiles, queue);
}

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_WARPS / BLOCK_WARPS)
    plain32(const __grid_constant__ struct pass pass, struct tile_range tiles, struct refine_queue *queue)
{
    trace_place(plain_pass(pass), tiles, queue);
}

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_WARPS / BLOCK_WARPS)
    scattered32(const __grid_constant__ struct pass pass, struct refine_queue *queue)
{
    trace_scattered(queue, [&](uint32_t tile, uint32_t pixel) {
        return image_tile(&pass, tile, pixel, team_of_one(), no_notes());
    });
}

static void clear_queue(struct refine_queue *queue, cudaStream_t stream)
{
    cudaMemsetAsync(&queue->counts, 0, sizeof queue->counts, stream);
}

static void launch_by_geant4(const struct pass *pass, struct tile_range tiles, struct refine_queue *queue,
                             struct scratch scratch, unsigned multiprocessors, cudaStream_t stream)
{
    const uint32_t most = (uint32_t)(scratch.bytes / sizeof(struct tile_windows));
    const bool defers = pass_is_correctable(pass);
    do {
        struct noted_tiles some = {tiles, defers ? (struct tile_windows *)scratch.memory : NULL};
        some.range.count = defers && tiles.count > most ? most : tiles.count;
        clear_queue(queue, stream);
        geant4_image32(pass, some, queue, multiprocessors, stream);
        if (defers) {
            geant4_refine(pass, some, queue, multiprocessors, stream);
            clear_queue(queue, stream);
            geant4_correct(pass, some, queue, stream);
        }
        geant4_finish(pass, queue, multiprocessors, stream);
        tiles.first += some.range.count;
        tiles.count -= some.range.count;
    } while (tiles.count);
}

void launch_image32(const struct pass *pass, struct tile_range tiles, struct refine_queue *queue,
                    struct scratch scratch, unsigned multiprocessors, cudaStream_t stream)
{
    if (pass->overlap == OVERLAP_GEANT4) {
        launch_by_geant4(pass, tiles, queue, scratch, multiprocessors, stream);
        return;
    }
    unsigned blocks = tiles.count / BLOCK_WARPS + 1;
    clear_queue(queue, stream);
    (pass_is_plain(pass) ? plain32 : image32)<<<blocks, BLOCK_THREADS, 0, stream>>>(*pass, tiles, queue);
    scattered32<<<RESIDENT_WARPS * multiprocessors, BLOCK_THREADS, 0, stream>>>(*pass, queue);
    launch_refine(pass, queue, multiprocessors, stream);
}

void launch_warm_up(struct refine_queue *queue, cudaStream_t stream)
{
    const enum overlap_rule rules[] = {OVERLAP_PLACED, OVERLAP_GEANT4};
    struct tile_range none = {0, 0};
    for (size_t i = 0; i < COUNT(rules); i++) {
        struct pass pass = {};
        pass.overlap = rules[i];
        pass.source.samples = 1;
        launch_image32(&pass, none, queue, scratch{}, 1, stream);
        pass.filtered = true;
        launch_image32(&pass, none, queue, scratch{}, 1, stream);
        launch_image64(&pass, none, stream);
        pass.output.kind = OUTPUT_TALLY;
        launch_tally(&pass, none, stream);
    }
}
