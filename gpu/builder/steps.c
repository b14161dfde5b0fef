#include "gpu/builder/steps.h"

#include "gpu/builder/program.h"
#include "gpu/raster/steps.h"

enum { MAX_STEPS = 96, MAX_PLANES = 512, MAX_QUADRIC_TERMS = 4 /* times the reach */ };

_Static_assert(MAX_STEPS *(MAX_PLANES + 8) <= UINT16_MAX, "a step can reach the end of its group");

struct step_writer {
    struct tables *tables;
    const struct trimmed_cut *cut; /* NULL for the node's own solid */
    double reach;                  /* of the node */
    size_t heads[MAX_STEPS];
    uint32_t count;
    bool refused;
};

static void add_quad(struct step_writer *writer, double x, double y, double z, double w)
{
    writer->tables->out_of_memory |=
        !ARRAY_PUSH(writer->tables->draw_steps, (struct quad32){(float)x, (float)y, (float)z, (float)w});
}

static void add_quads(struct step_writer *writer, const struct quad64 *quads, uint32_t count, double sign)
{
    for (const struct quad64 *q = quads; q < quads + count; q++)
        add_quad(writer, sign * q->x, sign * q->y, sign * q->z, sign * q->w);
}

static bool has_failed(const struct step_writer *writer)
{
    return writer->refused || writer->tables->out_of_memory;
}

static void amend(struct step_writer *writer, uint32_t number, uint32_t flags, size_t end)
{
    if (has_failed(writer))
        return;
    struct quad32 *head = &writer->tables->draw_steps.items[writer->heads[number]];
    struct step step = step_at(head);
    step.flags |= flags;
    step.to_end = end ? (uint16_t)(end - writer->heads[number]) : step.to_end;
    memcpy(head, &step, sizeof step);
}

static void add_head(struct step_writer *writer, uint32_t flags, uint32_t planes)
{
    writer->refused |= writer->count == MAX_STEPS || planes > MAX_PLANES;
    if (has_failed(writer))
        return;
    const struct draw_cut *cut = writer->cut ? &writer->cut->written : NULL;
    struct step step = {flags | (cut ? STEP_OF_CUT : 0) | (cut && cut->is_mother ? STEP_OF_MOTHER : 0),
                        (uint16_t)planes, 0, cut ? cut->tag_index : NO_INDEX, cut ? cut->material : 0};
    struct quad32 head;
    memcpy(&head, &step, sizeof step);
    writer->heads[writer->count++] = writer->tables->draw_steps.count;
    writer->tables->out_of_memory |= !ARRAY_PUSH(writer->tables->draw_steps, head);
}

static bool only_shifts(const struct affine *map)
{
    for (int i = 0; i < 3; i++)
        if (vec3_length(vec3_sub(map->row[i], AFFINE_IDENTITY.row[i])) > 1e-15)
            return false;
    return true;
}

static const struct draw_cut *turned_cut(const struct step_writer *writer)
{
    return writer->cut && writer->cut->written.turned ? &writer->cut->written : NULL;
}

static bool is_moved(const struct step_writer *writer, struct op op)
{
    return turned_cut(writer) || op.frame != NO_INDEX;
}

static struct affine op_to_node(const struct step_writer *writer, struct op op)
{
    struct affine to_cut =
        op.frame == NO_INDEX ? AFFINE_IDENTITY : tables_frame_get(writer->tables->quads.items + op.frame);
    struct affine from_cut = turned_cut(writer) ? affine_inverse(writer->cut->to_cutter) : AFFINE_IDENTITY;
    return affine_compose(&from_cut, &to_cut);
}

/* Starts a step of an op, with its frame. A box that is only shifted has none, and this returns its centre.
 */
static struct vec3 start_step(struct step_writer *writer, struct op op, uint32_t flags, uint32_t planes)
{
    if (!is_moved(writer, op)) {
        add_head(writer, flags, planes);
        return (struct vec3){0};
    }
    const struct draw_cut *cut = turned_cut(writer);
    struct affine to_node = op_to_node(writer, op);
    bool turns = !(flags & STEP_BOX) || !only_shifts(&to_node);
    add_head(writer, flags | STEP_MOVED | (turns ? STEP_TURNED : 0), planes);
    double reach = cut ? max_of(0, cut->reach - vec3_length(affine_inverse(writer->cut->to_cutter).shift)) +
                             vec3_length(to_node.shift)
                       : 0;
    if (cut && op.frame == NO_INDEX)
        add_quad(writer, reach, cut->radial_reach, cut->tilt, 0);
    else
        add_quad(writer, reach, reach, 1, 0);
    if (!turns)
        return to_node.shift;
    struct quad64 frame[FRAME_QUADS];
    tables_frame_set(frame, &to_node);
    add_quads(writer, frame, FRAME_QUADS, 1);
    return (struct vec3){0};
}

