/* TGeoMatrix and its kin, and the matrix of a division's cell, which the file does not store. */
#include "server/formats/root/reader.h"

/* How far the rows of a rotation may be from orthonormal. Files that give five digits reach 1e-4. */
#define EXACT_SKEW 1e-14
#define SILENT_SKEW 1e-3
#define MAX_SKEW 0.1

enum { MIRRORED_FINDER = 1 << 14 }; /* a bit of a TGeoPatternFinder */

static double skew_of(const struct affine *map)
{
    double skew = 0;
    for (int i = 0; i < 3; i++)
        for (int j = i; j < 3; j++)
            skew = max_of(skew, fabs(vec3_dot(map->row[i], map->row[j]) - (i == j)));
    return skew;
}

/* The nearest orthonormal matrix, by Newton's iteration for the polar decomposition. */
static void make_orthonormal(struct affine *map)
{
    for (int step = 0; step < 8 && skew_of(map) > EXACT_SKEW; step++) {
        struct affine old = *map;
        double determinant = affine_determinant(&old);
        for (int i = 0; i < 3; i++) {
            struct vec3 cofactors = vec3_cross(old.row[(i + 1) % 3], old.row[(i + 2) % 3]);
            map->row[i] = vec3_scale(vec3_add(old.row[i], vec3_scale(cofactors, 1 / determinant)), 0.5);
        }
    }
}

static struct affine rotation_of(struct root_reader *reader, const struct root_object *object)
{
    struct root_numbers numbers = root_object_numbers(object, "fRotationMatrix", 9);
    double r[9];
    for (size_t i = 0; i < COUNT(r); i++)
        r[i] = root_checked(reader, root_number_at(numbers, i), "fRotationMatrix");
    struct affine map = {.row = {{r[0], r[1], r[2]}, {r[3], r[4], r[5]}, {r[6], r[7], r[8]}}};
    double skew = skew_of(&map);
    if (skew > MAX_SKEW) {
        model_fail(reader->builder, root_site(reader),
                   "its matrix (%g %g %g, %g %g %g, %g %g %g) is neither a rotation nor a mirror", r[0], r[1],
                   r[2], r[3], r[4], r[5], r[6], r[7], r[8]);
        return AFFINE_IDENTITY;
    }
    if (skew > SILENT_SKEW)
        model_warn(reader->builder, WARNING_ASSUMED, root_site(reader),
                   "its matrix is %.2g from orthonormal; the nearest rotation is used", skew);
    make_orthonormal(&map);
    return map;
}

static struct affine scale_of(struct root_reader *reader, const struct root_object *object)
{
    struct vec3 scale = root_vector(reader, object, "fScale");
    if (isnormal(scale.x * scale.y * scale.z))
        return (struct affine){.row = {{scale.x, 0, 0}, {0, scale.y, 0}, {0, 0, scale.z}}};
    model_fail(reader->builder, root_site(reader), "a factor of its TGeoScale is 0");
    return AFFINE_IDENTITY;
}

struct affine root_matrix(struct root_reader *reader, uint32_t tag)
{
    struct root_object object, rotation;
    struct affine map = AFFINE_IDENTITY;
    if (tag == ROOT_NULL || !root_object_open(&object, reader->stream, tag, "TGeoMatrix") ||
        root_object_is(&object, "TGeoIdentity"))
        return map;
    if (root_object_is(&object, "TGeoScale"))
        return scale_of(reader, &object);
    if (root_object_is(&object, "TGeoRotation"))
        return rotation_of(reader, &object);
    if (root_object_is(&object, "TGeoCombiTrans")) {
        tag = root_object_pointer(&object, "fRotation");
        if (tag != ROOT_NULL && root_object_open(&rotation, reader->stream, tag, "TGeoRotation"))
            map = rotation_of(reader, &rotation);
    } else if (!root_object_is(&object, "TGeoTranslation")) {
        map = rotation_of(reader, &object);
    }
    map.shift = root_vector(reader, &object, "fTranslation");
    if (root_object_has(&object, "fScale") &&
        vec3_length(vec3_sub(root_vector(reader, &object, "fScale"), (struct vec3){1, 1, 1})) > 1e-9)
        model_warn(reader->builder, WARNING_IGNORED, root_site(reader),
                   "the fScale of its %.*s is ignored; only its rotation and translation count",
                   ROOT_SHOWN(object.class_name));
    return map;
}

