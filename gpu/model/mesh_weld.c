/* Vertex welding: equal corners by hashing, and nearly equal ones by sort and sweep. */
#include <stdlib.h>

#include "gpu/base/bvh.h"
#include "gpu/base/hash.h"
#include "gpu/base/load_budget.h"
#include "gpu/model/mesh.h"

enum {
    FIRST_SLOT_COUNT = 64,
    SWEPT_NEIGHBOURS = 64 /* more are quicker to search in a BVH */,
    LEAF_VERTICES = 8
};

#define CRACK 2e-6 /* of the distance from the origin: what rounding to six or seven digits leaves */

/* Each slot holds a vertex's index plus 1, or 0. */
static uint32_t *slot_for(const struct model_mesh *mesh, struct vec3 point)
{
    for (size_t at = hash_bytes(&point, sizeof point);; at++) {
        uint32_t *slot = &mesh->slots[at & (mesh->slot_count - 1)];
        const struct vec3 *vertex = *slot ? &mesh->vertices.items[*slot - 1] : NULL;
        if (!vertex || (vertex->x == point.x && vertex->y == point.y && vertex->z == point.z))
            return slot;
    }
}

static bool grow_slots(struct model_mesh *mesh)
{
    free(mesh->slots);
    mesh->slot_count = mesh->slot_count ? 2 * mesh->slot_count : FIRST_SLOT_COUNT;
    mesh->slots = calloc(mesh->slot_count, sizeof *mesh->slots);
    for (size_t i = 0; mesh->slots && i < mesh->vertices.count; i++)
        *slot_for(mesh, mesh->vertices.items[i]) = (uint32_t)i + 1;
    return mesh->slots;
}

static bool is_degenerate(struct mesh_triangle triangle)
{
    const uint32_t *corners = triangle.corners;
    return corners[0] == corners[1] || corners[1] == corners[2] || corners[2] == corners[0];
}

bool mesh_add(struct model_mesh *mesh, struct vec3 a, struct vec3 b, struct vec3 c)
{
    if ((2 * (mesh->vertices.count + 3) > mesh->slot_count && !grow_slots(mesh)) ||
        !ARRAY_RESERVE(mesh->vertices, 3))
        return false;
    const struct vec3 corners[] = {a, b, c};
    struct mesh_triangle triangle;
    for (int i = 0; i < 3; i++) {
        struct vec3 point = vec3_add(corners[i], (struct vec3){0}); /* -0 becomes 0, which hashes otherwise */
        uint32_t *slot = slot_for(mesh, point);
        if (!*slot) {
            mesh->vertices.items[mesh->vertices.count++] = point;
            *slot = (uint32_t)mesh->vertices.count;
        }
        triangle.corners[i] = *slot - 1;
    }
    return is_degenerate(triangle) || ARRAY_PUSH(mesh->triangles, triangle);
}

static struct vec3 normal_of(struct vec3 a, struct vec3 b, struct vec3 c)
{
    return vec3_cross(vec3_sub(b, a), vec3_sub(c, a));
}

bool mesh_add_quadrangle(struct model_mesh *mesh, const struct vec3 q[4])
{
    if (vec3_dot(normal_of(q[0], q[1], q[2]), normal_of(q[0], q[2], q[3])) < 0 &&
        vec3_dot(normal_of(q[1], q[2], q[3]), normal_of(q[1], q[3], q[0])) > 0)
        return mesh_add(mesh, q[1], q[2], q[3]) && mesh_add(mesh, q[1], q[3], q[0]);
    return mesh_add(mesh, q[0], q[1], q[2]) && mesh_add(mesh, q[0], q[2], q[3]);
}

/* A vertex on an open edge. */
struct boundary_vertex {
    double along; /* the sort key: its projection on an oblique axis */
    double slack; /* how far it may move */
    uint32_t vertex;
};

static int by_along(const void *a, const void *b)
{
    const struct boundary_vertex *left = a, *right = b;
    if (left->along != right->along)
        return left->along < right->along ? -1 : 1;
    return (left->vertex > right->vertex) - (left->vertex < right->vertex);
}

