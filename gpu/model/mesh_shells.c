/* Splits a closed mesh into shells, and tells a body that is wound inwards from a cavity. */
#include <stdlib.h>

#include "gpu/model/mesh.h"

#define NONE UINT32_MAX

enum {
    CROWDED_EDGE = 16,     /* sides along one edge that are not worth telling apart */
    MAX_STEPS = 200000000, /* past it, a shell is taken to lie in the largest if its box does */
};

struct mesh_shell {
    uint32_t first_triangle; /* the rest follow by `next` */
    size_t triangle_count;
    double volume; /* as given: negative if wound inwards */
    struct bounds box;
    struct vec3 inner_point;
    bool is_body; /* as settled; else it is a cavity */
};

struct mesh_shells {
    const struct model_mesh *mesh;
    uint32_t *group, *next; /* for each triangle */
    ARRAY(struct mesh_shell) all;
};

/* Union-find, with path halving. */
static uint32_t group_of(uint32_t *group, uint32_t triangle)
{
    while (group[triangle] != triangle)
        triangle = group[triangle] = group[group[triangle]];
    return triangle;
}

static void join(uint32_t *group, uint32_t a, uint32_t b)
{
    a = group_of(group, a);
    b = group_of(group, b);
    group[a > b ? a : b] = a > b ? b : a;
}

/* Whether each group that meets along this edge is closed there by itself. */
static bool only_touch(const struct mesh_shells *shells, const struct mesh_side *sides, size_t count)
{
    if (count > CROWDED_EDGE)
        return false;
    for (size_t i = 0; i < count; i++) {
        int balance = 0;
        for (size_t k = 0; k < count; k++)
            if (group_of(shells->group, sides[k].index / 3) == group_of(shells->group, sides[i].index / 3))
                balance += mesh_side_direction(shells->mesh, &sides[k]);
        if (balance != 0)
            return false;
    }
    return true;
}

/* Caps may lie between patches that share no edge, so they join all that they touch. */
static bool join_at_caps(struct mesh_shells *shells, size_t first_cap)
{
    const struct model_mesh *mesh = shells->mesh;
    uint32_t *cap_at = calloc(mesh->vertices.count, sizeof *cap_at);
    for (uint32_t i = (uint32_t)first_cap; cap_at && i < mesh->triangles.count; i++) {
        for (int k = 0; k < 3; k++) {
            uint32_t *cap = &cap_at[mesh->triangles.items[i].corners[k]];
            if (*cap)
                join(shells->group, *cap, i);
            *cap = i;
        }
    }
    bool ok = cap_at;
    free(cap_at);
    return ok;
}

static bool group_triangles(struct mesh_shells *shells, const struct mesh_edges *edges, size_t first_cap)
{
    for (uint32_t i = 0; i < shells->mesh->triangles.count; i++)
        shells->group[i] = i;
    for (int crowded = 0; crowded <= 1; crowded++) {
        for (size_t first = 0, end; first < edges->count; first = end) {
            end = mesh_next_edge(edges, first);
            if ((end - first > 2) != crowded ||
                (crowded && only_touch(shells, edges->sides + first, end - first)))
                continue;
            for (size_t i = first + 1; i < end; i++)
                join(shells->group, edges->sides[first].index / 3, edges->sides[i].index / 3);
        }
    }
    return join_at_caps(shells, first_cap);
}

static void measure(const struct mesh_shells *shells, struct mesh_shell *shell)
{
    const struct model_mesh *mesh = shells->mesh;
    struct vec3 origin = mesh->vertices.items[mesh->triangles.items[shell->first_triangle].corners[0]];
    struct vec3 largest = {0}, centre = origin;
    for (uint32_t i = shell->first_triangle; i != NONE; i = shells->next[i]) {
        struct mesh_triangle triangle = mesh->triangles.items[i];
        struct vec3 area = mesh_triangle_area(mesh, triangle), middle = {0};
        for (int k = 0; k < 3; k++) {
            struct vec3 corner = mesh->vertices.items[triangle.corners[k]];
            shell->box = bounds_union(shell->box, (struct bounds){corner, corner});
            middle = vec3_add(middle, vec3_scale(corner, 1.0 / 3));
        }
        shell->volume += vec3_dot(area, vec3_sub(middle, origin)) / 3;
        shell->triangle_count++;
        if (vec3_dot(area, area) > vec3_dot(largest, largest)) {
            largest = area;
            centre = middle;
        }
    }
    double depth = 1e-7 * vec3_length(bounds_half(shell->box));
    shell->inner_point = vec3_add(centre, vec3_scale(vec3_unit(largest), shell->volume < 0 ? depth : -depth));
}

static int by_falling_size(const void *a, const void *b)
{
    const struct mesh_shell *left = a, *right = b;
    if (fabs(left->volume) != fabs(right->volume))
        return fabs(left->volume) > fabs(right->volume) ? -1 : 1;
    return left->first_triangle < right->first_triangle ? -1 : 1;
}

