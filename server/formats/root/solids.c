/* TGeoShapes as the model's solids: Booleans, scaled shapes and half-spaces, over the shapes of shapes.c.
 *
 * The model has only finite shapes. A half-space, or a Boolean that one leaves without an end, waits until a
 * finite operand cuts it or is cut by it. It is then made for that use, with each half-space as a box that
 * stands for it throughout that operand's bounding sphere. */
#include <stdlib.h>

#include "server/formats/root/reader.h"

struct root_solid {
    enum { SOLID_MET, SOLID_OPEN /* its operands are being made */, SOLID_MADE } state;
    uint32_t tag;
    const char *name, *type;
    enum shape_kind kind; /* of a Boolean */
    size_t operand_count;
    struct root_solid *operands[2];
    struct affine maps[2];
    struct vec3 point, normal; /* of a half-space, which lies behind the normal */
    double radius;             /* of a sphere about the origin that holds it; INFINITY if it has no end */
    const struct model_solid *made; /* NULL if it has no end */
    double shapes_per_use;          /* that making it takes, if it has no end; else 0 */
};

struct bounding_sphere {
    struct vec3 centre;
    double radius;
};

static struct root_solid *meet(struct root_reader *reader, uint32_t tag)
{
    struct root_solid *solid = root_memo_get(&reader->solid_memo, tag);
    if (!solid && (solid = root_memo_add(reader, &reader->solid_memo, tag, sizeof *solid)))
        solid->tag = tag;
    return solid;
}

static struct model_solid *define(struct root_reader *reader, const struct root_solid *solid)
{
    return model_failed(reader->builder)
               ? NULL
               : model_define(reader->builder, MODEL_SITE(solid->type, reader->builder->at), solid->name,
                              sizeof(struct model_solid));
}

static const struct model_solid *finish(struct root_reader *reader, struct model_solid *made,
                                        struct shape *shape)
{
    model_add_solid(reader->builder, made, shape);
    return root_end_definition(reader, &made->definition) ? made : NULL;
}

/* NULL if the builder has failed. */
static const struct model_solid *combine(struct root_reader *reader, const struct root_solid *solid,
                                         enum shape_kind kind, const struct operand *operands, size_t count)
{
    struct model_solid *made = define(reader, solid);
    struct shape shape = {.type = solid->type};
    shape_make_boolean(reader->builder, &shape, kind, operands, count);
    return made ? finish(reader, made, &shape) : NULL;
}

/* The least and the greatest factor of a map, which is rigid or scales along the axes. */
static struct point2 factors_of(const struct affine *map)
{
    double x = vec3_length(map->row[0]), y = vec3_length(map->row[1]), z = vec3_length(map->row[2]);
    return (struct point2){min_of(x, min_of(y, z)), max_of(x, max_of(y, z))};
}

static const struct model_solid *make_half_space(struct root_reader *reader, const struct root_solid *solid,
                                                 struct bounding_sphere region)
{
    double half = 1.01 * region.radius + 1; /* so that no other face of the box touches the sphere */
    double plane = vec3_dot(solid->normal, vec3_sub(solid->point, region.centre));
    struct vec3 w = solid->normal, across = fabs(w.x) < 0.5 ? (struct vec3){1, 0, 0} : (struct vec3){0, 1, 0};
    struct vec3 u = vec3_unit(vec3_cross(across, w)), v = vec3_cross(w, u);
    struct vec3 centre = vec3_add(region.centre, vec3_scale(w, max_of(-half, min_of(plane, half)) - half));
    struct shape box = {.kind = SHAPE_BOX, .type = solid->type, .box = {half, half, half}};
    struct model_solid *made = define(reader, solid);
    if (!made || !finish(reader, made, &box))
        return NULL;
    struct operand placed = {made->shape, {{{u.x, v.x, w.x}, {u.y, v.y, w.y}, {u.z, v.z, w.z}}, centre}};
    return combine(reader, solid, SHAPE_UNION, &placed, 1);
}

