/* Trimmed bounds of a volume's content. The tree is split into parts, each a box weighted by its placements
 * and by its volume. Gas has no volume, and the stone of a hall no weight at all. The core is a box that
 * holds all but a few per cent of both weights, which leaves out a long beam line. The result adds each part
 * near the core. Where a hall is dug into the ground, nothing outside it counts. */
#include "api/index/content_bounds.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/trimmed_bounds.h"

#define GAS_DENSITY 0.01  /* g/cm3: anything lighter does not show beside a solid */
#define STONE_DENSITY 1.0 /* g/cm3: a lighter mineral is an aerogel or a foam */
#define REACH 0.3         /* of the core's longest side: how far beyond it a part of the detector may go */
#define WALL_SIZE 2.0     /* of the core's second longest side: stone that is longer is a wall */

enum {
    MAX_PIECES = 4096, /* but one that holds most of the placements is always opened */
    BISECTIONS = 20,
    FACES = 6,
};

enum weight { WEIGHT_PLACEMENTS, WEIGHT_VOLUME, WEIGHT_COUNT };

/* The share of each that may cross a face of the core. */
static const double stray_shares[WEIGHT_COUNT] = {0.02, 0.05};

struct placed_volume {
    uint32_t volume;
    struct affine to_top;
};

struct weighted_box {
    double faces[FACES]; /* of its box, each measured outwards: x, y and z, and then -x, -y and -z */
    double weights[WEIGHT_COUNT];
    bool of_hall; /* and so without weight */
};

static const struct weighted_box nothing = {
    .faces = {-INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY}};

struct content_search {
    const struct scene *scene;
    const struct model *model;
    struct bounds top;          /* nothing outside it counts */
    struct weighted_box ground; /* the outermost stone that holds most of the placements, or nothing */
    struct weighted_box cavern; /* the outermost gas in that which does, or nothing */
    ARRAY(struct placed_volume) pieces; /* level by level */
    ARRAY(struct weighted_box) parts;
};

/* Concrete, rock and soil are mostly oxides of silicon and calcium. */
static bool is_stone(const struct material *material)
{
    double oxygen = 0, silicon_and_calcium = 0;
    for (size_t i = 0; i < material->constituent_count; i++) {
        const struct constituent *part = &material->constituents[i];
        oxygen += part->z == 8 ? part->mass_fraction : 0;
        silicon_and_calcium += part->z == 14 || part->z == 20 ? part->mass_fraction : 0;
    }
    static const char *const words[] = {"concrete", "rock", "soil", "dirt", "earth"};
    bool stone = material->density > STONE_DENSITY && oxygen > 0.3 && silicon_and_calcium > 0.2;
    for (size_t i = 0; i < COUNT(words); i++)
        stone = stone || strcasestr(material->name, words[i]);
    return stone;
}

static const struct material *material_of(const struct content_search *search, uint32_t volume)
{
    return &search->model->materials.items[search->model->volumes.items[volume].material];
}

/* `placements` is 1 for a piece whose daughters are parts of their own. */
static struct weighted_box box_of(const struct content_search *search, const struct placed_volume *piece,
                                  double placements)
{
    struct bounds box = trimmed_bounds(search->scene, piece->volume, &piece->to_top, search->top);
    if (bounds_is_empty(box))
        return nothing;
    const struct material *material = material_of(search, piece->volume);
    struct vec3 size = vec3_sub(box.max, box.min);
    bool is_gas = placements == 1 && material->density < GAS_DENSITY;
    return (struct weighted_box){
        .faces = {box.max.x, box.max.y, box.max.z, -box.min.x, -box.min.y, -box.min.z},
        .weights = {placements, is_gas ? 0 : size.x * size.y * size.z},
        .of_hall = placements == 1 && is_stone(material),
    };
}

static void merge(struct weighted_box *part, const struct weighted_box *other)
{
    for (int face = 0; face < FACES; face++)
        part->faces[face] = max_of(part->faces[face], other->faces[face]);
    for (int weight = 0; weight < WEIGHT_COUNT; weight++)
        part->weights[weight] += other->weights[weight];
}

