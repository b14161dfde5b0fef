/* A detector is where the placements and the solid matter are; its hall is stone and air; and a beam line
 * runs on with little of either. So the tree is taken apart into lumps, the core is a box that holds nearly
 * all of their placements and of their bulk, and the frame adds each lump that stays near the core. */
#include "api/catalog/frame.h"

#include <stdlib.h>
#include <string.h>

#define GAS_DENSITY 0.01 /* g/cm3: anything lighter does not show beside a solid */
#define REACH 0.3        /* of the core's longest side: how far beyond it a lump of the detector may go */
#define WALL_SIZE 2.0    /* of the core's second longest side: stone that is longer is a wall */

enum {
    MAX_PIECES = 4096, /* but one that holds most of the placements is always opened */
    BISECTIONS = 20,
    FACES = 6,
};

enum weight { WEIGHT_PLACEMENTS, WEIGHT_BULK, WEIGHT_COUNT };

/* The share of each that may cross a face of the core. */
static const double stray_shares[WEIGHT_COUNT] = {0.02, 0.05};

struct piece {
    uint32_t volume;
    struct affine to_top;
};

struct lump {
    double faces[FACES]; /* of its box, each measured outwards: x, y and z, and then -x, -y and -z */
    double weights[WEIGHT_COUNT];
    bool of_hall; /* and so without weight */
};

static const struct lump nothing = {
    .faces = {-INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY}};

struct survey {
    const struct scene *scene;
    const struct model *model;
    ARRAY(struct piece) pieces; /* level by level */
    ARRAY(struct lump) lumps;
};

/* Concrete, rock and soil are oxides of silicon and calcium, with much else in them. */
static bool is_stone(const struct material *material)
{
    double oxygen = 0, silicon_and_calcium = 0;
    for (size_t i = 0; i < material->constituent_count; i++) {
        const struct constituent *part = &material->constituents[i];
        oxygen += part->z == 8 ? part->mass_fraction : 0;
        silicon_and_calcium += part->z == 14 || part->z == 20 ? part->mass_fraction : 0;
    }
    bool mineral = material->constituent_count > 3 && oxygen > 0.3 && silicon_and_calcium > 0.2;
    return mineral || strcasestr(material->name, "concrete") || strcasestr(material->name, "rock");
}

static const struct material *material_of(const struct survey *survey, uint32_t volume)
{
    return &survey->model->materials.items[survey->model->volumes.items[volume].material];
}

/* `placements` is 1 for a piece whose daughters are lumps of their own. */
static struct lump lump_of(const struct survey *survey, const struct piece *piece, double placements)
{
    struct bounds box = scene_bounds(survey->scene, piece->volume, &piece->to_top);
    if (bounds_is_empty(box))
        return nothing;
    const struct material *material = material_of(survey, piece->volume);
    struct vec3 size = vec3_sub(box.max, box.min);
    bool is_gas = placements == 1 && material->density < GAS_DENSITY;
    return (struct lump){
        .faces = {box.max.x, box.max.y, box.max.z, -box.min.x, -box.min.y, -box.min.z},
        .weights = {placements, is_gas ? 0 : size.x * size.y * size.z},
        .of_hall = placements == 1 && is_stone(material),
    };
}

static void merge(struct lump *lump, const struct lump *other)
{
    for (int face = 0; face < FACES; face++)
        lump->faces[face] = max_of(lump->faces[face], other->faces[face]);
    for (int weight = 0; weight < WEIGHT_COUNT; weight++)
        lump->weights[weight] += other->weights[weight];
}

static bool add_lump(struct survey *survey, struct lump lump)
{
    return lump.weights[WEIGHT_PLACEMENTS] == 0 || ARRAY_PUSH(survey->lumps, lump);
}

static struct piece daughter_of(const struct survey *survey, const struct piece *mother, uint32_t index)
{
    const struct model *model = survey->model;
    const struct placement *daughter =
        &model->placements.items[model->volumes.items[mother->volume].first_daughter + index];
    return (struct piece){daughter->volume, affine_compose(&mother->to_top, &daughter->to_mother)};
}

/* Of more daughters than there may be pieces, each run makes one lump, and another of its stone. */
static bool lump_in_runs(struct survey *survey, const struct piece *mother, uint32_t count)
{
    for (uint32_t first = 0, length = count / MAX_PIECES + 1; first < count; first += length) {
        struct lump runs[2] = {nothing, nothing};
        runs[1].of_hall = true;
        for (uint32_t i = first; i < first + length && i < count; i++) {
            struct piece piece = daughter_of(survey, mother, i);
            struct lump lump = lump_of(survey, &piece, scene_placements(survey->scene, piece.volume));
            merge(&runs[lump.of_hall], &lump);
        }
        if (!add_lump(survey, runs[0]) || !add_lump(survey, runs[1]))
            return false;
    }
    return true;
}

