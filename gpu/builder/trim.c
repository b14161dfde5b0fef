#include "gpu/builder/trim.h"

#include "gpu/builder/program.h"

enum { STEPS_PER_CUT = 1500, ROUNDS = 2 };
enum { MAX_UNGUARDED = 10 }; /* primitives in a residue; with more, the solid's own boxes are quicker */

struct trimming {
    struct trimmer *trimmer;
    struct residue residue;
    const struct cut *owners[RESIDUE_MAX_PLANES];
    bool is_settled[DRAW_MAX_CUTS]; /* what a cut does is all in the planes */
    struct trimmed_cut cuts[TRIM_MAX_CUTS];
    uint32_t cut_count;
};

static bool has_stake(const struct cut *cut)
{
    return cut->tag_index != NO_INDEX;
}

/* What a sibling takes is at stake, so the rays there must still be asked. */
static bool may_clip(const struct cut *cut)
{
    return cut->inside || !has_stake(cut);
}

enum outcome { OUTCOME_LEFT, OUTCOME_GONE, OUTCOME_TOO_HARD };

static void start_search(struct trimmer *trimmer)
{
    trimmer->search.steps_left = trimmer->steps_left > 0 ? STEPS_PER_CUT : -1;
    trimmer->search.node_count = trimmer->search.plane_count = 0;
}

static bool end_search(struct trimmer *trimmer)
{
    trimmer->steps_left -= STEPS_PER_CUT - trimmer->search.steps_left;
    return trimmer->search.steps_left >= 0;
}

static enum outcome apply_cut(struct trimming *job, const struct cut *cut)
{
    struct residue *residue = &job->residue;
    struct polytope before;
    polytope_copy(&before, &residue->room);
    uint32_t planes = residue->plane_count;
    residue->terms = NULL;
    start_search(job->trimmer);
    bool is_left =
        residue_apply(&job->trimmer->search, residue, cut->piece.node, &cut->to_cutter, cut->inside);
    if (!end_search(job->trimmer)) {
        polytope_copy(&residue->room, &before);
        residue->plane_count = planes;
        return OUTCOME_TOO_HARD;
    }
    for (uint32_t i = planes; i < residue->plane_count; i++)
        job->owners[i] = cut;
    return is_left ? OUTCOME_LEFT : OUTCOME_GONE;
}

/* False if nothing is left. */
static bool clip_to_cuts(struct trimming *job, const struct cut_list *list)
{
    for (uint32_t round = 0, planes = NO_INDEX; round < ROUNDS && planes != job->residue.plane_count;
         round++) {
        planes = job->residue.plane_count;
        for (uint32_t i = 0; i < list->count; i++) {
            if (job->is_settled[i] || !may_clip(&list->items[i]))
                continue;
            enum outcome outcome = apply_cut(job, &list->items[i]);
            if (outcome == OUTCOME_GONE)
                return false;
            job->is_settled[i] = outcome == OUTCOME_LEFT && !job->residue.terms;
        }
    }
    return true;
}

struct census {
    uint32_t primitives, curved;
};

static void count_primitives(const struct csg_node *node, struct census *census)
{
    census->primitives += node->kind == CSG_PRIMITIVE;
    census->curved += node->kind == CSG_PRIMITIVE && node->op.code != OP_PLANES;
    for (const struct csg_node *child = node->first; child; child = child->next)
        count_primitives(child, census);
}

static bool is_planes(const struct csg_node *node)
{
    return node && node->kind == CSG_PRIMITIVE && node->op.code == OP_PLANES;
}

/* Moves a term's planes from the pool to the tables. `to_target` is from the frame of its program. Planes
 * take the frame of the tube that they cut, and those about a bore become a slice, so that each pair is one
 * op. */
static void write_planes(struct trimmer *trimmer, struct csg_node *node, const struct affine *to_target)
{
    struct tables *tables = &trimmer->scene->tables;
    struct csg_node *first = node->first;
    if (node->kind == CSG_INTERSECTION && is_planes(first->next) && !first->next->negative &&
        first->kind == CSG_PRIMITIVE && first->op.code == OP_TUBE)
        first->next->transform = first->transform;
    if (node->kind == CSG_INTERSECTION && is_planes(first) && is_planes(first->next) && !first->next->next)
        first->op.code = OP_SLICE;
    for (struct csg_node *child = first; child; child = child->next)
        write_planes(trimmer, child, to_target);
    if (node->kind != CSG_PRIMITIVE || (node->op.code != OP_PLANES && node->op.code != OP_SLICE))
        return;
    struct affine map = affine_compose(to_target, &node->transform->to_solid);
    const struct quad64 *planes = trimmer->search.planes + node->op.at;
    node->op.at = (uint32_t)tables->quads.count;
    node->op.frame = node->transform->frame;
    double beyond = 2 * bounds_reach(trimmer->search.target->bounds, map.shift);
    if (node->op.code == OP_SLICE)
        tables_add_quad(tables, -beyond, beyond, 0, 0);
    for (uint32_t i = 0; i < node->op.count; i++) {
        struct quad64 plane = residue_plane_before(planes[i], &map);
        tables_add_quad(tables, plane.x, plane.y, plane.z, plane.w);
    }
}

/* One that is all planes is written in the target's own frame. */
static struct trimmed_cut write_term(struct trimmer *trimmer, const struct cut *cut, struct csg_node *term)
{
    struct census census = {0};
    count_primitives(term, &census);
    struct affine to_target = census.curved ? affine_inverse(&cut->to_cutter) : AFFINE_IDENTITY;
    write_planes(trimmer, term, &to_target);
    struct draw_cut written = cuts_compile(trimmer->scene, cut, census.curved > 0);
    written.inside = !term->negative;
    written.first_op = program_write(&trimmer->scene->tables, term);
    return (struct trimmed_cut){written, &cut->to_cutter};
}

