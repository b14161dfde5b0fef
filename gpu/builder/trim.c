#include "gpu/builder/trim.h"

enum { STEPS_PER_CUT = 1500, ROUNDS = 2 };

struct trimmer {
    struct arena *arena;
    bool searches, out_of_memory;
    uint32_t steps;
    struct residue_search search;
    struct residue residue;
    const struct cut *owners[RESIDUE_MAX_PLANES];
    bool is_settled[DRAW_MAX_CUTS]; /* what a cut does is all in the planes */
    struct cut_terms cuts[DRAW_MAX_CUTS];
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
    trimmer->search.steps_left = trimmer->searches ? STEPS_PER_CUT : -1;
    trimmer->search.node_count = trimmer->search.plane_count = 0;
}

static bool end_search(struct trimmer *trimmer)
{
    trimmer->steps += (uint32_t)(STEPS_PER_CUT - trimmer->search.steps_left);
    return trimmer->search.steps_left >= 0;
}

static enum outcome apply_cut(struct trimmer *trimmer, const struct cut *cut)
{
    struct residue *residue = &trimmer->residue;
    struct polytope before;
    polytope_copy(&before, &residue->room);
    uint32_t planes = residue->plane_count;
    residue->terms = NULL;
    start_search(trimmer);
    bool is_left = residue_apply(&trimmer->search, residue, cut->piece.node, &cut->to_cutter, cut->inside);
    if (!end_search(trimmer)) {
        polytope_copy(&residue->room, &before);
        residue->plane_count = planes;
        return OUTCOME_TOO_HARD;
    }
    for (uint32_t i = planes; i < residue->plane_count; i++)
        trimmer->owners[i] = cut;
    return is_left ? OUTCOME_LEFT : OUTCOME_GONE;
}

/* False if nothing is left. */
static bool clip_to_cuts(struct trimmer *trimmer, struct cuts cuts)
{
    for (uint32_t round = 0, planes = NO_INDEX; round < ROUNDS && planes != trimmer->residue.plane_count;
         round++) {
        planes = trimmer->residue.plane_count;
        for (uint32_t i = 0; i < cuts.count; i++) {
            if (trimmer->is_settled[i] || !may_clip(&cuts.items[i]))
                continue;
            enum outcome outcome = apply_cut(trimmer, &cuts.items[i]);
            if (outcome == OUTCOME_GONE)
                return false;
            trimmer->is_settled[i] = outcome == OUTCOME_LEFT && !trimmer->residue.terms;
        }
    }
    return true;
}

void trim_count(const struct csg_node *term, struct census *census)
{
    census->primitives += term->kind == CSG_PRIMITIVE;
    census->curved += term->kind == CSG_PRIMITIVE && term->op.code != OP_PLANES;
    for (const struct csg_node *child = term->first; child; child = child->next)
        trim_count(child, census);
}

static void *keep(struct trimmer *trimmer, const void *items, size_t count, size_t size)
{
    void *copy = count ? arena_copy(trimmer->arena, items, count, size) : NULL;
    trimmer->out_of_memory |= count && !copy;
    return copy;
}

/* The next search reuses the pool. */
static struct csg_node *keep_nodes(struct trimmer *trimmer, const struct csg_node *first)
{
    struct csg_node *copy = first ? keep(trimmer, first, 1, sizeof *first) : NULL;
    if (copy) {
        copy->first = keep_nodes(trimmer, first->first);
        copy->next = keep_nodes(trimmer, first->next);
    }
    return copy;
}

static void keep_whole(struct trimmer *trimmer, const struct cut *cut)
{
    trimmer->cuts[trimmer->cut_count++] = (struct cut_terms){cut, NULL, NULL};
}

static void keep_terms(struct trimmer *trimmer, const struct cut *cut, const struct csg_node *terms)
{
    const struct residue_search *search = &trimmer->search;
    struct census census = {0};
    for (const struct csg_node *term = terms; term; term = term->next)
        trim_count(term, &census);
    if (census.primitives > TRIM_MAX_PRIMITIVES)
        keep_whole(trimmer, cut);
    else if (terms)
        trimmer->cuts[trimmer->cut_count++] =
            (struct cut_terms){cut, keep_nodes(trimmer, terms),
                               keep(trimmer, search->planes, search->plane_count, sizeof *search->planes)};
}

/* False if nothing is left. */
static bool keep_cut(struct trimmer *trimmer, const struct cut *cut)
{
    if (may_clip(cut)) {
        enum outcome outcome = apply_cut(trimmer, cut);
        if (outcome == OUTCOME_LEFT)
            keep_terms(trimmer, cut, trimmer->residue.terms);
        else if (outcome == OUTCOME_TOO_HARD)
            keep_whole(trimmer, cut);
        return outcome != OUTCOME_GONE;
    }
    start_search(trimmer);
    struct csg_node *term =
        residue_term(&trimmer->search, &trimmer->residue, cut->piece.node, &cut->to_cutter);
    if (!end_search(trimmer)) {
        keep_whole(trimmer, cut);
    } else if (term) {
        term->negative = true;
        term->next = NULL;
        keep_terms(trimmer, cut, term);
    }
    return true;
}

/* Those that are still needed. */
static struct plane_list keep_planes(struct trimmer *trimmer, bool with_stake)
{
    const struct residue *residue = &trimmer->residue;
    struct quad64 needed[RESIDUE_MAX_PLANES];
    struct plane_list planes = {0};
    for (uint32_t i = 0; i < residue->plane_count; i++) {
        if (has_stake(trimmer->owners[i]) != with_stake ||
            !residue_needs(&trimmer->search, residue, residue->planes[i]))
            continue;
        needed[planes.count++] = residue->planes[i];
        planes.owner = trimmer->owners[i];
    }
    planes.items = planes.count ? keep(trimmer, needed, planes.count, sizeof *needed) : NULL;
    return planes;
}

bool trim(const struct tables *tables, struct cut_target target, struct cuts cuts, bool searches,
          struct arena *arena, struct trimming *result)
{
    *result = (struct trimming){.box = target.node->bounds};
    if (!cuts.count)
        return true;
    struct trimmer trimmer; /* too large to clear */
    trimmer.arena = arena;
    trimmer.searches = searches;
    trimmer.out_of_memory = false;
    trimmer.steps = trimmer.cut_count = 0;
    for (uint32_t i = 0; i < cuts.count; i++)
        trimmer.is_settled[i] = false;
    trimmer.search.tables = tables;
    trimmer.search.target = target.node;
    trimmer.search.tolerance = CUTS_NEGLIGIBLE * target.thinnest;
    residue_start(&trimmer.search, &trimmer.residue);
    result->is_gone = !clip_to_cuts(&trimmer, cuts);
    for (uint32_t i = cuts.count; i-- > 0 && !result->is_gone;)
        result->is_gone = !trimmer.is_settled[i] && !keep_cut(&trimmer, &cuts.items[i]);
    result->steps = trimmer.steps;
    if (!result->is_gone) {
        result->box = polytope_bounds(&trimmer.residue.room, &AFFINE_IDENTITY);
        result->plain = keep_planes(&trimmer, false);
        result->at_stake = keep_planes(&trimmer, true);
        result->cuts = keep(&trimmer, trimmer.cuts, trimmer.cut_count, sizeof *trimmer.cuts);
        result->cut_count = trimmer.cut_count;
    }
    return !trimmer.out_of_memory;
}
