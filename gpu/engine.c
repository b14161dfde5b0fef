#include "gpu/engine.h"

#include <stdio.h>
#include <stdlib.h>

#include "gpu/backend.h"
#include "gpu/base/clock.h"
#include "gpu/builder/built.h"
#include "gpu/contents.h"
#include "gpu/hint.h"
#include "gpu/raster/plan.h"
#include "gpu/selection.h"
#include "gpu/tally_cells.h"
#include "gpu/tone.h"

/* What engine_load() gives the first member of. */
struct loaded {
    struct resident resident;
    struct contents contents;
};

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
    struct loaded *loaded = calloc(1, sizeof *loaded);
    if (!loaded) {
        error_no_memory(err);
        return NULL;
    }
    loaded->resident = (struct resident){
        .scene = scene, .view = tables_view(&scene->tables), .graph = tables_graph(&scene->tables)};
    if ((contents_measure(scene, &loaded->contents) || error_no_memory(err)) &&
        (!engine->load || engine->load(engine, &loaded->resident, err)))
        return &loaded->resident;
    free(loaded->contents.shares.items);
    free(loaded);
    return NULL;
}

void engine_unload(struct engine *engine, struct resident *resident)
{
    if (!resident)
        return;
    if (engine->unload)
        engine->unload(engine, resident);
    free(((struct loaded *)resident)->contents.shares.items);
    free(resident);
}

static bool layer_prepare(const struct engine *engine, struct host_pass *layer,
                          const struct selection *selection, const struct camera *camera, unsigned samples,
                          struct error *err)
{
    const struct scene *scene = selection->resident->scene;
    *layer = (struct host_pass){selection_pass(scene, selection), selection->resident,
                                scene->model->materials.count, scene_tag_count(scene)};
    layer->pass.scene = selection->resident->view;
    /* The rules then agree, and only the default can be rasterised. */
    if (scene->info[selection->volume].has_no_overlaps && engine->method != METHOD_WALK)
        layer->pass.overlap = OVERLAP_PLACED;
    selection_set_camera(&layer->pass, scene, camera, samples);
    return scene_can_trace(scene, selection->volume, err);
}

/* Gives the pass its mean weights, which the caller frees from `means`. */
static bool layer_weigh_contents(struct host_pass *layer, const struct selection *selection, float **means,
                                 struct error *err)
{
    const struct contents *contents = &((const struct loaded *)layer->resident)->contents;
    if (!contents->shares.count || layer->tag_count > PASS_MAX_MEANS)
        return true;
    layer->pass.mean_weights = *means = malloc(layer->tag_count * sizeof **means);
    if (!*means)
        return error_no_memory(err);
    contents_weigh(layer->resident->scene, contents, selection, *means);
    return true;
}

static size_t material_count(const struct selection *selection)
{
    return selection ? selection->resident->scene->model->materials.count : 0;
}

/* `weights` has room for the selection's in single precision. */
static bool image_add_pass(const struct engine *engine, struct image_passes *image,
                           const struct image_job *job, const struct selection *selection, float *weights,
                           struct error *err)
{
    struct host_pass *layer = &image->layers[image->layer_count];
    if (!layer_prepare(engine, layer, selection, &job->camera, job->samples ? job->samples : 1, err))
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
    float *means = NULL;
    bool ok = image_add_pass(engine, &image, job, &job->selection, weights, err) &&
              layer_weigh_contents(image.layers, &job->selection, &means, err) &&
              (!job->minus || image_add_pass(engine, &image, job, job->minus, weights + materials, err));
    for (size_t i = 0; i < image.layer_count; i++)
        image.layers[i].pass.precise |= engine->method == METHOD_PRECISE_WALK;
    /* A long job gives its slot back between bands, so its values cannot stay there to be toned. */
    bool is_long = job->samples > 1 && (double)count * job->samples * job->samples > ENGINE_BAND_RAYS;
    if (ok && job->tone.bits && (count > engine->max_toned_pixels || is_long))
        ok = draw_and_tone_on_host(engine, &image, count, &control);
    else if (ok)
        ok = engine->draw(engine, &image, &control);
    *result = (struct image_result){.tone = image.tone, .timing = control.timing};
    if (ok)
        result->overlap = hint_of_board(job->selection.resident->scene, &image.layers[0].pass, image.board);
    free(means);
    free(weights);
    return ok;
}