static bool open_piece(struct survey *survey, const struct piece *piece, uint32_t count)
{
    if (count > MAX_PIECES)
        return lump_in_runs(survey, piece, count);
    for (uint32_t i = 0; i < count; i++)
        if (!ARRAY_PUSH(survey->pieces, daughter_of(survey, piece, i)))
            return false;
    return true;
}

/* The world, or a gas, is only an envelope once it has been opened, and is no lump. */
static bool take_apart(struct survey *survey, uint32_t top)
{
    if (!ARRAY_PUSH(survey->pieces, (struct piece){top, AFFINE_IDENTITY}))
        return false;
    for (size_t i = 0; i < survey->pieces.count; i++) {
        struct piece piece = survey->pieces.items[i];
        uint32_t daughters = survey->model->volumes.items[piece.volume].daughter_count;
        double placements = scene_placements(survey->scene, piece.volume);
        bool holds_most = 2 * placements > scene_placements(survey->scene, top);
        bool opens = daughters > 0 && (holds_most || survey->pieces.count + daughters <= MAX_PIECES);
        bool envelope =
            piece.volume == survey->model->world || material_of(survey, piece.volume)->density < GAS_DENSITY;
        if (opens && !open_piece(survey, &piece, daughters))
            return false;
        if (!(opens && envelope) && !add_lump(survey, lump_of(survey, &piece, opens ? 1 : placements)))
            return false;
    }
    return true;
}

static double side_of(const struct lump *lump, int axis)
{
    return lump->faces[axis] + lump->faces[axis + 3];
}

static double longest_side(const struct lump *lump)
{
    return max_of(side_of(lump, 0), max_of(side_of(lump, 1), side_of(lump, 2)));
}

static double second_side(const struct lump *lump)
{
    double x = side_of(lump, 0), y = side_of(lump, 1);
    return max_of(min_of(x, y), min_of(max_of(x, y), side_of(lump, 2)));
}

/* Draws a face in, by bisection, for as long as no more than the stray share of a weight crosses it. */
static double draw_in(const struct survey *survey, const struct lump *all, int face, enum weight weight)
{
    double outer = all->faces[face], inner = -all->faces[(face + 3) % FACES];
    for (int step = 0; step < BISECTIONS; step++) {
        double middle = (inner + outer) / 2, beyond = 0;
        for (const struct lump *lump = survey->lumps.items, *end = lump + survey->lumps.count; lump < end;
             lump++)
            beyond += lump->faces[face] > middle && !lump->of_hall ? lump->weights[weight] : 0;
        if (beyond > stray_shares[weight] * all->weights[weight])
            inner = middle;
        else
            outer = middle;
    }
    return outer;
}

/* Where there is nothing but stone, that is the core. */
static struct lump find_core(const struct survey *survey)
{
    struct lump detector = nothing, hall = nothing, core = nothing;
    for (size_t i = 0; i < survey->lumps.count; i++)
        merge(survey->lumps.items[i].of_hall ? &hall : &detector, &survey->lumps.items[i]);
    for (int weight = 0; weight < WEIGHT_COUNT; weight++)
        for (int face = 0; face < FACES && detector.weights[weight] > 0; face++)
            core.faces[face] = max_of(core.faces[face], draw_in(survey, &detector, face, weight));
    return detector.weights[WEIGHT_PLACEMENTS] > 0 ? core : hall;
}

/* Without a wall among it, stone is only a shield or a sample, and counts like other matter. */
static bool admit_stone(struct survey *survey, const struct lump *core)
{
    double longest = 0;
    for (size_t i = 0; i < survey->lumps.count; i++)
        if (survey->lumps.items[i].of_hall)
            longest = max_of(longest, longest_side(&survey->lumps.items[i]));
    if (longest == 0 || longest > WALL_SIZE * second_side(core))
        return false;
    for (size_t i = 0; i < survey->lumps.count; i++)
        survey->lumps.items[i].of_hall = false;
    return true;
}

static struct bounds frame_of(struct survey *survey)
{
    struct lump core = find_core(survey);
    if (admit_stone(survey, &core))
        core = find_core(survey);
    struct lump frame = core;
    double reach = REACH * longest_side(&core);
    for (size_t i = 0; i < survey->lumps.count; i++) {
        const double *faces = survey->lumps.items[i].faces;
        bool near = !survey->lumps.items[i].of_hall;
        for (int face = 0; face < FACES; face++)
            near = near && faces[face] <= core.faces[face] + reach;
        if (near)
            merge(&frame, &survey->lumps.items[i]);
    }
    const double *faces = frame.faces;
    return (struct bounds){{-faces[3], -faces[4], -faces[5]}, {faces[0], faces[1], faces[2]}};
}

bool frame_find(const struct scene *scene, uint32_t volume, struct bounds *frame, struct error *err)
{
    struct survey survey = {.scene = scene, .model = scene_model(scene)};
    bool ok = take_apart(&survey, volume);
    *frame = frame_of(&survey);
    if (bounds_is_empty(*frame))
        *frame = (struct bounds){{-1, -1, -1}, {1, 1, 1}};
    free(survey.pieces.items);
    free(survey.lumps.items);
    return ok || error_no_memory(err);
}