/* They are written in the node's frame. */
static void add_planes(struct step_writer *writer, struct op op, const struct quad64 *planes, uint32_t count,
                       uint32_t flags)
{
    struct affine to_node = op_to_node(writer, op), to_op = affine_inverse(&to_node);
    add_head(writer, flags, count);
    for (uint32_t i = 0; i < count; i++) {
        struct quad64 plane = is_moved(writer, op) ? residue_plane_before(planes[i], &to_op) : planes[i];
        add_quads(writer, &plane, 1, 1);
    }
}

/* Its square terms, as a matrix. */
static struct affine square_terms(const struct quad64 *q)
{
    return (struct affine){{{q->x, 0, q->z}, {0, q->x, q->w}, {q->z, q->w, q->y}}, {0, 0, 0}};
}

/* Rewrites a quadric for the node's frame. Returns how large its terms get there, or INFINITY if it would
 * need others. */
static double quadric_in_node(const struct step_writer *writer, struct op op, struct quad64 moved[2])
{
    const struct quad64 *q = writer->tables->quads.items + op.at;
    struct affine to_node = op_to_node(writer, op), to_op = affine_inverse(&to_node),
                  square = square_terms(q);
    struct vec3 linear = {q[1].x, q[1].y, q[1].z}, rows[3];
    for (int i = 0; i < 3; i++)
        rows[i] = affine_transposed(
            &to_op, affine_direction(&square, affine_direction(&to_op, AFFINE_IDENTITY.row[i])));
    struct vec3 slope = vec3_add(affine_direction(&square, to_op.shift), linear),
                turned = affine_transposed(&to_op, slope);
    moved[0] = (struct quad64){rows[0].x, rows[2].z, rows[0].z, rows[1].z};
    moved[1] = (struct quad64){turned.x, turned.y, turned.z,
                               vec3_dot(vec3_add(slope, linear), to_op.shift) + q[1].w};
    double reach = writer->reach;
    if (!((fabs(rows[0].x - rows[1].y) + fabs(rows[0].y)) * reach < 1e-12))
        return INFINITY;
    return (fabs(rows[0].x) + vec3_length(rows[2])) * reach * reach + 2 * vec3_length(turned) * reach +
           fabs(moved[1].w);
}

/* To take one away is to keep its other side. */
static void add_quadric(struct step_writer *writer, struct op op, uint32_t flags)
{
    struct quad64 moved[2];
    double terms = is_moved(writer, op) ? quadric_in_node(writer, op, moved) : INFINITY;
    bool keeps_its_digits = terms <= MAX_QUADRIC_TERMS * writer->reach;
    uint32_t own = (flags & ~STEP_REMOVES) | STEP_QUADRIC;
    if (keeps_its_digits) {
        add_head(writer, own | STEP_MOVED, 0);
        add_quad(writer, terms / 2, 0, 0, 0);
    } else {
        start_step(writer, op, own, 0);
    }
    add_quads(writer, keeps_its_digits ? moved : writer->tables->quads.items + op.at, 2,
              flags & STEP_REMOVES ? -1 : 1);
}

static bool is_hollow(const struct quad64 *q, struct op op)
{
    return op.code == OP_CONE ? op.count : op.code == OP_TUBE ? q->w != 0 : op.code == OP_SLICE && q->z != 0;
}

static void add_body(struct step_writer *writer, struct op op, uint32_t flags)
{
    const struct quad64 *q = writer->tables->quads.items + op.at;
    if (op.code == OP_BOX) {
        struct vec3 centre = start_step(writer, op, flags | STEP_BOX, 0);
        add_quad(writer, centre.x, centre.y, centre.z, 0);
        add_quads(writer, q, 1, 1);
    } else if (op.code == OP_QUADRIC) {
        add_quadric(writer, op, flags);
    } else if (op.code == OP_PLANES) {
        add_planes(writer, op, q, op.count, flags);
    } else {
        uint32_t planes = op.code == OP_CONE ? 0 : op.count;
        start_step(writer, op, flags | STEP_SLAB | (op.code == OP_SLICE ? 0 : STEP_ROUND), planes);
        add_quad(writer, q->x, q->y, q->z, op.code == OP_CONE ? q[1].x : 0);
        add_quads(writer, q + 1, planes, 1);
    }
}

