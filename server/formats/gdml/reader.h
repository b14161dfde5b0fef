/* The state of one reading, and how its parts report what is wrong.
 *
 * Most faults do not stop the reading. fail() leaves one pending, values read after it are 0, and the
 * definition being read takes it. Whatever uses that definition inherits it, and it becomes the error only if
 * it reaches the world. Broken XML, a limit and lack of memory stop the reading at once. */
#pragma once

#include "gpu/base/error.h"
#include "server/formats/gdml/limits.h"
#include "server/formats/gdml/matter.h"
#include "server/formats/gdml/names.h"
#include "server/upload/upload.h"

struct attribute {
    const char *name, *value;
    bool used;
};

struct element {
    const char *tag; /* without a namespace prefix */
    struct attribute *attributes;
    size_t attribute_count;
    const char *text; /* of an <expression>; else NULL */
    struct element *first_child, *next;
    struct source source;
    size_t bytes;                   /* of its own tag, attributes and text */
    double length_unit, angle_unit; /* 0 until first needed */
};

struct fault {
    enum error_kind kind;
    struct source source;
    const char *message;
    const char *owner; /* the name of the definition it arose in */
    /* For an unknown name. The nearest is only sought for the few faults that are shown. */
    const char *wanted;
    const struct names *known;
};

enum warning_kind {
    WARNING_ASSUMED,
    WARNING_CROSSED_OUTLINE,
    WARNING_DENSITY,
    WARNING_DUPLICATE_NAME,
    WARNING_ENCODING,
    WARNING_FRACTIONS,
    WARNING_IGNORED,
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
    const char *subjects[GDML_MAX_WARNINGS];
    size_t indices[GDML_MAX_WARNINGS + 1]; /* in the model's warnings; the last counts the rest */
    size_t count;
};

/* What the main file and each module have to themselves. */
struct scope {
    struct definition definition; /* named by the file's path */
    struct names numbers, positions, rotations, scales, assemblies;
    struct names shadowed; /* its volumes whose names an earlier one has */
    ARRAY(struct setup) setups;
    size_t first_volume;   /* of the reader's, the first defined in this file */
    struct logical *world; /* of a module, once it is asked for */
    bool is_module, finished;
};

enum loop_cost { LOOP_TURNS, LOOP_PLACEMENTS, LOOP_NAMES, LOOP_MIB, LOOP_COSTS };

/* The definition being read, for messages. */
struct owner {
    const char *tag, *name;
};

struct reader {
    const struct upload *upload;
    struct model *model;
    struct error *err;
    bool stopped; /* `err` is filled */
    const struct fault *fault;
    struct owner owner;
    struct source at; /* the element last begun */

    struct arena arena; /* definitions and their names */
    struct scope *scope;
    struct names scopes, isotopes, elements, formulas, materials, solids, volumes;
    bool natural_in_use[MATTER_MAX_Z + 1]; /* by Z: from then on its symbol is an element's name */
    struct names units;                    /* those that expressions have used, as numbers */
    ARRAY(struct logical *) logicals;      /* every volume and assembly, duplicates too, in file order */
    ARRAY(struct extent) extents;          /* one for each of the model's shapes */
    ARRAY(const struct fault *) faults;
    struct warning_group warnings[WARNING_KINDS];

    /* Counted against the limits. */
    int include_depth, all_loop_depth, loop_depth /* in this file */;
    double loop_costs[LOOP_COSTS];
    double outer_turns; /* the product of the turns of the loops now running */
    size_t daughter_count, included_bytes, parser_bytes, steps, shell_steps, material_hints;
};

#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

static inline bool failed(const struct reader *reader)
{
    return reader->fault || reader->stopped;
}

/* Finding the nearest name is slow, and of very many faults few are shown. */
static inline bool wants_hint(const struct reader *reader)
{
    return !failed(reader) && reader->faults.count < 1000;
}

/* These leave a fault pending, unless one is, and return false. The message follows the owner's name. */
bool fail(struct reader *reader, const struct element *element, const char *format, ...) PRINTF(3);
bool fail_limit(struct reader *reader, const struct element *element, const char *format, ...) PRINTF(3);
/* As fail(), for a name `wanted` that is not among `known`. */
bool fail_unknown(struct reader *reader, const struct element *element, const struct names *known,
                  const char *wanted, const char *format, ...) PRINTF(5);
/* True if the definition is sound; else its fault is now pending. */
bool inherit(struct reader *reader, const struct definition *definition);
/* Returns the pending fault, if any, and clears it. */
const struct fault *take_fault(struct reader *reader);
/* Stands for an element that has long been read, in a message about it. */
#define ELEMENT_AT(tag_name, place) (&(struct element){.tag = (tag_name), .source = (place)})

/* These end the reading, and return false. */
bool stop(struct reader *reader, enum error_kind kind, struct source source, const char *format, ...)
    PRINTF(4);
bool stop_with(struct reader *reader, const struct fault *fault);
/* Returns `ok`; false means out of memory. */
bool allocated(struct reader *reader, bool ok);

/* One warning for each kind and subject. The subject of warn() is the owner, whose name leads the message. */
void warn(struct reader *reader, enum warning_kind kind, const struct element *element, const char *format,
          ...) PRINTF(4);
void warn_about(struct reader *reader, enum warning_kind kind, const char *subject, struct source source,
                const char *format, ...) PRINTF(5);
/* Warns that `later` is not used, because `first` has its name. */
void warn_duplicate(struct reader *reader, const struct definition *first, const struct definition *later);
/* Once the world is known to be sound: makes a warning of every fault. */
void warn_of_faults(struct reader *reader);

/* A copy of `items`, or zeros for NULL, that lasts for the reading or for the model. NULL, with the reading
 * stopped, if there is no room. */
void *keep(struct reader *reader, const void *items, size_t count, size_t size);
char *keep_string(struct reader *reader, const char *text);
void *keep_in_model(struct reader *reader, const void *items, size_t count, size_t size);
char *keep_string_in_model(struct reader *reader, const char *text);