static bool is_something(const struct weighted_box *part)
{
    return part->weights[WEIGHT_PLACEMENTS] > 0;
}

static bool add_part(struct content_search *search, struct weighted_box part)
{
    return !is_something(&part) || ARRAY_PUSH(search->parts, part);
}

static struct placed_volume daughter_of(const struct content_search *search,
                                        const struct placed_volume *mother, uint32_t index)
{
    const struct model *model = search->model;
    const struct placement *daughter =
        &model->placements.items[model->volumes.items[mother->volume].first_daughter + index];
    return (struct placed_volume){daughter->volume, affine_compose(&mother->to_top, &daughter->to_mother)};
}

/* Of more daughters than there may be pieces, each run makes one part, and another of its stone. */
static bool add_in_runs(struct content_search *search, const struct placed_volume *mother, uint32_t count)
{
    for (uint32_t first = 0, length = count / MAX_PIECES + 1; first < count; first += length) {
        struct weighted_box runs[2] = {nothing, nothing};
        runs[1].of_hall = true;
        for (uint32_t i = first; i < first + length && i < count; i++) {
            struct placed_volume piece = daughter_of(search, mother, i);
            struct weighted_box part = box_of(search, &piece, scene_placements(search->scene, piece.volume));
            merge(&runs[part.of_hall], &part);
        }
        if (!add_part(search, runs[0]) || !add_part(search, runs[1]))
            return false;
    }
    return true;
}

static bool open_piece(struct content_search *search, const struct placed_volume *piece, uint32_t count)
{
    if (count > MAX_PIECES)
        return add_in_runs(search, piece, count);
    for (uint32_t i = 0; i < count; i++)
        if (!ARRAY_PUSH(search->pieces, daughter_of(search, piece, i)))
            return false;
    return true;
}

/* Is given, from the top down, the pieces that hold most of the placements. */
static void note_surroundings(struct content_search *search, const struct placed_volume *piece)
{
    const struct material *material = material_of(search, piece->volume);
    if (!is_something(&search->ground) && is_stone(material))
        search->ground = box_of(search, piece, 1);
    else if (is_something(&search->ground) && !is_something(&search->cavern) &&
             material->density < GAS_DENSITY)
        search->cavern = box_of(search, piece, 1);
}

/* The world, or a gas, is only an envelope once it has been opened, and is no part. */
static bool split_tree(struct content_search *search, uint32_t top)
{
    if (!ARRAY_PUSH(search->pieces, (struct placed_volume){top, AFFINE_IDENTITY}))
        return false;
    for (size_t i = 0; i < search->pieces.count; i++) {
        struct placed_volume piece = search->pieces.items[i];
        uint32_t daughters = search->model->volumes.items[piece.volume].daughter_count;
        double placements = scene_placements(search->scene, piece.volume);
        bool holds_most = 2 * placements > scene_placements(search->scene, top);
        bool opens = daughters > 0 && (holds_most || search->pieces.count + daughters <= MAX_PIECES);
        bool envelope =
            piece.volume == search->model->world || material_of(search, piece.volume)->density < GAS_DENSITY;
        if (opens && holds_most)
            note_surroundings(search, &piece);
        if (opens && !open_piece(search, &piece, daughters))
            return false;
        if (!(opens && envelope) && !add_part(search, box_of(search, &piece, opens ? 1 : placements)))
            return false;
    }
    return true;
}

static double side_of(const struct weighted_box *part, int axis)
{
    return part->faces[axis] + part->faces[axis + 3];
}

static double longest_side(const struct weighted_box *part)
{
    return max_of(side_of(part, 0), max_of(side_of(part, 1), side_of(part, 2)));
}

static double second_side(const struct weighted_box *part)
{
    double x = side_of(part, 0), y = side_of(part, 1);
    return max_of(min_of(x, y), min_of(max_of(x, y), side_of(part, 2)));
}

