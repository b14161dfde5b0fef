/* The <define> section: numbers, matrices, positions, rotations and scales. */
#pragma once

#include "server/formats/gdml/reader.h"

struct number {
    struct definition definition;
    double value;
    bool is_variable;
};

struct vector {
    struct definition definition;
    struct vec3 value; /* mm, radians or factors */
};

/* Where a child lies in its parent, as the file gives it. */
struct pose {
    struct vec3 position, angles, scale;
};

#define POSE_AT_REST ((struct pose){.scale = {1, 1, 1}})
#define POSE_TAGS "position", "positionref", "rotation", "rotationref"

void define_read(struct reader *reader, struct element *element);
/* A new number in the scope, in place of any of that name. */
struct number *define_number(struct reader *reader, const char *name, struct source source, double value);

/* The position that an attribute names, multiplied by the element's own "lunit". */
struct vec3 vertex_of(struct reader *reader, struct element *element, const char *attribute);

/* Takes the child if it is <PREFIXposition>, <PREFIXrotation> or the ref of one; else returns false. */
bool pose_take(struct reader *reader, struct element *child, const char *prefix, struct pose *pose);
/* The same for <scale> and <scaleref>. */
bool pose_take_scale(struct reader *reader, struct element *child, struct pose *pose);
/* With R = Rz Ry Rx, a solid's point q goes to t + R S q, and a volume's to t + R^T S q. */
struct affine pose_of_solid(const struct pose *pose);
struct affine pose_of_volume(const struct pose *pose);