static bool list_shells(struct mesh_shells *shells)
{
    size_t count = shells->mesh->triangles.count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t first = group_of(shells->group, i); /* the lowest of its group */
        shells->next[i] = first == i ? NONE : shells->next[first];
        if (first != i)
            shells->next[first] = i;
        else if (!ARRAY_PUSH(shells->all, (struct mesh_shell){.first_triangle = i, .box = BOUNDS_EMPTY}))
            return false;
    }
    for (size_t i = 0; i < shells->all.count; i++)
        measure(shells, &shells->all.items[i]);
    if (shells->all.count > 1)
        qsort(shells->all.items, shells->all.count, sizeof *shells->all.items, by_falling_size);
    return true;
}

static bool box_holds(struct bounds outer, struct bounds inner)
{
    double slack = 1e-9 * vec3_length(bounds_half(outer));
    struct vec3 below = vec3_sub(outer.min, inner.min), above = vec3_sub(inner.max, outer.max);
    return max_of(max_of(below.x, below.y), max_of(below.z, above.x)) <= slack &&
           max_of(above.y, above.z) <= slack;
}

/* The winding number test: counts, with their signs, the triangles that a ray from the point crosses. */
static bool encloses(const struct mesh_shells *shells, const struct mesh_shell *shell, struct vec3 point)
{
    const struct vec3 ray = {0.3137, 0.8191, 0.4803}, *vertices = shells->mesh->vertices.items;
    long winding = 0;
    for (uint32_t i = shell->first_triangle; i != NONE; i = shells->next[i]) {
        const uint32_t *corners = shells->mesh->triangles.items[i].corners;
        struct vec3 a = vec3_sub(vertices[corners[0]], point), b = vec3_sub(vertices[corners[1]], point);
        struct vec3 c = vec3_sub(vertices[corners[2]], point), across = vec3_cross(a, b);
        bool side = vec3_dot(across, ray) > 0;
        if ((vec3_dot(vec3_cross(b, c), ray) > 0) == side && (vec3_dot(vec3_cross(c, a), ray) > 0) == side &&
            (vec3_dot(across, c) > 0) == side)
            winding += side ? 1 : -1;
    }
    return winding != 0;
}

/* The smallest shell around this one, or NULL. */
static const struct mesh_shell *shell_around(const struct mesh_shells *shells, const struct mesh_shell *shell,
                                             size_t *steps)
{
    const struct mesh_shell *largest = shells->all.items;
    for (const struct mesh_shell *other = shell; other > largest && *steps <= MAX_STEPS;) {
        other--;
        bool may_hold = box_holds(other->box, shell->box);
        *steps += may_hold ? other->triangle_count : 1;
        if (may_hold && encloses(shells, other, shell->inner_point))
            return other;
    }
    return *steps > MAX_STEPS && shell != largest && box_holds(largest->box, shell->box) ? largest : NULL;
}

static bool is_turned(const struct mesh_shell *shell)
{
    return shell->is_body == (shell->volume < 0);
}

/* A shell in the open, or in a cavity, is a body. One in a body keeps its winding if that body did. */
static void settle(struct mesh_shells *shells, size_t *steps)
{
    bool any_inwards = false;
    for (size_t i = 0; i < shells->all.count; i++) {
        struct mesh_shell *shell = &shells->all.items[i];
        any_inwards |= shell->volume < 0;
        const struct mesh_shell *around = any_inwards ? shell_around(shells, shell, steps) : NULL;
        shell->is_body = !around || !around->is_body || (!is_turned(around) && shell->volume >= 0);
    }
}

bool mesh_orient_shells(struct model_mesh *mesh, const struct mesh_edges *edges, size_t first_cap,
                        bool *turned, double *volume, size_t *steps)
{
    size_t count = mesh->triangles.count;
    struct mesh_shells shells = {
        mesh, calloc(count + 1, sizeof(uint32_t)), calloc(count + 1, sizeof(uint32_t)), {0}};
    bool ok =
        shells.group && shells.next && group_triangles(&shells, edges, first_cap) && list_shells(&shells);
    if (ok)
        settle(&shells, steps);
    for (size_t i = 0; ok && i < shells.all.count; i++) {
        const struct mesh_shell *shell = &shells.all.items[i];
        *volume += shell->is_body ? fabs(shell->volume) : -fabs(shell->volume);
        for (uint32_t k = shell->first_triangle; k != NONE && is_turned(shell); k = shells.next[k]) {
            mesh_flip_triangle(&mesh->triangles.items[k]);
            if (k < first_cap)
                turned[k] = !turned[k];
        }
    }
    free(shells.group);
    free(shells.next);
    free(shells.all.items);
    return ok;
}
