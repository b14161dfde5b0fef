#include "gpu/builder/trimmed.h"

#include "gpu/builder/program.h"

struct cut_writer {
    struct scene *scene;
    const struct csg_node *target;
    struct trimmed_cut cuts[TRIMMED_MAX_CUTS];
    uint32_t cut_count;
};

static bool is_planes(const struct csg_node *node)
{
    return node && node->kind == CSG_PRIMITIVE && node->op.code == OP_PLANES;
}

/* Moves a term's planes from the pool to the tables. `to_target` is from the frame of its program. Planes
 * take the frame of the tube that they cut, and those about a bore become a slice, so that each pair is one
 * op. */
static void write_planes(struct cut_writer *writer, const struct quad64 *pool, struct csg_node *node,
                         const struct affine *to_target)
{
    struct tables *tables = &writer->scene->tables;
    struct csg_node *first = node->first;
    if (node->kind == CSG_INTERSECTION && is_planes(first->next) && !first->next->negative &&
        first->kind == CSG_PRIMITIVE && first->op.code == OP_TUBE)
        first->next->transform = first->transform;
    if (node->kind == CSG_INTERSECTION && is_planes(first) && is_planes(first->next) && !first->next->next)
        first->op.code = OP_SLICE;
    for (struct csg_node *child = first; child; child = child->next)
        write_planes(writer, pool, child, to_target);
    if (node->kind != CSG_PRIMITIVE || (node->op.code != OP_PLANES && node->op.code != OP_SLICE))
        return;
    struct affine map = affine_compose(to_target, &node->transform->to_solid);
    uint32_t in_pool = node->op.at;
    node->op.at = (uint32_t)tables->quads.count;
    node->op.frame = node->transform->frame;
    double beyond = 2 * bounds_reach(writer->target->bounds, map.shift);
    if (node->op.code == OP_SLICE)
        tables_add_quad(tables, -beyond, beyond, 0, 0);
    for (uint32_t i = 0; i < node->op.count; i++) {
        struct quad64 plane = residue_plane_before(pool[in_pool + i], &map);
        tables_add_quad(tables, plane.x, plane.y, plane.z, plane.w);
    }
}

/* One that is all planes is written in the target's own frame. */
static struct trimmed_cut write_term(struct cut_writer *writer, const struct cut_terms *left,
                                     struct csg_node *term)
{
    const struct cut *cut = left->cut;
    struct census census = {0};
    trim_count(term, &census);
    struct affine to_target = census.curved ? affine_inverse(&cut->to_cutter) : AFFINE_IDENTITY;
    write_planes(writer, left->planes, term, &to_target);
    struct draw_cut written = cuts_compile(writer->scene, cut, census.curved > 0);
    written.inside = !term->negative;
    written.first_op = program_write(&writer->scene->tables, term);
    return (struct trimmed_cut){written, &cut->to_cutter};
}

static void write_whole(struct cut_writer *writer, const struct cut *cut)
{
    writer->cuts[writer->cut_count++] =
        (struct trimmed_cut){cuts_compile(writer->scene, cut, true), &cut->to_cutter};
}

/* Or the whole cut, if that is quicker to ask. */
static void write_terms(struct cut_writer *writer, const struct cut_terms *left)
{
    const struct tables *tables = &writer->scene->tables;
    struct census census = {0};
    for (const struct csg_node *term = left->terms; term; term = term->next)
        trim_count(term, &census);
    uint32_t before = writer->cut_count;
    bool serves = left->terms && before + census.primitives < COUNT(writer->cuts) - DRAW_MAX_CUTS - 2;
    for (struct csg_node *term = left->terms; term && serves; term = term->next) {
        writer->cuts[writer->cut_count] = write_term(writer, left, term);
        serves = program_flatness(tables, writer->cuts[writer->cut_count++].written.first_op) != FLAT_NOT ||
                 program_flatness(tables, left->cut->piece.first_op) == FLAT_NOT;
    }
    if (serves)
        return;
    writer->cut_count = before;
    write_whole(writer, left->cut);
}