static void add_bore(struct step_writer *writer, struct op op, uint32_t flags)
{
    const struct quad64 *q = writer->tables->quads.items + op.at;
    if (op.code == OP_SLICE) {
        add_planes(writer, op, q + 1 + op.count, (uint32_t)q->z, flags);
    } else {
        start_step(writer, op, flags | STEP_ROUND, 0);
        add_quad(writer, q->x, q->y, q->w, op.code == OP_CONE ? q[1].y : 0);
    }
}

static void add_op(struct step_writer *writer, struct op op, bool removes, uint32_t flags)
{
    bool hollow = is_hollow(writer->tables->quads.items + op.at, op);
    add_body(writer, op, flags | (!removes ? 0 : hollow ? STEP_HOLDS : STEP_REMOVES));
    if (hollow)
        add_bore(writer, op, flags | (removes ? STEP_AROUND : STEP_REMOVES));
}

static void end_group(struct step_writer *writer, uint32_t first, uint32_t flags)
{
    for (uint32_t i = first; i < writer->count; i++)
        amend(writer, i, i == first ? STEP_BEGINS : 0, writer->tables->draw_steps.count);
    add_head(writer, STEP_ENDS | flags, 0);
}

static const struct op *past_guards(const struct op *op)
{
    while (op->code == OP_GUARD)
        op++;
    return op;
}

static void add_program(struct step_writer *writer, uint32_t first_op, bool inside)
{
    enum flatness flatness = program_flatness(writer->tables, first_op);
    writer->refused |= flatness == FLAT_NOT || (flatness == FLAT_CUT_UNION && !inside);
    if (has_failed(writer))
        return;
    const struct op *op = past_guards(writer->tables->ops.items + first_op);
    uint32_t first = writer->count, opens = writer->cut ? 0 : STEP_OPENS;
    if (flatness >= FLAT_UNION || (flatness == FLAT_PRIMITIVE && !inside)) {
        for (; op->code != OP_STOP && !combine_cuts(op->combine); op = past_guards(op + 1))
            add_op(writer, *op, true, opens | (inside ? STEP_JOINS : 0));
        if (inside)
            end_group(writer, first, STEP_JOINS);
        opens = 0;
    }
    /* Planes are the quickest to show that a cut misses the rays. */
    const struct op *early = NULL;
    for (const struct op *at = op; writer->cut && !early && at->code != OP_STOP; at = past_guards(at + 1))
        early = at->code == OP_PLANES && at->combine != COMBINE_SUBTRACT ? at : NULL;
    if (early)
        add_op(writer, *early, false, 0);
    for (; op->code != OP_STOP; op = past_guards(op + 1), opens = 0)
        if (op != early)
            add_op(writer, *op, op->combine == COMBINE_SUBTRACT, opens);
    if (flatness == FLAT_INTERSECTION && !inside)
        end_group(writer, first, 0);
}

uint32_t steps_write(struct tables *tables, const struct trimmed *trimmed)
{
    size_t before = tables->draw_steps.count;
    struct step_writer writer = {tables, .reach = bounds_reach(trimmed->box, (struct vec3){0})};
    add_program(&writer, trimmed->first_op, true);
    for (uint32_t i = 0; i < trimmed->cut_count; i++) {
        writer.cut = &trimmed->cuts[i];
        add_program(&writer, writer.cut->written.first_op, writer.cut->written.inside);
    }
    for (uint32_t i = 0; i < writer.count && !has_failed(&writer); i++) {
        struct step step = step_at(&tables->draw_steps.items[writer.heads[i]]);
        amend(&writer, i, step.tag_index != NO_INDEX && !step.to_end ? STEP_AT_STAKE : 0, 0);
    }
    amend(&writer, writer.count - 1, STEP_LAST, 0);
    tables->draw_steps.count = has_failed(&writer) ? before : tables->draw_steps.count;
    return has_failed(&writer) ? 0 : writer.count;
}
