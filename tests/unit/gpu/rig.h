/* A scene loaded on every back end that opens, and cameras to look at it. */
#pragma once

#include "gpu/engine.h"
#include "gpu/probe.h"
#include "tests/unit/gpu/models.h"
#include "tests/unit/suite.h"

/* Each back end is opened twice: to walk, and to rasterise wherever it can. */
enum { ON_CPU, RASTER_ON_CPU, ON_GPU, RASTER_ON_GPU, BACKENDS };

struct test_ray {
    struct vec3 origin, direction;
    double near, far;
};

struct rig {
    char name[80]; /* for messages */
    struct scene *scene;
    const struct model *model;
    struct selection selection; /* at first the whole world, by WEIGHTS */
    double reach;               /* mm; all that matters lies this near the origin */
    struct resident *residents[BACKENDS];
};

/* A suite whose tests share one process, since opening a GPU takes long. CK_FORK=yes parts them. */
Suite *rig_suite(const char *name, TCase *tests);
/* BACKENDS with a GPU, else those of the CPU. */
int backend_count(void);
const char *backend_name(int backend);
struct engine *backend_engine(int backend);

/* Takes the model. */
struct rig rig_open(struct model *model, double reach, const char *name_format, ...)
    __attribute__((format(printf, 3, 4)));
void rig_close(struct rig *rig);
struct selection rig_selection(const struct rig *rig, int backend);
/* For float32 sums, one ray a pixel. */
struct image_job rig_job(const struct rig *rig, int backend, struct camera camera);
struct image_result render(int backend, const struct image_job *job, void *pixels);
/* The caller frees it. */
struct track rig_track(const struct rig *rig, struct test_ray ray);
/* What a volume's own material weighs in the rig's selection; 0 if it is hidden or NOWHERE. */
double rig_weight(const struct rig *rig, uint32_t volume);
/* A ray's sum, from its track, and as a back end's image of one pixel. */
double probed_sum(const struct rig *rig, struct test_ray ray);
double rendered_sum(const struct rig *rig, int backend, struct test_ray ray);

struct test_ray line_through(struct vec3 point, struct vec3 along);
struct vec3 ray_point(struct test_ray ray, double t);
/* Square images. The parallel one covers `half` on each side of its origin. */
struct camera parallel_camera(struct vec3 origin, struct vec3 along, double half, uint32_t size);
struct camera cone_camera(struct vec3 source, double half, uint32_t size);
struct camera angular_camera(enum projection projection, struct vec3 origin, uint32_t size);
/* `across` and `down` are in pixels, from the top left corner. */
struct test_ray camera_ray(const struct camera *camera, double across, double down);
struct test_ray pixel_ray(const struct camera *camera, uint32_t pixel);