/* A tally whose cells do not fit a back end's room is traced a run of bins at a time. */
struct tally_runs {
    const struct tally_job *job;
    struct host_pass layer; /* of all the bins */
    double *means;
    struct job_control control;
    struct timing timing;
    struct stake_board board;
};

static bool tally_run(struct engine *engine, struct tally_runs *runs, uint32_t first, uint32_t count)
{
    const struct tally_job *job = runs->job;
    struct tally_pass tally = {.layer = runs->layer};
    struct pass *pass = &tally.layer.pass;
    if (count < job->bins) {
        double *span = pass->source.camera.window + (job->bins_along_b ? 2 : 0);
        double width = (span[1] - span[0]) / job->bins;
        span[0] += first * width;
        span[1] = span[0] + count * width;
        pass->source.bins = count;
    }
    tally.cells = calloc(pass_cells(pass), sizeof *tally.cells);
    if (!tally.cells)
        return error_no_memory(runs->control.err);
    struct job_control control = runs->control;
    bool ok = engine->tally(engine, &tally, &control) &&
              (tally_cells_read(pass, tally.layer.resident->scene, tally.cells,
                                runs->means + (size_t)first * job->parts,
                                job->stakes ? job->stakes + first : NULL) ||
               error_no_memory(control.err));
    hint_merge(&runs->board, &tally.board, pass_ray_number(pass, first, 0, 0));
    runs->timing.queue_ms += control.timing.queue_ms;
    runs->timing.trace_ms += control.timing.trace_ms;
    free(tally.cells);
    return ok;
}

/* Sets `done` unless the walk must trace it. */
static bool tally_by_raster(struct engine *engine, struct tally_runs *runs, bool *done)
{
    const struct pass *pass = &runs->layer.pass;
    struct raster_plan plan;
    if (!raster_plan(engine, &runs->layer, &plan))
        return true;
    struct raster_tally tally = {&plan, &runs->layer,
                                 calloc(pass->source.bins * tally_bin_words(pass), sizeof(uint64_t)),
                                 .gave_up = false};
    struct job_control control = runs->control;
    bool ok = tally.words ? engine->raster_tally(engine, &tally, &control) : error_no_memory(control.err);
    *done =
        ok && !tally.gave_up && raster_tally_finish(&plan, pass, tally.words, runs->means, runs->job->stakes);
    if (*done)
        runs->board = tally.board;
    runs->timing = control.timing;
    free(tally.words);
    return ok;
}

bool engine_tally(struct engine *engine, const struct tally_job *job, double *means, struct timing *timing,
                  struct error *err)
{
    struct tally_runs runs = {.job = job, .means = means, .control = {.progress = job->progress, .err = err}};
    if (!layer_prepare(engine, &runs.layer, &job->selection, &job->camera, 1, err))
        return false;
    const struct scene *scene = job->selection.resident->scene;
    struct pass *pass = &runs.layer.pass;
    tally_cells_plan(pass, scene, job);
    size_t most_bins = TALLY_MAX_CELLS / pass_cell(pass, 1, 0);
    if ((size_t)job->bins * job->parts > TALLY_MAX_CELLS || !most_bins ||
        job->parts < (job->split == TALLY_BY_MATERIAL ? runs.layer.material_count : 1))
        return error_set(err, ERROR_TOO_LARGE, "%u bins of %u parts are more than the limit of %d numbers",
                         job->bins, job->parts, TALLY_MAX_CELLS);
    float *mean_weights = NULL;
    bool done = false;
    bool ok = layer_weigh_contents(&runs.layer, &job->selection, &mean_weights, err) &&
              tally_by_raster(engine, &runs, &done);
    for (uint32_t first = 0; ok && !done && first < job->bins; first += (uint32_t)most_bins)
        ok = tally_run(engine, &runs, first, (uint32_t)min_of(job->bins - first, (double)most_bins));
    if (ok && job->overlap)
        *job->overlap = hint_of_board(scene, pass, runs.board);
    *timing = runs.timing;
    free(mean_weights);
    return ok;
}
