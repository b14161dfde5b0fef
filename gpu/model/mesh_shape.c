/* Makes a shape of a mesh. */
#include "gpu/model/primitives.h"

bool mesh_has_room(struct model_builder *builder, struct model_site site, const struct model_mesh *mesh)
{
    if (mesh->triangles.count >= MODEL_MAX_TRIANGLES)
        model_fail_limit(builder, site, "more than the limit of %d triangles", MODEL_MAX_TRIANGLES);
    return !model_failed(builder) && model_may_go_on(builder);
}

void shape_make_mesh(struct model_builder *builder, struct model_site site, struct shape *shape,
                     struct model_mesh *mesh)
{
    struct mesh_repairs repairs;
    size_t given = mesh->triangles.count;
    if (model_failed(builder) || !model_allocated(builder, mesh_repair(mesh, &repairs)))
        return;
    if (repairs.holes > 0)
        model_warn(
            builder, WARNING_OPEN_MESH, site,
            "the mesh is not closed: %zu hole%s, of %.3g mm2 in all, %s covered; see the corner at (%g, %g, "
            "%g) mm",
            repairs.holes, repairs.holes == 1 ? "" : "s", repairs.hole_area,
            repairs.holes == 1 ? "was" : "were", repairs.at_hole.x, repairs.at_hole.y, repairs.at_hole.z);
    if (!shape_has_thickness(builder, site, shape, repairs.thickness))
        return;
    if (repairs.turned > 0)
        model_warn(
            builder, WARNING_INWARD_FACET, site,
            "%zu of its %zu triangles were wound inwards, where Geant4 would lose material; they are turned",
            repairs.turned, given);
    shape->kind = SHAPE_MESH;
    shape->mesh.vertices =
        model_store(builder, mesh->vertices.items, mesh->vertices.count, sizeof(struct vec3));
    shape->mesh.vertex_count = mesh->vertices.count;
    shape->mesh.triangles =
        model_store(builder, mesh->triangles.items, mesh->triangles.count, sizeof(struct mesh_triangle));
    shape->mesh.triangle_count = mesh->triangles.count;
}
