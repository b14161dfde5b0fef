#include "gpu/builder/cuts.h"

#include "gpu/base/random.h"
#include "gpu/builder/containment.h"
#include "gpu/builder/separation.h"
#include "gpu/probe.h"

enum { FEW_SIBLING_PROOFS = 40, MAX_SIBLING_PROOFS = 1500, MAX_PIECES_TRIED = 48 };

/* Files have few digits, so volumes that are meant to touch overlap a little. Such a cut is left out, and its
 * depth goes into the error estimate. It must be slight beside the thinnest wall, and not far above the
 * rounding of rays. */
#define SLIGHT_OF_WALL 3e-5
#define SLIGHT_OF_REACH 1e-6
#define SLIGHTER 0.05 /* containment is proved or not, so its depth is known only in steps */

static bool is_apart(const struct scene *scene, const struct csg_node *target, const struct csg_node *cutter,
                     const struct cut *cut, double depth)
{
    return separation_overlap_bound(&scene->tables, cutter, target, &cut->to_cutter, depth) <= depth;
}

static bool is_within(const struct scene *scene, const struct csg_node *target, const struct cut *cut,
                      double depth)
{
    return containment_prove(&scene->tables, target, cut->piece.node, &cut->to_cutter, depth);
}

/* How deep the cut may reach into the target: 0 if that is negligible, and INFINITY if it is more than
 * slight. */
static double depth_taken(const struct scene *scene, struct cut_target target, const struct cut *cut)
{
    double negligible = CUTS_NEGLIGIBLE * target.thinnest;
    double slight = min_of(SLIGHT_OF_WALL * target.thinnest,
                           SLIGHT_OF_REACH * bounds_reach(target.node->bounds, (struct vec3){0}));
    if (!cut->inside) {
        double depth = separation_overlap_bound(&scene->tables, cut->piece.node, target.node, &cut->to_cutter,
                                                negligible);
        return depth <= negligible ? 0 : depth <= slight ? depth : INFINITY;
    }
    if (is_within(scene, target.node, cut, negligible))
        return 0;
    if (!is_within(scene, target.node, cut, slight))
        return INFINITY;
    return is_within(scene, target.node, cut, SLIGHTER * slight) ? SLIGHTER * slight : slight;
}

/* One piece is quicker to ask than the whole. */
static void narrow(const struct scene *scene, struct cut_target target, struct cut *cut)
{
    struct pieces pieces = scene_solid(scene, cut->volume)->pieces;
    if (cut->piece.node != scene_solid(scene, cut->volume)->node || pieces.count > MAX_PIECES_TRIED)
        return;
    const struct piece *near = NULL;
    for (const struct piece *piece = pieces.items; piece && piece < pieces.items + pieces.count; piece++) {
        if (is_apart(scene, target.node, piece->node, cut, CUTS_NEGLIGIBLE * target.thinnest))
            continue;
        if (near)
            return;
        near = piece;
    }
    cut->piece = near ? *near : cut->piece;
}

/* A solid of revolution is the same however it is turned about its axis. Turning it to face the target gives
 * like volumes all round it the same cut, and so one node. */
static void face_target(const struct scene *scene, struct cut *cut)
{
    const struct shape *shape = &scene->model->shapes.items[scene->model->volumes.items[cut->volume].shape];
    if (shape->kind != SHAPE_POLYCONE || shape->polycone.sides || shape->polycone.phi.delta < 2 * PI)
        return;
    const struct affine *map = &cut->to_cutter;
    const struct point2 ways[] = {
        {map->shift.x, map->shift.y}, {map->row[0].x, map->row[1].x}, {map->row[0].y, map->row[1].y}};
    for (size_t i = 0; i < COUNT(ways); i++) {
        double length = hypot(ways[i].x, ways[i].y), c = ways[i].x / length, s = ways[i].y / length;
        if (length > 0.5) {
            cut->to_cutter =
                affine_compose(&(struct affine){{{c, s, 0}, {-s, c, 0}, {0, 0, 1}}, {0, 0, 0}}, map);
            return;
        }
    }
}

static void add(const struct scene *scene, struct cut_target target, struct cut cut, struct cut_list *list)
{
    if (list->overflows)
        return;
    double depth = depth_taken(scene, target, &cut);
    if (depth < INFINITY) {
        list->slop = max_of(list->slop, depth);
        return;
    }
    list->overflows = list->count == DRAW_MAX_CUTS;
    if (list->overflows)
        return;
    narrow(scene, target, &cut);
    face_target(scene, &cut);
    list->items[list->count++] = cut;
}

static struct cut cut_by(const struct scene *scene, uint32_t placement, uint32_t volume, uint32_t tag_index)
{
    const struct solid *solid = scene_solid(scene, volume);
    bool gives_way = scene->model->placements.items[placement].gives_way;
    return (struct cut){
        {solid->node, solid->first_op}, volume, gives_way ? NO_INDEX : tag_index, .inside = false};
}

void cuts_add_mother(const struct scene *scene, struct cut_target target, uint32_t placement, uint32_t mother,
                     struct cut_list *list)
{
    struct cut cut = cut_by(scene, placement, mother, mother);
    cut.inside = true;
    cut.to_cutter = scene->model->placements.items[placement].to_mother;
    add(scene, target, cut, list);
}

struct sibling_search {
    struct cut_list *list;
    uint32_t candidates[MAX_SIBLING_PROOFS];
    size_t count, most;
};

