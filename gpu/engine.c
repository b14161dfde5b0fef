#include "gpu/engine.h"

#include <stdio.h>
#include <stdlib.h>

#include "gpu/backend.h"
#include "gpu/base/clock.h"
#include "gpu/builder/built.h"
#include "gpu/selection.h"
#include "gpu/tone.h"

#define CELL_RANGE 0x1p61 /* what a tally's cell holds when every ray is as heavy as it can be */
#define CELL_NOISE 1e-13  /* of that range: what rounding leaves of a mother that its daughters fill */

struct engine *engine_open(const struct engine_options *options, struct error *err)
{
    if (options->backend == BACKEND_CPU)
        return cpu_open(options, err);
    struct error why;
    struct engine *engine = cuda_open(options, options->backend == BACKEND_CUDA ? err : &why);
    if (engine || options->backend == BACKEND_CUDA)
        return engine;
    engine = cpu_open(options, err);
    if (engine) {
        snprintf(engine->cpu_reason, sizeof engine->cpu_reason, "%.250s", why.message);
        engine->info.cpu_reason = engine->cpu_reason;
    }
    return engine;
}

void engine_close(struct engine *engine)
{
    if (engine)
        engine->close(engine);
}

const struct engine_info *engine_info(const struct engine *engine)
{
    return &engine->info;
}

bool engine_alive(const struct engine *engine)
{
    return !engine->dead;
}

struct resident *engine_load(struct engine *engine, const struct scene *scene, struct error *err)
{
    struct resident *resident = malloc(sizeof *resident);
    if (!resident) {
        error_no_memory(err);
        return NULL;
    }
    *resident = (struct resident){scene, tables_view(&scene->tables), NULL};
    if (!engine->load || engine->load(engine, resident, err))
        return resident;
    free(resident);
    return NULL;
}

void engine_unload(struct engine *engine, struct resident *resident)
{
    if (resident && engine->unload)
        engine->unload(engine, resident);
    free(resident);
}

static bool layer_prepare(struct host_pass *layer, const struct selection *selection,
                          const struct camera *camera, unsigned samples, struct error *err)
{
    const struct scene *scene = selection->resident->scene;
    *layer = (struct host_pass){selection_pass(scene, selection), selection->resident,
                                scene->model->materials.count, scene_tag_count(scene)};
    layer->pass.scene = selection->resident->view;
    selection_set_camera(&layer->pass, scene, camera, samples);
    return scene_can_trace(scene, selection->volume, err);
}

static size_t material_count(const struct selection *selection)
{
    return selection ? selection->resident->scene->model->materials.count : 0;
}

/* `weights` has room for the selection's in single precision. */
static bool image_add_pass(struct image_passes *image, const struct image_job *job,
                           const struct selection *selection, float *weights, struct error *err)
{
    struct host_pass *layer = &image->layers[image->layer_count];
    if (!layer_prepare(layer, selection, &job->camera, job->samples ? job->samples : 1, err))
        return false;
    const struct model *model = selection->resident->scene->model;
    for (size_t i = 0; i < layer->material_count; i++) {
        weights[i] = (float)selection->weights[i];
        layer->pass.filtered |= weights[i] == 0 && i < model_named_materials(model);
    }
    layer->pass.weights32 = weights;
    layer->pass.output.kind = OUTPUT_IMAGE;
    layer->pass.output.image.measure = job->measure;
    layer->pass.precise |= job->measure == MEASURE_STEPS || job->measure == MEASURE_POINT;
    layer->pass.output.image.subtract = image->layer_count++ > 0;
    return true;
}

static bool draw_and_tone_on_host(struct engine *engine, struct image_passes *image, size_t count,
                                  struct job_control *control)
{
    struct tone tone = image->tone;
    void *quantised = image->pixels;
    float *values = malloc(count * sizeof *values);
    image->tone.bits = 0;
    image->pixels = values;
    bool ok = values ? engine->draw(engine, image, control) : error_no_memory(control->err);
    double start = clock_ms();
    if (ok)
        tone_apply(&tone, image->layer_count > 1, values, count, quantised);
    control->timing.trace_ms += clock_ms() - start;
    image->tone = tone;
    free(values);
    return ok;
}

