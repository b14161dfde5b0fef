/* Builds a checked model from any file format. A reader goes through these steps:
 *
 *   model_builder_init()
 *   for each material, solid and volume: model_define(), and then
 *     materials.h  mixture_add(), mixture_finish(), model_add_material()
 *     primitives.h fill a shape and shape_check() it, or call a shape_make_*(); model_add_solid()
 *     volumes.h    model_begin_volume(), model_place() or model_divide(), model_end_volume()
 *   model_builder_finish(), model_builder_free()
 *
 * tests/unit/gdml/test_builder.c is a whole example.
 *
 * A fault does not stop the build. model_fail() leaves one pending, later steps do nothing, and the
 * definition in hand takes it when it ends. Whatever uses that definition inherits it. It becomes the error
 * only if it reaches the world, and is a warning otherwise. model_stop(), for a broken file, a limit or lack
 * of memory, ends the build at once. */
#pragma once

#include "gpu/base/error.h"
#include "gpu/model/limits.h"
#include "gpu/model/names.h"

struct model_daughter;
struct model_logical;

/* Where a message points. `tag` is what the format calls the thing there, such as "zplane", or NULL. */
struct model_site {
    const char *tag;
    struct source source;
};

#define MODEL_SITE(tag_name, place) ((struct model_site){(tag_name), (place)})

/* The definition in hand, whose tag and name lead a message. */
struct model_owner {
    const char *tag, *name;
};

struct model_fault {
    enum error_kind kind;
    struct source source;
    const char *message;
    const char *owner; /* the name of the definition it arose in */
    /* For an unknown name. The nearest is only sought for the few faults that are shown. */
    const char *wanted;
    const struct model_names *known;
};

enum warning_kind {
    WARNING_ASSUMED,
    WARNING_CROSSED_OUTLINE,
    WARNING_DENSITY,
    WARNING_DUPLICATE_NAME,
    WARNING_ENCODING,
    WARNING_FRACTIONS,
    WARNING_IGNORED,
    WARNING_INCLUDE_PATH,
    WARNING_INWARD_FACET,
    WARNING_MOLAR_MASS,
    WARNING_NO_COMPOSITION,
    WARNING_NO_THICKNESS,
    WARNING_NOT_GEANT4,
    WARNING_OPEN_MESH,
    WARNING_REDEFINED,
    WARNING_REPLICA_FIT,
    WARNING_UNUSED_FAULT,
    WARNING_VACUUM,
    WARNING_WARPED_FACE,
    WARNING_KINDS,
};

struct warning_group {
    const char *subjects[MODEL_MAX_WARNINGS];
    size_t indices[MODEL_MAX_WARNINGS + 1]; /* in the model's warnings; the last counts the rest */
    size_t count;
};

/* What is particular to a format. Any member may be NULL. */
struct model_format {
    /* Tags for messages about a volume's daughters. */
    const char *placement_tag, *replica_tag, *division_tag, *parameterised_tag, *reference_tag;
    /* For a format with forward references. Each gives a target to the references that have none, or leaves a
     * fault and returns false. */
    bool (*resolve_volume)(void *context, struct model_logical *volume);
    bool (*resolve_daughter)(void *context, const struct model_logical *mother,
                             struct model_daughter *daughter);
    /* Whether a parameterised placement can give such a shape other dimensions. NULL means all. */
    bool (*is_resizable)(const struct shape *shape);
};

struct model_builder {
    struct model *model;
    bool stopped;                    /* `err` is filled */
    const struct model_fault *fault; /* pending */
    struct model_owner owner;
    struct source at;                       /* the reader's place in the file, for the limits on totals */
    ARRAY(struct model_logical *) logicals; /* every volume and assembly, in the order given */
    struct model_names volumes;             /* the first of each name, without assemblies */

    /* Not for readers. */
    const struct model_format *format;
    void *context;
    struct error *err;
    struct arena arena;
    struct model_names material_names;
    ARRAY(struct shape_extent) extents; /* one for each of the model's shapes */
    ARRAY(const struct model_fault *) faults;
    struct warning_group warnings[WARNING_KINDS];
    size_t daughter_count, steps;
    double primitives; /* at least so many, in the shapes that volumes have */
};

