/* Models built in C. Whatever fails here fails the test. */
#pragma once

#include "gpu/base/random.h"
#include "gpu/scene.h"

/* Material i has a density, and a weight, of i. */
enum { VACUUM = 0, MATERIALS = 8 };
extern const double WEIGHTS[MATERIALS];

#define FULL_TURN ((struct wedge){0, 2 * PI})

struct model *model_new(void);
/* Copies items into the model's arena. */
const void *model_keep(struct model *model, const void *items, size_t count, size_t size);

uint32_t add_shape(struct model *model, struct shape shape);
uint32_t add_box(struct model *model, double half_x, double half_y, double half_z);
uint32_t add_tube(struct model *model, double rmin, double rmax, double half_z, struct wedge phi);
uint32_t add_sphere(struct model *model, double rmin, double rmax);
uint32_t add_boolean(struct model *model, enum shape_kind kind, const struct operand *operands, size_t count);
/* A mesh with the surface of each box. One whose min.x and max.x are swapped is a cavity. */
uint32_t add_mesh_of_boxes(struct model *model, const struct bounds *boxes, size_t count);

/* The volume added last is the world. */
uint32_t add_volume(struct model *model, uint32_t shape, uint32_t material, const struct placement *daughters,
                    size_t count);
uint32_t add_leaf(struct model *model, uint32_t shape, uint32_t material);
struct placement placed(uint32_t volume, struct affine to_mother);
struct scene *build_scene(struct model *model);

struct affine moved(double x, double y, double z);
/* Anticlockwise about an axis through the origin. */
struct affine turned(struct vec3 axis, double angle);
struct affine stretched(double x, double y, double z);
/* First `first`, then `second`. */
struct affine then(struct affine first, struct affine second);
/* Turned anyhow, mirrored one time in four, and moved by up to `reach` along each axis. */
struct affine random_pose(struct random *random, double reach);
struct bounds cube_bounds(double half);