static bool note_candidate(void *context, uint32_t candidate)
{
    struct sibling_search *search = context;
    search->list->overflows |= search->count == search->most;
    if (!search->list->overflows)
        search->candidates[search->count++] = candidate;
    return !search->list->overflows;
}

size_t cuts_add_siblings(const struct scene *scene, struct cut_target target, uint32_t placement,
                         bool thorough, struct cut_list *list)
{
    struct sibling_search search;
    search.most = thorough ? MAX_SIBLING_PROOFS : FEW_SIBLING_PROOFS;
    search.list = list;
    search.count = 0;
    probe_candidates(scene, placement, note_candidate, &search);
    size_t tried = 0;
    for (const struct placement *placements = scene->model->placements.items;
         tried < search.count && !list->overflows; tried++) {
        uint32_t sibling = search.candidates[tried];
        struct cut cut =
            cut_by(scene, placement, placements[sibling].volume, scene_tag_index(scene, sibling));
        struct affine from_mother = affine_inverse(&placements[sibling].to_mother);
        cut.to_cutter = affine_compose(&from_mother, &placements[placement].to_mother);
        add(scene, target, cut, list);
    }
    return tried + (search.count - tried) / FEW_SIBLING_PROOFS;
}

void cuts_inherit(const struct scene *scene, struct cut_target target, struct cuts mothers,
                  const struct affine *to_mother, struct cut_list *list)
{
    for (uint32_t i = 0; i < mothers.count; i++) {
        struct cut cut = mothers.items[i];
        cut.tag_index = NO_INDEX;
        cut.to_cutter = affine_compose(&cut.to_cutter, to_mother);
        add(scene, target, cut, list);
    }
}

void cuts_add_for_piece(const struct scene *scene, uint32_t volume, uint32_t piece, struct cuts wholes,
                        struct cut_list *list)
{
    const struct solid *solid = scene_solid(scene, volume);
    const struct pieces *pieces = &solid->pieces;
    struct cut_target target = {pieces->items[piece].node, solid->thinnest};
    for (uint32_t i = 0; pieces->overlaps && i < pieces->overlaps[piece].count; i++)
        add(scene, target,
            (struct cut){pieces->items[pieces->overlaps[piece].earlier[i]], volume, NO_INDEX, false,
                         AFFINE_IDENTITY},
            list);
    for (uint32_t i = 0; i < wholes.count; i++)
        add(scene, target, wholes.items[i], list);
}

/* The offset keeps round numbers, which rounding scatters to both sides, away from the steps. */
static uint64_t mix(uint64_t hash, double value)
{
    struct random random = {hash +
                            (uint64_t)(int64_t)floor(max_of(-1e12, min_of(1e12, value)) * 1e5 + 0.371)};
    return random_bits(&random);
}

uint64_t cuts_hash(struct cuts cuts, uint64_t seed)
{
    uint64_t hash = mix(seed, 0);
    for (uint32_t i = 0; i < cuts.count; i++) {
        const struct cut *cut = &cuts.items[i];
        const struct affine *map = &cut->to_cutter;
        hash = mix(hash + 2 * (uint64_t)cut->volume + cut->inside,
                   map->shift.x + 0.618 * map->shift.y + 0.414 * map->shift.z);
        hash =
            mix(hash, map->row[0].x + 0.618 * map->row[0].y + 0.414 * map->row[1].z + 0.732 * map->row[2].z);
    }
    return hash;
}

bool cuts_match(const struct cut *known, struct cuts cuts, double reach)
{
    for (uint32_t i = 0; i < cuts.count; i++) {
        const struct cut *a = &known[i], *b = &cuts.items[i];
        double moved = vec3_length(vec3_sub(a->to_cutter.shift, b->to_cutter.shift));
        for (int k = 0; k < 3; k++)
            moved += reach * vec3_length(vec3_sub(a->to_cutter.row[k], b->to_cutter.row[k]));
        if (a->piece.node != b->piece.node || a->tag_index != b->tag_index || a->volume != b->volume ||
            a->inside != b->inside || !(moved <= CUTS_QUANTUM))
            return false;
    }
    return true;
}

struct draw_cut cuts_compile(const struct scene *scene, const struct cut *cut, bool turned)
{
    struct draw_cut compiled = {.first_op = cut->piece.first_op,
                                .tag_index = cut->tag_index,
                                .material = (uint16_t)scene->model->volumes.items[cut->volume].material,
                                .inside = cut->inside,
                                .is_mother = cut->inside,
                                .turned = turned};
    if (!turned)
        return compiled;
    double excess = scene_solid(scene, cut->volume)->excess;
    struct affine to_parent = affine_inverse(&cut->to_cutter);
    struct quad64 frame[FRAME_QUADS];
    tables_frame_set(frame, &to_parent);
    compiled.reach = (float)(vec3_length(to_parent.shift) + excess);
    compiled.radial_reach = (float)(hypot(cut->to_cutter.shift.x, cut->to_cutter.shift.y) + excess);
    compiled.tilt = (float)hypot(cut->to_cutter.row[2].x, cut->to_cutter.row[2].y);
    for (int i = 0; i < FRAME_QUADS; i++)
        compiled.frame[i] =
            (struct quad32){(float)frame[i].x, (float)frame[i].y, (float)frame[i].z, (float)frame[i].w};
    return compiled;
}
