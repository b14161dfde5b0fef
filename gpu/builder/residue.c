#include "gpu/builder/residue.h"

enum { MAX_DEPTH = 8, MAX_HOLLOW_TARGET = 64, MAX_COVERING = 6, PRIMITIVE_STEPS = 8 };

#define SLACK 1e-9 /* of the target's reach: far more than the rounding of a corner */

static const struct csg_transform UNMOVED = {{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {0, 0, 0}}, NO_INDEX, true};

/* One solid that is being applied. */
struct application {
    struct residue_search *search;
    const struct affine *to_solid;
    int depth;
};

enum side { SIDE_IN, SIDE_OUT, SIDE_BOTH };

static enum side side_of(struct heights heights, double tolerance)
{
    return heights.least >= -tolerance ? SIDE_OUT : heights.most <= tolerance ? SIDE_IN : SIDE_BOTH;
}

struct quad64 residue_plane_before(struct quad64 plane, const struct affine *map)
{
    struct vec3 own = {plane.x, plane.y, plane.z}, normal = affine_transposed(map, own);
    double scale = 1 / vec3_length(normal);
    return (struct quad64){normal.x * scale, normal.y * scale, normal.z * scale,
                           (plane.w + vec3_dot(own, map->shift)) * scale};
}

/* When the pool is spent so is the search, and any node will do. */
static struct csg_node *new_node(struct residue_search *search, enum csg_kind kind)
{
    search->steps_left = search->node_count < RESIDUE_POOL_NODES - 1 ? search->steps_left : -1;
    struct csg_node *node = &search->nodes[search->node_count];
    search->node_count += search->node_count < RESIDUE_POOL_NODES - 1;
    *node = (struct csg_node){.kind = kind, .transform = &UNMOVED, .bounds = EVERYWHERE};
    return node;
}

static void add_term(struct residue *residue, struct csg_node *term)
{
    term->next = residue->terms;
    residue->terms = term;
}

/* The nearest hull that holds the target. */
static const struct csg_node *holder_of(const struct csg_node *target)
{
    while (!target->hull && target->kind == CSG_INTERSECTION)
        target = target->first;
    return target->hull ? target : NULL;
}

/* An `implied` plane is a face of one of the terms. */
static bool apply_plane(struct residue_search *search, struct residue *residue, struct quad64 plane,
                        bool implied)
{
    struct heights heights = polytope_heights(&residue->room, plane);
    const struct csg_node *holder = holder_of(search->target);
    if (side_of(heights, search->tolerance) == SIDE_BOTH && holder && !holder->hull->point_count) {
        struct vec3 normal = {plane.x, plane.y, plane.z};
        heights.most = min_of(heights.most, plane.w + csg_support(holder, normal));
        heights.least = max_of(heights.least, plane.w - csg_support(holder, vec3_scale(normal, -1)));
    }
    enum side side = side_of(heights, search->tolerance);
    if (side != SIDE_BOTH)
        return side == SIDE_IN;
    polytope_clip(&residue->room, plane);
    search->steps_left = residue->plane_count < RESIDUE_MAX_PLANES ? search->steps_left - 1 : -1;
    if (!implied && search->steps_left >= 0)
        residue->planes[residue->plane_count++] = plane;
    return true;
}

static bool apply_planes(struct residue_search *search, struct residue *residue, const struct quad64 *planes,
                         uint32_t count, const struct affine *map, bool implied)
{
    search->steps_left -= (int)(count / 4);
    for (uint32_t i = 0; i < count && search->steps_left >= 0; i++)
        if (!apply_plane(search, residue, residue_plane_before(planes[i], map), implied))
            return false;
    return true;
}

/* The target's own hull in the frame of a primitive; it has none if that would tell nothing new. */
static struct mapped_hull round_target(const struct residue_search *search, const struct affine *map)
{
    const struct csg_node *holder = holder_of(search->target);
    if (!holder || holder->hull->point_count)
        return (struct mapped_hull){0};
    return (struct mapped_hull){holder->hull, affine_compose(map, &holder->transform->to_solid),
                                holder->transform->rigid};
}

