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
        snprintf(engine->fallback, sizeof engine->fallback, "%.250s", why.message);
        engine->info.fallback = engine->fallback;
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

bool errand_proceed(struct errand *errand, double done)
{
    const struct progress *progress = &errand->progress;
    if (errand->halt && !halt_check(errand->halt, errand->err))
        return false;
    if (!progress->proceed || progress->proceed(progress->context, done))
        return true;
    if (errand->halt)
        __atomic_store_n(errand->halt, HALT_CANCELLED, __ATOMIC_RELAXED);
    return error_set(errand->err, ERROR_CANCELLED, "the request was cancelled");
}

static bool layer_prepare(struct layer *layer, const struct selection *selection, const struct camera *camera,
                          unsigned samples, struct error *err)
{
    const struct scene *scene = selection->resident->scene;
    *layer =
        (struct layer){selection_pass(scene, selection), scene->model->materials.count, scene_roles(scene)};
    layer->pass.scene = selection->resident->view;
    pass_set_camera(&layer->pass, scene, camera, samples);
    return scene_can_trace(scene, selection->volume, err);
}

static size_t material_count(const struct selection *selection)
{
    return selection ? selection->resident->scene->model->materials.count : 0;
}

/* `weights` has room for the selection's in single precision. */
static bool drawing_add(struct drawing *drawing, const struct image_job *job,
                        const struct selection *selection, float *weights, struct error *err)
{
    struct layer *layer = &drawing->layers[drawing->layer_count];
    if (!layer_prepare(layer, selection, &job->camera, job->samples ? job->samples : 1, err))
        return false;
    const struct model *model = selection->resident->scene->model;
    for (size_t i = 0; i < layer->material_count; i++) {
        weights[i] = (float)selection->weights[i];
        layer->pass.filtered |= weights[i] == 0 && i < model_named_materials(model);
    }
    layer->pass.weights32 = weights;
    layer->pass.measure = job->measure;
    layer->pass.precise |= job->measure == MEASURE_STEPS || job->measure == MEASURE_POINT;
    layer->pass.subtract = drawing->layer_count++ > 0;
    return true;
}

static bool draw_and_tone_on_host(struct engine *engine, struct drawing *drawing, size_t count,
                                  struct errand *errand)
{
    struct tone tone = drawing->tone;
    void *levels = drawing->pixels;
    float *values = malloc(count * sizeof *values);
    drawing->tone.bits = 0;
    drawing->pixels = values;
    bool ok = values ? engine->draw(engine, drawing, errand) : error_no_memory(errand->err);
    double start = clock_ms();
    if (ok)
        tone_apply(&tone, drawing->layer_count > 1, values, count, levels);
    errand->timing.trace_ms += clock_ms() - start;
    drawing->tone = tone;
    free(values);
    return ok;
}

static struct overlap_hint confirm_overlap(const struct image_job *job, const struct drawing *drawing)
{
    const struct scene *scene = job->selection.resident->scene;
    struct pass pass = drawing->layers[0].pass;
    uint32_t ray = (uint32_t)drawing->worst_overlap;
    uint32_t halt = HALT_NONE;
    pass.scene = tables_view(&scene->tables);
    pass.halt = &halt;
    return probe_overlap(scene, &pass, ray % job->camera.width, ray / job->camera.width);
}

bool engine_image(struct engine *engine, const struct image_job *job, void *pixels,
                  struct image_result *result, struct error *err)
{
    struct drawing drawing = {.tone = job->tone, .pixels = pixels};
    struct errand errand = {.progress = job->progress, .err = err};
    size_t count = (size_t)job->camera.width * job->camera.height;
    size_t materials = material_count(&job->selection);
    float *weights = malloc((materials + material_count(job->minus) + 1) * sizeof *weights);
    if (!weights)
        return error_no_memory(err);
    memory_prefer_huge_pages(pixels, count * (job->tone.bits ? job->tone.bits / 8 : sizeof(float)));
    bool ok = drawing_add(&drawing, job, &job->selection, weights, err) &&
              (!job->minus || drawing_add(&drawing, job, job->minus, weights + materials, err));
    if (ok && job->tone.bits && count > engine->max_toned_pixels)
        ok = draw_and_tone_on_host(engine, &drawing, count, &errand);
    else if (ok)
        ok = engine->draw(engine, &drawing, &errand);
    *result = (struct image_result){.tone = drawing.tone, .timing = errand.timing};
    if (ok && drawing.worst_overlap)
        result->overlap = confirm_overlap(job, &drawing);
    free(weights);
    return ok;
}

bool engine_tally(struct engine *engine, const struct tally_job *job, double *means, struct timing *timing,
                  struct error *err)
{
    struct layer layer;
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
    pass->cell_scale = heaviest * longest > 0 ? CELL_RANGE / (heaviest * longest * rays) : 1;
    pass->bins = job->bins;
    pass->parts = job->parts;
    pass->split = job->split;
    pass->bins_along_b = job->bins_along_b;

    uint64_t *cells = calloc(count, sizeof *cells);
    if (!cells)
        return error_no_memory(err);
    struct errand errand = {.progress = job->progress, .err = err};
    bool ok = engine->tally(engine, &layer, cells, &errand);
    for (size_t i = 0; ok && i < count; i++) {
        double sum = (double)(int64_t)cells[i];
        means[i] = sum > (by_material ? CELL_NOISE * CELL_RANGE : 0) ? sum / pass->cell_scale / rays : 0;
        if (by_material && means[i] > 0)
            means[i] *= job->selection.weights[i % job->parts];
    }
    *timing = errand.timing;
    free(cells);
    return ok;
}
