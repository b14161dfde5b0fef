/* Splits a closed mesh into shells, and tells a body that is wound inwards from a cavity. */
#include "gpu/model/mesh_shells.h"

#include <stdlib.h>

#include "gpu/base/load_budget.h"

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
    for (size_t i = 0; i < count; i++)
        shells->balance[group_of(shells->group, sides[i].index / 3)] +=
            mesh_side_direction(shells->mesh, &sides[i]);
    bool are_closed = true;
    for (size_t i = 0; i < count; i++) {
        int32_t *balance = &shells->balance[group_of(shells->group, sides[i].index / 3)];
        are_closed &= *balance == 0;
        *balance = 0;
    }
    return are_closed;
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
    for (uint32_t i = shell->first_triangle; i != SHELL_END; i = shells->next[i]) {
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
        shells->next[i] = first == i ? SHELL_END : shells->next[first];
        if (first != i)
            shells->next[first] = i;
        else if (!ARRAY_PUSH(shells->all, (struct mesh_shell){.first_triangle = i, .box = BOUNDS_EMPTY}))
            return false;
    }
    for (size_t i = 0; i < shells->all.count; i++) {
        if (!load_budget_poll())
            return false;
        measure(shells, &shells->all.items[i]);
    }
    if (shells->all.count > 1)
        qsort(shells->all.items, shells->all.count, sizeof *shells->all.items, by_falling_size);
    return true;
}

static bool is_turned(const struct mesh_shell *shell)
{
    return shell->is_body == (shell->volume < 0);
}

/* A shell in the open, or in a cavity, is a body. One in a body keeps its winding if that body did. */
static bool settle(struct mesh_shells *shells)
{
    struct shell_nesting nesting = {.shells = shells};
    bool any_inwards = false, ok = true;
    for (size_t i = 0; ok && i < shells->all.count; i++) {
        struct mesh_shell *shell = &shells->all.items[i];
        const struct mesh_shell *around = NULL;
        any_inwards |= shell->volume < 0;
        ok = !any_inwards || shell_nesting_find(&nesting, (uint32_t)i, &around);
        shell->is_body = !around || !around->is_body || (!is_turned(around) && shell->volume >= 0);
    }
    shell_nesting_free(&nesting);
    return ok;
}

bool mesh_orient_shells(struct model_mesh *mesh, const struct mesh_edges *edges, size_t first_cap,
                        bool *turned, double *volume)
{
    size_t count = mesh->triangles.count;
    struct mesh_shells shells = {mesh,
                                 calloc(count + 1, sizeof(uint32_t)),
                                 calloc(count + 1, sizeof(uint32_t)),
                                 calloc(count + 1, sizeof(int32_t)),
                                 {0}};
    bool ok = shells.group && shells.next && shells.balance && group_triangles(&shells, edges, first_cap) &&
              list_shells(&shells) && settle(&shells);
    for (size_t i = 0; ok && i < shells.all.count; i++) {
        const struct mesh_shell *shell = &shells.all.items[i];
        *volume += shell->is_body ? fabs(shell->volume) : -fabs(shell->volume);
        for (uint32_t k = shell->first_triangle; k != SHELL_END && is_turned(shell); k = shells.next[k]) {
            mesh_flip_triangle(&mesh->triangles.items[k]);
            if (k < first_cap)
                turned[k] = !turned[k];
        }
    }
    free(shells.group);
    free(shells.next);
    free(shells.balance);
    free(shells.all.items);
    return ok;
}