static enum side side_of_cone(const struct residue_search *search, const struct residue *residue,
                              const struct affine *map, const double z[2], double radius, double slope)
{
    struct hull room = polytope_hull(&residue->room);
    struct mapped_hull hulls[] = {{&room, *map, true}, round_target(search, map)};
    double radii[] = {radius, radius + slope * (z[1] - z[0])};
    for (size_t i = 0; i < COUNT(hulls) && hulls[i].hull; i++) {
        if (hull_beyond_cone(&hulls[i], z, radii) <= search->tolerance)
            return SIDE_IN;
        if (hull_avoids_cone(&hulls[i], radius - slope * z[0], slope, search->tolerance))
            return SIDE_OUT;
    }
    return SIDE_BOTH;
}

static enum side side_of_wall(const struct residue_search *search, const struct residue *residue,
                              struct op op, const struct affine *map)
{
    const struct quad64 *q = &search->tables->quads.items[op.at];
    struct quad64 slopes = op.code == OP_CONE ? q[1] : (struct quad64){0};
    double z[] = {q->x, q->y};
    enum side outer = side_of_cone(search, residue, map, z, q->z, slopes.x);
    if (outer == SIDE_OUT || (q->w == 0 && slopes.y == 0))
        return outer;
    enum side bore = side_of_cone(search, residue, map, z, q->w, slopes.y);
    return bore == SIDE_IN ? SIDE_OUT : bore == SIDE_OUT ? outer : SIDE_BOTH;
}

static double ruled_height(const struct quad64 *q, struct vec3 p)
{
    return p.z * (q[0].y * p.z + 2 * (q[0].z * p.x + q[0].w * p.y)) +
           2 * (q[1].x * p.x + q[1].y * p.y + q[1].z * p.z) + q[1].w;
}

static struct heights with_segment(struct heights heights, const struct quad64 *q, struct vec3 from,
                                   struct vec3 to)
{
    double first = ruled_height(q, from), last = ruled_height(q, to);
    double bend = 2 * (first + last) - 4 * ruled_height(q, vec3_scale(vec3_add(from, to), 0.5));
    double slope = last - first - bend, share = bend != 0 ? max_of(0, min_of(1, -slope / (2 * bend))) : 0;
    double turn = first + share * (slope + share * bend);
    return (struct heights){min_of(min_of(heights.least, turn), min_of(first, last)),
                            max_of(max_of(heights.most, turn), max_of(first, last))};
}

/* A prism with twisted sides, whose corners are those of its lower end and then those of its upper. */
static bool is_twisted_prism(const struct csg_node *node)
{
    return node->kind == CSG_INTERSECTION && node->hull && node->hull->point_count &&
           node->first->op.code == OP_SLICE && node->last->op.code == OP_QUADRIC;
}

/* The side of a twisted prism is flat at each z. So its extremes lie on the polytope's edges, or on those
 * that join the ends of a like prism. */
static enum side side_of_ruled(const struct residue_search *search, const struct residue *residue,
                               const struct quad64 *q, const struct affine *map)
{
    const struct polytope *room = &residue->room;
    struct heights heights = {INFINITY, -INFINITY};
    const struct csg_node *target = search->target;
    if (is_twisted_prism(target)) {
        struct mapped_hull own = {target->hull, affine_compose(map, &target->transform->to_solid), true};
        uint32_t sides = hull_is_upright(&own) ? own.hull->point_count / 2 : 0;
        for (uint32_t i = 0; i < sides; i++)
            heights = with_segment(heights, q, affine_point(&own.map, own.hull->points[i]),
                                   affine_point(&own.map, own.hull->points[sides + i]));
        if (sides && side_of(heights, search->tolerance) != SIDE_BOTH)
            return side_of(heights, search->tolerance);
    }
    struct vec3 corners[POLYTOPE_MAX_CORNERS];
    heights = (struct heights){INFINITY, -INFINITY};
    for (uint32_t i = 0; i < room->count; i++) {
        corners[i] = affine_point(map, room->corners[i]);
        for (int k = 0; k < 3; k++)
            if (room->neighbours[i][k] < i)
                heights = with_segment(heights, q, corners[room->neighbours[i][k]], corners[i]);
    }
    return side_of(heights, search->tolerance);
}