static void write_whole(struct trimming *job, const struct cut *cut)
{
    job->cuts[job->cut_count++] =
        (struct trimmed_cut){cuts_compile(job->trimmer->scene, cut, true), &cut->to_cutter};
}

/* Or the whole cut, if that is quicker to ask. */
static void write_terms(struct trimming *job, const struct cut *cut, struct csg_node *terms)
{
    struct census census = {0};
    for (const struct csg_node *term = terms; term; term = term->next)
        count_primitives(term, &census);
    uint32_t before = job->cut_count;
    bool serves = census.primitives <= MAX_UNGUARDED &&
                  before + census.primitives < COUNT(job->cuts) - DRAW_MAX_CUTS - 2;
    for (struct csg_node *term = terms; term && serves; term = term->next) {
        job->cuts[job->cut_count] = write_term(job->trimmer, cut, term);
        serves = program_flatness(&job->trimmer->scene->tables,
                                  job->cuts[job->cut_count++].written.first_op) != FLAT_NOT ||
                 program_flatness(&job->trimmer->scene->tables, cut->piece.first_op) == FLAT_NOT;
    }
    if (serves)
        return;
    job->cut_count = before;
    write_whole(job, cut);
}

/* False if nothing is left. */
static bool write_cut(struct trimming *job, const struct cut *cut)
{
    if (may_clip(cut)) {
        enum outcome outcome = apply_cut(job, cut);
        if (outcome == OUTCOME_LEFT)
            write_terms(job, cut, job->residue.terms);
        else if (outcome == OUTCOME_TOO_HARD)
            write_whole(job, cut);
        return outcome != OUTCOME_GONE;
    }
    start_search(job->trimmer);
    struct csg_node *term =
        residue_term(&job->trimmer->search, &job->residue, cut->piece.node, &cut->to_cutter);
    if (!end_search(job->trimmer)) {
        write_whole(job, cut);
    } else if (term) {
        term->negative = true;
        term->next = NULL;
        write_terms(job, cut, term);
    }
    return true;
}

/* The planes that are still needed, of the cuts with a stake or of those without. */
struct plane_list {
    struct quad64 items[RESIDUE_MAX_PLANES];
    uint32_t count;
    const struct cut *owner;
};

static void list_planes(const struct trimming *job, bool with_stake, struct plane_list *planes)
{
    planes->count = 0;
    for (uint32_t i = 0; i < job->residue.plane_count; i++) {
        if (has_stake(job->owners[i]) != with_stake ||
            !residue_needs(&job->trimmer->search, &job->residue, job->residue.planes[i]))
            continue;
        planes->items[planes->count++] = job->residue.planes[i];
        planes->owner = job->owners[i];
    }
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

static void write_plane_cut(struct trimming *job, const struct plane_list *planes)
{
    struct tables *tables = &job->trimmer->scene->tables;
    struct draw_cut cut = cuts_compile(job->trimmer->scene, planes->owner, false);
    cut.inside = true;
    cut.first_op = write_one_op(tables, OP_PLANES, (uint32_t)tables->quads.count, planes->count);
    add_quads(tables, planes->items, planes->count);
    job->cuts[job->cut_count++] = (struct trimmed_cut){cut, NULL};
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

static void store_cuts(const struct trimming *job, bool with_stake, struct trimmed *trimmed)
{
    /* Planes were written last, and are the quickest to ask. */
    for (uint32_t i = job->cut_count; i-- > 0;)
        if ((job->cuts[i].written.tag_index != NO_INDEX) == with_stake)
            job->trimmer->cuts[trimmed->cut_count++] = job->cuts[i];
}

struct trimmed trim(struct trimmer *trimmer, struct piece solid, double tolerance,
                    const struct cut_list *list, bool joins)
{
    struct tables *tables = &trimmer->scene->tables;
    const struct csg_node *node = solid.node;
    struct trimmed trimmed = {false, node->bounds, solid.first_op, trimmer->cuts, 0};
    if (!list->count || tables->out_of_memory)
        return trimmed;
    struct trimming job;
    job.trimmer = trimmer;
    job.cut_count = 0;
    for (uint32_t i = 0; i < list->count; i++)
        job.is_settled[i] = false;
    trimmer->search.tables = tables;
    trimmer->search.target = node;
    trimmer->search.tolerance = tolerance;
    residue_start(&trimmer->search, &job.residue);
    trimmed.is_gone = !clip_to_cuts(&job, list);
    for (uint32_t i = list->count; i-- > 0 && !trimmed.is_gone && !tables->out_of_memory;)
        trimmed.is_gone = !job.is_settled[i] && !write_cut(&job, &list->items[i]);
    if (trimmed.is_gone || tables->out_of_memory)
        return trimmed;

    struct plane_list planes;
    list_planes(&job, false, &planes);
    if (planes.count && joins && node->one_op && op_is_simple(node->op.code) && node->op.frame == NO_INDEX)
        trimmed.first_op = write_joined(tables, node->op, &planes);
    else if (planes.count)
        write_plane_cut(&job, &planes);
    list_planes(&job, true, &planes);
    if (planes.count)
        write_plane_cut(&job, &planes);
    store_cuts(&job, false, &trimmed);
    store_cuts(&job, true, &trimmed);
    trimmed.box = polytope_bounds(&job.residue.room, &AFFINE_IDENTITY);
    return trimmed;
}
