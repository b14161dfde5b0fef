/* From a job's selection to the pass that traces it. */
#pragma once

#include "gpu/scene.h"
#include "gpu/trace/pass.h"

/* Reads the scene on the host, and has no camera, single-precision weights or halt yet. */
struct pass selection_pass(const struct scene *scene, const struct selection *selection);
void selection_set_camera(struct pass *pass, const struct scene *scene, const struct camera *camera,
                          unsigned samples);