/* Of the surfaces of a primitive that are not planes. */
static enum side side_of_curved(const struct residue_search *search, const struct residue *residue,
                                const struct csg_node *node, const struct affine *map)
{
    const struct quad64 *q = search->tables->quads.items;
    if (node->op.code == OP_BOX || node->op.code == OP_SLICE || node->op.code == OP_PLANES)
        return SIDE_IN;
    if (!node->transform->rigid)
        return SIDE_BOTH;
    if (op_is_shell(node->op.code))
        return side_of_wall(search, residue, node->op, map);
    bool is_ruled = node->op.code == OP_QUADRIC && q[node->op.at].x == 0;
    return is_ruled ? side_of_ruled(search, residue, q + node->op.at, map) : SIDE_BOTH;
}

static bool apply_primitive(const struct application *use, struct residue *residue,
                            const struct csg_node *node)
{
    struct residue_search *search = use->search;
    struct affine map = *use->to_solid;
    if (node->transform->frame != NO_INDEX) {
        struct affine from_solid = affine_inverse(&node->transform->to_solid);
        map = affine_compose(&from_solid, &map);
    }
    search->steps_left -= PRIMITIVE_STEPS;
    enum side curved = side_of_curved(search, residue, node, &map);
    if (curved == SIDE_OUT)
        return false;
    if (curved == SIDE_BOTH) {
        struct csg_node *term = new_node(search, CSG_PRIMITIVE);
        term->op = node->op;
        term->transform = node->transform;
        add_term(residue, term);
    }
    if (!op_is_shell(node->op.code))
        return true;
    const struct quad64 *q = &search->tables->quads.items[node->op.at];
    if (node->op.code == OP_PLANES)
        return apply_planes(search, residue, q, node->op.count, &map, false);
    if (node->op.code == OP_BOX) {
        struct quad64 faces[] = {{1, 0, 0, -q->x},  {-1, 0, 0, -q->x}, {0, 1, 0, -q->y},
                                 {0, -1, 0, -q->y}, {0, 0, 1, -q->z},  {0, 0, -1, -q->z}};
        return apply_planes(search, residue, faces, COUNT(faces), &map, false);
    }
    struct quad64 ends[] = {{0, 0, -1, q->x}, {0, 0, 1, -q->y}};
    /* The terms of the whole may be dropped and made anew, so its planes must not rely on them. */
    return apply_planes(search, residue, ends, COUNT(ends), &map, curved == SIDE_BOTH && use->depth) &&
           (node->op.code != OP_SLICE || apply_planes(search, residue, q + 1, node->op.count, &map, false));
}

static bool apply(const struct application *use, struct residue *residue, const struct csg_node *node);

static void start_within(struct residue *part, const struct residue *whole)
{
    polytope_copy(&part->room, &whole->room);
    part->plane_count = 0;
    part->terms = NULL;
}

/* Whether the polytope lies in a hole of the target, or between its parts. */
static bool misses_target(const struct application *use, const struct residue *part)
{
    const struct csg_node *target = use->search->target;
    bool is_convex =
        target->kind == CSG_PRIMITIVE && target->op.code != OP_TUBE && target->op.code != OP_CONE;
    if (is_convex || is_twisted_prism(target) || target->size > MAX_HOLLOW_TARGET ||
        use->to_solid == &UNMOVED.to_solid)
        return false;
    struct residue inner;
    start_within(&inner, part);
    uint32_t nodes = use->search->node_count, planes = use->search->plane_count;
    bool meets = apply(&(struct application){use->search, &UNMOVED.to_solid, use->depth}, &inner, target);
    use->search->node_count = nodes;
    use->search->plane_count = planes;
    return !meets;
}

