/* Materials, from a density and a mixture of elements. */
#pragma once

#include "gpu/model/builder.h"
#include "gpu/model/matter.h"

/* In g/cm3. */
#define MODEL_VACUUM_DENSITY 1e-5 /* below any gas at room conditions */
#define MODEL_UNLIKELY_DENSITY 100

struct model_material {
    struct model_definition definition;
    uint32_t index; /* in the model, unless the definition has a fault */
};

/* Elements by mass, which need not add up to 1. Starts zeroed; its owner frees `parts.items`. */
struct mixture {
    ARRAY(struct constituent) parts;
    double unknown_mass; /* of components that have no composition */
    bool has_zero_z;
};

/* Adds `mass` times the part's own fraction. A Z up to 0.5 is ROOT's vacuum, and is left out. */
void mixture_add(struct model_builder *builder, struct mixture *mixture, struct constituent part,
                 double mass);
/* Makes one part of those with the same Z and molar mass, and checks their number. */
void mixture_merge(struct model_builder *builder, struct model_site site, struct mixture *mixture);
/* Merges and normalises, and warns if there is no composition. The result points into the mixture. */
struct material mixture_finish(struct model_builder *builder, struct model_site site, struct mixture *mixture,
                               double density);
/* Leaves a fault for a density that is out of range, and warns of an unlikely one. */
void model_check_density(struct model_builder *builder, struct model_site site, double density);

/* Adds a material from mixture_finish() or matter_from_nist(), and computes its X0 and lambda. It has the
 * definition's name, or "name~2" if that is taken. `named` is from model_define(); end it with
 * model_end_definition(). */
bool model_add_material(struct model_builder *builder, struct model_material *named,
                        struct material material);
