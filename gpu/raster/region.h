/* A rectangle of a pass's rays, which the rasteriser draws at one time. The rays form one grid: a pixel has
 * samples x samples of them, and the bins of a tally lie side by side. */
#pragma once

#include "gpu/raster/data.h"
#include "gpu/trace/camera.h"

/* The rays of a footprint are taken by rows, or by rectangles that are first asked about as beams: fixed
 * blocks of rays that diverge, and patches of parallel ones, which are cut up until their rays are alike. */
enum cell_kind { CELL_ROW, CELL_BLOCK, CELL_PATCH };
enum { BEAM_SIDE = 4, BEAM_RAYS = BEAM_SIDE * BEAM_SIDE, MAX_PATCH_SIDE = 64 };

/* The camera as an instance sees it. Frames are composed in double precision, once for all of an instance's
 * rays, so that each ray starts beside its solid with all its digits. */
struct draw_frame {
    struct vec3 axes[3], origin;
};

/* A unit vector in the camera's axes, in fixed point. The difference of two is exact, so a ray that has come
 * a long way is still placed finely within a small solid. */
struct ALIGNED direction {
    int32_t x, y, z;
    float spread; /* the radius of a beam's cone */
};

#define DIRECTION_UNIT 1e9 /* the difference of opposite ones still fits */

HOST_DEVICE struct direction direction_of(double x, double y, double z)
{
    struct direction direction = {(int32_t)rint(x * DIRECTION_UNIT), (int32_t)rint(y * DIRECTION_UNIT),
                                  (int32_t)rint(z * DIRECTION_UNIT), 0};
    return direction;
}

HOST_DEVICE struct quad32 direction_rounded(struct direction direction)
{
    const float unit = (float)(1 / DIRECTION_UNIT);
    struct quad32 rounded = {(float)direction.x * unit, (float)direction.y * unit, (float)direction.z * unit,
                             0};
    return rounded;
}

struct ray_limits {
    float near, far;
};

/* Sums are in fixed point, so that they do not depend on the order of the additions. A bin of a tally has
 * TALLY_PART_WORDS for each part, and then TALLY_BIN_WORDS. */
enum { TALLY_VALUE, TALLY_NOISE, TALLY_PART_WORDS };
enum { TALLY_BIAS, TALLY_STAKE, TALLY_BIN_WORDS };

/* A ray of an image also sums the squares of its errors, which have a unit of their own. Thousands of the
 * greatest would be needed to reach the bit that marks a larger one. */
#define ERROR_SCALE 0x1p-13F
#define MAX_SQUARE 0x1p50F
#define LARGE_ERROR 0x8000000000000000U
/* Parallel rays meet the instances of a row at the same place, where they are all rounded alike. So this
 * share of the plain sum of the errors counts, if it is more. */
#define ALIKE_SHARE 0.5F
/* A patch cannot set a bit, so it marks its rays by adding this to that sum. */
#define LARGE_PLAIN_ERROR 0x1p44F
enum { RAY_WORDS = 3 };

enum { REGION_MUCH_WORK = 128 };

struct region {
    struct draw_graph graph;
    uint32_t top_run;
    struct draw_frame camera;

    uint32_t first_column, first_row; /* in the grid */
    int32_t width, height;
    /* The first ray's coordinates, and the step to the next. They are mm for parallel rays, slopes for a
     * cone, and the window's own for outward rays, with phi in radians. */
    double a, b, step_a, step_b;
    double per_a, per_b; /* 1 over the steps */
    float stagger;       /* how many steps a ray may lie from its place */
    double near, far;    /* from the camera's origin */
    enum projection projection;
    bool parallel, within;
    float ray_work; /* as the pilots found it */

    struct direction *directions; /* of each ray, unless they are parallel */
    struct direction *beams;      /* likewise of each block of them */
    struct ray_limits *limits;    /* with `within` */

    uint64_t *sums;             /* of each ray of an image, or of the bins of a tally */
    uint32_t first_bin;         /* of those */
    uint64_t *squares, *errors; /* of each ray of an image; the latter only if they are parallel */
    /* With region_has_patches(), all three again. A patch adds to its corners, so that a ray's share is the
     * sum over all that lie above it and to its left. */
    uint64_t *corners;
    float scale;      /* units in a mm of the heaviest material */
    float per_weight; /* 1 over its weight */
};

HOST_DEVICE int32_t beams_in(int32_t rays)
{
    return (rays + BEAM_SIDE - 1) / BEAM_SIDE;
}

/* The rays go through a grid in a plane, where a straight edge stays straight. */
HOST_DEVICE bool region_is_planar(const struct region *region)
{
    return region->parallel || region->projection == PROJECTION_CONE;
}

HOST_DEVICE bool region_has_tables(const struct region *region)
{
    return !region->parallel || region->within;
}

HOST_DEVICE bool region_has_patches(const struct region *region)
{
    return !region_has_tables(region);
}

/* Of an image, in RAY_WORDS for each ray. */
HOST_DEVICE void region_set_sums(struct region *region, uint64_t *words)
{
    size_t rays = (size_t)region->width * region->height;
    region->sums = words;
    region->squares = words + rays;
    region->errors = words + 2 * rays;
}