/* Drops the planes that later ones have made needless. False if the part has nothing of the target. */
static bool settle(const struct application *use, struct residue *part)
{
    uint32_t needed = 0;
    for (uint32_t i = 0; i < part->plane_count; i++)
        if (residue_needs(use->search, part, part->planes[i]))
            part->planes[needed++] = part->planes[i];
    part->plane_count = needed;
    return !needed || !misses_target(use, part);
}

static struct application one_deeper(const struct application *use)
{
    use->search->steps_left = use->depth < MAX_DEPTH ? use->search->steps_left : -1;
    return (struct application){use->search, use->to_solid, use->depth + 1};
}

/* The residue of an operand on its own, whatever its sign. */
static bool part_of(const struct application *use, const struct residue *whole, const struct csg_node *node,
                    struct residue *part)
{
    struct application inner = one_deeper(use);
    start_within(part, whole);
    return apply(&inner, part, node) && settle(&inner, part);
}

static bool is_everything(const struct residue *part)
{
    return !part->plane_count && !part->terms;
}

static struct csg_node *term_of(struct residue_search *search, const struct residue *part)
{
    if (search->plane_count + part->plane_count > RESIDUE_POOL_PLANES)
        search->steps_left = -1;
    if (search->steps_left < 0)
        return new_node(search, CSG_PRIMITIVE);
    /* An intersection starts with a positive operand, which planes follow so that they can join its op. */
    struct csg_node *terms = part->terms, **link = &terms;
    while (*link && (*link)->negative)
        link = &(*link)->next;
    struct csg_node *first = *link;
    if (first) {
        *link = first->next;
        first->next = terms;
        terms = first;
    }
    if (part->plane_count || !first) {
        struct csg_node *planes = new_node(search, CSG_PRIMITIVE);
        planes->op = (struct op){OP_PLANES, COMBINE_SET, search->plane_count, part->plane_count, NO_INDEX};
        for (uint32_t i = 0; i < part->plane_count; i++)
            search->planes[search->plane_count++] = part->planes[i];
        link = first ? &first->next : &terms;
        planes->next = *link;
        *link = planes;
    }
    if (!terms->next)
        return terms;
    struct csg_node *group = new_node(search, CSG_INTERSECTION);
    group->first = terms;
    return group;
}

static bool take_away(struct residue_search *search, struct residue *residue, const struct residue *part)
{
    if (is_everything(part))
        return false;
    if (part->plane_count == 1 && !part->terms) {
        struct quad64 plane = part->planes[0];
        return apply_plane(search, residue, (struct quad64){-plane.x, -plane.y, -plane.z, -plane.w}, false);
    }
    struct csg_node *term = term_of(search, part);
    term->negative = true;
    add_term(residue, term);
    return true;
}

static bool apply_outside(const struct application *use, struct residue *residue, const struct csg_node *node)
{
    struct residue part;
    return !part_of(use, residue, node, &part) || take_away(use->search, residue, &part);
}

/* What some operands of a union leave uncovered. Sections that abut leave nothing, or one convex corner. */
static bool uncovered(const struct application *use, const struct residue *whole,
                      const struct csg_node *const *operands, uint32_t count, struct residue *rest)
{
    struct application inner = one_deeper(use);
    start_within(rest, whole);
    for (uint32_t planes = NO_INDEX; planes != rest->plane_count && use->search->steps_left >= 0;) {
        planes = rest->plane_count;
        rest->terms = NULL;
        for (uint32_t i = 0; i < count; i++)
            if (!apply_outside(&inner, rest, operands[i]))
                return false;
        if (!rest->terms)
            break;
    }
    return settle(&inner, rest);
}

static bool is_near(const struct application *use, struct bounds room, const struct csg_node *node)
{
    struct bounds both = bounds_intersection(room, node->bounds);
    use->search->steps_left--;
    return both.min.x <= both.max.x && both.min.y <= both.max.y && both.min.z <= both.max.z;
}

