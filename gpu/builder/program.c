#include "gpu/builder/program.h"

#include <stdlib.h>

/* An operand that sets aside this many others is evaluated first, while there is nothing to set aside. */
enum { DEEP = 3 };

struct writer {
    struct tables *tables;
    double reach; /* of the whole solid */
};

static void write_part(struct writer *writer, struct part *part);

/* The operand to start with. In a union it may be NULL: they then go in the order of their hierarchy. */
static struct part *leader_of(struct part *group)
{
    struct part *leader = group->kind == PART_MEET ? group->first : NULL;
    for (struct part *child = group->first; child; child = child->next)
        if (child->pending >= DEEP && (!leader || child->pending > leader->pending))
            leader = child;
    return leader;
}

static void count_pending(struct part *part)
{
    for (struct part *child = part->first; child; child = child->next)
        count_pending(child);
    const struct part *leader = leader_of(part);
    for (const struct part *child = part->first; child; child = child->next) {
        uint32_t pending = child->pending + (child != leader && child->kind != PART_PRIMITIVE);
        part->pending = pending > part->pending ? pending : part->pending;
    }
}

static uint32_t add_control(struct writer *writer, enum op_code code, enum combine combine, uint32_t at)
{
    return tables_add_op(writer->tables, (struct op){(uint16_t)code, (uint16_t)combine, at, 0, NO_INDEX});
}

static void jump_here(struct writer *writer, uint32_t op)
{
    if (!writer->tables->out_of_memory)
        writer->tables->ops.items[op].count = (uint32_t)writer->tables->ops.count;
}

static void write_operand(struct writer *writer, struct part *part, enum combine combine)
{
    if (part->kind == PART_PRIMITIVE) {
        part->op.combine = (uint16_t)combine;
        tables_add_op(writer->tables, part->op);
        return;
    }
    uint32_t begin = add_control(writer, OP_BEGIN, combine, 0);
    write_part(writer, part);
    add_control(writer, OP_END, combine, 0);
    jump_here(writer, begin);
}

/* The operands of a hierarchy from `node` up to `end`, each node a guard. */
static void write_nodes(struct writer *writer, const struct bvh *bvh, struct part **operands, uint32_t node,
                        uint32_t end, enum combine combine)
{
    for (; node < end; node = bvh->nodes.items[node].skip) {
        const struct bvh_node *own = &bvh->nodes.items[node];
        uint32_t box = tables_add_node(writer->tables, node_around(own->box, writer->reach, 0, NO_INDEX));
        uint32_t guard = add_control(writer, OP_GUARD, combine, box);
        if (own->count)
            write_operand(writer, operands[bvh->order[own->first]], combine);
        else
            write_nodes(writer, bvh, operands, node + 1, own->skip, combine);
        jump_here(writer, guard);
    }
}

/* Joins or subtracts the operands that do nothing where a ray misses their box. */
static void write_guarded(struct writer *writer, struct part *group, const struct part *leader,
                          enum combine combine)
{
    ARRAY(struct part *) operands = {0};
    ARRAY(struct bounds) boxes = {0};
    bool ok = true;
    for (struct part *child = group->first; child && ok; child = child->next) {
        if (child == leader || child->negative != (combine == COMBINE_SUBTRACT))
            continue;
        if (part_is_bounded(child))
            ok = ARRAY_PUSH(operands, child) && ARRAY_PUSH(boxes, child->bounds);
        else
            write_operand(writer, child, combine);
    }
    struct bvh bvh = {0};
    if (ok && operands.count) {
        ok = bvh_build(&bvh, boxes.items, boxes.count, 1);
        write_nodes(writer, &bvh, operands.items, 0, ok ? (uint32_t)bvh.nodes.count : 0, combine);
    }
    writer->tables->out_of_memory |= !ok;
    bvh_free(&bvh);
    free((void *)operands.items);
    free(boxes.items);
}

/* The accumulator is empty before, and holds the part after. */
static void write_part(struct writer *writer, struct part *part)
{
    if (part->kind == PART_PRIMITIVE) {
        write_operand(writer, part, COMBINE_SET);
        return;
    }
    struct part *leader = leader_of(part);
    if (leader)
        write_part(writer, leader);
    if (leader && leader->negative)
        add_control(writer, OP_INVERT, COMBINE_SET, 0);
    for (struct part *child = part->first; child && part->kind == PART_MEET; child = child->next)
        if (child != leader && !child->negative)
            write_operand(writer, child, COMBINE_MEET);
    write_guarded(writer, part, leader, part->kind == PART_MEET ? COMBINE_SUBTRACT : COMBINE_JOIN);
}

uint32_t program_write(struct tables *tables, struct part *part)
{
    uint32_t first = (uint32_t)tables->ops.count;
    struct writer writer = {tables, part ? 2 * bounds_reach(part->bounds, (struct vec3){0}) : 0};
    if (part) {
        count_pending(part);
        write_part(&writer, part);
    }
    add_control(&writer, OP_STOP, COMBINE_SET, 0);
    return first;
}
