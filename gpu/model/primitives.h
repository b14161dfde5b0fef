/* Checks a shape's dimensions and repairs what can be repaired, before model_add_solid().
 *
 * The shape starts zeroed but for its `type`, a string that lasts. A solid of no thickness becomes
 * SHAPE_EMPTY, with a warning. Lists are copied into the model. After a failure these do nothing. The reader
 * checks that each number is finite and no size negative, since only it can name the field. */
#pragma once

#include "gpu/model/mesh.h"
#include "gpu/model/outline.h"
#include "gpu/model/shapes.h"

/* For a box, arb8, tet, cut tube, sphere, torus, eltube, ellipsoid, elcone, paraboloid or hype whose kind and
 * dimensions are filled in. False if it is empty or at fault. */
bool shape_check(struct model_builder *builder, struct model_site site, struct shape *shape);
/* For any other kind: whether `thickness` is more than MODEL_THIN. If not, the shape is made empty. */
bool shape_has_thickness(struct model_builder *builder, struct model_site site, struct shape *shape,
                         double thickness);
void shape_make_trap(struct model_builder *builder, struct model_site site, struct shape *shape,
                     struct shape_trap trap);
double shape_trap_thickness(const struct shape_trap *trap);
/* An operand's shape is that of a solid without a fault; see model_inherit_fault(). */
void shape_make_boolean(struct model_builder *builder, struct shape *shape, enum shape_kind kind,
                        const struct operand *operands, size_t count);

/* stacked.c. For the first three, set `polycone.phi` and `polycone.sides` beforehand. */

/* From planes whose z never falls. */
void shape_set_planes(struct model_builder *builder, struct model_site site, struct shape *shape,
                      const struct zplane *planes, size_t count);
/* From its ends, at -high.z and high.z. An inner radius may be negative, or more than the outer. */
void shape_make_cone(struct model_builder *builder, struct model_site site, struct shape *shape,
                     struct zplane low, struct zplane high);
/* From planes that rise, fall or go back in z. They may be reordered. */
void shape_make_polycone(struct model_builder *builder, struct model_site site, struct shape *shape,
                         struct zplane *planes, size_t count);
/* A solid of revolution of an (r, z) polygon, which may be changed. */
void shape_make_outline(struct model_builder *builder, struct model_site site, struct shape *shape,
                        struct model_outline *polygon, struct wedge phi, unsigned sides);
/* Reverses a falling list of at least one section. False if z goes both ways. */
bool shape_order_sections(struct xtru_section *sections, size_t count);
/* An extrusion of a polygon, which may be changed, through ordered sections. */
void shape_make_xtru(struct model_builder *builder, struct model_site site, struct shape *shape,
                     struct model_outline *polygon, const struct xtru_section *sections, size_t count);

/* mesh_shape.c */

/* Leaves a fault if the mesh has MODEL_MAX_TRIANGLES. False if the builder has failed. */
bool mesh_has_room(struct model_builder *builder, struct model_site site, const struct model_mesh *mesh);
/* Repairs the mesh, and warns of what that took. The caller frees it. */
void shape_make_mesh(struct model_builder *builder, struct model_site site, struct shape *shape,
                     struct model_mesh *mesh);
