#include "gpu/builder/node.h"

#include "gpu/builder/polar.h"
#include "gpu/builder/runs.h"
#include "gpu/builder/steps.h"

enum { MAX_SURVEYED_OPS = 2048, MAX_SLANTS_TRIED = 12 };
enum { PLANES_IN_A_STEP = 4, OP_COST = 2, SEARCH_COST = 256, WALK_COST = 256 }; /* as in a node's `cost` */

#define SLIVER 1e-5    /* of its reach: what cuts leave so thin, single precision may miss */
#define THIN_TUBE 0.02 /* a wall, over the radius */

static bool is_rigid(const struct quad64 *frame)
{
    for (int i = 0; i < 3 * FRAME_QUADS; i++) {
        struct quad64 a = frame[i / 3], b = frame[i % 3];
        if (fabs(a.x * b.x + a.y * b.y + a.z * b.z - (i / 3 == i % 3)) > 1e-6)
            return false;
    }
    return true;
}

/* Returns its cost. Beams are grown in the node's own lengths, so its frames must be rigid. */
static uint32_t survey_program(const struct tables *tables, uint32_t first_op, bool *takes_beams)
{
    uint32_t count = 0, cost = 0;
    for (const struct op *op = tables->ops.items + first_op; op->code != OP_STOP && count < MAX_SURVEYED_OPS;
         op++, count++) {
        *takes_beams &=
            !op_is_shell(op->code) || op->frame == NO_INDEX || is_rigid(tables->quads.items + op->frame);
        cost += op->code == OP_TORUS || op->code == OP_TWIST || op->code == OP_MESH ? SEARCH_COST
                : op->code < OP_GUARD                                               ? OP_COST
                                                                                    : 0;
    }
    *takes_beams &= count < MAX_SURVEYED_OPS;
    return cost;
}

struct slant {
    struct vec3 normal;
    double width;
    int tries;
};

static void try_slant(struct slant *best, const struct csg_node *whole, struct vec3 normal)
{
    double width = csg_support(whole, normal) + csg_support(whole, vec3_scale(normal, -1));
    best->tries++;
    if (width < best->width)
        *best = (struct slant){normal, width, best->tries};
}

/* Among the faces of an intersection's operands, for one across which it is thinner still. */
static void find_slant(const struct tables *tables, const struct csg_node *whole, const struct csg_node *node,
                       struct slant *best)
{
    for (const struct csg_node *child = node->kind == CSG_INTERSECTION && !node->hull ? node->first : NULL;
         child && best->tries < MAX_SLANTS_TRIED; child = child->next)
        if (!child->negative)
            find_slant(tables, whole, child, best);
    if (!node->hull || !node->hull->point_count || !node->transform->rigid)
        return;
    const struct affine *map = &node->transform->to_solid;
    for (int i = 0; i < 3 && node->transform->frame != NO_INDEX; i++)
        try_slant(best, whole, affine_direction(map, AFFINE_IDENTITY.row[i]));
    for (uint32_t i = 0; i < node->hull->plane_count && best->tries < MAX_SLANTS_TRIED; i++) {
        struct quad64 plane = tables->quads.items[node->hull->first_plane + i];
        try_slant(best, whole, affine_direction(map, (struct vec3){plane.x, plane.y, plane.z}));
    }
}

static void set_plate(const struct tables *tables, const struct csg_node *csg, struct draw_node *node)
{
    int axis = solids_thinnest_axis(csg);
    node->plate[axis] = 1;
    node->plate_middle = node->centre[axis];
    struct slant slant = {.width = vec3_axis(bounds_half(csg->bounds), axis)};
    find_slant(tables, csg, csg, &slant);
    for (int k = 0; k < 3; k++)
        node->slant[k] = (float)vec3_axis(slant.normal, k);
}

