#include "gpu/overlaps/matter.h"

#include <float.h>
#include <stdlib.h>

#include "gpu/overlaps/chord.h"
#include "gpu/overlaps/locate.h"
#include "gpu/probe.h"

enum { ENOUGH_HITS = 3, MAX_CHORDS = 48 };

#define LEAST_FILL 1e-3     /* of its box, for a solid that every chord missed */
#define LEAST_OWN_SHARE 0.1 /* of a mother's solid is taken to be left by its daughters */

bool matter_start(struct matter *matter, const struct scene *scene)
{
    const struct model *model = scene_model(scene);
    *matter = (struct matter){scene, calloc(model->volumes.count, sizeof *matter->volumes),
                              calloc(model->placements.count + 1, sizeof *matter->placements)};
    return matter->volumes && matter->placements;
}

void matter_free(struct matter *matter)
{
    free(matter->volumes);
    free(matter->placements);
}

static struct chord chord_of_solid(const struct scene *scene, uint32_t volume, struct random *random)
{
    const struct model *model = scene_model(scene);
    struct bounds box = scene_bounds(scene, volume, NULL);
    if (bounds_is_empty(box))
        return (struct chord){0};
    if (model->shapes.items[model->volumes.items[volume].shape].kind == SHAPE_BOX)
        return (struct chord){random_point(random, box), .to = 1, .box_volume = chord_box_volume(box),
                              .length = 1};
    struct chord chord = chord_draw(box, random);
    for (double from = chord.from; from < chord.to;) {
        struct probe_span span = probe_solid(scene, volume, chord.point, chord.direction, from);
        chord_add(&chord, span.enter, span.leave, random);
        from = span.resume;
    }
    return chord;
}

static double rough_volume(const struct scene *scene, uint32_t volume)
{
    struct random random = {0};
    double sum = 0;
    unsigned chords = 0;
    for (unsigned hits = 0; hits < ENOUGH_HITS && chords < MAX_CHORDS; chords++) {
        struct chord chord = chord_of_solid(scene, volume, &random);
        sum += chord_volume(&chord);
        hits += chord.length > 0;
    }
    return max_of(sum > 0 ? sum / chords : LEAST_FILL * chord_box_volume(scene_bounds(scene, volume, NULL)),
                  DBL_MIN);
}

static double density_of(const struct model *model, uint32_t volume)
{
    return KG_PER_MM3 * model->materials.items[model->volumes.items[volume].material].density;
}

static struct matter_amount contents_of(const struct matter *matter, const struct volume *volume)
{
    return volume->daughter_count ? matter->placements[volume->first_daughter + volume->daughter_count - 1]
                                  : (struct matter_amount){0};
}

/* Of the volume's own material. */
static double own_mass(const struct matter *matter, uint32_t index)
{
    const struct model *model = scene_model(matter->scene);
    double solid = matter->volumes[index].volume,
           filled = contents_of(matter, &model->volumes.items[index]).volume;
    return density_of(model, index) * max_of(solid - filled, LEAST_OWN_SHARE * solid);
}

/* Recurses as deep as the volumes nest. */
double matter_prepare(struct matter *matter, uint32_t volume)
{
    const struct model *model = scene_model(matter->scene);
    const struct volume *mother = &model->volumes.items[volume];
    struct matter_amount *amount = &matter->volumes[volume], sum = {0};
    if (amount->volume > 0)
        return amount->mass;
    bool summed = contents_of(matter, mother).volume > 0; /* by a variant with the same daughters */
    for (uint32_t i = 0; !summed && i < mother->daughter_count; i++) {
        uint32_t daughter = model->placements.items[mother->first_daughter + i].volume;
        sum.mass += matter_prepare(matter, daughter);
        sum.volume += matter->volumes[daughter].volume;
        matter->placements[mother->first_daughter + i] = sum;
    }
    amount->volume = rough_volume(matter->scene, volume);
    amount->mass = own_mass(matter, volume) + contents_of(matter, mother).mass;
    return amount->mass;
}

/* The first daughter whose running mass is above `mass`. */
static uint32_t daughter_at_mass(const struct matter *matter, const struct volume *mother, double mass)
{
    uint32_t low = mother->first_daughter, high = low + mother->daughter_count - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (matter->placements[middle].mass > mass)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The sample's mass is over the rough mass of the volume. Recurses as deep as the volumes nest. */
static struct matter_sample draw(const struct matter *matter, uint32_t index, struct random *random)
{
    const struct scene *scene = matter->scene;
    const struct model *model = scene_model(scene);
    const struct volume *volume = &model->volumes.items[index];
    double choice = random_between(random, 0, matter->volumes[index].mass);
    if (choice >= contents_of(matter, volume).mass) {
        struct chord chord = chord_of_solid(scene, index, random);
        struct matter_sample sample = {chord_chosen_point(&chord), 0, volume->material};
        double own = own_mass(matter, index);
        if (chord.length > 0 && own > 0 && locate_daughter(scene, index, sample.point) == NO_INDEX)
            sample.mass = density_of(model, index) * chord_volume(&chord) / own;
        return sample;
    }
    uint32_t at = daughter_at_mass(matter, volume, choice);
    struct matter_sample sample = draw(matter, model->placements.items[at].volume, random);
    sample.point = affine_point(&model->placements.items[at].to_mother, sample.point);
    if (sample.mass > 0 && (!locate_in_solid(scene, index, sample.point) ||
                            locate_earlier_sibling(scene, index, at, sample.point) != NO_INDEX))
        sample.mass = 0;
    return sample;
}

struct matter_sample matter_draw(const struct matter *matter, uint32_t volume, struct random *random)
{
    struct matter_sample sample = draw(matter, volume, random);
    sample.mass *= matter->volumes[volume].mass;
    return sample;
}