/* Moves a face inwards, by bisection, for as long as no more than the stray share of a weight crosses it. */
static double shrink_face(const struct content_search *search, const struct weighted_box *all, int face,
                          enum weight weight)
{
    double outer = all->faces[face], inner = -all->faces[(face + 3) % FACES];
    for (int step = 0; step < BISECTIONS; step++) {
        double middle = (inner + outer) / 2, beyond = 0;
        for (const struct weighted_box *part = search->parts.items, *end = part + search->parts.count;
             part < end; part++)
            beyond += part->faces[face] > middle && !part->of_hall ? part->weights[weight] : 0;
        if (beyond > stray_shares[weight] * all->weights[weight])
            inner = middle;
        else
            outer = middle;
    }
    return outer;
}

/* Where there is nothing but stone, that is the core. */
static struct weighted_box find_core(const struct content_search *search)
{
    struct weighted_box detector = nothing, hall = nothing, core = nothing;
    for (size_t i = 0; i < search->parts.count; i++)
        merge(search->parts.items[i].of_hall ? &hall : &detector, &search->parts.items[i]);
    for (int weight = 0; weight < WEIGHT_COUNT; weight++)
        for (int face = 0; face < FACES && detector.weights[weight] > 0; face++)
            core.faces[face] = max_of(core.faces[face], shrink_face(search, &detector, face, weight));
    return is_something(&detector) ? core : hall;
}

/* Without a wall among it, stone is only a shield or a sample, and counts like other matter. */
static bool admit_stone(struct content_search *search, const struct weighted_box *core)
{
    double longest = 0;
    for (size_t i = 0; i < search->parts.count; i++)
        if (search->parts.items[i].of_hall)
            longest = max_of(longest, longest_side(&search->parts.items[i]));
    if (longest == 0 || longest > WALL_SIZE * second_side(core))
        return false;
    for (size_t i = 0; i < search->parts.count; i++)
        search->parts.items[i].of_hall = false;
    return true;
}

/* Stone is the ground only if it is longer than all else together, and much longer than its cavern. */
static void drop_buildings(struct content_search *search)
{
    struct weighted_box others = nothing;
    for (size_t i = 0; i < search->parts.count; i++)
        if (!search->parts.items[i].of_hall)
            merge(&others, &search->parts.items[i]);
    if (!is_something(&search->cavern) ||
        longest_side(&search->ground) <
            max_of(longest_side(&others), WALL_SIZE * second_side(&search->cavern)))
        return;
    for (struct weighted_box *part = search->parts.items; part < search->parts.items + search->parts.count;
         part++)
        for (int face = 0; face < FACES; face++)
            part->of_hall |= part->faces[face] <= -search->cavern.faces[(face + 3) % FACES];
}

static struct bounds content_of(struct content_search *search)
{
    drop_buildings(search);
    struct weighted_box core = find_core(search);
    if (admit_stone(search, &core))
        core = find_core(search);
    struct weighted_box content = core;
    double reach = REACH * longest_side(&core);
    for (size_t i = 0; i < search->parts.count; i++) {
        const double *faces = search->parts.items[i].faces;
        bool near = !search->parts.items[i].of_hall;
        for (int face = 0; face < FACES; face++)
            near = near && faces[face] <= core.faces[face] + reach;
        if (near)
            merge(&content, &search->parts.items[i]);
    }
    const double *faces = content.faces;
    return (struct bounds){{-faces[3], -faces[4], -faces[5]}, {faces[0], faces[1], faces[2]}};
}

bool content_bounds_find(const struct scene *scene, uint32_t volume, struct bounds *content,
                         struct error *err)
{
    struct content_search search = {scene, scene_model(scene), scene_bounds(scene, volume, NULL),
                                    .ground = nothing, .cavern = nothing};
    bool ok = split_tree(&search, volume);
    *content = content_of(&search);
    if (bounds_is_empty(*content))
        *content = (struct bounds){{-1, -1, -1}, {1, 1, 1}};
    free(search.pieces.items);
    free(search.parts.items);
    return ok || error_no_memory(err);
}
