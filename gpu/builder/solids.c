#include "gpu/builder/solids.h"

#include <stdlib.h>

#include "gpu/builder/program.h"
#include "gpu/builder/shapes.h"
#include "gpu/scene.h"

#define FAINT_WALL 1e-6  /* of the operands' reach */
#define FAINT_SOLID 1e-3 /* likewise */
#define OPERAND_STEPS 4  /* roundings on the way into an operand; so many are allowed for in any solid */
#define MAX_EXCESS 1e9   /* mm: enough to rule out single precision, and no threat to double */

static shape_maker *const MAKERS[] = {
    [SHAPE_BOX] = box_part,
    [SHAPE_ARB8] = arb8_part,
    [SHAPE_TET] = tet_part,
    [SHAPE_POLYCONE] = polycone_part,
    [SHAPE_OUTLINE] = outline_part,
    [SHAPE_CUT_TUBE] = cut_tube_part,
    [SHAPE_SPHERE] = sphere_part,
    [SHAPE_TORUS] = torus_part,
    [SHAPE_ELTUBE] = eltube_part,
    [SHAPE_ELLIPSOID] = ellipsoid_part,
    [SHAPE_ELCONE] = elcone_part,
    [SHAPE_PARABOLOID] = paraboloid_part,
    [SHAPE_HYPE] = hype_part,
    [SHAPE_XTRU] = xtru_part,
    [SHAPE_TWISTED_TRAP] = twisted_trap_part,
    [SHAPE_TWISTED_TUBE] = twisted_tube_part,
};

static const struct stance AT_REST = {{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {0, 0, 0}}, NO_INDEX, true};

/* A Boolean whose operands are being made. */
struct open_boolean {
    const struct shape *shape;
    const struct stance *stance;
    size_t done;
    struct part *part;
};

struct maker {
    const struct model *model;
    struct workshop shop;
    struct solid *solids;       /* for each shape */
    struct mesh_nodes **meshes; /* likewise */
    ARRAY(struct open_boolean) stack;
};

static bool is_boolean(const struct shape *shape)
{
    return shape->kind == SHAPE_UNION || shape->kind == SHAPE_SUBTRACTION ||
           shape->kind == SHAPE_INTERSECTION;
}

static struct part *plain_part(struct maker *maker, uint32_t index)
{
    const struct shape *shape = &maker->model->shapes.items[index];
    if (shape->kind == SHAPE_EMPTY)
        return NULL;
    if (shape->kind != SHAPE_MESH)
        return MAKERS[shape->kind](&maker->shop, shape);
    if (!maker->meshes[index])
        maker->meshes[index] = workshop_take(&maker->shop, 1, sizeof(struct mesh_nodes));
    return maker->meshes[index] ? mesh_part(&maker->shop, shape, maker->meshes[index]) : NULL;
}

static void add_operand(struct workshop *shop, struct open_boolean *boolean, struct part *operand)
{
    if (boolean->done++ == 0 || boolean->shape->kind == SHAPE_UNION)
        boolean->part = part_join(shop, boolean->part, operand);
    else if (boolean->shape->kind == SHAPE_SUBTRACTION)
        boolean->part = part_subtract(shop, boolean->part, operand);
    else
        boolean->part = part_meet(shop, boolean->part, operand);
}

/* Writes out a tree of Booleans, with a stack of its own: a chain may be many thousands long. */
static struct part *make_part(struct maker *maker, uint32_t index)
{
    struct workshop *shop = &maker->shop;
    maker->stack.count = 0;
    while (!workshop_is_full(shop)) {
        const struct shape *shape = &maker->model->shapes.items[index];
        struct part *part = NULL;
        if (is_boolean(shape) && shape->boolean.count) {
            shop->primitives += shape->boolean.count == 1; /* work that no new primitive accounts for */
            shop->tables->out_of_memory |=
                !ARRAY_PUSH(maker->stack, (struct open_boolean){shape, shop->stance, 0, NULL});
        } else {
            part = is_boolean(shape) ? NULL : plain_part(maker, index);
            shop->primitives += !part;
            for (; maker->stack.count; maker->stack.count--) {
                struct open_boolean *top = &maker->stack.items[maker->stack.count - 1];
                add_operand(shop, top, part);
                if (top->done < top->shape->boolean.count)
                    break;
                part = top->part;
            }
        }
        if (!maker->stack.count)
            return part;
        const struct open_boolean *top = &maker->stack.items[maker->stack.count - 1];
        shop->stance = top->stance;
        workshop_move(shop, &top->shape->boolean.operands[top->done].to_parent);
        index = top->shape->boolean.operands[top->done].shape;
    }
    return NULL;
}

