/* The rasteriser on the CPU. A thread owns a region, and goes through the draw graph depth first. */
#pragma once

#include "gpu/cpu/cpu.h"
#include "gpu/raster/plan.h"

enum { RASTER_CPU_REGION_SIDE = 4096 }; /* at most */

/* Fills the region's tables and adds to its sums. False if it gave up, or was told to halt. */
typedef bool region_kernel(const struct pass *pass, const struct region *region);
/* See resolve_tile() in gpu/raster/resolve.h. */
typedef uint32_t resolve_kernel(const struct pass *pass, const struct region *region, uint32_t tile);

region_kernel kernel_baseline_region, kernel_avx2_region, kernel_avx512_region;
resolve_kernel kernel_baseline_resolve, kernel_avx2_resolve, kernel_avx512_resolve;

/* `pass` is the plan's, with its outputs set. */
bool cpu_raster_image(struct cpu *cpu, const struct raster_plan *plan, struct pass pass,
                      struct job_control *control);
bool cpu_raster_tally(struct engine *engine, struct raster_tally *tally, struct job_control *control);