enum cell_motion { CELL_STAYS, CELL_ALONG_X, CELL_ALONG_Y, CELL_ALONG_Z, CELL_TURNS };

static const struct cell_pattern {
    const char *class_name;
    enum cell_motion motion;
    const char *x_slope, *y_slope; /* members, where the cells lean */
} patterns[] = {
    {"TGeoPatternX", CELL_ALONG_X, NULL, NULL},         {"TGeoPatternY", CELL_ALONG_Y, NULL, NULL},
    {"TGeoPatternZ", CELL_ALONG_Z, NULL, NULL},         {"TGeoPatternParaX", CELL_ALONG_X, NULL, NULL},
    {"TGeoPatternParaY", CELL_ALONG_Y, "fTxy", NULL},   {"TGeoPatternParaZ", CELL_ALONG_Z, "fTxz", "fTyz"},
    {"TGeoPatternTrapZ", CELL_ALONG_Z, "fTxz", "fTyz"}, {"TGeoPatternCylPhi", CELL_TURNS, NULL, NULL},
    {"TGeoPatternSphPhi", CELL_TURNS, NULL, NULL},      {"TGeoPatternCylR", CELL_STAYS, NULL, NULL},
    {"TGeoPatternSphR", CELL_STAYS, NULL, NULL},        {"TGeoPatternSphTheta", CELL_STAYS, NULL, NULL},
};

static struct affine cell_matrix(struct root_reader *reader, const struct root_object *node)
{
    struct root_object finder;
    struct affine map = AFFINE_IDENTITY;
    if (!root_object_open(&finder, reader->stream, root_object_required(node, "fFinder"),
                          "TGeoPatternFinder"))
        return map;
    const struct cell_pattern *pattern = patterns;
    while (pattern < patterns + COUNT(patterns) && !root_text_is(finder.class_name, pattern->class_name))
        pattern++;
    if (pattern == patterns + COUNT(patterns)) {
        model_fail(reader->builder, root_site(reader), "a division by a %.*s is not supported",
                   ROOT_SHOWN(finder.class_name));
        return map;
    }
    double start = root_real(reader, &finder, "fStart"), step = root_real(reader, &finder, "fStep");
    double centre = start + (root_real(reader, node, "fIndex") + 0.5) * step;
    if (pattern->motion == CELL_TURNS)
        return shape_rotation((struct vec3){0, 0, remainder(centre, 360) * ROOT_DEGREE});
    map.shift.x =
        pattern->x_slope ? root_real(reader, &finder, pattern->x_slope) : pattern->motion == CELL_ALONG_X;
    map.shift.y =
        pattern->y_slope ? root_real(reader, &finder, pattern->y_slope) : pattern->motion == CELL_ALONG_Y;
    /* ROOT mirrors a volume in z, and keeps its finder's numbers as they were. */
    if (pattern->motion == CELL_ALONG_Z)
        map.shift.z = finder.bits & MIRRORED_FINDER ? -1 : 1;
    map.shift = vec3_scale(map.shift, centre);
    return map;
}

struct affine root_matrix_of_node(struct root_reader *reader, const struct root_object *node)
{
    if (root_object_is(node, "TGeoNodeOffset"))
        return cell_matrix(reader, node);
    struct affine map = root_matrix(reader, root_object_pointer(node, "fMatrix"));
    if (skew_of(&map) > 1e-12)
        model_fail(
            reader->builder, root_site(reader),
            "it is placed by a TGeoScale of (%g, %g, %g), which ROOT cannot navigate either; give its volume "
            "a TGeoScaledShape instead",
            map.row[0].x, map.row[1].y, map.row[2].z);
    return map;
}