/* `format` may be NULL; `context` goes to its functions. False when out of memory. Free it either way. */
bool model_builder_init(struct model_builder *builder, const struct model_format *format, void *context,
                        struct error *err);
/* Writes out the volumes, and returns the model, which the caller owns; or NULL, with `err` filled. `world`
 * may be an assembly, and may be NULL if the builder has failed. */
struct model *model_builder_finish(struct model_builder *builder, struct model_logical *world);
/* Frees all definitions, and all that model_keep() gave. */
void model_builder_free(struct model_builder *builder);

/* A zeroed record of `size` bytes that starts with a definition, which becomes the owner. The name is copied,
 * and need not be unique. `site.source.file` must last as long as the model. NULL if the build has stopped.
 */
void *model_define(struct model_builder *builder, struct model_site site, const char *name, size_t size);
/* Gives it the pending fault, and clears the owner. */
void model_end_definition(struct model_builder *builder, struct model_definition *definition);

/* A copy of `items`, or zeros for NULL. What is kept lasts as long as the builder, and what is stored as long
 * as the model. NULL, with the build stopped, if there is no room. */
void *model_keep(struct model_builder *builder, const void *items, size_t count, size_t size);
char *model_keep_string(struct model_builder *builder, const char *text);
void *model_store(struct model_builder *builder, const void *items, size_t count, size_t size);
char *model_store_string(struct model_builder *builder, const char *text);
/* For a long loop that does not allocate. False, with the build stopped, if the load has been cancelled. */
bool model_may_go_on(struct model_builder *builder);
/* Before that many more placements are made: stops the build if they, with the scene of all that is written
 * so far, cannot fit the load's memory. */
bool model_expect_placements(struct model_builder *builder, double count);
/* Counts work that the size of the file does not bound. Stops the build past MODEL_MAX_STEPS. */
bool model_count_steps(struct model_builder *builder, size_t steps);

#define MODEL_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

static inline bool model_failed(const struct model_builder *builder)
{
    return builder->fault || builder->stopped;
}

/* Whether to seek a "did you mean" for the next fault: that is slow, and of very many faults few are shown.
 */
static inline bool model_wants_hint(const struct model_builder *builder)
{
    return !model_failed(builder) && builder->faults.count < 1000;
}

/* These leave a fault pending, unless one is, and return false. The message follows the owner's name. */
bool model_fail(struct model_builder *builder, struct model_site site, const char *format, ...)
    MODEL_PRINTF(3);
bool model_fail_limit(struct model_builder *builder, struct model_site site, const char *format, ...)
    MODEL_PRINTF(3);
/* As model_fail(), for a name `wanted` that is not among `known`. */
bool model_fail_unknown(struct model_builder *builder, struct model_site site,
                        const struct model_names *known, const char *wanted, const char *format, ...)
    MODEL_PRINTF(5);
/* True if the definition is sound; else its fault is now pending. */
bool model_inherit_fault(struct model_builder *builder, const struct model_definition *definition);
/* Returns the pending fault, if any, and clears it. */
const struct model_fault *model_take_fault(struct model_builder *builder);

/* These end the build, and return false. */
bool model_stop(struct model_builder *builder, enum error_kind kind, struct source source, const char *format,
                ...) MODEL_PRINTF(4);
bool model_stop_with(struct model_builder *builder, const struct model_fault *fault);
/* Returns `ok`; false means out of memory. */
bool model_allocated(struct model_builder *builder, bool ok);

/* One warning for each kind and subject. The subject of model_warn() is the owner, whose name leads the
 * message. */
void model_warn(struct model_builder *builder, enum warning_kind kind, struct model_site site,
                const char *format, ...) MODEL_PRINTF(4);
void model_warn_about(struct model_builder *builder, enum warning_kind kind, const char *subject,
                      struct source source, const char *format, ...) MODEL_PRINTF(5);
/* Warns that `later` is not used, because `first` has its name. */
void model_warn_duplicate(struct model_builder *builder, const struct model_definition *first,
                          const struct model_definition *later);
