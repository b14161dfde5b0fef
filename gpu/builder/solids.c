#include "gpu/builder/solids.h"

#include <stdlib.h>

#include "gpu/builder/program.h"
#include "gpu/builder/shapes.h"
#include "gpu/scene.h"

#define THIN_WALL 1e-6  /* of the operands' reach */
#define THIN_SOLID 1e-3 /* likewise */
#define OPERAND_STEPS 4 /* roundings on the way into an operand; so many are allowed for in any solid */
#define SURE_GAIN 100   /* its square leaves every chord of a solid to double precision */
#define MAX_EXCESS 1e9  /* mm: enough to rule out single precision, and no threat to double */

static shape_maker *const MAKERS[] = {
    [SHAPE_BOX] = shapes_box,
    [SHAPE_ARB8] = shapes_arb8,
    [SHAPE_TET] = shapes_tet,
    [SHAPE_POLYCONE] = shapes_polycone,
    [SHAPE_OUTLINE] = shapes_outline,
    [SHAPE_CUT_TUBE] = shapes_cut_tube,
    [SHAPE_SPHERE] = shapes_sphere,
    [SHAPE_TORUS] = shapes_torus,
    [SHAPE_ELTUBE] = shapes_eltube,
    [SHAPE_ELLIPSOID] = shapes_ellipsoid,
    [SHAPE_ELCONE] = shapes_elcone,
    [SHAPE_PARABOLOID] = shapes_paraboloid,
    [SHAPE_HYPE] = shapes_hype,
    [SHAPE_XTRU] = shapes_xtru,
    [SHAPE_TWISTED_TRAP] = shapes_twisted_trap,
    [SHAPE_TWISTED_TUBE] = shapes_twisted_tube,
};

static const struct csg_transform AT_REST = {{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {0, 0, 0}}, NO_INDEX, true};

/* A Boolean whose operands are being made. */
struct open_boolean {
    const struct shape *shape;
    const struct csg_transform *transform;
    size_t done;
    struct csg_node *node;
};

struct maker {
    const struct model *model;
    struct csg_builder csg;
    struct solid *solids;       /* for each shape */
    struct mesh_nodes **meshes; /* likewise */
    ARRAY(struct open_boolean) stack;
};

static bool is_boolean(const struct shape *shape)
{
    return shape->kind == SHAPE_UNION || shape->kind == SHAPE_SUBTRACTION ||
           shape->kind == SHAPE_INTERSECTION;
}

static struct csg_node *plain_csg(struct maker *maker, uint32_t index)
{
    const struct shape *shape = &maker->model->shapes.items[index];
    if (shape->kind == SHAPE_EMPTY)
        return NULL;
    if (shape->kind != SHAPE_MESH)
        return MAKERS[shape->kind](&maker->csg, shape);
    if (!maker->meshes[index])
        maker->meshes[index] = csg_allocate(&maker->csg, 1, sizeof(struct mesh_nodes));
    return maker->meshes[index] ? shapes_mesh(&maker->csg, shape, maker->meshes[index]) : NULL;
}

static void add_operand(struct csg_builder *csg, struct open_boolean *boolean, struct csg_node *operand)
{
    if (boolean->done++ == 0 || boolean->shape->kind == SHAPE_UNION)
        boolean->node = csg_union(csg, boolean->node, operand);
    else if (boolean->shape->kind == SHAPE_SUBTRACTION)
        boolean->node = csg_subtract(csg, boolean->node, operand);
    else
        boolean->node = csg_intersect(csg, boolean->node, operand);
}

/* Writes out a tree of Booleans, with a stack of its own: a chain may be many thousands long. */
static struct csg_node *make_csg(struct maker *maker, uint32_t index)
{
    struct csg_builder *csg = &maker->csg;
    maker->stack.count = 0;
    while (!csg_is_full(csg)) {
        const struct shape *shape = &maker->model->shapes.items[index];
        struct csg_node *node = NULL;
        if (is_boolean(shape) && shape->boolean.count) {
            csg->primitives += shape->boolean.count == 1; /* work that no new primitive accounts for */
            csg->tables->out_of_memory |=
                !ARRAY_PUSH(maker->stack, (struct open_boolean){shape, csg->transform, 0, NULL});
        } else {
            node = is_boolean(shape) ? NULL : plain_csg(maker, index);
            csg->primitives += !node;
            for (; maker->stack.count; maker->stack.count--) {
                struct open_boolean *top = &maker->stack.items[maker->stack.count - 1];
                add_operand(csg, top, node);
                if (top->done < top->shape->boolean.count)
                    break;
                node = top->node;
            }
        }
        if (!maker->stack.count)
            return node;
        const struct open_boolean *top = &maker->stack.items[maker->stack.count - 1];
        csg->transform = top->transform;
        csg_move(csg, &top->shape->boolean.operands[top->done].to_parent);
        index = top->shape->boolean.operands[top->done].shape;
    }
    return NULL;
}

