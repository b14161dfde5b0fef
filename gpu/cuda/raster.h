/* The rasteriser on a GPU: gives each region of a job a workspace, and takes its results. */
#pragma once

#include "gpu/cuda/run.h"
#include "gpu/raster/plan.h"

/* Draws rows of an image, on the run's slot, into the outputs of `pass`. `done` is the job's share before
 * them and after. False if the job is no longer wanted. The last launch may still be running. */
bool cuda_raster_rows(struct cuda_run *run, const struct raster_plan *plan, const struct pass *pass,
                      uint32_t first_row, uint32_t end_row, const double done[2]);
bool cuda_raster_tally(struct engine *engine, struct raster_tally *tally, struct job_control *control);
/* Allocates the shared workspaces. */
cudaError_t cuda_raster_open(struct cuda *cuda);
/* Runs each kernel on nothing. */
void cuda_raster_warm_up(struct cuda *cuda, struct slot *slot);
