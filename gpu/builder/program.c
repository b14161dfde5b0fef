#include "gpu/builder/program.h"

#include <stdlib.h>

#include "gpu/base/load_budget.h"

/* An operand that sets aside this many others is evaluated first, while there is nothing to set aside. */
enum { DEEP = 3 };
/* A flat program asks all its operands, and anew for every other gap, so a comb must not be one. */
enum { MAX_FLAT_PRIMITIVES = 20 };

struct program_writer {
    struct tables *tables;
    double reach; /* of the whole solid */
};

static void write_csg(struct program_writer *writer, struct csg_node *node);

/* The operand to start with. In a union it may be NULL: they then go in the order of their hierarchy. */
static struct csg_node *leader_of(struct csg_node *group)
{
    struct csg_node *leader = group->kind == CSG_INTERSECTION ? group->first : NULL;
    for (struct csg_node *child = group->first; child; child = child->next)
        if (child->pending >= DEEP && (!leader || child->pending > leader->pending))
            leader = child;
    return leader;
}

static void copy_quads(struct tables *tables, uint32_t at, uint32_t count, double sign)
{
    for (uint32_t i = at; i < at + count && !tables->out_of_memory; i++) {
        struct quad64 q = tables->quads.items[i];
        tables_add_quad(tables, sign * q.x, sign * q.y, sign * q.z, sign * q.w);
    }
}

static bool is_bore(const struct csg_node *cut)
{
    return cut->negative && cut->op.count > 1;
}

/* A tube or a slice that only planes cut, such as a tube's segment or a section of a polyhedra, is one op
 * with all those planes. */
static bool fuse(struct tables *tables, struct csg_node *group)
{
    struct op op = group->first->op;
    if (!group->first->one_op || (op.code != OP_TUBE && op.code != OP_SLICE) || tables->out_of_memory)
        return false;
    struct quad64 first = tables->quads.items[op.at];
    uint32_t bore_at = op.at + 1 + op.count, bore_count = op.code == OP_SLICE ? (uint32_t)first.z : 0;
    for (const struct csg_node *cut = group->first->next; cut; cut = cut->next) {
        if (!cut->one_op || cut->op.code != OP_PLANES || cut->op.frame != op.frame ||
            (is_bore(cut) && (bore_count || op.code == OP_TUBE)))
            return false;
        bore_at = is_bore(cut) ? cut->op.at : bore_at;
        bore_count = is_bore(cut) ? cut->op.count : bore_count;
    }
    group->op = op;
    group->op.at =
        tables_add_quad(tables, first.x, first.y, op.code == OP_SLICE ? bore_count : first.z, first.w);
    copy_quads(tables, op.at + 1, op.count, 1);
    for (const struct csg_node *cut = group->first->next; cut; cut = cut->next) {
        uint32_t count = is_bore(cut) ? 0 : cut->op.count;
        copy_quads(tables, cut->op.at, count, cut->negative ? -1 : 1);
        group->op.count += count;
    }
    copy_quads(tables, bore_at, bore_count, 1);
    return true;
}

static void plan(struct tables *tables, struct csg_node *node)
{
    tables->out_of_memory |= !load_budget_poll();
    for (struct csg_node *child = node->first; child && !tables->out_of_memory; child = child->next)
        plan(tables, child);
    node->one_op =
        node->kind == CSG_PRIMITIVE || (node->kind == CSG_INTERSECTION && node->first && fuse(tables, node));
    const struct csg_node *leader = leader_of(node);
    for (const struct csg_node *child = node->first; child; child = child->next) {
        uint32_t pending = child->pending + (child != leader && !child->one_op);
        node->pending = pending > node->pending ? pending : node->pending;
    }
}

static uint32_t add_control(struct program_writer *writer, enum op_code code, enum combine combine)
{
    return tables_add_op(writer->tables, (struct op){code, combine, 0, 0, NO_INDEX});
}

static void write_operand(struct program_writer *writer, struct csg_node *node, enum combine combine)
{
    writer->tables->out_of_memory |= !load_budget_poll();
    if (writer->tables->out_of_memory)
        return;
    if (node->one_op) {
        node->op.combine = (uint16_t)combine;
        tables_add_op(writer->tables, node->op);
        return;
    }
    uint32_t begin = add_control(writer, OP_BEGIN, combine);
    write_csg(writer, node);
    add_control(writer, OP_END, combine);
    if (!writer->tables->out_of_memory)
        writer->tables->ops.items[begin].count = (uint32_t)writer->tables->ops.count;
}

