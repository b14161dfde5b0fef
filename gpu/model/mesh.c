#include "gpu/model/mesh.h"

#include <stdlib.h>

#define NONE UINT32_MAX

static bool is_closed(const struct model_mesh *mesh, const struct mesh_edges *edges)
{
    for (size_t first = 0, end; first < edges->count; first = end) {
        end = mesh_next_edge(edges, first);
        if (mesh_edge_balance(edges, mesh, first, end) != 0)
            return false;
    }
    return true;
}

/* A patch is the triangles that can be reached over edges of just two. */
struct mesh_patches {
    uint32_t *across; /* for each side: twice the triangle across it, plus 1 if they disagree; or NONE */
    uint32_t *queue;
    bool *seen, *turned;
};

static void link_neighbours(const struct model_mesh *mesh, const struct mesh_edges *edges, uint32_t *across)
{
    for (size_t first = 0, end; first < edges->count; first = end) {
        end = mesh_next_edge(edges, first);
        bool disagree = mesh_edge_balance(edges, mesh, first, end) != 0;
        for (size_t i = first; i < end; i++)
            across[edges->sides[i].index] =
                end - first == 2 ? edges->sides[first + end - 1 - i].index / 3 * 2 + disagree : NONE;
    }
}

/* A breadth-first flood fill that winds a patch as the greater part of its area is wound. */
static void wind_patch(struct model_mesh *mesh, struct mesh_patches *patches, uint32_t start)
{
    size_t count = 0;
    double lead = 0;
    patches->queue[count++] = start;
    patches->seen[start] = true;
    for (size_t next = 0; next < count; next++) {
        uint32_t triangle = patches->queue[next];
        double area = vec3_length(mesh_triangle_area(mesh, mesh->triangles.items[triangle]));
        lead += patches->turned[triangle] ? -area : area;
        for (size_t k = 0; k < 3; k++) {
            uint32_t link = patches->across[3 * (size_t)triangle + k];
            if (link == NONE || patches->seen[link / 2])
                continue;
            patches->seen[link / 2] = true;
            patches->turned[link / 2] = patches->turned[triangle] != (link % 2 == 1);
            patches->queue[count++] = link / 2;
        }
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t triangle = patches->queue[i];
        patches->turned[triangle] = patches->turned[triangle] != (lead < 0);
        if (patches->turned[triangle])
            mesh_flip_triangle(&mesh->triangles.items[triangle]);
    }
}

static bool wind_patches(struct model_mesh *mesh, const struct mesh_edges *edges, bool *turned)
{
    size_t count = mesh->triangles.count;
    struct mesh_patches patches = {calloc(3 * count + 1, sizeof(uint32_t)),
                                   calloc(count + 1, sizeof(uint32_t)), calloc(count + 1, sizeof(bool)),
                                   turned};
    bool ok = patches.across && patches.queue && patches.seen;
    if (ok) {
        link_neighbours(mesh, edges, patches.across);
        for (uint32_t i = 0; i < count; i++)
            if (!patches.seen[i])
                wind_patch(mesh, &patches, i);
    }
    free(patches.across);
    free(patches.queue);
    free(patches.seen);
    return ok;
}

struct rim_edge {
    uint32_t to, next;
};

/* The sides that are missing for the mesh to be closed. As many end at each vertex as start there. */
struct mesh_rims {
    ARRAY(struct rim_edge) gaps;
    uint32_t *first_gap; /* for each vertex, from 1: the list of those that start there */
    uint32_t *place;     /* for each vertex, from 1: where it is in `path` */
    ARRAY(uint32_t) path;
};

static bool list_gaps(const struct model_mesh *mesh, const struct mesh_edges *edges, struct mesh_rims *rims)
{
    for (size_t first = 0, end; first < edges->count; first = end) {
        end = mesh_next_edge(edges, first);
        const struct mesh_side *side = &edges->sides[first];
        long balance = mesh_edge_balance(edges, mesh, first, end);
        uint32_t from = balance > 0 ? side->high : side->low, to = balance > 0 ? side->low : side->high;
        for (long i = 0; i < labs(balance); i++) {
            if (!ARRAY_PUSH(rims->gaps, (struct rim_edge){to, rims->first_gap[from]}))
                return false;
            rims->first_gap[from] = (uint32_t)rims->gaps.count;
        }
    }
    return true;
}

