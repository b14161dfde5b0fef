/* Every placement that has overlap candidates is tried with a few points of its mass, and weighed with more
 * if any of those is lost. None is passed over. The heavier it is among them, the more points it gets. */
#include "gpu/overlaps/swallowed.h"

#include <stdio.h>
#include <stdlib.h>

#include "gpu/base/load_budget.h"
#include "gpu/overlaps/copies.h"
#include "gpu/overlaps/locate.h"
#include "gpu/overlaps/matter.h"

enum {
    MAX_WARNINGS = 10,
    MIN_TRIAL_POINTS = 8,
    MAX_TRIAL_POINTS = 256,
    SHARED_TRIAL_POINTS = 8192, /* shared out among the placements */
    WEIGHING_FACTOR = 8,        /* points for a weighing, over those for a trial */
    DRAWS_PER_POINT = 4,        /* at most, since a draw can miss */
    MAX_TAKERS = 8,             /* siblings whose shares of one placement are told apart */
};

#define GAS_DENSITY 0.01    /* g/cm3 */
#define VACUUM_DENSITY 1e-7 /* g/cm3 */
#define CLEAR_MINORITY 0.2  /* of the mass in a trial: a loss below this is not weighed */

static const char KIND[] = "swallowed-volume";

/* Of one volume, for all its placements. */
struct drawn_points {
    ARRAY(struct matter_sample) samples;
    struct random random;
};

struct suspect {
    uint32_t mother, placement;
    double copies, rough_mass /* of them all */;
};

/* What one volume loses, in kg, over its swallowed placements in the expanded tree. */
struct loss {
    uint32_t volume, taker; /* the taker is that of the placement that loses most */
    double mass, most;
    size_t count;
};

struct weighing {
    double mass, lost;
    struct {
        uint32_t volume;
        double mass;
    } takers[MAX_TAKERS];
};

struct swallowed_search {
    const struct scene *scene;
    struct matter matter;
    ARRAY(struct suspect) suspects;
    double rough_mass;           /* of them all */
    struct drawn_points *points; /* for each volume */
    struct loss *losses;         /* for each principal volume */
};

static bool list_suspects(struct swallowed_search *search)
{
    const struct model *model = search->scene->model;
    struct copies copies;
    bool ok = copies_start(&copies, search->scene);
    if (ok) {
        copies.volumes[model->world] = 1;
        copies_spread(&copies, search->scene, NULL);
    }
    for (uint32_t i = 0; ok && i < model->volumes.count; i++) {
        const struct volume *mother = &model->volumes.items[i];
        double count = mother->daughter_count ? copies.ranges[mother->first_daughter] : 0;
        if (count == 0)
            continue;
        copies.ranges[mother->first_daughter] = 0; /* for its variants */
        for (uint32_t at = mother->first_daughter; ok && at < mother->first_daughter + mother->daughter_count;
             at++) {
            if (!locate_has_candidates(search->scene, at) || model->placements.items[at].gives_way)
                continue;
            double mass = count * matter_prepare(&search->matter, model->placements.items[at].volume);
            search->rough_mass += mass;
            ok = load_budget_poll() &&
                 (mass == 0 || ARRAY_PUSH(search->suspects, (struct suspect){i, at, count, mass}));
        }
    }
    copies_free(&copies);
    return ok;
}

/* A vacuum has nothing to lose, and nor has a gas where the taker has the same gas. */
static bool is_lost(const struct scene *scene, uint32_t material, const struct placement *taker,
                    struct vec3 p)
{
    double density = scene->model->materials.items[material].density;
    return density >= GAS_DENSITY ||
           (density >= VACUUM_DENSITY &&
            locate_material(scene, NULL, taker->volume, locate_within(taker, p)).material != material);
}

/* With no room left, a new taker replaces the least and inherits its sum (the space-saving algorithm). */
static void credit_taker(struct weighing *weighing, uint32_t volume, double mass)
{
    size_t slot = 0;
    for (size_t i = 1; i < MAX_TAKERS && weighing->takers[slot].volume != volume; i++)
        if (weighing->takers[i].volume == volume || weighing->takers[i].mass < weighing->takers[slot].mass)
            slot = i;
    weighing->takers[slot].volume = volume;
    weighing->takers[slot].mass += mass;
    weighing->lost += mass;
}

/* The masses are sums over `draws` draws. False when out of memory. */
static bool weigh(struct swallowed_search *search, const struct suspect *suspect, size_t wanted,
                  struct weighing *weighing, size_t *draws)
{
    const struct model *model = search->scene->model;
    const struct placement *placement = &model->placements.items[suspect->placement];
    struct drawn_points *points = &search->points[placement->volume];
    *weighing = (struct weighing){0};
    *draws = 0;
    for (size_t used = 0; used < wanted && *draws < wanted * DRAWS_PER_POINT;) {
        if (*draws == points->samples.count &&
            !ARRAY_PUSH(points->samples, matter_draw(&search->matter, placement->volume, &points->random)))
            return false;
        const struct matter_sample *sample = &points->samples.items[(*draws)++];
        if (sample->mass == 0)
            continue;
        used++;
        weighing->mass += sample->mass;
        struct vec3 p = affine_point(&placement->to_mother, sample->point);
        uint32_t at = locate_earlier_sibling(search->scene, suspect->mother, suspect->placement, p);
        if (at != NO_INDEX && is_lost(search->scene, sample->material, &model->placements.items[at], p))
            credit_taker(weighing, model->volumes.items[model->placements.items[at].volume].principal,
                         sample->mass);
    }
    return true;
}

