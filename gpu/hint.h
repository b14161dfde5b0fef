/* Names the overlap with the most at stake, on the rays that a back end has picked by its estimates. */
#pragma once

#include "gpu/scene.h"
#include "gpu/trace/pass.h"

/* Adds the offers of a part of the job, whose rays were numbered from `first_ray`. */
void hint_merge(struct stake_board *board, const struct stake_board *part, uint32_t first_ray);
/* `pass` has its weights and tags on the host. */
struct overlap_hint hint_of_board(const struct scene *scene, const struct pass *pass,
                                  struct stake_board board);
