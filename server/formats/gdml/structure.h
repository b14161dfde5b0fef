/* The <structure> section: volumes and assemblies as the file gives them, before assemble.c writes them out.
 */
#pragma once

#include "server/formats/gdml/reader.h"

/* A target that is not defined yet is looked up again when all has been read. */
struct reference {
    struct definition *target;
    const char *name; /* only while there is no target */
    struct source source;
};

enum axis { AXIS_X, AXIS_Y, AXIS_Z, AXIS_RHO, AXIS_PHI, AXIS_COUNT };

/* A <replicavol> or a <divisionvol>. */
struct slicing {
    bool is_division;
    enum axis axis;
    int32_t count;        /* may be 0 in a division, and so may the width */
    double width, offset; /* mm or radians */
};

struct daughter {
    struct reference logical;
    const char *name; /* in the model, or NULL */
    int32_t copy;
    struct affine to_mother;
    const struct shape *dimensions; /* of a paramvol's copy, or NULL */
    const struct slicing *slicing;  /* or NULL; then this stands for all the cells */
};

/* A volume or an assembly. */
struct logical {
    struct definition definition;
    struct scope *scope;
    uint32_t number; /* in the reader's `logicals` */
    bool is_assembly;
    bool is_open; /* still being read */
    struct reference solid, material;
    struct daughter *daughters;
    size_t daughter_count;
};

struct setup {
    const char *name, *world;
    struct source source;
};

/* The volume being read. Starts zeroed; its owner frees the daughters. */
struct open_logical {
    struct logical *logical;
    ARRAY(struct daughter) daughters;
};

static inline const char *logical_tag(const struct logical *logical)
{
    return logical->is_assembly ? "assembly" : "volume";
}

/* False if it has no name. */
bool logical_begin(struct reader *reader, struct open_logical *open, struct element *element);
void logical_add(struct reader *reader, struct open_logical *open, struct element *child);
void logical_end(struct reader *reader, struct open_logical *open);
/* What a <volumeref> in this scope means, or NULL. */
struct logical *logical_find(const struct reader *reader, const struct scope *scope, const char *name);

/* What the readers of daughters share. */
bool take_volumeref(struct reader *reader, struct element *child, struct reference *reference);
void add_daughter(struct reader *reader, struct open_logical *open, const struct element *element,
                  struct daughter daughter);

/* repeats.c */
void replicavol_read(struct reader *reader, struct open_logical *open, struct element *element);
void divisionvol_read(struct reader *reader, struct open_logical *open, struct element *element);
void paramvol_read(struct reader *reader, struct open_logical *open, struct element *element);

/* setup.c */
void setup_read(struct reader *reader, struct element *element);
/* The world of a file that has been read. NULL, with a fault pending, if it has none. */
struct logical *setup_world(struct reader *reader, struct scope *scope);
