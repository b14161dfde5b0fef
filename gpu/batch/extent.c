#include "gpu/batch/extent.h"

enum { RADIUS_PROBES = 128 }; /* directions in a quarter turn, in which the volume's reach is measured */

struct extent extent_of(const struct scene *scene, const struct selection *selection)
{
    double reach = 0, pitch = PI / 2 / RADIUS_PROBES, r = selection->within_r, z = selection->within_z;
    for (int i = 0; i < RADIUS_PROBES; i++) {
        double c = cos(i * pitch), s = sin(i * pitch);
        struct affine turn = {{{c, -s, 0}, {s, c, 0}, {0, 0, 1}}, {0, 0, 0}};
        struct bounds box = scene_bounds(scene, selection->volume, &turn);
        reach = max_of(reach, max_of(max_of(box.max.x, -box.min.x), max_of(box.max.y, -box.min.y)));
    }
    struct bounds box = bounds_intersection(scene_bounds(scene, selection->volume, NULL),
                                            (struct bounds){{-r, -r, -z}, {r, r, z}});
    return (struct extent){box, min_of(r, max_of(reach, 1) / cos(pitch / 2))};
}