static bool examine(struct swallowed_search *search, const struct suspect *suspect)
{
    const struct model *model = search->scene->model;
    double share = max_of(suspect->rough_mass / search->rough_mass, 1.0 / (double)search->suspects.count);
    size_t draws, wanted = (size_t)min_of(MIN_TRIAL_POINTS + SHARED_TRIAL_POINTS * share, MAX_TRIAL_POINTS);
    struct weighing weighing;
    if (!weigh(search, suspect, wanted, &weighing, &draws))
        return false;
    if (weighing.lost <= CLEAR_MINORITY * weighing.mass)
        return true;
    if (!weigh(search, suspect, wanted * WEIGHING_FACTOR, &weighing, &draws))
        return false;
    if (2 * weighing.lost <= weighing.mass)
        return true;
    uint32_t volume = model->volumes.items[model->placements.items[suspect->placement].volume].principal;
    struct loss *loss = &search->losses[volume];
    double to_kg = suspect->copies / (double)draws;
    loss->volume = volume;
    loss->mass += weighing.lost * to_kg;
    loss->count++;
    for (size_t i = 0; i < MAX_TAKERS; i++)
        if (weighing.takers[i].mass * to_kg > loss->most) {
            loss->most = weighing.takers[i].mass * to_kg;
            loss->taker = weighing.takers[i].volume;
        }
    return true;
}

static int heaviest_first(const void *a, const void *b)
{
    const struct loss *first = a, *second = b;
    if (first->mass != second->mass)
        return first->mass < second->mass ? 1 : -1;
    return (first->volume > second->volume) - (first->volume < second->volume);
}

/* To three digits. */
static double rounded(double mass)
{
    double unit = pow(10, floor(log10(mass)) - 2);
    return mass > 0 ? round(mass / unit) * unit : 0;
}

static bool add_warning(struct model *model, const char *text, size_t count, uint32_t volume)
{
    struct warning warning = {KIND, arena_string(&model->arena, text), count,
                              model->volumes.items[volume].source};
    return warning.message && ARRAY_PUSH(model->warnings, warning);
}

static bool report(struct model *model, struct loss *losses)
{
    size_t count = 0;
    for (size_t i = 0; i < model->volumes.count; i++)
        if (losses[i].count)
            losses[count++] = losses[i];
    qsort(losses, count, sizeof *losses, heaviest_first);
    const char *advice = model->exported_by_root ? "upload the .root file instead, since ROOT's GDML export "
                                                   "drops any marks of overlapping (MANY) nodes"
                                                 : "if it belongs inside that volume, make it a daughter";
    char text[1024];
    for (size_t i = 0; i < count && i < MAX_WARNINGS; i++) {
        snprintf(text, sizeof text,
                 "volume '%.250s' loses most of its mass, about %.10g kg, to its sibling '%.250s', which "
                 "overlaps it and is placed first; %s",
                 model->volumes.items[losses[i].volume].name, rounded(losses[i].mass),
                 model->volumes.items[losses[i].taker].name, advice);
        if (!add_warning(model, text, losses[i].count, losses[i].volume))
            return false;
    }
    if (count <= MAX_WARNINGS)
        return true;
    struct loss rest = {0};
    for (size_t i = MAX_WARNINGS; i < count; i++) {
        rest.mass += losses[i].mass;
        rest.count += losses[i].count;
    }
    snprintf(text, sizeof text,
             "%zu more volumes lose most of their mass to siblings, about %.10g kg in all; the overlaps "
             "report lists them with sort=mass",
             count - MAX_WARNINGS, rounded(rest.mass));
    return add_warning(model, text, rest.count, losses[MAX_WARNINGS].volume);
}

bool swallowed_warn(struct scene *scene)
{
    size_t volumes = scene->model->volumes.count;
    struct swallowed_search search = {.scene = scene,
                                      .points = calloc(volumes, sizeof *search.points),
                                      .losses = calloc(volumes, sizeof *search.losses)};
    bool ok = matter_start(&search.matter, scene) && search.points && search.losses && list_suspects(&search);
    for (size_t i = 0; ok && i < search.suspects.count; i++)
        ok = load_budget_poll() && examine(&search, &search.suspects.items[i]);
    ok = ok && report(scene->model, search.losses);
    for (size_t i = 0; search.points && i < volumes; i++)
        free(search.points[i].samples.items);
    free(search.points);
    free(search.losses);
    free(search.suspects.items);
    matter_free(&search.matter);
    return ok;
}