/* After its daughters' solids. */
static struct csg_node *make_envelope(struct maker *maker, const struct volume *assembly)
{
    const struct model *model = maker->model;
    struct bounds whole = BOUNDS_EMPTY;
    for (uint32_t i = 0; i < assembly->daughter_count; i++) {
        const struct placement *daughter = &model->placements.items[assembly->first_daughter + i];
        const struct csg_node *node = maker->solids[model->volumes.items[daughter->volume].shape].node;
        whole = bounds_union(whole, csg_bounds(node, &daughter->to_mother));
    }
    if (bounds_is_empty(whole))
        return NULL;
    struct affine centred = AFFINE_IDENTITY;
    centred.shift = bounds_centre(whole);
    csg_move(&maker->csg, &centred);
    return shapes_box(&maker->csg, &(struct shape){.kind = SHAPE_BOX, .box = bounds_half(whole)});
}

static void judge_rounding(const struct csg_builder *csg, struct solid *solid)
{
    if (!solid->node)
        return;
    struct bounds box = solid->node->bounds;
    double beyond = csg->reach - OPERAND_STEPS * bounds_reach(box, (struct vec3){0});
    /* Squared: the tracer also takes a face's rate, and a quadric's terms, as they are in the operand's
     * frame. */
    double magnified = csg->reach * (csg->gain * min_of(csg->gain, SURE_GAIN) - 1);
    solid->excess = min_of(OPERAND_STEPS * max_of(0, beyond) + magnified, MAX_EXCESS);
    solid->thinnest = min_of(csg->thinnest, 2 * vec3_length(bounds_half(box)));
    solid->thin =
        csg->thinnest < THIN_WALL * csg->reach || vec3_length(bounds_half(box)) < THIN_SOLID * csg->reach;
}

static bool make_solid(struct maker *maker, const struct volume *volume, struct error *err)
{
    const struct shape *shape = &maker->model->shapes.items[volume->shape];
    struct solid *solid = &maker->solids[volume->shape];
    const char *name = shape->name ? shape->name : "";
    maker->csg.transform = &AT_REST;
    maker->csg.reach = 0;
    maker->csg.gain = 1;
    maker->csg.thinnest = INFINITY;
    struct csg_node *node =
        shape->kind == SHAPE_ENVELOPE ? make_envelope(maker, volume) : make_csg(maker, volume->shape);
    if (maker->csg.tables->out_of_memory)
        return error_no_memory(err);
    if (csg_is_full(&maker->csg)) {
        error_set(err, ERROR_TOO_LARGE,
                  "with solid '%s' the solids pass the limit of %d primitives, counting each use of "
                  "a Boolean's operand and each section",
                  name, SCENE_MAX_PRIMITIVES);
    } else if (node && node->height > SCENE_MAX_BOOLEAN_DEPTH) {
        error_set(err, ERROR_TOO_LARGE,
                  "solid '%s' alternates between unions and cuts more than %d times, the limit", name,
                  SCENE_MAX_BOOLEAN_DEPTH);
    } else if (node && !(bounds_reach(node->bounds, (struct vec3){0}) < 10 * MODEL_MAX_LENGTH)) {
        error_set(err, ERROR_GEOMETRY, "solid '%s' reaches beyond %g mm, the limit", name, MODEL_MAX_LENGTH);
    } else {
        *solid = (struct solid){node, program_write(maker->csg.tables, node), .made = true};
        judge_rounding(&maker->csg, solid);
        return !maker->csg.tables->out_of_memory || error_no_memory(err);
    }
    return error_locate(err, shape->source.file, shape->source.line);
}

bool solids_build(const struct model *model, struct solid *solids, struct arena *arena, struct tables *tables,
                  struct error *err)
{
    struct maker maker = {.model = model, .csg = {.arena = arena, .tables = tables}, .solids = solids};
    maker.meshes = (struct mesh_nodes **)calloc(model->shapes.count + 1, sizeof(struct mesh_nodes *));
    if (!maker.meshes)
        return error_no_memory(err);
    bool ok = true;
    for (size_t i = 0; ok && i < model->volumes.count; i++) {
        const struct volume *volume = &model->volumes.items[i];
        ok = solids[volume->shape].made || make_solid(&maker, volume, err);
    }
    free((void *)maker.meshes);
    free(maker.stack.items);
    return ok;
}

int solids_thinnest_axis(const struct csg_node *node)
{
    struct vec3 half = bounds_half(node->bounds);
    return half.x < min_of(half.y, half.z) ? 0 : half.y < half.z ? 1 : 2;
}

bool solids_is_plate(const struct csg_node *node)
{
    bool is_round = node->op.code == OP_TUBE || node->op.code == OP_CONE;
    return node->one_op && op_is_shell(node->op.code) && node->op.frame == NO_INDEX &&
           (!is_round || solids_thinnest_axis(node) == 2);
}