static struct overlap_hint confirm_overlap(const struct image_job *job, const struct image_passes *image)
{
    const struct scene *scene = job->selection.resident->scene;
    struct pass pass = image->layers[0].pass;
    uint32_t ray = (uint32_t)image->worst_overlap;
    uint32_t halt = HALT_NONE;
    pass.scene = tables_view(&scene->tables);
    pass.halt = &halt;
    return probe_overlap(scene, &pass, ray % job->camera.width, ray / job->camera.width);
}

bool engine_image(struct engine *engine, const struct image_job *job, void *pixels,
                  struct image_result *result, struct error *err)
{
    struct image_passes image = {.tone = job->tone, .pixels = pixels};
    struct job_control control = {.progress = job->progress, .err = err};
    size_t count = (size_t)job->camera.width * job->camera.height;
    size_t materials = material_count(&job->selection);
    float *weights = malloc((materials + material_count(job->minus) + 1) * sizeof *weights);
    if (!weights)
        return error_no_memory(err);
    memory_prefer_huge_pages(pixels, count * (job->tone.bits ? job->tone.bits / 8 : sizeof(float)));
    bool ok = image_add_pass(&image, job, &job->selection, weights, err) &&
              (!job->minus || image_add_pass(&image, job, job->minus, weights + materials, err));
    if (ok && job->tone.bits && count > engine->max_toned_pixels)
        ok = draw_and_tone_on_host(engine, &image, count, &control);
    else if (ok)
        ok = engine->draw(engine, &image, &control);
    *result = (struct image_result){.tone = image.tone, .timing = control.timing};
    if (ok && image.worst_overlap)
        result->overlap = confirm_overlap(job, &image);
    free(weights);
    return ok;
}

bool engine_tally(struct engine *engine, const struct tally_job *job, double *means, struct timing *timing,
                  struct error *err)
{
    struct host_pass layer;
    if (!layer_prepare(&layer, &job->selection, &job->camera, 1, err))
        return false;
    struct pass *pass = &layer.pass;
    size_t count = (size_t)job->bins * job->parts;
    bool by_material = job->split == TALLY_BY_MATERIAL;
    if (count > TALLY_MAX_CELLS || job->parts < (by_material ? layer.material_count : 1))
        return error_set(err, ERROR_TOO_LARGE, "%u bins of %u parts are more than the limit of %d numbers",
                         job->bins, job->parts, TALLY_MAX_CELLS);
    double heaviest = 0, rays = (double)job->camera.width * job->camera.height;
    for (size_t i = 0; i < layer.material_count; i++)
        heaviest = max_of(heaviest, by_material ? 1 : job->selection.weights[i]);
    double longest = 2 * min_of(pass->radius, hypot(pass->within_r, pass->within_z));
    pass->output.tally.scale = heaviest * longest > 0 ? CELL_RANGE / (heaviest * longest * rays) : 1;
    pass->source.kind = SOURCE_BINS;
    pass->source.bins = job->bins;
    pass->precise = true;
    pass->output.kind = OUTPUT_TALLY;
    pass->output.tally.parts = job->parts;
    pass->output.tally.split = job->split;
    pass->source.bins_along_b = job->bins_along_b;

    uint64_t *cells = calloc(count, sizeof *cells);
    if (!cells)
        return error_no_memory(err);
    struct job_control control = {.progress = job->progress, .err = err};
    struct tally_pass tally = {layer, cells, 0};
    bool ok = engine->tally(engine, &tally, &control);
    for (size_t i = 0; ok && i < count; i++) {
        double sum = (double)(int64_t)cells[i];
        means[i] =
            sum > (by_material ? CELL_NOISE * CELL_RANGE : 0) ? sum / pass->output.tally.scale / rays : 0;
        if (by_material && means[i] > 0)
            means[i] *= job->selection.weights[i % job->parts];
    }
    *timing = control.timing;
    free(cells);
    return ok;
}
