/* Shares out the pairs among threads. Each pair has its own seed, so the result is the same for any number.
 */
#include "gpu/overlaps.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "gpu/base/cores.h"
#include "gpu/engine.h"
#include "gpu/overlaps/report.h"
#include "gpu/overlaps/search.h"
#include "gpu/probe.h"

enum { DEFAULT_SAMPLES = 64, MAX_THREADS = 256, MAX_OVERLAPS = 1 << 21, WORK_BETWEEN_POLLS = 1 << 14 };

#define DEFAULT_TOLERANCE 1e-3 /* mm */
#define LEAST_TOLERANCE 1e-7   /* mm; less would report the rounding of doubles */

struct task {
    uint32_t mother, placement;
    bool with_siblings; /* variants share their daughters, which are compared only once */
};

struct overlap_job {
    const struct scene *scene;
    const struct model *model;
    const struct overlap_search *search;
    ARRAY(struct task) mothers; /* each with its first placement */
    size_t total;               /* tasks */
    atomic_size_t started;
    atomic_bool failed;

    pthread_mutex_t lock; /* for all that follows */
    size_t next_mother;
    uint32_t next_daughter;
    struct overlap_report *report;
    struct error *err;
};

struct worker {
    struct overlap_job *job;
    pthread_t thread;
    bool polls; /* it is the thread that made the request */
    struct task task;
    struct pair pair;
    size_t placements, pairs, next_poll;
};

static bool is_shown(const struct overlap_job *job, uint32_t placement)
{
    return !is_hidden(&job->search->selection, scene_tag_index(job->scene, placement));
}

/* Lists each mother under a volume once. Bit 0 of `seen` is by volume, and bit 1 by first daughter. */
static bool list_mothers(struct overlap_job *job, uint32_t index, uint8_t *seen)
{
    const struct volume *volume = &job->model->volumes.items[index];
    if (seen[index] & 1 || volume->daughter_count == 0 || is_hidden(&job->search->selection, index))
        return true;
    bool first_of_its_kind = !(seen[volume->first_daughter] & 2);
    seen[index] |= 1;
    seen[volume->first_daughter] |= 2;
    job->total += volume->daughter_count;
    bool ok = ARRAY_PUSH(job->mothers, (struct task){index, volume->first_daughter, first_of_its_kind});
    for (uint32_t i = 0, at = volume->first_daughter; ok && first_of_its_kind && i < volume->daughter_count;
         i++, at++)
        ok = !is_shown(job, at) || list_mothers(job, job->model->placements.items[at].volume, seen);
    return ok;
}

static bool take_task(struct overlap_job *job, struct task *task)
{
    pthread_mutex_lock(&job->lock);
    bool any = !job->failed && job->next_mother < job->mothers.count;
    if (any) {
        job->started++;
        *task = job->mothers.items[job->next_mother];
        task->placement += job->next_daughter++;
        if (job->next_daughter == job->model->volumes.items[task->mother].daughter_count) {
            job->next_mother++;
            job->next_daughter = 0;
        }
    }
    pthread_mutex_unlock(&job->lock);
    return any;
}

static void fail(struct overlap_job *job, const struct error *err)
{
    pthread_mutex_lock(&job->lock);
    if (!atomic_exchange(&job->failed, true))
        *job->err = *err;
    pthread_mutex_unlock(&job->lock);
}

static bool record(struct overlap_job *job, struct overlap overlap, struct error *err)
{
    pthread_mutex_lock(&job->lock);
    bool room = job->report->overlaps.count < MAX_OVERLAPS;
    bool kept = room && ARRAY_PUSH(job->report->overlaps, overlap);
    pthread_mutex_unlock(&job->lock);
    if (!room)
        return error_set(err, ERROR_GEOMETRY,
                         "more than %d pairs of placements overlap; ask about one volume", MAX_OVERLAPS);
    return kept || error_no_memory(err);
}

static bool has_weight(const struct overlap_job *job, uint32_t volume)
{
    const double *weights = job->search->selection.weights;
    return !weights || weights[job->model->volumes.items[volume].material] > 0;
}

/* The second is the mother, at the identity, for a protrusion. False if either solid is empty. */
static bool set_pair(struct pair *pair, const struct placement *first, const struct placement *second)
{
    struct affine from_mother = affine_inverse(&second->to_mother);
    pair->to_second = affine_compose(&from_mother, &first->to_mother);
    pair->from_second = affine_inverse(&pair->to_second);
    pair->volumes[0] = first->volume;
    pair->volumes[1] = second->volume;
    for (int side = 0; side < 2; side++) {
        pair->bounds[side] = scene_bounds(pair->scene, pair->volumes[side], NULL);
        if (bounds_is_empty(pair->bounds[side]))
            return false;
    }
    return true;
}

