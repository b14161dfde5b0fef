/* Shares out the pairs among threads. Each pair has its own seed, so the result is the same for any number.
 */
#include "gpu/overlaps.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "gpu/base/clock.h"
#include "gpu/base/cores.h"
#include "gpu/control.h"
#include "gpu/overlaps/report.h"
#include "gpu/overlaps/search.h"
#include "gpu/overlaps/stake.h"
#include "gpu/overlaps/twins.h"
#include "gpu/probe.h"

enum { DEFAULT_SAMPLES = 64, MAX_THREADS = 256, MAX_OVERLAPS = 1 << 21 };

#define DEFAULT_TOLERANCE 1e-3 /* mm */
#define LEAST_TOLERANCE 1e-7   /* mm; less would report the rounding of doubles */
#define SEED_STEP 0x1p-14 /* a pose is rounded to this for a seed, so that its last digits do not matter */
#define SEED_PERIOD 0x1p40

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
    struct twins *twins;        /* for each placement */
    struct matter matter;
    pthread_mutex_t matter_lock; /* for preparing its volumes */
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
    size_t placements, pairs;
    double next_poll; /* by clock_ms() */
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
    bool ok = ARRAY_PUSH(job->mothers, (struct task){index, volume->first_daughter, first_of_its_kind}) &&
              (!first_of_its_kind || twins_find(job->scene, index, job->twins));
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

/* From where the two stand in their mother, and from nothing else in the geometry. */
static uint64_t seed_of(const struct placement *first, const struct placement *second)
{
    struct random random = {0};
    for (int i = 0; i < 24; i++) {
        const struct affine *pose = i < 12 ? &first->to_mother : &second->to_mother;
        int row = i % 12 / 3;
        double value = vec3_axis(row < 3 ? pose->row[row] : pose->shift, i % 3);
        random.state = random_bits(&random) ^ (uint64_t)llround(fmod(value, SEED_PERIOD) / SEED_STEP);
    }
    return random_bits(&random);
}

static double mass_at_stake(struct worker *worker, const struct penetration *deepest, uint64_t seed)
{
    struct overlap_job *job = worker->job;
    struct pair *pair = &worker->pair;
    if (job->search->skips_mass)
        return 0;
    pthread_mutex_lock(&job->matter_lock);
    for (int side = 0; side < (pair->protrusion ? 1 : 2); side++)
        matter_prepare(&job->matter, pair->volumes[side]);
    pthread_mutex_unlock(&job->matter_lock);
    return stake_estimate(pair, deepest, &job->matter, &job->search->selection, job->report->samples, seed);
}

static bool has_shown_part(const struct overlap_job *job, const struct overlap *overlap)
{
    const bool *shown = job->search->shown;
    return !shown || shown[scene_tag_index(job->scene, overlap->placements[0])] ||
           shown[overlap->kind == OVERLAP_SIBLINGS ? scene_tag_index(job->scene, overlap->placements[1])
                                                   : overlap->mother];
}

static bool is_wanted(const struct overlap_job *job, const struct overlap *overlap, const uint32_t volumes[2])
{
    const struct overlap_search *search = job->search;
    if (overlap->kind == OVERLAP_SIBLINGS && job->model->placements.items[overlap->placements[1]].gives_way)
        return false;
    return is_shown(job, overlap->placements[0]) && is_shown(job, overlap->placements[1]) &&
           has_shown_part(job, overlap) && !model_is_assembly(job->model, volumes[1]) &&
           (has_weight(job, volumes[0]) || has_weight(job, volumes[1])) &&
           (!search->wanted || search->wanted(search->wanted_context, overlap->kind, overlap->volumes));
}

/* Compares two siblings, or one placement, given twice, with its mother. They stand for `count` such pairs.
 */
