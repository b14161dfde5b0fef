/* Chords measure the shared space. Where there are contents, points drawn by mass join them, by multiple
 * importance sampling with the balance heuristic. */
#include "gpu/overlaps/stake.h"

#include "gpu/overlaps/chord.h"
#include "gpu/overlaps/locate.h"

enum { BATCH = 32, DRAWS_PER_SAMPLE = 16, EMPTY_DRAWS = 128, FEW_HITS = 4 };

#define PRECISION 0.03 /* the standard error that ends an estimate, as a share of it */
#define TIP_SIZE 4.0   /* in depths: the half side of the box about an overlap too small to hit */

struct stake {
    struct pair *pair;
    const struct matter *matter;
    const struct selection *selection;
    struct random random;
    unsigned max_draws;
    struct bounds region; /* that holds the shared space, in the frame of the solid `side` */
    int side;
    double shared; /* its volume */
    bool has_contents[2];
};

struct estimate {
    double mean;
    unsigned hits;
};

/* Its line is given in the first solid's frame. */
static struct chord shared_chord(struct stake *stake)
{
    struct pair *pair = stake->pair;
    struct chord chord = chord_draw(stake->region, &stake->random);
    if (stake->side == 1) {
        chord.point = affine_point(&pair->from_second, chord.point);
        chord.direction = affine_direction(&pair->from_second, chord.direction);
    }
    if (chord.from >= chord.to || !pair_trace(pair, chord.point, chord.direction))
        return chord;
    for (size_t i = 0, k = 0; i < pair->intervals[0].count && k < pair->intervals[1].count;) {
        struct pair_interval a = pair->intervals[0].items[i], b = pair->intervals[1].items[k];
        chord_add(&chord, max_of(a.from, b.from), min_of(a.to, b.to), &stake->random);
        *(a.to < b.to ? &i : &k) += 1;
    }
    return chord;
}

static double draw_volume(struct stake *stake)
{
    struct chord chord = shared_chord(stake);
    return chord_volume(&chord);
}

/* The density at stake at a shared point, over the sum of the densities with which the point is drawn. */
static double balanced_stake(const struct stake *stake, struct vec3 p)
{
    const struct pair *pair = stake->pair;
    const double *weights = stake->selection->weights;
    double counted[2] = {0}, drawn = 1 / stake->shared;
    for (int side = 0; side < (pair->protrusion ? 1 : 2); side++) {
        struct location at = locate_material(pair->scene, stake->selection->tags, pair->volumes[side],
                                             side ? affine_point(&pair->to_second, p) : p);
        double density = KG_PER_MM3 * scene_model(pair->scene)->materials.items[at.material].density;
        counted[side] = at.hidden || (weights && weights[at.material] == 0) ? 0 : density;
        if (stake->has_contents[side] && density > 0)
            drawn += density / stake->matter->volumes[pair->volumes[side]].mass;
    }
    return fabs(counted[0] - counted[1]) / drawn;
}

static double draw_mass(struct stake *stake)
{
    const struct pair *pair = stake->pair;
    struct chord chord = shared_chord(stake);
    double mass = 0;
    if (chord.length > 0)
        mass = chord_volume(&chord) / stake->shared * balanced_stake(stake, chord_chosen_point(&chord));
    for (int side = 0; side < 2; side++) {
        if (!stake->has_contents[side])
            continue;
        struct matter_sample sample = matter_draw(stake->matter, pair->volumes[side], &stake->random);
        struct vec3 other = affine_point(side ? &pair->from_second : &pair->to_second, sample.point);
        if (sample.mass > 0 && locate_in_solid(pair->scene, pair->volumes[!side], other) != pair->protrusion)
            mass += sample.mass / stake->matter->volumes[pair->volumes[side]].mass *
                    balanced_stake(stake, side ? other : sample.point);
    }
    return mass;
}

/* Gives up after `patience` draws of 0. */
static struct estimate integrate(struct stake *stake, double (*draw)(struct stake *), unsigned least,
                                 unsigned patience)
{
    double sum = 0, squares = 0;
    unsigned draws = 0, hits = 0;
    for (bool done = false; !done && draws < stake->max_draws && !stake->pair->stopped;) {
        for (int i = 0; i < BATCH; i++, draws++) {
            double value = draw(stake);
            sum += value;
            squares += value * value;
            hits += value > 0;
        }
        done = hits ? draws >= least && squares - sum * sum / draws <= PRECISION * PRECISION * sum * sum
                    : draws >= patience;
    }
    return (struct estimate){draws ? sum / draws : 0, hits};
}

/* The smaller of the boxes, one in each solid's frame, where they can meet. */
static void choose_region(struct stake *stake)
{
    const struct pair *pair = stake->pair;
    stake->region = pair->bounds[0];
    if (pair->protrusion)
        return;
    struct bounds regions[2] = {
        bounds_intersection(pair->bounds[0], scene_bounds(pair->scene, pair->volumes[1], &pair->from_second)),
        bounds_intersection(pair->bounds[1], scene_bounds(pair->scene, pair->volumes[0], &pair->to_second))};
    stake->side = chord_box_volume(regions[1]) < chord_box_volume(regions[0]);
    stake->region = regions[stake->side];
}

static void measure_shared(struct stake *stake, const struct penetration *deepest)
{
    choose_region(stake);
    struct estimate whole = integrate(stake, draw_volume, BATCH, stake->max_draws);
    stake->shared = whole.mean;
    if (whole.hits >= FEW_HITS)
        return;
    struct stake tip = *stake;
    struct vec3 p = deepest->point, half = vec3_scale((struct vec3){1, 1, 1}, TIP_SIZE * deepest->depth);
    tip.side = 0;
    tip.region =
        bounds_intersection(stake->pair->bounds[0], (struct bounds){vec3_sub(p, half), vec3_add(p, half)});
    tip.shared = integrate(&tip, draw_volume, BATCH, tip.max_draws).mean;
    if (tip.shared > stake->shared)
        *stake = tip;
}

double stake_estimate(struct pair *pair, const struct penetration *deepest, const struct matter *matter,
                      const struct selection *selection, unsigned samples, uint64_t seed)
{
    const struct volume *volumes = scene_model(pair->scene)->volumes.items;
    struct stake stake = {pair,       matter, selection, {seed}, .max_draws = DRAWS_PER_SAMPLE * samples,
                          .shared = 1};
    for (int side = 0; side < (pair->protrusion ? 1 : 2); side++)
        stake.has_contents[side] = volumes[pair->volumes[side]].daughter_count > 0;
    bool uniform = !stake.has_contents[0] && !stake.has_contents[1];
    double density = uniform ? balanced_stake(&stake, deepest->point) : 0;
    if (uniform && density == 0)
        return 0;
    measure_shared(&stake, deepest);
    if (uniform || stake.shared == 0)
        return density * stake.shared;
    return integrate(&stake, draw_mass, 2 * BATCH, EMPTY_DRAWS).mean;
}