/* `ends` has room for every vertex. Returns how many are loose, sorted. */
static size_t list_loose_ends(const struct model_mesh *mesh, const struct mesh_edges *edges,
                              struct boundary_vertex *ends)
{
    const struct vec3 *vertices = mesh->vertices.items;
    double size = 0;
    for (size_t i = 0; i < mesh->vertices.count; i++)
        size = max_of(size, vec3_length(vertices[i]));
    for (size_t first = 0, end; first < edges->count; first = end) {
        end = mesh_next_edge(edges, first);
        if ((end - first) % 2 == 0)
            continue;
        /* Never so far that an edge closes up. */
        uint32_t pair[] = {edges->sides[first].low, edges->sides[first].high};
        double slack = min_of(CRACK * size, vec3_length(vec3_sub(vertices[pair[0]], vertices[pair[1]])) / 10);
        for (int i = 0; i < 2; i++)
            ends[pair[i]].slack = ends[pair[i]].slack > 0 ? min_of(ends[pair[i]].slack, slack) : slack;
    }
    size_t count = 0;
    for (uint32_t i = 0; i < mesh->vertices.count; i++)
        if (ends[i].slack > 0)
            ends[count++] = (struct boundary_vertex){
                vec3_dot(vertices[i], (struct vec3){0.5377, 0.4329, 0.7235}), ends[i].slack, i};
    qsort(ends, count, sizeof *ends, by_along);
    return count;
}

static void renumber(struct model_mesh *mesh, const uint32_t *joined_to)
{
    size_t kept = 0;
    for (size_t i = 0; i < mesh->triangles.count; i++) {
        struct mesh_triangle triangle = mesh->triangles.items[i];
        for (int k = 0; k < 3; k++)
            triangle.corners[k] = joined_to[triangle.corners[k]];
        if (!is_degenerate(triangle))
            mesh->triangles.items[kept++] = triangle;
    }
    mesh->triangles.count = kept;
}

struct crack_search {
    const struct model_mesh *mesh;
    const struct boundary_vertex *ends;
    size_t count;
    struct bvh bvh; /* of the ends; built when it is first needed */
};

static struct vec3 end_point(const struct crack_search *search, size_t end)
{
    return search->mesh->vertices.items[search->ends[end].vertex];
}

static bool ends_meet(const struct crack_search *search, size_t a, size_t b)
{
    return vec3_length(vec3_sub(end_point(search, a), end_point(search, b))) <=
           min_of(search->ends[a].slack, search->ends[b].slack);
}

static bool index_ends(struct crack_search *search)
{
    struct bounds *boxes = malloc(search->count * sizeof *boxes);
    for (size_t i = 0; boxes && i < search->count; i++) {
        struct vec3 slack = vec3_scale((struct vec3){1, 1, 1}, search->ends[i].slack);
        boxes[i] =
            (struct bounds){vec3_sub(end_point(search, i), slack), vec3_add(end_point(search, i), slack)};
    }
    bool ok = boxes && bvh_build(&search->bvh, boxes, search->count, LEAF_VERTICES);
    free(boxes);
    return ok;
}

static size_t partner_in_bvh(const struct crack_search *search, size_t end)
{
    struct bounds point = {end_point(search, end), end_point(search, end)};
    size_t partner = end;
    for (size_t at = 0; at < search->bvh.nodes.count;) {
        const struct bvh_build_node *node = &search->bvh.nodes.items[at];
        bool holds = mesh_box_holds(node->box, point);
        at = holds ? at + 1 : node->skip;
        for (uint32_t i = 0; holds && i < node->count; i++) {
            size_t other = search->bvh.order[node->first + i];
            if (other < end && (partner == end || other > partner) && ends_meet(search, end, other))
                partner = other;
        }
    }
    return partner;
}

/* The last end before this one that it meets, or else itself. */
static bool find_partner(struct crack_search *search, size_t end, size_t *partner)
{
    const struct boundary_vertex *ends = search->ends;
    *partner = end;
    for (size_t other = end; other-- > 0 && ends[end].along - ends[other].along <= ends[end].slack;) {
        if (ends_meet(search, end, other)) {
            *partner = other;
            break;
        }
        if (end - other == SWEPT_NEIGHBOURS) {
            if (!search->bvh.order && !index_ends(search))
                return false;
            *partner = partner_in_bvh(search, end);
            break;
        }
    }
    return true;
}

static bool join_ends(struct crack_search *search, uint32_t *joined_to)
{
    for (uint32_t i = 0; i < search->mesh->vertices.count; i++)
        joined_to[i] = i;
    for (size_t end = 1, partner; end < search->count; end++) {
        if (!load_budget_poll() || !find_partner(search, end, &partner))
            return false;
        joined_to[search->ends[end].vertex] = joined_to[search->ends[partner].vertex];
    }
    return true;
}

bool mesh_weld_cracks(struct model_mesh *mesh, const struct mesh_edges *edges)
{
    struct boundary_vertex *ends = calloc(mesh->vertices.count, sizeof *ends);
    uint32_t *joined_to = calloc(mesh->vertices.count, sizeof *joined_to);
    bool ok = ends && joined_to;
    struct crack_search search = {
        .mesh = mesh, .ends = ends, .count = ok ? list_loose_ends(mesh, edges, ends) : 0};
    ok = ok && join_ends(&search, joined_to);
    if (ok)
        renumber(mesh, joined_to);
    bvh_free(&search.bvh);
    free(ends);
    free(joined_to);
    return ok;
}
