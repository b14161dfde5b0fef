#include "server/formats/gdml/tessellated.h"

#include <strings.h>

#include "server/formats/gdml/define.h"

#define GEANT4_FLATNESS 1e-11 /* mm: Geant4 drops a quadrangle that is further from flat */

bool tessellated_begin(struct reader *reader, struct tessellated *tessellated, struct element *element)
{
    tessellated->solid = solid_begin(reader, element);
    reader->owner.tag = "tessellated"; /* the element's own does not last */
    warn_unused_attributes(reader, element);
    return tessellated->solid;
}

static void read_corners(struct reader *reader, struct element *facet, struct vec3 *corners, int count)
{
    static const char *const attributes[] = {"vertex1", "vertex2", "vertex3", "vertex4"};
    const char *type = text_of(facet, "type");
    bool is_relative = type && strcasecmp(type, "RELATIVE") == 0;
    if (type && *type && !is_relative && strcasecmp(type, "ABSOLUTE") != 0)
        warn(reader, WARNING_IGNORED, facet, "type=\"%.60s\" is read as ABSOLUTE, as in Geant4", type);
    else if (is_relative && strcmp(type, "RELATIVE") != 0)
        warn(reader, WARNING_NOT_GEANT4, facet, "type=\"%s\" is read as RELATIVE; Geant4 needs capitals",
             type);
    for (int i = 0; i < count; i++) {
        corners[i] = vertex_of(reader, facet, attributes[i]);
        if (is_relative && i > 0)
            corners[i] = vec3_add(corners[i], corners[0]);
    }
    warn_unused_attributes(reader, facet);
}

static struct vec3 normal_of(struct vec3 a, struct vec3 b, struct vec3 c)
{
    return vec3_cross(vec3_sub(b, a), vec3_sub(c, a));
}

/* Splits it from the first corner to the third, unless that diagonal lies outside. */
static bool add_quadrangle(struct reader *reader, struct mesh *mesh, const struct element *facet,
                           const struct vec3 q[4])
{
    struct vec3 normal = vec3_unit(vec3_cross(vec3_sub(q[2], q[0]), vec3_sub(q[3], q[1])));
    double warp = fabs(vec3_dot(normal, vec3_sub(q[1], q[0]))) / 2;
    if (warp > GEANT4_FLATNESS + 1e-14 * vec3_length(q[0]))
        warn(reader, WARNING_WARPED_FACE, facet,
             "it is %.2g mm from flat; it is kept as two triangles, where Geant4 would leave a hole", warp);
    if (vec3_dot(normal_of(q[0], q[1], q[2]), normal_of(q[0], q[2], q[3])) < 0 &&
        vec3_dot(normal_of(q[1], q[2], q[3]), normal_of(q[1], q[3], q[0])) > 0)
        return mesh_add(mesh, q[1], q[2], q[3]) && mesh_add(mesh, q[1], q[3], q[0]);
    return mesh_add(mesh, q[0], q[1], q[2]) && mesh_add(mesh, q[0], q[2], q[3]);
}

void tessellated_add(struct reader *reader, struct tessellated *tessellated, struct element *facet)
{
    struct mesh *mesh = &tessellated->mesh;
    int count = has_tag(facet, "triangular") ? 3 : has_tag(facet, "quadrangular") ? 4 : 0;
    if (failed(reader))
        return;
    if (count == 0) {
        warn_unknown_element(reader, facet);
        return;
    }
    struct vec3 corners[4];
    read_corners(reader, facet, corners, count);
    if (mesh->triangles.count >= GDML_MAX_TRIANGLES)
        fail_limit(reader, facet, "more than the limit of %d triangles", GDML_MAX_TRIANGLES);
    if (!failed(reader))
        allocated(reader, count == 3 ? mesh_add(mesh, corners[0], corners[1], corners[2])
                                     : add_quadrangle(reader, mesh, facet, corners));
}

static void set_mesh(struct reader *reader, const struct element *element, struct mesh *mesh,
                     struct shape *shape)
{
    struct mesh_repairs repairs;
    size_t given = mesh->triangles.count;
    if (!allocated(reader, mesh_repair(mesh, &repairs, &reader->shell_steps)))
        return;
    if (repairs.holes > 0)
        warn(reader, WARNING_OPEN_MESH, element,
             "the mesh is not closed: %zu hole%s, of %.3g mm2 in all, %s covered; see the corner at (%g, %g, "
             "%g) mm",
             repairs.holes, repairs.holes == 1 ? "" : "s", repairs.hole_area,
             repairs.holes == 1 ? "was" : "were", repairs.at_hole.x, repairs.at_hole.y, repairs.at_hole.z);
    if (!has_thickness(reader, element, shape, repairs.thickness))
        return;
    if (repairs.turned > 0)
        warn(reader, WARNING_INWARD_FACET, element,
             "%zu of its %zu triangles were wound inwards, where Geant4 would lose material; they are turned",
             repairs.turned, given);
    shape->kind = SHAPE_MESH;
    shape->mesh.vertices =
        keep_in_model(reader, mesh->vertices.items, mesh->vertices.count, sizeof(struct vec3));
    shape->mesh.vertex_count = mesh->vertices.count;
    shape->mesh.triangles =
        keep_in_model(reader, mesh->triangles.items, mesh->triangles.count, sizeof(struct triangle));
    shape->mesh.triangle_count = mesh->triangles.count;
}

void tessellated_end(struct reader *reader, struct tessellated *tessellated)
{
    struct shape shape = {.type = "tessellated"};
    if (!failed(reader))
        set_mesh(reader, ELEMENT_AT(shape.type, tessellated->solid->definition.source), &tessellated->mesh,
                 &shape);
    mesh_free(&tessellated->mesh);
    solid_end(reader, tessellated->solid, &shape);
}
