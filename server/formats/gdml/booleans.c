/* Solids made of other solids. */
#include <stdlib.h>

#include "server/formats/gdml/define.h"
#include "server/formats/gdml/loop.h"
#include "server/formats/gdml/solids.h"

/* One operand, as far as it has been read. */
struct part {
    const struct solid *solid;
    struct pose pose;
};

struct nodes {
    ARRAY(struct operand) operands;
};

static bool take_solid(struct reader *reader, struct element *child, const char *tag, struct part *part)
{
    if (!has_tag(child, tag))
        return false;
    part->solid = reference_of(reader, child, "ref", &reader->solids, "solid");
    return true;
}

static struct operand operand_of(struct reader *reader, const struct element *element, const char *tag,
                                 const struct part *part)
{
    if (!part->solid) {
        fail(reader, element, "it has no <%s>", tag);
        return (struct operand){0};
    }
    return (struct operand){part->solid->shape, pose_of_solid(&part->pose)};
}

static void set_operands(struct reader *reader, struct shape *shape, enum shape_kind kind,
                         const struct operand *operands, size_t count)
{
    if (failed(reader))
        return;
    shape->kind = kind;
    shape->boolean.operands = keep_in_model(reader, operands, count, sizeof *operands);
    shape->boolean.count = count;
}

static void take_pair_child(struct reader *reader, struct element *child, void *context)
{
    static const char *const tags[] = {
        "first",         "second",           POSE_TAGS,          "firstposition",
        "firstrotation", "firstpositionref", "firstrotationref", NULL};
    struct part *parts = context;
    if (!take_solid(reader, child, "first", &parts[0]) && !take_solid(reader, child, "second", &parts[1]) &&
        !pose_take(reader, child, "", &parts[1].pose) && !pose_take(reader, child, "first", &parts[0].pose))
        fail_unknown_element(reader, child, tags);
}

static void read_pair(struct reader *reader, struct element *element, struct shape *shape,
                      enum shape_kind kind)
{
    struct part parts[2] = {{NULL, POSE_AT_REST}, {NULL, POSE_AT_REST}};
    each_child(reader, element, take_pair_child, parts);
    struct operand operands[2];
    operands[0] = operand_of(reader, element, "first", &parts[0]);
    operands[1] = operand_of(reader, element, "second", &parts[1]);
    set_operands(reader, shape, kind, operands, 2);
}

void read_union(struct reader *reader, struct element *element, struct shape *shape)
{
    read_pair(reader, element, shape, SHAPE_UNION);
}

void read_subtraction(struct reader *reader, struct element *element, struct shape *shape)
{
    read_pair(reader, element, shape, SHAPE_SUBTRACTION);
}

void read_intersection(struct reader *reader, struct element *element, struct shape *shape)
{
    read_pair(reader, element, shape, SHAPE_INTERSECTION);
}

static void take_node_child(struct reader *reader, struct element *child, void *context)
{
    struct part *part = context;
    if (!take_solid(reader, child, "solid", part) && !pose_take(reader, child, "", &part->pose))
        fail_unknown_element(reader, child, (const char *const[]){"solid", POSE_TAGS, NULL});
}

static void take_node(struct reader *reader, struct element *child, void *context)
{
    struct nodes *nodes = context;
    if (!has_tag(child, "multiUnionNode")) {
        fail_unknown_element(reader, child, (const char *const[]){"multiUnionNode", NULL});
        return;
    }
    if (nodes->operands.count == GDML_MAX_SOLIDS)
        fail_limit(reader, child, "more than the limit of %d nodes", GDML_MAX_SOLIDS);
    struct part part = {NULL, POSE_AT_REST};
    each_child(reader, child, take_node_child, &part);
    struct operand operand = operand_of(reader, child, "solid", &part);
    allocated(reader, ARRAY_PUSH(nodes->operands, operand));
}

void read_multi_union(struct reader *reader, struct element *element, struct shape *shape)
{
    struct nodes nodes = {0};
    each_child(reader, element, take_node, &nodes);
    if (has_thickness(reader, element, shape, (double)nodes.operands.count))
        set_operands(reader, shape, SHAPE_UNION, nodes.operands.items, nodes.operands.count);
    free(nodes.operands.items);
}

static void set_scaled(struct reader *reader, const struct element *element, struct shape *shape,
                       const struct part *part)
{
    struct vec3 scale = part->pose.scale;
    if (scale.x == 0 || scale.y == 0 || scale.z == 0)
        fail(reader, element, "a scale factor is 0");
    struct operand operand = operand_of(reader, element, "solidref", part);
    set_operands(reader, shape, SHAPE_UNION, &operand, 1);
}

static void take_scaled_child(struct reader *reader, struct element *child, void *context)
{
    struct part *part = context;
    if (!take_solid(reader, child, "solidref", part) && !pose_take_scale(reader, child, &part->pose))
        fail_unknown_element(reader, child, (const char *const[]){"solidref", "scale", "scaleref", NULL});
}

void read_scaled(struct reader *reader, struct element *element, struct shape *shape)
{
    struct part part = {NULL, POSE_AT_REST};
    each_child(reader, element, take_scaled_child, &part);
    set_scaled(reader, element, shape, &part);
    if (!failed(reader) && min_of(part.pose.scale.x, min_of(part.pose.scale.y, part.pose.scale.z)) < 0)
        warn(reader, WARNING_NOT_GEANT4, element,
             "a negative factor, which Geant4 refuses, mirrors the solid");
}

static struct vec3 triple_of(struct reader *reader, struct element *element, char letter)
{
    double values[3];
    for (int i = 0; i < 3; i++) {
        char attribute[] = {letter, (char)('x' + i), '\0'};
        values[i] = letter == 's'   ? number_or(reader, element, attribute, 1)
                    : letter == 'r' ? angle_of(reader, element, attribute)
                                    : length_of(reader, element, attribute);
    }
    return (struct vec3){values[0], values[1], values[2]};
}

void read_reflected(struct reader *reader, struct element *element, struct shape *shape)
{
    struct part part = {.solid = reference_of(reader, element, "solid", &reader->solids, "solid")};
    part.pose.scale = triple_of(reader, element, 's');
    part.pose.angles = triple_of(reader, element, 'r');
    part.pose.position = triple_of(reader, element, 'd');
    set_scaled(reader, element, shape, &part);
    struct affine map = pose_of_solid(&part.pose), twice = affine_compose(&map, &map);
    double unlike_identity =
        fabs(twice.row[0].x + twice.row[1].y + twice.row[2].z - 3) + vec3_length(twice.shift);
    if (!failed(reader) && unlike_identity > 1e-6)
        warn(reader, WARNING_NOT_GEANT4, element,
             "the solid goes where the map takes it; Geant4 applies the inverse");
}
