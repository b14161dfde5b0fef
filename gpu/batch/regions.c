/* A k-d tree, grown greedily. The boxes of the upper placements stand for the geometry; sampling a region of
 * volume V in which they have the densities f has a spread of about sqrt(V integral f^2), and by Neyman's
 * allocation the sum of those is what to make small. */
#include "gpu/batch/regions.h"

#include <stdlib.h>

enum {
    MAX_BLOBS = 8192,       /* placements that stand for the geometry, level by level */
    REGIONS_FOR_TOTAL = 64, /* the rest go to small volumes */
    BINS = 32,              /* a cut is tried between each two */
};

#define LEAST_TOTAL_GAIN 0.02 /* of the sum of the spreads */
#define LEAST_VOLUME_GAIN 2.0 /* a volume that fills its region has a spread of 1 */

struct blob {
    uint32_t volume;
    struct affine to_top;
    struct bounds box;
    double squares[AIM_COUNT]; /* of its density */
};

struct cut {
    double gain, at;
    int axis;
};

struct survey {
    const struct scene *scene;
    const struct selection *selection;
    struct bounds root;
    ARRAY(struct blob) blobs;
    struct cut cuts[REGIONS_MAX];
};

static double weight_of(const struct survey *survey, uint32_t volume)
{
    return survey->selection->weights[scene_model(survey->scene)->volumes.items[volume].material];
}

/* A line finds a plate as easily as a block of its width. */
static struct bounds thickened(struct bounds box)
{
    struct vec3 centre = bounds_centre(box), half = bounds_half(box);
    double median = max_of(min_of(half.x, half.y), min_of(max_of(half.x, half.y), half.z));
    half = (struct vec3){max_of(half.x, median), max_of(half.y, median), max_of(half.z, median)};
    return (struct bounds){vec3_sub(centre, half), vec3_add(centre, half)};
}

static bool add_blob(struct survey *survey, uint32_t volume, struct affine to_top, double mothers_weight)
{
    struct bounds box = scene_bounds(survey->scene, volume, &to_top);
    double filled = region_volume(bounds_intersection(box, survey->root));
    if (filled == 0)
        return true;
    box = bounds_intersection(thickened(box), survey->root);
    double density = (weight_of(survey, volume) - mothers_weight) * filled / region_volume(box);
    return ARRAY_PUSH(survey->blobs, (struct blob){volume, to_top, box, {density * density}});
}

/* Of a top volume with too many daughters it takes an even sample. */
static bool gather_blobs(struct survey *survey)
{
    const struct model *model = scene_model(survey->scene);
    const uint16_t *tags = survey->selection->tags;
    if (!add_blob(survey, survey->selection->volume, AFFINE_IDENTITY, 0))
        return false;
    for (size_t i = 0; i < survey->blobs.count; i++) {
        struct blob mother = survey->blobs.items[i];
        const struct volume *volume = &model->volumes.items[mother.volume];
        if (i > 0 && survey->blobs.count + volume->daughter_count > MAX_BLOBS)
            continue;
        for (uint32_t at = 0; at < volume->daughter_count; at += 1 + volume->daughter_count / MAX_BLOBS) {
            uint32_t index = volume->first_daughter + at;
            const struct placement *daughter = &model->placements.items[index];
            bool hidden = tags && tags[scene_tag_index(survey->scene, index)] == TAG_HIDDEN;
            if (!hidden &&
                !add_blob(survey, daughter->volume, affine_compose(&mother.to_top, &daughter->to_mother),
                          weight_of(survey, mother.volume)))
                return false;
        }
    }
    return true;
}

/* Gives all the copies of each logical volume together a mass of 1. */
static bool weigh_volumes(struct survey *survey)
{
    const struct model *model = scene_model(survey->scene);
    double *sizes = calloc(model->volumes.count, sizeof *sizes);
    if (!sizes)
        return false;
    struct blob *first = survey->blobs.items, *end = first + survey->blobs.count;
    for (struct blob *blob = first; blob < end; blob++)
        sizes[model->volumes.items[blob->volume].principal] += region_volume(blob->box);
    for (struct blob *blob = first; blob < end; blob++) {
        double size = sizes[model->volumes.items[blob->volume].principal];
        blob->squares[AIM_VOLUMES] = weight_of(survey, blob->volume) > 0 ? 1 / (size * size) : 0;
    }
    free(sizes);
    return true;
}