/* A finite solid that is the same as this one within the region. NULL if the builder has failed. */
/* NOLINTNEXTLINE(misc-no-recursion): at most ROOT_MAX_UNBOUNDED_DEPTH deep */
static const struct model_solid *make_within(struct root_reader *reader, const struct root_solid *solid,
                                             struct bounding_sphere region, int depth)
{
    if (depth > ROOT_MAX_UNBOUNDED_DEPTH) {
        model_fail_limit(reader->builder, root_site(reader),
                         "at \"%.160s\", Booleans of half-spaces alone nest deeper than the limit of %d",
                         solid->name, ROOT_MAX_UNBOUNDED_DEPTH);
        return NULL;
    }
    if (solid->operand_count == 0)
        return make_half_space(reader, solid, region);
    struct operand operands[2];
    for (size_t i = 0; i < solid->operand_count; i++) {
        const struct model_solid *made = solid->operands[i]->made;
        if (!made) {
            struct affine inwards = affine_inverse(&solid->maps[i]);
            struct bounding_sphere inner = {affine_point(&inwards, region.centre),
                                            region.radius / factors_of(&solid->maps[i]).x};
            made = make_within(reader, solid->operands[i], inner, depth + 1);
        }
        if (!made)
            return NULL;
        operands[i] = (struct operand){made->shape, solid->maps[i]};
    }
    return combine(reader, solid, solid->kind, operands, solid->operand_count);
}

/* After its operands. */
static void make_boolean(struct root_reader *reader, struct root_solid *solid)
{
    double radii[2] = {0, 0};
    double shapes = 0;
    for (size_t i = 0; i < solid->operand_count; i++) {
        radii[i] =
            factors_of(&solid->maps[i]).y * solid->operands[i]->radius + vec3_length(solid->maps[i].shift);
        shapes += solid->operands[i]->shapes_per_use;
    }
    solid->radius = solid->kind == SHAPE_UNION         ? max_of(radii[0], radii[1])
                    : solid->kind == SHAPE_SUBTRACTION ? radii[0]
                                                       : min_of(radii[0], radii[1]);
    if (!isfinite(solid->radius))
        solid->shapes_per_use = shapes + 1;
    else if ((reader->half_space_shapes += shapes) > ROOT_MAX_HALF_SPACE_SHAPES)
        model_fail_limit(reader->builder, root_site(reader),
                         "with \"%.160s\", the uses of half-spaces come to more than the limit of %d shapes",
                         solid->name, ROOT_MAX_HALF_SPACE_SHAPES);
    else
        solid->made = make_within(reader, solid, (struct bounding_sphere){{0, 0, 0}, solid->radius}, 0);
}

static void add_operand(struct root_reader *reader, struct root_solid *solid,
                        const struct root_object *holder, const char *shape, const char *matrix)
{
    struct affine *map = &solid->maps[solid->operand_count];
    solid->operands[solid->operand_count++] = meet(reader, root_object_required(holder, shape));
    *map = root_matrix(reader, root_object_pointer(holder, matrix));
    map->shift = vec3_scale(map->shift, reader->unit);
}

static void read_composite(struct root_reader *reader, struct root_solid *solid,
                           const struct root_object *object)
{
    struct root_object node;
    if (!root_object_open(&node, reader->stream, root_object_required(object, "fNode"), "TGeoBoolNode"))
        return;
    if (root_object_is(&node, "TGeoSubtraction")) {
        solid->kind = SHAPE_SUBTRACTION;
        solid->type = "TGeoSubtraction";
    } else if (root_object_is(&node, "TGeoIntersection")) {
        solid->kind = SHAPE_INTERSECTION;
        solid->type = "TGeoIntersection";
    } else if (root_object_is(&node, "TGeoUnion")) {
        solid->type = "TGeoUnion";
    } else {
        model_fail(reader->builder, root_site(reader), "its %.*s is no union, subtraction or intersection",
                   ROOT_SHOWN(node.class_name));
    }
    add_operand(reader, solid, &node, "fLeft", "fLeftMat");
    add_operand(reader, solid, &node, "fRight", "fRightMat");
}

static void read_half_space(struct root_reader *reader, struct root_solid *solid,
                            const struct root_object *object)
{
    solid->type = "TGeoHalfSpace";
    solid->radius = INFINITY;
    solid->shapes_per_use = 1;
    solid->point = vec3_scale(root_vector(reader, object, "fP"), reader->unit);
    solid->normal = vec3_unit(root_vector(reader, object, "fN"));
    if (fabs(vec3_length(solid->normal) - 1) > 1e-12)
        model_fail(reader->builder, root_site(reader), "its normal, fN, has no length");
}

