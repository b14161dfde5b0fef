#include "api/query/quantity.h"

#include <stdlib.h>
#include <string.h>

#include "api/index/elements.h"
#include "api/index/tree.h"

#define CM_PER_MM 0.1
#define VACUUM_DENSITY 1e-20 /* g/cm3; GDML's vacuum has 1e-25, and any Z */

const char *const quantity_names[] = {[QUANTITY_DENSITY] = "density",
                                      [QUANTITY_X0] = "x0",
                                      [QUANTITY_LAMBDA] = "lambda",
                                      [QUANTITY_LENGTH] = "length",
                                      [QUANTITY_STEPS] = "steps",
                                      [QUANTITY_TRANSMISSION] = "transmission",
                                      NULL};

const struct quantity_info quantity_table[] = {
    [QUANTITY_DENSITY] = {"g/cm2", "Areal density (g/cm²)", MEASURE_SUM},
    [QUANTITY_X0] = {"X0", "Radiation lengths, x / X₀", MEASURE_SUM},
    [QUANTITY_LAMBDA] = {"lambda", "Interaction lengths, x / λ", MEASURE_SUM},
    [QUANTITY_LENGTH] = {"mm", "Path length (mm)", MEASURE_SUM},
    [QUANTITY_STEPS] = {"volumes", NULL, MEASURE_STEPS},
    [QUANTITY_TRANSMISSION] = {"fraction", NULL, MEASURE_TRANSMISSION},
};

const struct query_rule quantity_energy_rules[] = {
    {.key = "energy", .kind = VALUE_NUMBERS, .min = 0.1, .max = 800, .unit = " keV"}, /* xraylib's tables */
    {0},
};

enum quantity quantity_named(const char *name)
{
    enum quantity quantity = QUANTITY_DENSITY;
    while (quantity_names[quantity + 1] && strcmp(quantity_names[quantity], name) != 0)
        quantity++;
    return quantity;
}

static double attenuation_per_mm(const struct material *material, double energy)
{
    if (material->density < VACUUM_DENSITY)
        return 0;
    double sum = material->constituent_count ? 0 : NAN;
    for (size_t i = 0; i < material->constituent_count; i++)
        if (material->constituents[i].mass_fraction > 0)
            sum += material->constituents[i].mass_fraction *
                   element_attenuation(material->constituents[i].z, energy);
    return sum * material->density * CM_PER_MM;
}

double quantity_weight(enum quantity quantity, const struct material *material, double energy)
{
    switch (quantity) {
    case QUANTITY_DENSITY:
        return material->density * CM_PER_MM;
    case QUANTITY_X0:
        return 1 / material->x0;
    case QUANTITY_LAMBDA:
        return 1 / material->lambda;
    case QUANTITY_TRANSMISSION:
        return attenuation_per_mm(material, energy);
    default:
        return 1;
    }
}

static bool refuse_material(const struct model *model, const struct volume *volume, enum quantity quantity,
                            struct error *err)
{
    const struct material *material = &model->materials.items[volume->material];
    bool has_elements = material->constituent_count > 0 && quantity == QUANTITY_TRANSMISSION;
    error_set(err, ERROR_GEOMETRY,
              "%s is unknown for material \"%.200s\" of volume \"%.200s\", which has %s; "
              "leave it out with exclude=%.200s",
              quantity_names[quantity], material->name, volume->name,
              has_elements ? "an element outside the photon tables, which end at Z = 98"
                           : "a density but no composition",
              material->name);
    return error_locate(err, volume->source.file, volume->source.line);
}

static bool check_unknown_unused(const struct filter_side *side, enum quantity quantity, struct error *err)
{
    struct selection everywhere = side->selection;
    everywhere.within_r = everywhere.within_z = INFINITY;
    struct volume_tree tree = {0};
    bool ok = tree_list(side->geometry->scene, &everywhere, TREE_WHOLE, &tree, err);
    for (size_t i = 0; ok && i < tree.nodes.count; i++) {
        const struct volume *volume = &side->model->volumes.items[tree.nodes.items[i].volume];
        if (!tree.nodes.items[i].unshown && !isfinite(side->weights[volume->material]))
            ok = refuse_material(side->model, volume, quantity, err);
    }
    free(tree.nodes.items);
    return ok;
}

bool quantity_weigh(struct filter *filter, enum quantity quantity, double energy, struct error *err)
{
    for (struct filter_side *side = filter->sides; side < filter->sides + filter->count; side++) {
        bool all_known = true;
        for (size_t i = 0; i < side->model->materials.count; i++) {
            if (side->weights[i] > 0)
                side->weights[i] = quantity_weight(quantity, &side->model->materials.items[i], energy);
            all_known = all_known && isfinite(side->weights[i]);
        }
        if (all_known)
            continue;
        if (!check_unknown_unused(side, quantity, err))
            return false;
        for (size_t i = 0; i < side->model->materials.count; i++)
            if (!isfinite(side->weights[i]))
                side->weights[i] = 0;
    }
    return true;
}