HOST_DEVICE size_t tally_bin_words(const struct pass *pass)
{
    return (size_t)pass->output.tally.parts * TALLY_PART_WORDS + TALLY_BIN_WORDS;
}

struct grid_place {
    uint32_t bin, column, row, sample;
};

HOST_DEVICE struct grid_place region_place(const struct pass *pass, const struct region *region, uint32_t x,
                                           uint32_t y)
{
    const struct ray_source *source = &pass->source;
    uint32_t n = source->samples, width = source->camera.width, height = source->camera.height;
    x += region->first_column;
    y += region->first_row;
    struct grid_place pixel = {0, x / n, y / n, y % n * n + x % n};
    struct grid_place binned = {source->bins_along_b ? source->bins - 1 - y / height : x / width, x % width,
                                y % height, 0};
    return source->kind == SOURCE_PIXELS ? pixel : binned;
}

#define TALLY_TURN 3e-6 /* radians; far more than a float's rounding */

/* The first row and column of a bin lie at round angles, and so often in a face, where rounding would count
 * both of its sides or neither. Those rays are turned to the side to which the walk nudges them. */
HOST_DEVICE struct world_ray region_ray(const struct pass *pass, const struct region *region, uint32_t x,
                                        uint32_t y)
{
    struct grid_place place = region_place(pass, region, x, y);
    if (pass->source.kind == SOURCE_PIXELS)
        return camera_sample_ray(pass, place.column, place.row, place.sample);
    struct world_ray ray = camera_bin_ray(pass, place.bin, place.column, place.row);
    if (place.column == 0 || place.row == 0)
        ray.d =
            vec3_add(ray.d, nudge_across(ray.d, TALLY_TURN * sqrt(ray.d.x * ray.d.x + ray.d.y * ray.d.y)));
    return ray;
}

HOST_DEVICE uint32_t region_tiles_across(const struct pass *pass, const struct region *region)
{
    return ((uint32_t)region->width / pass->source.samples + TILE_WIDTH - 1) / TILE_WIDTH;
}

/* Of an image. */
HOST_DEVICE uint32_t region_tiles(const struct pass *pass, const struct region *region)
{
    return region_tiles_across(pass, region) *
           (((uint32_t)region->height / pass->source.samples + TILE_HEIGHT - 1) / TILE_HEIGHT);
}

/* From a tile's number in the region to that in the image. */
HOST_DEVICE uint32_t region_tile(const struct pass *pass, const struct region *region, uint32_t number)
{
    uint32_t n = pass->source.samples, across = region_tiles_across(pass, region);
    return (region->first_row / (n * TILE_HEIGHT) + number / across) * pass->source.tiles_across +
           region->first_column / (n * TILE_WIDTH) + number % across;
}

/* Fills in one ray's direction and limits. */
HOST_DEVICE void region_tabulate_ray(const struct pass *pass, const struct region *region, uint32_t x,
                                     uint32_t y)
{
    struct world_ray ray = region_ray(pass, region, x, y);
    const struct vec3 *axes = region->camera.axes;
    size_t index = (size_t)y * region->width + x;
    if (!region->parallel)
        region->directions[index] =
            direction_of(vec3_dot(ray.d, axes[0]), vec3_dot(ray.d, axes[1]), vec3_dot(ray.d, axes[2]));
    if (region->within) {
        world_ray_within(&ray, pass->within_r, pass->within_z);
        double shift = vec3_dot(vec3_sub(region->camera.origin, ray.p), ray.d);
        struct ray_limits limits = {(float)max_of(-1e29, min_of(1e29, ray.near - shift)),
                                    (float)max_of(-1e29, min_of(1e29, ray.far - shift))};
        region->limits[index] = limits;
    }
}

/* Fills in one block's beam, from the directions of its rays. */
HOST_DEVICE void region_tabulate_beam(const struct region *region, int32_t block_x, int32_t block_y)
{
    struct quad32 rays[BEAM_RAYS], beam = {0, 0, 0, 0};
    for (int32_t i = 0; i < BEAM_RAYS; i++) {
        int32_t x = block_x * BEAM_SIDE + i % BEAM_SIDE, y = block_y * BEAM_SIDE + i / BEAM_SIDE;
        rays[i] = direction_rounded(
            region->directions[(y < region->height ? y : region->height - 1) * region->width +
                               (x < region->width ? x : region->width - 1)]);
        beam.x += rays[i].x;
        beam.y += rays[i].y;
        beam.z += rays[i].z;
    }
    float length = sqrtf(beam.x * beam.x + beam.y * beam.y + beam.z * beam.z);
    struct quad32 mean = {beam.x / length, beam.y / length, beam.z / length, 0};
    beam = length > 1 ? mean : rays[0];
    for (int32_t i = 0; i < BEAM_RAYS; i++) {
        float x = rays[i].x - beam.x, y = rays[i].y - beam.y, z = rays[i].z - beam.z;
        beam.w = fmaxf(beam.w, sqrtf(x * x + y * y + z * z) + 1e-6F);
    }
    struct direction axis = direction_of(beam.x, beam.y, beam.z);
    axis.spread = beam.w;
    region->beams[block_y * beams_in(region->width) + block_x] = axis;
}
