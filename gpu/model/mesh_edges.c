/* Which triangles meet along which edges. */
#include <stdlib.h>

#include "gpu/model/mesh.h"

static struct mesh_side side_at(const struct model_mesh *mesh, uint32_t index)
{
    const uint32_t *corners = mesh->triangles.items[index / 3].corners;
    uint32_t from = corners[index % 3], to = corners[(index + 1) % 3];
    return from < to ? (struct mesh_side){from, to, index} : (struct mesh_side){to, from, index};
}

/* A counting sort, by one end of each side, that keeps the order of equals. */
static void sort_by_end(const struct mesh_side *sides, size_t count, bool by_low, uint32_t *starts,
                        size_t vertex_count, struct mesh_side *sorted)
{
    for (size_t i = 0; i <= vertex_count; i++)
        starts[i] = 0;
    for (size_t i = 0; i < count; i++)
        starts[(by_low ? sides[i].low : sides[i].high) + 1]++;
    for (size_t i = 0; i < vertex_count; i++)
        starts[i + 1] += starts[i];
    for (size_t i = 0; i < count; i++)
        sorted[starts[by_low ? sides[i].low : sides[i].high]++] = sides[i];
}

bool mesh_list_edges(struct mesh_edges *edges, const struct model_mesh *mesh)
{
    free(edges->sides);
    edges->count = 3 * mesh->triangles.count;
    edges->sides = calloc(edges->count + 1, sizeof *edges->sides);
    struct mesh_side *by_high = calloc(edges->count + 1, sizeof *by_high);
    uint32_t *starts = calloc(mesh->vertices.count + 1, sizeof *starts);
    bool ok = edges->sides && by_high && starts;
    if (ok) {
        for (uint32_t i = 0; i < edges->count; i++)
            edges->sides[i] = side_at(mesh, i);
        sort_by_end(edges->sides, edges->count, false, starts, mesh->vertices.count, by_high);
        sort_by_end(by_high, edges->count, true, starts, mesh->vertices.count, edges->sides);
    }
    free(by_high);
    free(starts);
    return ok;
}

size_t mesh_next_edge(const struct mesh_edges *edges, size_t first)
{
    const struct mesh_side *sides = edges->sides;
    size_t end = first + 1;
    while (end < edges->count && sides[end].low == sides[first].low && sides[end].high == sides[first].high)
        end++;
    return end;
}

int mesh_side_direction(const struct model_mesh *mesh, const struct mesh_side *side)
{
    return mesh->triangles.items[side->index / 3].corners[side->index % 3] == side->low ? 1 : -1;
}

long mesh_edge_balance(const struct mesh_edges *edges, const struct model_mesh *mesh, size_t first,
                       size_t end)
{
    long balance = 0;
    for (size_t i = first; i < end; i++)
        balance += mesh_side_direction(mesh, &edges->sides[i]);
    return balance;
}

struct vec3 mesh_triangle_area(const struct model_mesh *mesh, struct mesh_triangle triangle)
{
    const struct vec3 *vertices = mesh->vertices.items;
    struct vec3 a = vertices[triangle.corners[0]];
    return vec3_scale(
        vec3_cross(vec3_sub(vertices[triangle.corners[1]], a), vec3_sub(vertices[triangle.corners[2]], a)),
        0.5);
}

void mesh_flip_triangle(struct mesh_triangle *triangle)
{
    uint32_t second = triangle->corners[1];
    triangle->corners[1] = triangle->corners[2];
    triangle->corners[2] = second;
}