/* After its daughters' solids. */
static struct part *make_envelope(struct maker *maker, const struct volume *assembly)
{
    const struct model *model = maker->model;
    struct bounds whole = BOUNDS_EMPTY;
    for (uint32_t i = 0; i < assembly->daughter_count; i++) {
        const struct placement *daughter = &model->placements.items[assembly->first_daughter + i];
        const struct part *part = maker->solids[model->volumes.items[daughter->volume].shape].part;
        whole = bounds_union(whole, part_bounds(part, &daughter->to_mother));
    }
    if (bounds_is_empty(whole))
        return NULL;
    struct affine centred = AFFINE_IDENTITY;
    centred.shift = bounds_centre(whole);
    workshop_move(&maker->shop, &centred);
    return box_part(&maker->shop, &(struct shape){.kind = SHAPE_BOX, .box = bounds_half(whole)});
}

static void judge_rounding(const struct workshop *shop, struct solid *solid)
{
    if (!solid->part)
        return;
    struct bounds box = solid->part->bounds;
    double beyond = shop->reach - OPERAND_STEPS * bounds_reach(box, (struct vec3){0});
    solid->excess = min_of(OPERAND_STEPS * max_of(0, beyond), MAX_EXCESS);
    solid->faint = shop->thinnest < FAINT_WALL * shop->reach ||
                   vec3_length(bounds_half(box)) < FAINT_SOLID * shop->reach;
}

static bool make_solid(struct maker *maker, const struct volume *volume, struct error *err)
{
    const struct shape *shape = &maker->model->shapes.items[volume->shape];
    struct solid *solid = &maker->solids[volume->shape];
    const char *name = shape->name ? shape->name : "";
    maker->shop.stance = &AT_REST;
    maker->shop.reach = 0;
    maker->shop.thinnest = INFINITY;
    struct part *part =
        shape->kind == SHAPE_ENVELOPE ? make_envelope(maker, volume) : make_part(maker, volume->shape);
    if (maker->shop.tables->out_of_memory)
        return error_no_memory(err);
    if (workshop_is_full(&maker->shop)) {
        error_set(err, ERROR_TOO_LARGE,
                  "with solid '%s' the solids pass the limit of %d primitives, counting each use of "
                  "a Boolean's operand and each section",
                  name, SCENE_MAX_PRIMITIVES);
    } else if (part && part->height > SCENE_MAX_BOOLEAN_DEPTH) {
        error_set(err, ERROR_TOO_LARGE,
                  "solid '%s' alternates between unions and cuts more than %d times, the limit", name,
                  SCENE_MAX_BOOLEAN_DEPTH);
    } else if (part && !(bounds_reach(part->bounds, (struct vec3){0}) < 10 * MODEL_MAX_LENGTH)) {
        error_set(err, ERROR_GEOMETRY, "solid '%s' reaches beyond %g mm, the limit", name, MODEL_MAX_LENGTH);
    } else {
        *solid = (struct solid){part, program_write(maker->shop.tables, part), .made = true};
        judge_rounding(&maker->shop, solid);
        return !maker->shop.tables->out_of_memory || error_no_memory(err);
    }
    return error_locate(err, shape->source.file, shape->source.line);
}

bool solids_build(const struct model *model, struct solid *solids, struct arena *arena, struct tables *tables,
                  struct error *err)
{
    struct maker maker = {.model = model, .shop = {.arena = arena, .tables = tables}, .solids = solids};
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
