/* The CUDA back end's state, shared by its files. */
#pragma once

#include "gpu/cuda/slots.h"

/* One job in the rasteriser fills the card, so the slots share two workspaces. The second is for small jobs
 * to pass large ones, and has a smaller pool. */
enum { WORKSPACES = 2 };

struct cuda {
    struct engine engine;
    int device;
    unsigned multiprocessors;
    cudaStream_t loading;
    struct slots *slots, *canvas;
    struct workspace workspaces[WORKSPACES];
    struct turns *workspace_turns;
    void *pool_anchor; /* keeps the first block of the pool that scenes come from; NULL on a card without
                          pools */
    char name[256];
};

/* False, with the error set, after a failure. Any but a lack of memory leaves the engine dead. */
bool cuda_check(struct cuda *cuda, cudaError_t status, const char *doing, struct error *err);

bool cuda_draw(struct engine *engine, struct image_passes *image, struct job_control *control);
bool cuda_tally(struct engine *engine, struct tally_pass *tally, struct job_control *control);
