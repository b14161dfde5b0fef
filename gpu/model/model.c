#include "gpu/model/model.h"

#include <stdlib.h>

double polygon_area(const struct point2 *points, size_t count)
{
    double twice = 0;
    for (size_t i = 1; i + 1 < count; i++)
        twice += (points[i].x - points[0].x) * (points[i + 1].y - points[0].y) -
                 (points[i].y - points[0].y) * (points[i + 1].x - points[0].x);
    return twice / 2;
}

const struct placement *model_next_daughter(const struct model *model, uint32_t volume, uint32_t *at)
{
    const struct volume *mother = &model->volumes.items[volume];
    const struct placement *daughter = &model->placements.items[mother->first_daughter + *at];
    const struct placement *imprint =
        daughter->imprint ? &model->imprints.items[daughter->imprint - 1] : NULL;
    *at += imprint ? model->volumes.items[imprint->volume].daughter_count : 1;
    return imprint ? imprint : daughter;
}

void model_free(struct model *model)
{
    if (!model)
        return;
    free(model->materials.items);
    free(model->shapes.items);
    free(model->volumes.items);
    free(model->placements.items);
    free(model->imprints.items);
    free(model->warnings.items);
    arena_free(&model->arena);
    free(model);
}
