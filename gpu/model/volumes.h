/* Volumes and assemblies as a file gives them. Finishing the model dissolves the assemblies, writes out the
 * cells of replicas and divisions, and renames a later volume of the same name to "name~2". */
#pragma once

#include "gpu/model/builder.h"

/* Without a target it is a forward reference, which the format resolves when the model is finished. */
struct model_reference {
    struct model_definition *target;
    const char *name; /* only while there is no target */
    struct source source;
};

enum slice_axis { SLICE_X, SLICE_Y, SLICE_Z, SLICE_RHO, SLICE_PHI, SLICE_AXES };

/* Geant4's replica or division. docs/gdml.md gives the rules. */
struct model_slicing {
    bool is_division;
    enum slice_axis axis;
    int32_t count;        /* may be 0 in a division, and so may the width */
    double width, offset; /* mm or radians */
};

struct model_daughter {
    struct model_reference logical;
    const char *name; /* from model_store_string(), or NULL */
    int32_t copy;
    bool gives_way;                      /* as in a placement */
    struct affine to_mother;             /* rigid, and perhaps a mirror */
    const struct shape *dimensions;      /* of a parameterised copy, or NULL */
    const struct model_slicing *slicing; /* or NULL; then this stands for all the cells */
};

/* A volume or an assembly. */
struct model_logical {
    struct model_definition definition;
    uint32_t number; /* in the builder's `logicals` */
    bool is_assembly;
    /* For a piece of a volume that is placed in pieces: that volume. The piece becomes a variant of it, and
     * so has its name, and is hidden and counted with it. Else NULL. */
    const struct model_logical *whole;
    struct model_reference solid, material; /* a model_solid and a model_material; an assembly has neither */
    struct model_daughter *daughters;
    size_t daughter_count;
};

/* The volume being defined. Starts zeroed, and can be used again; its owner frees the daughters. */
struct model_open_volume {
    struct model_logical *logical;
    ARRAY(struct model_daughter) daughters;
};

static inline const char *model_logical_tag(const struct model_logical *logical)
{
    return logical->is_assembly ? "assembly" : "volume";
}

static inline struct model_reference model_refer_to(const struct model_definition *target,
                                                    struct source source)
{
    return (struct model_reference){.target = (struct model_definition *)target, .source = source};
}

/* False, with the build stopped, once there are MODEL_MAX_VOLUMES. */
bool model_has_room_for_volume(struct model_builder *builder, struct source source);
/* `logical` is from model_define(). Set `is_assembly` and `whole` first, and its solid and material before
 * it ends. */
bool model_begin_volume(struct model_builder *builder, struct model_open_volume *open,
                        struct model_logical *logical);
/* Where daughters overlap, the one placed first wins. The daughter need not have ended, or even begun. */
void model_place(struct model_builder *builder, struct model_open_volume *open, struct source source,
                 struct model_daughter daughter);
/* Fills the volume with the cells of a replica or a division. */
void model_divide(struct model_builder *builder, struct model_open_volume *open, struct model_site site,
                  struct model_reference cell, struct model_slicing slicing);
/* Ends its definition. */
void model_end_volume(struct model_builder *builder, struct model_open_volume *open);