/* Compares the task's placement with a candidate, or with its mother if it is its own candidate. */
static bool compare_with(struct worker *worker, uint32_t candidate, struct error *err)
{
    struct overlap_job *job = worker->job;
    const struct model *model = job->model;
    struct task task = worker->task;
    struct pair *pair = &worker->pair;
    pair->protrusion = candidate == task.placement;
    const struct placement *first = &model->placements.items[candidate];
    struct placement second = model->placements.items[task.placement];
    if (pair->protrusion)
        second = (struct placement){.volume = task.mother, .to_mother = AFFINE_IDENTITY};
    if (!is_shown(job, candidate) || !is_shown(job, task.placement) ||
        model_is_assembly(model, second.volume) ||
        !(has_weight(job, first->volume) || has_weight(job, second.volume)))
        return true;
    *(pair->protrusion ? &worker->placements : &worker->pairs) += 1;

    struct penetration deepest;
    bool found =
        set_pair(pair, first, &second) &&
        search_pair(pair, job->report->samples, (uint64_t)task.placement << 32 | candidate, &deepest);
    if (pair->out_of_memory)
        return error_no_memory(err);
    if (!found)
        return true;
    struct overlap overlap = {
        .kind = pair->protrusion ? OVERLAP_PROTRUSION : OVERLAP_SIBLINGS,
        .volumes = {model->volumes.items[first->volume].principal,
                    model->volumes.items[second.volume].principal},
        .placements = {candidate, task.placement},
        .mother = task.mother,
        .point = affine_point(&first->to_mother, deepest.point),
        .depth = deepest.depth,
    };
    return record(job, overlap, err);
}

static bool poll_progress(struct worker *worker, struct error *err)
{
    const struct overlap_job *job = worker->job;
    size_t work = worker->pair.rays + worker->pairs + worker->placements;
    if (!worker->polls || work < worker->next_poll)
        return true;
    worker->next_poll = work + WORK_BETWEEN_POLLS;
    return report_progress(job->search, (double)(job->started - 1) / job->total, err);
}

static bool examine(void *context, uint32_t candidate)
{
    struct worker *worker = context;
    struct error err;
    if (!poll_progress(worker, &err) || !compare_with(worker, candidate, &err))
        fail(worker->job, &err);
    return !worker->job->failed;
}

static void *work(void *context)
{
    struct worker *worker = context;
    while (take_task(worker->job, &worker->task))
        if (examine(worker, worker->task.placement) && worker->task.with_siblings)
            probe_candidates(worker->job->scene, worker->task.placement, examine, worker);
    return NULL;
}

/* The calling thread is worker 0, so threads that cannot be started only make it slower. */
static bool run_workers(struct overlap_job *job)
{
    size_t wanted = job->search->threads ? job->search->threads : cores_available();
    wanted = (size_t)max_of(1, min_of(min_of(wanted, MAX_THREADS), job->total));
    struct worker *workers = calloc(wanted, sizeof *workers);
    if (!workers)
        return error_no_memory(job->err);
    double tolerance = job->report->tolerance;
    struct pair pair = {
        .scene = job->scene, .tolerance = tolerance, .thinnest = min_of(tolerance, DEFAULT_TOLERANCE) / 2};
    size_t count = 0;
    for (; count < wanted; count++) {
        workers[count] = (struct worker){.job = job, .polls = count == 0, .pair = pair};
        if (count > 0 && pthread_create(&workers[count].thread, NULL, work, &workers[count]) != 0)
            break;
    }
    work(&workers[0]);
    for (size_t i = 1; i < count; i++)
        pthread_join(workers[i].thread, NULL);
    for (size_t i = 0; i < count; i++) {
        job->report->placements += workers[i].placements;
        job->report->pairs += workers[i].pairs;
        job->report->rays += workers[i].pair.rays;
        pair_free(&workers[i].pair);
    }
    free(workers);
    return !job->failed;
}

bool overlaps_find(const struct scene *scene, const struct overlap_search *search,
                   struct overlap_report *report, struct error *err)
{
    *report = (struct overlap_report){
        .samples = search->samples ? search->samples : DEFAULT_SAMPLES,
        .tolerance = search->tolerance > 0 ? max_of(search->tolerance, LEAST_TOLERANCE) : DEFAULT_TOLERANCE,
    };
    if (!scene_can_trace(scene, search->selection.volume, err))
        return false;
    const struct model *model = scene_model(scene);
    struct overlap_job job = {.scene = scene,
                              .model = model,
                              .search = search,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .report = report,
                              .err = err};
    uint8_t *seen = calloc(model->volumes.count + model->placements.count, 1);
    bool ok = (seen && list_mothers(&job, search->selection.volume, seen)) || error_no_memory(err);
    free(seen);
    ok = ok && run_workers(&job) && report_finish(scene, search, report, err);
    free(job.mothers.items);
    return ok;
}