/* Each operand follows a guard, which looks through the hierarchy from where the last operand was found. */
static void write_hierarchy(struct program_writer *writer, const struct bvh *bvh, struct csg_node **operands,
                            enum combine combine)
{
    struct tables *tables = writer->tables;
    uint32_t first = (uint32_t)tables->nodes.count, end = first + (uint32_t)bvh->nodes.count;
    for (const struct bvh_build_node *node = bvh->nodes.items; node < bvh->nodes.items + bvh->nodes.count;
         node++)
        tables_add_node(tables, node->box, writer->reach, first + node->skip, NO_INDEX);
    uint32_t from = first;
    for (uint32_t i = first; i < end && !tables->out_of_memory; i++) {
        const struct bvh_build_node *node = &bvh->nodes.items[i - first];
        if (!node->count)
            continue;
        uint32_t guard = tables_add_op(tables, (struct op){OP_GUARD, combine, from, end, 0});
        tables->nodes.items[i].into = NODE_LEAF + guard + 1;
        write_operand(writer, operands[bvh->order[node->first]], combine);
        from = i + 1;
    }
    for (uint32_t i = first; i < end && !tables->out_of_memory; i++)
        if (tables->nodes.items[i].into >= NODE_LEAF)
            tables->ops.items[tables->nodes.items[i].into - NODE_LEAF - 1].frame =
                (uint32_t)tables->ops.count;
}

/* Joins or subtracts the operands that do nothing where a ray misses their box. */
static void write_guarded(struct program_writer *writer, struct csg_node *group,
                          const struct csg_node *leader, enum combine combine)
{
    ARRAY(struct csg_node *) operands = {0};
    ARRAY(struct bounds) boxes = {0};
    bool ok = true;
    for (struct csg_node *child = group->first; child && ok; child = child->next) {
        if (child == leader || child->negative != (combine == COMBINE_SUBTRACT))
            continue;
        if (csg_is_bounded(child))
            ok = ARRAY_PUSH(operands, child) && ARRAY_PUSH(boxes, child->bounds);
        else
            write_operand(writer, child, combine);
    }
    struct bvh bvh = {0};
    if (ok && operands.count) {
        ok = bvh_build(&bvh, boxes.items, boxes.count, 1);
        if (ok)
            write_hierarchy(writer, &bvh, operands.items, combine);
    }
    writer->tables->out_of_memory |= !ok;
    bvh_free(&bvh);
    free((void *)operands.items);
    free(boxes.items);
}

/* The accumulator is empty before, and holds the node after. */
static void write_csg(struct program_writer *writer, struct csg_node *node)
{
    if (node->one_op) {
        write_operand(writer, node, COMBINE_SET);
        return;
    }
    struct csg_node *leader = leader_of(node);
    if (leader)
        write_csg(writer, leader);
    if (leader && leader->negative)
        add_control(writer, OP_INVERT, COMBINE_SET);
    for (struct csg_node *child = node->first; child && node->kind == CSG_INTERSECTION; child = child->next)
        if (child != leader && !child->negative)
            write_operand(writer, child, COMBINE_INTERSECT);
    write_guarded(writer, node, leader, node->kind == CSG_INTERSECTION ? COMBINE_SUBTRACT : COMBINE_UNION);
}

uint32_t program_write(struct tables *tables, struct csg_node *node)
{
    uint32_t first = (uint32_t)tables->ops.count;
    struct program_writer writer = {tables, node ? 2 * bounds_reach(node->bounds, (struct vec3){0}) : 0};
    if (node)
        plan(tables, node);
    if (node && !tables->out_of_memory)
        write_csg(&writer, node);
    add_control(&writer, OP_STOP, COMBINE_SET);
    return first;
}

enum flatness program_flatness(const struct tables *tables, uint32_t first_op)
{
    if (tables->out_of_memory)
        return FLAT_NOT;
    uint32_t primitives = 0, joined = 0;
    for (const struct op *op = tables->ops.items + first_op; op->code != OP_STOP; op++) {
        if (op->code == OP_GUARD)
            continue;
        if (!(op_is_shell(op->code) || op->code == OP_QUADRIC) || ++primitives > MAX_FLAT_PRIMITIVES)
            return FLAT_NOT;
        if (op->combine == COMBINE_UNION && ++joined < primitives)
            return FLAT_NOT;
    }
    if (joined)
        return joined == primitives ? FLAT_UNION : FLAT_CUT_UNION;
    return primitives > 1 ? FLAT_INTERSECTION : primitives ? FLAT_PRIMITIVE : FLAT_NOT;
}