struct draw_node node_outline(const struct scene *scene, uint32_t volume, const struct csg_node *piece,
                              struct bounds box)
{
    const struct solid *solid = scene_solid(scene, volume);
    double slop = 2 * CUTS_NEGLIGIBLE * solid->thinnest + 8 * CUTS_QUANTUM;
    struct draw_node node =
        runs_node_of(box, bounds_reach(piece->bounds, (struct vec3){0}), slop + 1e-6 * solid->excess);
    struct bounds polar = polar_bounds(piece, &AFFINE_IDENTITY, 1);
    double margin = node.half[0] - bounds_half(box).x;
    node.slop = (float)slop;
    node.bore = (float)max_of(0, polar.min.x - 2 * margin);
    node.radius = (float)min_of(node.radius, polar.max.x + 2 * margin);
    node.reach += (float)solid->excess;
    set_plate(&scene->tables, piece, &node);
    return node;
}

static void set_shell(const struct tables *tables, const struct csg_node *csg, struct draw_node *node)
{
    struct op op = tables->ops.items[node->first_op];
    struct quad64 first = tables->quads.items[op.at];
    node->code = (uint8_t)op.code;
    node->count = op.count;
    node->at = op.at;
    node->first_quad = (struct quad32){(float)first.x, (float)first.y, (float)first.z, (float)first.w};
    node->is_plate = solids_is_plate(csg);
    node->sparse = node->bore > 0.3 * node->radius ||
                   (op.code == OP_TUBE ? op.count > 0 : csg->kind == CSG_INTERSECTION);
    if (op.code == OP_TUBE && first.z - first.w < THIN_TUBE * first.z)
        node->wall = (float)((first.z - first.w) * (first.z + first.w));
}

void node_finish(struct scene *scene, const struct node_source *source, struct draw_node *node)
{
    struct tables *tables = &scene->tables;
    const struct solid *solid = scene_solid(scene, source->volume);
    const struct csg_node *csg = source->piece.node;
    size_t ops_before = tables->ops.count, quads_before = tables->quads.count;
    bool walks = source->record != NO_INDEX;
    struct trimmed trimmed;
    trimmed_write(scene, source->piece, source->trimming, !walks, &trimmed);
    if (tables->out_of_memory)
        return;
    struct vec3 half = bounds_half(trimmed.box);
    node->is_thin = solid->thin || (trimmed.first_op != source->piece.first_op &&
                                    min_of(half.x, min_of(half.y, half.z)) < SLIVER * node->reach);
    node->first_op = trimmed.first_op;
    node->record = source->record;
    node->one_shell = !walks && csg->one_op && op_is_shell(csg->op.code) && csg->op.frame == NO_INDEX;
    node->sparse = node->takes_beams = true;
    if (node->one_shell)
        set_shell(tables, csg, node);
    uint32_t cost = survey_program(tables, node->first_op, &node->takes_beams);
    for (uint32_t i = 0; i < trimmed.cut_count; i++) {
        cost += survey_program(tables, trimmed.cuts[i].written.first_op, &node->takes_beams);
        node->has_stake |= trimmed.cuts[i].written.tag_index != NO_INDEX;
    }
    if (node->one_shell && !trimmed.cut_count) {
        node->kind = DRAW_SIMPLE;
        node->cost = (uint16_t)min_of(UINT16_MAX, 1 + floor((double)node->count / (2 * PLANES_IN_A_STEP)));
        return;
    }
    node->first_step = (uint32_t)tables->draw_steps.count;
    uint32_t steps = walks ? 0 : steps_write(tables, &trimmed);
    node->kind = walks ? DRAW_WALK : steps ? DRAW_FLAT : DRAW_COMPOSITE;
    node->cost = (uint16_t)min_of(UINT16_MAX, steps ? steps : cost + (walks ? WALK_COST : 0));
    if (steps) {
        /* The steps have their own copy of all that trimming wrote. */
        node->first_op = source->piece.first_op;
        tables->ops.count = ops_before;
        tables->quads.count = quads_before;
        return;
    }
    node->first_cut = (uint32_t)tables->draw_cuts.count;
    node->cut_count = trimmed.cut_count;
    for (uint32_t i = 0; i < trimmed.cut_count; i++)
        tables->out_of_memory |= !ARRAY_PUSH(tables->draw_cuts, trimmed.cuts[i].written);
}