static bool compare(struct worker *worker, uint32_t earlier, uint32_t later, size_t count, struct error *err)
{
    struct overlap_job *job = worker->job;
    const struct model *model = job->model;
    struct pair *pair = &worker->pair;
    pair->protrusion = earlier == later;
    const struct placement *first = &model->placements.items[earlier];
    struct placement second = model->placements.items[later];
    if (pair->protrusion)
        second = (struct placement){.volume = worker->task.mother, .to_mother = AFFINE_IDENTITY};
    struct overlap overlap = {
        .kind = pair->protrusion ? OVERLAP_PROTRUSION : OVERLAP_SIBLINGS,
        .volumes = {model->volumes.items[first->volume].principal,
                    model->volumes.items[second.volume].principal},
        .placements = {earlier, later},
        .mother = worker->task.mother,
        .count = count,
    };
    if (!is_wanted(job, &overlap, (uint32_t[]){first->volume, second.volume}) ||
        !set_pair(pair, first, &second) || pair_is_apart(pair))
        return true;
    *(pair->protrusion ? &worker->placements : &worker->pairs) += 1;

    struct penetration deepest;
    uint64_t seed = seed_of(first, &second);
    bool found = search_pair(pair, job->report->samples, seed, &deepest);
    if (found) {
        overlap.point = affine_point(&first->to_mother, deepest.point);
        overlap.depth = deepest.depth;
        overlap.mass = mass_at_stake(worker, &deepest, seed);
    }
    if (pair->out_of_memory)
        return error_no_memory(err);
    return !found || record(job, overlap, err);
}

static bool proceed(void *context)
{
    struct worker *worker = context;
    struct overlap_job *job = worker->job;
    if (worker->polls && !job->failed && clock_ms() >= worker->next_poll) {
        struct error err;
        worker->next_poll = clock_ms() + PROGRESS_INTERVAL_MS;
        if (!report_progress(job->search, max_of((double)job->started - 1, 0) / (double)job->total, &err))
            fail(job, &err);
    }
    return !job->failed;
}

static bool examine(struct worker *worker, uint32_t earlier, uint32_t later, size_t count)
{
    struct error err;
    if (proceed(worker) && !compare(worker, earlier, later, count, &err))
        fail(worker->job, &err);
    return !worker->job->failed;
}

static bool examine_candidate(void *context, uint32_t candidate)
{
    struct worker *worker = context;
    const struct twins *twins = worker->job->twins;
    uint32_t own = worker->task.placement;
    return twins[candidate].follows ||
           examine(worker, candidate, own, (twins[candidate].others + (size_t)1) * (twins[own].others + 1));
}

static void run_task(struct worker *worker)
{
    uint32_t own = worker->task.placement;
    struct twins twins = worker->job->twins[own];
    size_t count = twins.others + 1;
    if (twins.follows || !examine(worker, own, own, count) || !worker->task.with_siblings)
        return;
    if (count == 1 || examine(worker, own, twins.second, count * (count - 1) / 2))
        probe_candidates(worker->job->scene, own, examine_candidate, worker);
}

static void *work(void *context)
{
    struct worker *worker = context;
    while (take_task(worker->job, &worker->task))
        run_task(worker);
    return NULL;
}

/* The request's thread goes on polling while another finishes a long task. */
static void wait_for(struct worker *poller, pthread_t thread)
{
    for (struct timespec until;; proceed(poller)) {
        clock_gettime(CLOCK_REALTIME, &until);
        long nanoseconds = until.tv_nsec + PROGRESS_INTERVAL_MS * 1000000L;
        until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
        if (pthread_timedjoin_np(thread, NULL, &until) == 0)
            return;
    }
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
    struct pair pair = {.scene = job->scene,
                        .tolerance = tolerance,
                        .thinnest = min_of(tolerance, DEFAULT_TOLERANCE) / 2,
                        .proceed = proceed};
    size_t count = 0;
    for (; count < wanted; count++) {
        workers[count] = (struct worker){.job = job, .polls = count == 0, .pair = pair};
        workers[count].pair.context = &workers[count];
        if (count > 0 && pthread_create(&workers[count].thread, NULL, work, &workers[count]) != 0)
            break;
    }
    work(&workers[0]);
    for (size_t i = 1; i < count; i++)
        wait_for(&workers[0], workers[i].thread);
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
                              .twins = calloc(model->placements.count + 1, sizeof *job.twins),
                              .matter_lock = PTHREAD_MUTEX_INITIALIZER,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .report = report,
                              .err = err};
    uint8_t *seen = calloc(model->volumes.count + model->placements.count, 1);
    bool ok = (matter_start(&job.matter, scene) && job.twins && seen &&
               list_mothers(&job, search->selection.volume, seen)) ||
              error_no_memory(err);
    free(seen);
    ok = ok && run_workers(&job) && report_finish(scene, search, report, err);
    free(job.mothers.items);
    free(job.twins);
    matter_free(&job.matter);
    return ok;
}
