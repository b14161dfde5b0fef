/* The <define> section: numbers, matrices, positions, rotations and scales. */
#pragma once

#include "server/formats/gdml/reader.h"

struct gdml_constant {
    struct model_definition definition;
    double value;
    bool is_variable;
};

struct gdml_vector {
    struct model_definition definition;
    struct vec3 value; /* mm, radians or factors */
};

/* Where a child lies in its parent, as the file gives it. */
struct gdml_pose {
    struct vec3 position, angles, scale;
};

#define GDML_IDENTITY_POSE ((struct gdml_pose){.scale = {1, 1, 1}})
#define GDML_POSE_TAGS "position", "positionref", "rotation", "rotationref"

void gdml_define_read(struct gdml_reader *reader, struct xml_element *element);
/* A new number in the scope, in place of any of that name. */
struct gdml_constant *gdml_define_number(struct gdml_reader *reader, const char *name, struct source source,
                                         double value);

/* The position that an attribute names, multiplied by the element's own "lunit". */
struct vec3 gdml_vertex(struct gdml_reader *reader, struct xml_element *element, const char *attribute);

/* Takes the child if it is <PREFIXposition>, <PREFIXrotation> or the ref of one; else returns false. */
bool gdml_pose_take(struct gdml_reader *reader, struct xml_element *child, const char *prefix,
                    struct gdml_pose *pose);
/* The same for <scale> and <scaleref>. */
bool gdml_pose_take_scale(struct gdml_reader *reader, struct xml_element *child, struct gdml_pose *pose);
/* With R = Rz Ry Rx, a solid's point q goes to t + R S q, and a volume's to t + R^T S q. */
struct affine gdml_pose_of_solid(const struct gdml_pose *pose);
struct affine gdml_pose_of_volume(const struct gdml_pose *pose);