static bool apply_union(const struct application *use, struct residue *residue, const struct csg_node *node)
{
    struct bounds room = polytope_bounds(&residue->room, use->to_solid);
    struct csg_node *terms = NULL;
    const struct csg_node *operands[MAX_COVERING];
    uint32_t count = 0;
    bool opens = false; /* some operand is a half-space, where taking them away can start */
    for (const struct csg_node *child = node->first; child && use->search->steps_left >= 0;
         child = child->next) {
        struct residue part;
        if (!is_near(use, room, child) || !part_of(use, residue, child, &part))
            continue;
        if (is_everything(&part))
            return true;
        struct csg_node *term = term_of(use->search, &part);
        term->next = terms;
        terms = term;
        opens |= part.plane_count == 1 && !part.terms;
        operands[count++ % MAX_COVERING] = child;
    }
    if (count < 2)
        return count && apply(use, residue, operands[0]);
    if (opens && count <= MAX_COVERING) {
        struct residue rest;
        if (!uncovered(use, residue, operands, count, &rest))
            return true;
        if (!rest.terms)
            return take_away(use->search, residue, &rest);
    }
    struct csg_node *group = new_node(use->search, CSG_UNION);
    group->first = terms;
    add_term(residue, group);
    return true;
}

static bool apply(const struct application *use, struct residue *residue, const struct csg_node *node)
{
    if (use->search->steps_left < 0)
        return true;
    if (node->kind != CSG_INTERSECTION)
        return (node->kind == CSG_UNION ? apply_union : apply_primitive)(use, residue, node);
    /* Wedges go first, since they leave the others less room. */
    for (const struct csg_node *child = node->first; child; child = child->next)
        if (!child->negative && child->op.code == OP_PLANES && !apply(use, residue, child))
            return false;
    for (const struct csg_node *child = node->first; child; child = child->next)
        if (!child->negative && child->op.code != OP_PLANES && !apply(use, residue, child))
            return false;
    struct bounds room = node->last->negative ? polytope_bounds(&residue->room, use->to_solid) : EVERYWHERE;
    for (const struct csg_node *child = node->first; child && use->search->steps_left >= 0;
         child = child->next)
        if (child->negative && is_near(use, room, child) && !apply_outside(use, residue, child))
            return false;
    return true;
}

void residue_start(struct residue_search *search, struct residue *residue)
{
    polytope_set_box(&residue->room, search->target->bounds);
    residue->plane_count = 0;
    residue->terms = NULL;
    const struct csg_node *holder = holder_of(search->target);
    /* The target is its own faces, so they need not be listed. */
    if (!holder || !holder->hull->point_count)
        return;
    struct affine from_solid = affine_inverse(&holder->transform->to_solid);
    for (uint32_t i = 0; i < holder->hull->plane_count; i++) {
        struct quad64 plane =
            residue_plane_before(search->tables->quads.items[holder->hull->first_plane + i], &from_solid);
        if (side_of(polytope_heights(&residue->room, plane), search->tolerance) == SIDE_BOTH)
            polytope_clip(&residue->room, plane);
    }
}

bool residue_apply(struct residue_search *search, struct residue *residue, const struct csg_node *solid,
                   const struct affine *to_solid, bool inside)
{
    return (inside ? apply : apply_outside)(&(struct application){search, to_solid, 0}, residue, solid);
}

struct csg_node *residue_term(struct residue_search *search, const struct residue *residue,
                              const struct csg_node *solid, const struct affine *to_solid)
{
    struct residue part;
    return part_of(&(struct application){search, to_solid, 0}, residue, solid, &part) ? term_of(search, &part)
                                                                                      : NULL;
}

bool residue_needs(const struct residue_search *search, const struct residue *residue, struct quad64 plane)
{
    double slack = search->tolerance + SLACK * bounds_reach(search->target->bounds, (struct vec3){0});
    return polytope_heights(&residue->room, plane).most >= -slack;
}
