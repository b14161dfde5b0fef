/* Solids made of other solids. */
#include <stdlib.h>

#include "server/formats/gdml/define.h"
#include "server/formats/gdml/loop.h"
#include "server/formats/gdml/operands.h"

/* One operand, as far as it has been read. */
struct boolean_part {
    struct gdml_operand operand;
    struct gdml_pose pose;
};

struct gdml_union_nodes {
    ARRAY(struct gdml_operand) operands;
};

static bool take_solid(struct gdml_reader *reader, struct xml_element *child, const char *tag,
                       struct boolean_part *part)
{
    if (!gdml_has_tag(child, tag))
        return false;
    gdml_operand_read(reader, child, tag, "ref", &part->operand);
    return true;
}

static struct gdml_operand operand_of(struct gdml_reader *reader, const struct xml_element *element,
                                      const char *tag, const struct boolean_part *part)
{
    struct gdml_operand operand = part->operand;
    if (!operand.tag)
        gdml_fail(reader, element, "it has no <%s>", tag);
    operand.to_parent = gdml_pose_of_solid(&part->pose);
    return operand;
}

static void take_pair_child(struct gdml_reader *reader, struct xml_element *child, void *context)
{
    static const char *const tags[] = {
        "first",         "second",           GDML_POSE_TAGS,     "firstposition",
        "firstrotation", "firstpositionref", "firstrotationref", NULL};
    struct boolean_part *parts = context;
    if (!take_solid(reader, child, "first", &parts[0]) && !take_solid(reader, child, "second", &parts[1]) &&
        !gdml_pose_take(reader, child, "", &parts[1].pose) &&
        !gdml_pose_take(reader, child, "first", &parts[0].pose))
        gdml_fail_unknown_element(reader, child, tags);
}

static void read_pair(struct gdml_reader *reader, struct xml_element *element, struct shape *shape,
                      enum shape_kind kind)
{
    struct boolean_part parts[2] = {{.pose = GDML_IDENTITY_POSE}, {.pose = GDML_IDENTITY_POSE}};
    gdml_each_child(reader, element, take_pair_child, parts);
    struct gdml_operand operands[2];
    operands[0] = operand_of(reader, element, "first", &parts[0]);
    operands[1] = operand_of(reader, element, "second", &parts[1]);
    gdml_operands_combine(reader, shape, kind, operands, 2);
}

void gdml_read_union(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    read_pair(reader, element, shape, SHAPE_UNION);
}

void gdml_read_subtraction(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    read_pair(reader, element, shape, SHAPE_SUBTRACTION);
}

void gdml_read_intersection(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    read_pair(reader, element, shape, SHAPE_INTERSECTION);
}

static void take_node_child(struct gdml_reader *reader, struct xml_element *child, void *context)
{
    struct boolean_part *part = context;
    if (!take_solid(reader, child, "solid", part) && !gdml_pose_take(reader, child, "", &part->pose))
        gdml_fail_unknown_element(reader, child, (const char *const[]){"solid", GDML_POSE_TAGS, NULL});
}

static void take_node(struct gdml_reader *reader, struct xml_element *child, void *context)
{
    struct gdml_union_nodes *nodes = context;
    if (!gdml_has_tag(child, "multiUnionNode")) {
        gdml_fail_unknown_element(reader, child, (const char *const[]){"multiUnionNode", NULL});
        return;
    }
    if (nodes->operands.count == MODEL_MAX_SHAPES)
        gdml_fail_limit(reader, child, "more than the limit of %d nodes", MODEL_MAX_SHAPES);
    struct boolean_part part = {.pose = GDML_IDENTITY_POSE};
    gdml_each_child(reader, child, take_node_child, &part);
    struct gdml_operand operand = operand_of(reader, child, "solid", &part);
    model_allocated(reader->builder, ARRAY_PUSH(nodes->operands, operand));
}

void gdml_read_multi_union(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    struct gdml_union_nodes nodes = {0};
    gdml_each_child(reader, element, take_node, &nodes);
    if (shape_has_thickness(reader->builder, gdml_site(element), shape, (double)nodes.operands.count))
        gdml_operands_combine(reader, shape, SHAPE_UNION, nodes.operands.items, nodes.operands.count);
    free(nodes.operands.items);
}

static void set_scaled(struct gdml_reader *reader, const struct xml_element *element, struct shape *shape,
                       const struct boolean_part *part)
{
    struct vec3 scale = part->pose.scale;
    if (scale.x == 0 || scale.y == 0 || scale.z == 0)
        gdml_fail(reader, element, "a scale factor is 0");
    struct gdml_operand operand = operand_of(reader, element, "solidref", part);
    gdml_operands_combine(reader, shape, SHAPE_UNION, &operand, 1);
}

static void take_scaled_child(struct gdml_reader *reader, struct xml_element *child, void *context)
{
    struct boolean_part *part = context;
    if (!take_solid(reader, child, "solidref", part) && !gdml_pose_take_scale(reader, child, &part->pose))
        gdml_fail_unknown_element(reader, child,
                                  (const char *const[]){"solidref", "scale", "scaleref", NULL});
}

void gdml_read_scaled(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    struct boolean_part part = {.pose = GDML_IDENTITY_POSE};
    gdml_each_child(reader, element, take_scaled_child, &part);
    set_scaled(reader, element, shape, &part);
    if (!gdml_failed(reader) && min_of(part.pose.scale.x, min_of(part.pose.scale.y, part.pose.scale.z)) < 0)
        gdml_warn(reader, WARNING_NOT_GEANT4, element,
                  "a negative factor, which Geant4 refuses, mirrors the solid");
}

static struct vec3 triple_of(struct gdml_reader *reader, struct xml_element *element, char letter)
{
    double values[3];
    for (int i = 0; i < 3; i++) {
        char attribute[] = {letter, (char)('x' + i), '\0'};
        values[i] = letter == 's'   ? gdml_number_or(reader, element, attribute, 1)
                    : letter == 'r' ? gdml_angle(reader, element, attribute)
                                    : gdml_length(reader, element, attribute);
    }
    return (struct vec3){values[0], values[1], values[2]};
}

void gdml_read_reflected(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    struct boolean_part part = {0};
    gdml_operand_read(reader, element, shape->type, "solid", &part.operand);
    part.pose.scale = triple_of(reader, element, 's');
    part.pose.angles = triple_of(reader, element, 'r');
    part.pose.position = triple_of(reader, element, 'd');
    set_scaled(reader, element, shape, &part);
    struct affine map = gdml_pose_of_solid(&part.pose), twice = affine_compose(&map, &map);
    double unlike_identity =
        fabs(twice.row[0].x + twice.row[1].y + twice.row[2].z - 3) + vec3_length(twice.shift);
    if (!gdml_failed(reader) && unlike_identity > 1e-6)
        gdml_warn(reader, WARNING_NOT_GEANT4, element,
                  "the solid goes where the map takes it; Geant4 applies the inverse");
}
