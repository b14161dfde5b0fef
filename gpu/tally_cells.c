#include "gpu/tally_cells.h"

#include <stdlib.h>

#include "gpu/builder/built.h"

#define CELL_RANGE 0x1p61  /* what a cell holds when every ray is as heavy as it can be */
#define STAKE_ROOM 1024    /* many overlaps may put one stretch at stake */
#define LONGEST_NARROW 2e6 /* mm; beside longer rays, one word would lose a foil */
/* What rounding leaves of a mother that its daughters fill: a share of its size, and at least a length. */
#define FILLED_NOISE 1e-13
#define LEAST_NOISE 1e-9

/* Under Geant4's rule, each volume of a path may overhang the one before. */
static double longest_ray(const struct pass *pass, const struct scene *scene)
{
    double radius = pass->radius, largest = 0;
    uint32_t top = scene_record_volume(scene, pass->top);
    for (size_t i = 0; pass->overlap == OVERLAP_GEANT4 && i < scene->model->volumes.count; i++)
        if (scene->info[i].depth < scene->info[top].depth)
            largest = max_of(largest, scene->info[i].radius);
    return 2 * min_of(radius + largest * (scene->info[top].depth - 1), hypot(pass->within_r, pass->within_z));
}

void tally_cells_plan(struct pass *pass, const struct scene *scene, const struct tally_job *job)
{
    double heaviest = 0, longest = longest_ray(pass, scene);
    double lengths = longest * job->camera.width * job->camera.height;
    for (size_t i = 0; i < scene->model->materials.count; i++)
        heaviest = max_of(heaviest, job->selection.weights[i]);
    double by_length = lengths > 0 ? CELL_RANGE / lengths : 1;
    double by_weight = heaviest > 0 ? by_length / heaviest : 1;
    pass->source.kind = SOURCE_BINS;
    pass->source.bins = job->bins;
    pass->source.bins_along_b = job->bins_along_b;
    pass->precise = true;
    pass->output.kind = OUTPUT_TALLY;
    pass->output.tally =
        (struct tally_output){.scale = job->split == TALLY_BY_MATERIAL ? by_length : by_weight,
                              .stake_scale = by_weight / STAKE_ROOM,
                              .parts = job->parts,
                              .split = job->split,
                              .wide = longest > LONGEST_NARROW};
}

/* For each part, the mean that is only rounding. The caller frees it. */
static double *noise_of_parts(const struct pass *pass, const struct scene *scene)
{
    const struct tally_output *tally = &pass->output.tally;
    double *noise = calloc(tally->parts, sizeof *noise);
    if (!noise || tally->split != TALLY_BY_MATERIAL)
        return noise;
    double longest = longest_ray(pass, scene);
    for (size_t i = 0; i < tally->parts; i++)
        noise[i] = tally->wide ? LEAST_NOISE : FILLED_NOISE * longest;
    for (size_t i = 0; tally->wide && i < scene->model->volumes.count; i++) {
        double *own = &noise[scene->model->volumes.items[i].material];
        *own = max_of(*own, FILLED_NOISE * min_of(longest, 2 * scene->info[i].radius));
    }
    return noise;
}

/* In units. What rounding has made negative is 0. */
static double cell_value(const struct pass *pass, const uint64_t *cells, uint32_t bin, uint32_t column)
{
    const uint64_t *cell = cells + pass_cell(pass, bin, column);
    if ((int64_t)cell[0] < 0)
        return 0;
    return (double)cell[0] + (pass->output.tally.wide ? (double)cell[1] / TALLY_FRACTIONS : 0);
}

bool tally_cells_read(const struct pass *pass, const struct scene *scene, const uint64_t *cells,
                      double *means, double *stakes)
{
    const struct tally_output *tally = &pass->output.tally;
    double rays = (double)pass->source.camera.width * pass->source.camera.height;
    double *noise = noise_of_parts(pass, scene);
    if (!noise)
        return false;
    for (uint32_t bin = 0; bin < pass->source.bins; bin++) {
        for (uint32_t part = 0; part < tally->parts; part++) {
            double mean = cell_value(pass, cells, bin, part) / tally->scale / rays;
            *means++ = mean <= noise[part]                 ? 0
                       : tally->split == TALLY_BY_MATERIAL ? mean * pass->weights64[part]
                                                           : mean;
        }
        if (stakes)
            stakes[bin] = cell_value(pass, cells, bin, tally->parts) / tally->stake_scale / rays;
    }
    free(noise);
    return true;
}