/* A triangle fan about the rim's centre. Where the rim is concave, triangles of opposite winding cancel. */
static bool cap(struct model_mesh *mesh, const uint32_t *rim, size_t count, struct mesh_repairs *repairs)
{
    struct vec3 centre = {0};
    double perimeter = 0, area = 0;
    for (size_t i = 0; i < count; i++) {
        struct vec3 vertex = mesh->vertices.items[rim[i]];
        centre = vec3_add(centre, vec3_scale(vertex, 1 / (double)count));
        perimeter += vec3_length(vec3_sub(vertex, mesh->vertices.items[rim[(i + 1) % count]]));
    }
    uint32_t hub = count == 3 ? rim[2] : (uint32_t)mesh->vertices.count;
    if (count != 3 && !ARRAY_PUSH(mesh->vertices, centre))
        return false;
    for (size_t i = 0; i < (count == 3 ? 1 : count); i++) {
        struct mesh_triangle triangle = {{rim[i], rim[(i + 1) % count], hub}};
        area += vec3_length(mesh_triangle_area(mesh, triangle));
        if (!ARRAY_PUSH(mesh->triangles, triangle))
            return false;
    }
    /* One of no area is only a vertex that lies on its neighbour's edge. */
    if (area > 1e-7 * perimeter * perimeter) {
        if (repairs->holes++ == 0)
            repairs->at_hole = mesh->vertices.items[rim[0]];
        repairs->hole_area += area;
    }
    return true;
}

/* Follows gaps from a vertex, and caps each loop as soon as the path meets itself. */
static bool cap_from(struct model_mesh *mesh, struct mesh_rims *rims, uint32_t vertex,
                     struct mesh_repairs *repairs)
{
    while (rims->first_gap[vertex]) {
        if (!ARRAY_PUSH(rims->path, vertex))
            return false;
        rims->place[vertex] = (uint32_t)rims->path.count;
        struct rim_edge gap = rims->gaps.items[rims->first_gap[vertex] - 1];
        rims->first_gap[vertex] = gap.next;
        vertex = gap.to;
        if (!rims->place[vertex])
            continue;
        size_t start = rims->place[vertex] - 1;
        if (!cap(mesh, rims->path.items + start, rims->path.count - start, repairs))
            return false;
        while (rims->path.count > start)
            rims->place[rims->path.items[--rims->path.count]] = 0;
    }
    return true;
}

static bool cap_holes(struct model_mesh *mesh, const struct mesh_edges *edges, struct mesh_repairs *repairs)
{
    size_t count = mesh->vertices.count;
    struct mesh_rims rims = {.first_gap = calloc(count, sizeof(uint32_t)),
                             .place = calloc(count, sizeof(uint32_t))};
    bool ok = rims.first_gap && rims.place && list_gaps(mesh, edges, &rims);
    for (uint32_t vertex = 0; ok && vertex < count; vertex++)
        ok = cap_from(mesh, &rims, vertex, repairs);
    free(rims.gaps.items);
    free(rims.first_gap);
    free(rims.place);
    free(rims.path.items);
    return ok;
}

static bool repair(struct model_mesh *mesh, struct mesh_edges *edges, bool *turned,
                   struct mesh_repairs *repairs)
{
    if (!mesh_list_edges(edges, mesh))
        return false;
    bool was_closed = is_closed(mesh, edges);
    if (!was_closed && !(mesh_weld_cracks(mesh, edges) && mesh_list_edges(edges, mesh) &&
                         wind_patches(mesh, edges, turned) && mesh_list_edges(edges, mesh)))
        return false;
    size_t given = mesh->triangles.count;
    if (!was_closed && !(cap_holes(mesh, edges, repairs) && mesh_list_edges(edges, mesh)))
        return false;
    double volume = 0, surface = 0;
    if (!mesh_orient_shells(mesh, edges, given, turned, &volume))
        return false;
    for (size_t i = 0; i < given; i++) {
        repairs->turned += turned[i];
        surface += vec3_length(mesh_triangle_area(mesh, mesh->triangles.items[i]));
    }
    repairs->thickness = surface > 0 ? 2 * volume / surface : 0;
    return true;
}

bool mesh_repair(struct model_mesh *mesh, struct mesh_repairs *repairs)
{
    *repairs = (struct mesh_repairs){0};
    if (mesh->triangles.count == 0)
        return true;
    struct mesh_edges edges = {0};
    bool *turned = calloc(mesh->triangles.count, sizeof *turned);
    bool ok = turned && repair(mesh, &edges, turned, repairs);
    free(turned);
    free(edges.sides);
    return ok;
}

void mesh_free(struct model_mesh *mesh)
{
    free(mesh->vertices.items);
    free(mesh->triangles.items);
    free(mesh->slots);
    *mesh = (struct model_mesh){0};
}
