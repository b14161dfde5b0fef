/* A detector is where the placements are, and a hall is a few large pieces around it. So the tree is taken
 * apart into pieces, the core is the box that holds nearly all of their placements, and the frame adds each
 * piece that stays near the core. */
#include "api/catalog/frame.h"

#include <stdlib.h>

#define GAS_DENSITY 0.01 /* g/cm3: anything lighter does not show beside a solid */
#define STRAY_SHARE 0.01 /* of the placements may lie beyond each face of the core */
#define REACH 0.5        /* of the core's longest side: how far beyond it a piece of the detector may go */

enum {
    MAX_PIECES = 4096, /* but the top volume is always opened */
    BISECTIONS = 20,
};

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
    return bounds_is_empty(box) || ARRAY_PUSH(survey->lumps, (struct lump){box, placements});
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

/* Faces 0 to 2 are a box's upper ones and 3 to 5 its lower ones, each measured outwards. */
static double face_of(struct bounds box, int face)
{
    return face < 3 ? vec3_axis(box.max, face) : -vec3_axis(box.min, face - 3);
}

/* Draws one face of `all` in, by bisection, for as long as no more than `strays` placements cross it. */
static double core_face(const struct survey *survey, struct bounds all, int face, double strays)
{
    double outer = face_of(all, face), inner = -face_of(all, (face + 3) % 6);
    for (int step = 0; step < BISECTIONS; step++) {
        double middle = (inner + outer) / 2, beyond = 0;
        for (size_t i = 0; i < survey->lumps.count; i++)
            beyond +=
                face_of(survey->lumps.items[i].box, face) > middle ? survey->lumps.items[i].placements : 0;
        *(beyond > strays ? &inner : &outer) = middle;
    }
    return outer;
}

static bool encloses(struct bounds outer, struct bounds inner)
{
    for (int face = 0; face < 6; face++)
        if (face_of(inner, face) > face_of(outer, face))
            return false;
    return true;
}

static struct bounds frame_of(const struct survey *survey)
{
    struct bounds all = BOUNDS_EMPTY;
    double placements = 0, faces[6];
    for (size_t i = 0; i < survey->lumps.count; i++) {
        all = bounds_join(all, survey->lumps.items[i].box);
        placements += survey->lumps.items[i].placements;
    }
    if (STRAY_SHARE * placements < 1)
        return all;
    for (int face = 0; face < 6; face++)
        faces[face] = core_face(survey, all, face, STRAY_SHARE * placements);
    struct bounds frame = {{-faces[3], -faces[4], -faces[5]}, {faces[0], faces[1], faces[2]}};
    struct vec3 size = vec3_sub(frame.max, frame.min);
    double reach = REACH * greater(size.x, greater(size.y, size.z));
    struct vec3 margin = {reach, reach, reach};
    struct bounds near = {vec3_sub(frame.min, margin), vec3_add(frame.max, margin)};
    for (size_t i = 0; i < survey->lumps.count; i++)
        if (encloses(near, survey->lumps.items[i].box))
            frame = bounds_join(frame, survey->lumps.items[i].box);
    return frame;
}

bool frame_find(const struct scene *scene, uint32_t volume, struct bounds *frame, struct error *err)
{
    struct survey survey = {.scene = scene, .model = scene_model(scene)};
    bool ok = take_apart(&survey, volume);
    *frame = frame_of(&survey);
    if (bounds_is_empty(*frame))
        *frame = scene_bounds(scene, volume, NULL);
    if (bounds_is_empty(*frame))
        *frame = (struct bounds){{-1, -1, -1}, {1, 1, 1}};
    free(survey.pieces.items);
    free(survey.lumps.items);
    return ok || error_no_memory(err);
}