static void make_primitive(struct root_reader *reader, struct root_solid *solid,
                           const struct root_object *object)
{
    struct shape shape = {0};
    struct operand moved = {.to_parent = AFFINE_IDENTITY};
    struct model_solid *made = define(reader, solid);
    if (!made)
        return;
    root_shape_read(reader, object, &shape, &moved.to_parent.shift);
    solid->made = finish(reader, made, &shape);
    if (!solid->made)
        return;
    moved.shape = made->shape;
    solid->type = shape.type;
    solid->radius = model_shape_radius(reader->builder, made->shape) + vec3_length(moved.to_parent.shift);
    if (vec3_length(moved.to_parent.shift) > 0)
        solid->made = combine(reader, solid, SHAPE_UNION, &moved, 1);
}

/* Many shapes have no name, and messages then give the volume's. */
static void read_solid(struct root_reader *reader, struct root_solid *solid, const char *volume)
{
    struct root_object object;
    char name[ROOT_MAX_NAME_BYTES + 1];
    if (!root_object_open(&object, reader->stream, solid->tag, "TGeoShape"))
        return;
    solid->name = *root_name_of(reader, &object, name) ? model_keep_string(reader->builder, name) : volume;
    solid->type = "shape";
    solid->kind = SHAPE_UNION;
    reader->builder->owner = (struct model_owner){solid->type, solid->name};
    if (root_text_is(object.class_name, "TGeoCompositeShape")) {
        read_composite(reader, solid, &object);
    } else if (root_text_is(object.class_name, "TGeoScaledShape")) {
        solid->type = "TGeoScaledShape";
        add_operand(reader, solid, &object, "fShape", "fScale");
    } else if (root_text_is(object.class_name, "TGeoHalfSpace")) {
        read_half_space(reader, solid, &object);
    } else {
        make_primitive(reader, solid, &object);
    }
    reader->builder->owner = (struct model_owner){0};
}

/* The first operand that is not made yet, or NULL. */
static struct root_solid *next_operand(const struct root_solid *solid)
{
    for (size_t i = 0; i < solid->operand_count; i++)
        if (solid->operands[i]->state != SOLID_MADE)
            return solid->operands[i];
    return NULL;
}

/* Depth first, with a stack of its own: a chain of Booleans may be many thousands long. */
const struct model_solid *root_solid_of(struct root_reader *reader, const struct root_volume *volume)
{
    struct model_builder *builder = reader->builder;
    struct root_solid *wanted = meet(reader, volume->shape);
    ARRAY(struct root_solid *) path = {0};
    if (wanted && wanted->state == SOLID_MET)
        model_allocated(builder, ARRAY_PUSH(path, wanted));
    while (path.count && !model_failed(builder)) {
        struct root_solid *solid = path.items[path.count - 1], *operand;
        if (solid->state == SOLID_MET) {
            solid->state = SOLID_OPEN;
            read_solid(reader, solid, volume->name);
        } else if (!(operand = next_operand(solid))) {
            if (solid->operand_count)
                make_boolean(reader, solid);
            solid->state = SOLID_MADE;
            path.count--;
        } else if (operand->state == SOLID_OPEN) {
            model_fail(builder, root_site(reader), "the shape \"%.160s\" is made of itself", operand->name);
        } else if (path.count > MODEL_MAX_BOOLEAN_DEPTH) {
            model_fail_limit(builder, root_site(reader),
                             "in \"%.160s\", Booleans nest deeper than the limit of %d", path.items[0]->name,
                             MODEL_MAX_BOOLEAN_DEPTH);
        } else {
            model_allocated(builder, ARRAY_PUSH(path, operand));
        }
    }
    free((void *)path.items);
    if (!wanted || model_failed(builder))
        return NULL;
    if (!wanted->made)
        model_fail(builder, root_site(reader),
                   "the shape of the volume \"%.160s\" has no end: a half-space must cut a finite shape",
                   volume->name);
    return wanted->made;
}
