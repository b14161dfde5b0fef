#include "tests/unit/gdml/promises.h"

double mesh_volume(const struct shape *shape)
{
    const struct vec3 *v = shape->mesh.vertices;
    double volume = 0;
    for (const uint32_t *t = shape->mesh.triangles;
         t < shape->mesh.triangles + 3 * shape->mesh.triangle_count; t += 3)
        volume +=
            vec3_dot(vec3_sub(v[t[0]], v[0]), vec3_cross(vec3_sub(v[t[1]], v[0]), vec3_sub(v[t[2]], v[0]))) /
            6;
    return volume;
}
