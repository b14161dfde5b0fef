/* A detector is where the placements are, and a hall is a few large pieces around it. So the tree is taken
 * apart into pieces, the core is the box that holds nearly all of their placements, and the frame adds each
 * piece that stays near the core. */
#include "api/catalog/frame.h"

#include <stdlib.h>

#define GAS_DENSITY 0.01 /* g/cm3: anything lighter does not show beside a solid */
#define STRAY_SHARE 0.01 /* of the placements may lie beyond each face of the core */
#define REACH 0.5        /* of the core's longest side: how far beyond it a piece of the detector may go */

enum { MAX_PIECES = 4096 }; /* but the top volume is always opened */

struct piece {
    uint32_t volume;
    struct affine to_top;
};

struct lump {
    struct bounds box;
    double placements;
};

struct survey {
    const struct scene *scene;
    const struct model *model;
    ARRAY(struct piece) pieces; /* level by level */
    ARRAY(struct lump) lumps;
};

static double density_of(const struct model *model, uint32_t volume)
{
    return model->materials.items[model->volumes.items[volume].material].density;
}

static bool add_lump(struct survey *survey, const struct piece *piece, double placements)
{
    struct bounds box = scene_bounds(survey->scene, piece->volume, &piece->to_top);
    return box.min.x > box.max.x || ARRAY_PUSH(survey->lumps, (struct lump){box, placements});
}

static bool open_piece(struct survey *survey, struct piece piece)
{
    const struct volume *volume = &survey->model->volumes.items[piece.volume];
    for (uint32_t i = 0; i < volume->daughter_count; i++) {
        const struct placement *daughter = &survey->model->placements.items[volume->first_daughter + i];
        struct piece inner = {daughter->volume, affine_compose(&piece.to_top, &daughter->to_mother)};
        if (!ARRAY_PUSH(survey->pieces, inner))
            return false;
    }
    return true;
}

static bool take_apart(struct survey *survey, uint32_t top)
{
    if (!open_piece(survey, (struct piece){top, AFFINE_IDENTITY}))
        return false;
    for (size_t i = 0; i < survey->pieces.count; i++) {
        struct piece piece = survey->pieces.items[i];
        uint32_t daughters = survey->model->volumes.items[piece.volume].daughter_count;
        bool opens = daughters > 0 && survey->pieces.count + daughters <= MAX_PIECES;
        if (opens && !open_piece(survey, piece))
            return false;
        if (opens && density_of(survey->model, piece.volume) < GAS_DENSITY)
            continue;
        if (!add_lump(survey, &piece, opens ? 1 : scene_placements(survey->scene, piece.volume)))
            return false;
    }
    return true;
}

bool frame_find(const struct scene *scene, uint32_t volume, struct bounds *frame, struct error *err)
{
    struct survey survey = {.scene = scene, .model = scene_model(scene)};
    bool ok = take_apart(&survey, volume);
    *frame = BOUNDS_EMPTY;
    for (size_t i = 0; i < survey.lumps.count; i++)
        *frame = bounds_join(*frame, survey.lumps.items[i].box);
    if (frame->min.x > frame->max.x)
        *frame = scene_bounds(scene, volume, NULL);
    if (frame->min.x > frame->max.x)
        *frame = (struct bounds){{-1, -1, -1}, {1, 1, 1}};
    free(survey.pieces.items);
    free(survey.lumps.items);
    return ok || error_no_memory(err);
}
