/* Tessellated solids. */
#include <stdlib.h>

#include "gpu/builder/shapes.h"

enum { LEAF_TRIANGLES = 3, MAX_HULL_POINTS = 256 };

static struct bounds point_bounds(struct vec3 point)
{
    return (struct bounds){point, point};
}

static void add_leaves(struct tables *tables, const struct shape *shape, const struct bvh *bvh, double reach)
{
    uint32_t first_corner = (uint32_t)tables->quads.count, first_node = (uint32_t)tables->nodes.count;
    for (size_t i = 0; i < shape->mesh.vertex_count; i++)
        tables_add_quad(tables, shape->mesh.vertices[i].x, shape->mesh.vertices[i].y,
                        shape->mesh.vertices[i].z, 0);
    for (size_t n = 0; n < bvh->nodes.count; n++) {
        const struct bvh_build_node *node = &bvh->nodes.items[n];
        uint32_t item = node->count ? (uint32_t)tables->triangles.count : NO_INDEX;
        tables_add_node(tables, node->box, reach, first_node + node->skip, item);
        for (uint32_t i = 0; i < node->count; i++) {
            const uint32_t *corners = shape->mesh.triangles + 3 * (size_t)bvh->order[node->first + i];
            tables->triangles.items[tables->triangles.count++] = (struct triangle){
                {first_corner + corners[0], first_corner + corners[1], first_corner + corners[2]},
                i + 1 == node->count};
        }
    }
}

static bool build_nodes(struct csg_builder *csg, const struct shape *shape, struct mesh_nodes *nodes)
{
    size_t count = shape->mesh.triangle_count;
    struct tables *tables = csg->tables;
    struct bounds *boxes = malloc(count * sizeof *boxes), whole = BOUNDS_EMPTY;
    for (size_t i = 0; boxes && i < count; i++) {
        boxes[i] = BOUNDS_EMPTY;
        for (size_t corner = 0; corner < 3; corner++)
            boxes[i] = bounds_union(
                boxes[i], point_bounds(shape->mesh.vertices[shape->mesh.triangles[3 * i + corner]]));
        whole = bounds_union(whole, boxes[i]);
    }
    struct bvh bvh = {0};
    bool ok =
        boxes && bvh_build(&bvh, boxes, count, LEAF_TRIANGLES) && ARRAY_RESERVE(tables->triangles, count);
    nodes->first = (uint32_t)tables->nodes.count;
    if (ok)
        add_leaves(tables, shape, &bvh, bounds_reach(whole, (struct vec3){0}));
    nodes->end = (uint32_t)tables->nodes.count;
    nodes->hull = (struct hull){
        .points = shape->mesh.vertices, .point_count = (uint32_t)shape->mesh.vertex_count, .tight = true};
    if (shape->mesh.vertex_count > MAX_HULL_POINTS)
        nodes->hull = shapes_box_hull(csg, whole);
    bvh_free(&bvh);
    free(boxes);
    return ok;
}

struct csg_node *shapes_mesh(struct csg_builder *csg, const struct shape *shape, struct mesh_nodes *nodes)
{
    if (!shape->mesh.triangle_count)
        return NULL;
    if (!nodes->end)
        csg->tables->out_of_memory |= !build_nodes(csg, shape, nodes);
    return csg_enclose(csg, csg_primitive(csg, OP_MESH, nodes->first, nodes->end), &nodes->hull);
}
