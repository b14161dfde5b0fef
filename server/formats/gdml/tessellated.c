#include "server/formats/gdml/tessellated.h"

#include <strings.h>

#include "server/formats/gdml/define.h"

#define GEANT4_FLATNESS 1e-11 /* mm: Geant4 drops a quadrangle that is further from flat */

bool gdml_tessellated_begin(struct gdml_reader *reader, struct gdml_tessellated *tessellated,
                            struct xml_element *element)
{
    tessellated->solid = gdml_solid_begin(reader, element);
    reader->builder->owner.tag = "tessellated"; /* the element's own does not last */
    gdml_warn_unused_attributes(reader, element);
    return tessellated->solid;
}

static void read_corners(struct gdml_reader *reader, struct xml_element *facet, struct vec3 *corners,
                         int count)
{
    static const char *const attributes[] = {"vertex1", "vertex2", "vertex3", "vertex4"};
    const char *type = gdml_text(facet, "type");
    bool is_relative = type && strcasecmp(type, "RELATIVE") == 0;
    if (type && *type && !is_relative && strcasecmp(type, "ABSOLUTE") != 0)
        gdml_warn(reader, WARNING_IGNORED, facet, "type=\"%.60s\" is read as ABSOLUTE, as in Geant4", type);
    else if (is_relative && strcmp(type, "RELATIVE") != 0)
        gdml_warn(reader, WARNING_NOT_GEANT4, facet, "type=\"%s\" is read as RELATIVE; Geant4 needs capitals",
                  type);
    for (int i = 0; i < count; i++) {
        corners[i] = gdml_vertex(reader, facet, attributes[i]);
        if (is_relative && i > 0)
            corners[i] = vec3_add(corners[i], corners[0]);
    }
    gdml_warn_unused_attributes(reader, facet);
}

static bool add_quadrangle(struct gdml_reader *reader, struct model_mesh *mesh,
                           const struct xml_element *facet, const struct vec3 q[4])
{
    struct vec3 normal = vec3_unit(vec3_cross(vec3_sub(q[2], q[0]), vec3_sub(q[3], q[1])));
    double warp = fabs(vec3_dot(normal, vec3_sub(q[1], q[0]))) / 2;
    if (warp > GEANT4_FLATNESS + 1e-14 * vec3_length(q[0]))
        gdml_warn(reader, WARNING_WARPED_FACE, facet,
                  "it is %.2g mm from flat; it is kept as two triangles, where Geant4 would leave a hole",
                  warp);
    return mesh_add_quadrangle(mesh, q);
}

void gdml_tessellated_add(struct gdml_reader *reader, struct gdml_tessellated *tessellated,
                          struct xml_element *facet)
{
    struct model_mesh *mesh = &tessellated->mesh;
    int count = gdml_has_tag(facet, "triangular") ? 3 : gdml_has_tag(facet, "quadrangular") ? 4 : 0;
    if (gdml_failed(reader))
        return;
    if (count == 0) {
        gdml_warn_unknown_element(reader, facet);
        return;
    }
    struct vec3 corners[4];
    read_corners(reader, facet, corners, count);
    if (mesh_has_room(reader->builder, gdml_site(facet), mesh))
        model_allocated(reader->builder, count == 3 ? mesh_add(mesh, corners[0], corners[1], corners[2])
                                                    : add_quadrangle(reader, mesh, facet, corners));
}

void gdml_tessellated_end(struct gdml_reader *reader, struct gdml_tessellated *tessellated)
{
    struct shape shape = {.type = "tessellated"};
    shape_make_mesh(reader->builder, MODEL_SITE(shape.type, tessellated->solid->definition.source), &shape,
                    &tessellated->mesh);
    mesh_free(&tessellated->mesh);
    gdml_solid_end(reader, tessellated->solid, &shape);
}
