#include "gpu/model.h"

#include <stdlib.h>

void model_free(struct model *model)
{
    if (!model)
        return;
    free(model->materials.items);
    free(model->shapes.items);
    free(model->volumes.items);
    free(model->placements.items);
    free(model->warnings.items);
    arena_free(&model->arena);
    free(model);
}