static void add_quads(struct tables *tables, const struct quad64 *quads, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        tables_add_quad(tables, quads[i].x, quads[i].y, quads[i].z, quads[i].w);
}

static uint32_t write_one_op(struct tables *tables, enum op_code code, uint32_t at, uint32_t count)
{
    uint32_t first = tables_add_op(tables, (struct op){code, COMBINE_SET, at, count, NO_INDEX});
    tables_add_op(tables, (struct op){OP_STOP, COMBINE_SET, 0, 0, NO_INDEX});
    return first;
}

static void write_plane_cut(struct cut_writer *writer, const struct plane_list *planes)
{
    struct tables *tables = &writer->scene->tables;
    struct draw_cut cut = cuts_compile(writer->scene, planes->owner, false);
    cut.inside = true;
    cut.first_op = write_one_op(tables, OP_PLANES, (uint32_t)tables->quads.count, planes->count);
    add_quads(tables, planes->items, planes->count);
    writer->cuts[writer->cut_count++] = (struct trimmed_cut){cut, NULL};
}

/* A box, tube or slice with more planes. */
static uint32_t write_joined(struct tables *tables, struct op op, const struct plane_list *planes)
{
    uint32_t at = (uint32_t)tables->quads.count, own = op.code == OP_BOX ? 4 : op.count;
    uint32_t bore = op.code == OP_SLICE ? (uint32_t)tables->quads.items[op.at].z : 0;
    tables->out_of_memory |= !ARRAY_RESERVE(tables->quads, 1 + own + planes->count + bore);
    const struct quad64 *q = &tables->quads.items[op.at];
    struct quad64 box[] = {
        {-q->z, q->z, 0, 0}, {1, 0, 0, -q->x}, {-1, 0, 0, -q->x}, {0, 1, 0, -q->y}, {0, -1, 0, -q->y}};
    add_quads(tables, op.code == OP_BOX ? box : q, 1 + own);
    add_quads(tables, planes->items, planes->count);
    if (bore)
        add_quads(tables, q + 1 + own, bore);
    return write_one_op(tables, op.code == OP_TUBE ? OP_TUBE : OP_SLICE, at, own + planes->count);
}

static void store_cuts(const struct cut_writer *writer, bool with_stake, struct trimmed *trimmed)
{
    /* Planes were written last, and are the quickest to ask. */
    for (uint32_t i = writer->cut_count; i-- > 0;)
        if ((writer->cuts[i].written.tag_index != NO_INDEX) == with_stake)
            trimmed->cuts[trimmed->cut_count++] = writer->cuts[i];
}

void trimmed_write(struct scene *scene, struct piece solid, const struct trimming *trimming, bool joins,
                   struct trimmed *trimmed)
{
    const struct csg_node *node = solid.node;
    struct cut_writer writer; /* too large to clear */
    writer.scene = scene;
    writer.target = node;
    writer.cut_count = trimmed->cut_count = 0;
    trimmed->box = trimming->box;
    trimmed->first_op = solid.first_op;
    for (uint32_t i = 0; i < trimming->cut_count && !scene->tables.out_of_memory; i++)
        write_terms(&writer, &trimming->cuts[i]);
    if (scene->tables.out_of_memory)
        return;
    if (trimming->plain.count && joins && node->one_op && op_is_simple(node->op.code) &&
        node->op.frame == NO_INDEX)
        trimmed->first_op = write_joined(&scene->tables, node->op, &trimming->plain);
    else if (trimming->plain.count)
        write_plane_cut(&writer, &trimming->plain);
    if (trimming->at_stake.count)
        write_plane_cut(&writer, &trimming->at_stake);
    store_cuts(&writer, false, trimmed);
    store_cuts(&writer, true, trimmed);
}