/* Spreads an amount evenly from `low` to `high`, in bins. */
static void add_to_bins(double bins[BINS], double low, double high, double amount)
{
    int first = (int)min_of(low, BINS - 1), last = (int)min_of(high, BINS - 1);
    for (int bin = first; bin <= last; bin++)
        bins[bin] +=
            first == last ? amount : amount * (min_of(high, bin + 1) - max_of(low, bin)) / (high - low);
}

/* Sets the region's spreads, and returns its best cut for one aim. */
static struct cut assess(const struct survey *survey, struct region *region, enum region_aim aim)
{
    double bins[3][BINS] = {{0}}, integrals[AIM_COUNT] = {0}, volume = region_volume(region->box);
    struct vec3 size = vec3_sub(region->box.max, region->box.min);
    for (size_t i = 0; i < survey->blobs.count; i++) {
        const struct blob *blob = &survey->blobs.items[i];
        struct bounds part = bounds_intersection(blob->box, region->box);
        double shared = region_volume(part);
        if (shared == 0)
            continue;
        for (int each = 0; each < AIM_COUNT; each++)
            integrals[each] += blob->squares[each] * shared;
        struct vec3 low = vec3_sub(part.min, region->box.min), high = vec3_sub(part.max, region->box.min);
        for (int axis = 0; axis < 3; axis++)
            add_to_bins(bins[axis], BINS * vec3_axis(low, axis) / vec3_axis(size, axis),
                        BINS * vec3_axis(high, axis) / vec3_axis(size, axis), blob->squares[aim] * shared);
    }
    for (int each = 0; each < AIM_COUNT; each++)
        region->spreads[each] = sqrt(volume * integrals[each]);
    struct cut best = {0};
    for (int axis = 0; axis < 3; axis++) {
        double below = 0;
        for (int bin = 1; bin < BINS; bin++) {
            below += bins[axis][bin - 1];
            double share = (double)bin / BINS, above = max_of(0, integrals[aim] - below);
            double gain =
                region->spreads[aim] - sqrt(volume * share * below) - sqrt(volume * (1 - share) * above);
            if (gain > best.gain)
                best = (struct cut){gain, vec3_axis(region->box.min, axis) + share * vec3_axis(size, axis),
                                    axis};
        }
    }
    return best;
}

static void set_axis(struct vec3 *v, int axis, double value)
{
    *(axis == 0 ? &v->x : axis == 1 ? &v->y : &v->z) = value;
}

static void grow(struct survey *survey, struct regions *regions, enum region_aim aim, size_t most)
{
    for (size_t i = 0; i < regions->count; i++)
        survey->cuts[i] = assess(survey, &regions->items[i], aim);
    while (regions->count < most) {
        size_t best = 0, added = regions->count;
        double sum = 0;
        for (size_t i = 0; i < regions->count; i++) {
            sum += regions->items[i].spreads[aim];
            best = survey->cuts[i].gain > survey->cuts[best].gain ? i : best;
        }
        struct cut cut = survey->cuts[best];
        if (!(cut.gain > (aim == AIM_TOTAL ? LEAST_TOTAL_GAIN * sum : LEAST_VOLUME_GAIN)))
            return;
        regions->items[regions->count++] = regions->items[best];
        set_axis(&regions->items[best].box.max, cut.axis, cut.at);
        set_axis(&regions->items[added].box.min, cut.axis, cut.at);
        survey->cuts[best] = assess(survey, &regions->items[best], aim);
        survey->cuts[added] = assess(survey, &regions->items[added], aim);
    }
}

bool regions_find(const struct scene *scene, const struct selection *selection, struct regions *regions)
{
    double r = selection->within_r, z = selection->within_z;
    struct bounds root = bounds_intersection(scene_bounds(scene, selection->volume, NULL),
                                             (struct bounds){{-r, -r, -z}, {r, r, z}});
    regions->count = region_volume(root) > 0;
    regions->items[0] = (struct region){.box = root};
    struct survey survey = {.scene = scene, .selection = selection, .root = root};
    bool ok = !regions->count || (gather_blobs(&survey) && weigh_volumes(&survey));
    if (ok && regions->count) {
        grow(&survey, regions, AIM_TOTAL, REGIONS_FOR_TOTAL);
        grow(&survey, regions, AIM_VOLUMES, REGIONS_MAX);
    }
    free(survey.blobs.items);
    return ok;
}
