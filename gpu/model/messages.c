/* The builder's errors, faults and warnings. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "gpu/base/load_budget.h"
#include "gpu/base/nearest.h"
#include "gpu/model/internal.h"

enum { MESSAGE_BYTES = 1024, HINT_BYTES = 512 };

static const struct {
    const char *name, *rest;
} warning_kinds[WARNING_KINDS] = {
    [WARNING_ASSUMED] = {"assumed-value", "missing values were assumed"},
    [WARNING_CROSSED_OUTLINE] = {"crossed-outline", "outlines cross themselves slightly"},
    [WARNING_DENSITY] = {"odd-density", "densities are missing or unlikely"},
    [WARNING_DUPLICATE_NAME] = {"duplicate-name", "names are defined twice"},
    [WARNING_ENCODING] = {"encoding", "files are not in the encoding that they declare"},
    [WARNING_FRACTIONS] = {"fractions", "materials have fractions that do not add up to 1"},
    [WARNING_IGNORED] = {"ignored", "elements, attributes or values are ignored"},
    [WARNING_INCLUDE_PATH] = {"include-path", "files are included by an absolute path or a URL"},
    [WARNING_INWARD_FACET] = {"inward-facet", "meshes had facets wound inwards"},
    [WARNING_MOLAR_MASS] = {"molar-mass", "materials or elements are not given the molar mass in the file"},
    [WARNING_NO_COMPOSITION] = {"no-composition", "materials have no composition"},
    [WARNING_NO_THICKNESS] = {"no-thickness", "solids have no thickness and count as empty"},
    [WARNING_NOT_GEANT4] = {"not-geant4", "things are read as they are meant, and not as by Geant4"},
    [WARNING_OPEN_MESH] = {"open-mesh", "meshes are not closed"},
    [WARNING_REDEFINED] = {"redefined-constant", "constants are defined again"},
    [WARNING_REPLICA_FIT] = {"replica-fit", "replicas do not fill their mothers"},
    [WARNING_UNUSED_FAULT] = {"unused-fault", "faults lie in things that the world does not use"},
    [WARNING_VACUUM] = {"zero-z", "materials have Z = 0"},
    [WARNING_WARPED_FACE] = {"warped-face", "solids have faces that are not flat"},
};

bool model_stop(struct model_builder *builder, enum error_kind kind, struct source source, const char *format,
                ...)
{
    if (builder->stopped)
        return false;
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    builder->stopped = true;
    error_set(builder->err, kind, "%s", message);
    return error_locate(builder->err, source.file, source.line);
}

bool model_allocated(struct model_builder *builder, bool ok)
{
    return ok || model_stop(builder, ERROR_NO_MEMORY, (struct source){0}, "out of memory");
}

/* Writes `polycone "cap", <zplane>: ` or as much of that as applies, and then the message. */
static void describe(const struct model_builder *builder, struct model_site site, char text[MESSAGE_BYTES],
                     const char *format, va_list arguments)
{
    struct model_owner owner = builder->owner;
    int used = 0;
    if (owner.name && (!site.tag || strcmp(owner.tag, site.tag) == 0))
        used = snprintf(text, MESSAGE_BYTES, "%.60s \"%.160s\": ", owner.tag, owner.name);
    else if (owner.name)
        used = snprintf(text, MESSAGE_BYTES, "%.60s \"%.160s\", <%.60s>: ", owner.tag, owner.name, site.tag);
    else if (site.tag)
        used = snprintf(text, MESSAGE_BYTES, "<%.60s>: ", site.tag);
    vsnprintf(text + used, MESSAGE_BYTES - (size_t)used, format, arguments);
}

static void add_fault(struct model_builder *builder, struct model_site site, struct model_fault fault,
                      const char *format, va_list arguments)
{
    if (model_failed(builder))
        return;
    if (builder->faults.count == MODEL_MAX_FAULTS) {
        const struct model_fault *first = builder->faults.items[0];
        model_stop(builder, ERROR_TOO_LARGE, first->source,
                   "more than the limit of %d faults; the first is: %s", MODEL_MAX_FAULTS, first->message);
        return;
    }
    char message[MESSAGE_BYTES];
    describe(builder, site, message, format, arguments);
    fault.source = site.source;
    fault.message = model_keep_string(builder, message);
    fault.owner = builder->owner.name ? builder->owner.name : fault.message;
    fault.wanted = fault.wanted ? model_keep_string(builder, fault.wanted) : NULL;
    builder->fault = model_keep(builder, &fault, 1, sizeof fault);
    model_allocated(builder, ARRAY_PUSH(builder->faults, builder->fault));
}

bool model_fail(struct model_builder *builder, struct model_site site, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_fault(builder, site, (struct model_fault){.kind = ERROR_GEOMETRY}, format, arguments);
    va_end(arguments);
    return false;
}

bool model_fail_limit(struct model_builder *builder, struct model_site site, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_fault(builder, site, (struct model_fault){.kind = ERROR_TOO_LARGE}, format, arguments);
    va_end(arguments);
    return false;
}

bool model_fail_unknown(struct model_builder *builder, struct model_site site,
                        const struct model_names *known, const char *wanted, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_fault(builder, site, (struct model_fault){.kind = ERROR_GEOMETRY, .wanted = wanted, .known = known},
              format, arguments);
    va_end(arguments);
    return false;
}

bool model_inherit_fault(struct model_builder *builder, const struct model_definition *definition)
{
    if (!builder->fault)
        builder->fault = definition->fault;
    return !definition->fault;
}

const struct model_fault *model_take_fault(struct model_builder *builder)
{
    const struct model_fault *fault = builder->fault;
    builder->fault = NULL;
    return fault;
}

static const char *hint_for(const struct model_fault *fault, char text[HINT_BYTES])
{
    if (!fault->wanted)
        return "";
    const struct model_definition *later = model_names_get(fault->known, fault->wanted);
    if (later && later->name == fault->owner)
        return " yet: it cannot be made of itself";
    if (later) {
        snprintf(text, HINT_BYTES, " yet: move its definition (%.200s, line %ld) before this",
                 later->source.file, later->source.line);
        return text;
    }
    struct nearest nearest = nearest_start(fault->wanted);
    for (size_t i = 0; i < fault->known->all.count && load_budget_poll(); i++)
        if (fault->known->all.items[i]->name != fault->owner)
            nearest_offer(&nearest, fault->known->all.items[i]->name);
    return nearest_hint(&nearest, text, HINT_BYTES);
}

bool model_stop_with(struct model_builder *builder, const struct model_fault *fault)
{
    char hint[HINT_BYTES];
    return !builder->stopped &&
           model_stop(builder, fault->kind, fault->source, "%s%s", fault->message, hint_for(fault, hint));
}

static void add_warning(struct model_builder *builder, enum warning_kind kind, struct source source,
                        const char *message)
{
    struct warning_group *group = &builder->warnings[kind];
    struct warning warning = {warning_kinds[kind].name, model_store_string(builder, message), 1, source};
    group->indices[group->count] = builder->model->warnings.count;
    group->count += model_allocated(builder, ARRAY_PUSH(builder->model->warnings, warning));
}

/* Counts one more case. True if it is the first of its subject, and there is room for its own warning. */
static bool needs_message(struct model_builder *builder, enum warning_kind kind, const char *subject,
                          struct source source)
{
    struct warning_group *group = &builder->warnings[kind];
    if (builder->stopped)
        return false;
    for (size_t i = 0; i < group->count; i++) {
        if (i == MODEL_MAX_WARNINGS || strcmp(group->subjects[i], subject) == 0) {
            builder->model->warnings.items[group->indices[i]].count++;
            return false;
        }
    }
    if (group->count < MODEL_MAX_WARNINGS)
        return (group->subjects[group->count] = model_keep_string(builder, subject));
    char message[MESSAGE_BYTES];
    snprintf(message, sizeof message, "more %s; the next is \"%.160s\"", warning_kinds[kind].rest, subject);
    add_warning(builder, kind, source, message);
    return false;
}

void model_warn(struct model_builder *builder, enum warning_kind kind, struct model_site site,
                const char *format, ...)
{
    const char *subject = builder->owner.name ? builder->owner.name : site.tag ? site.tag : "";
    if (!needs_message(builder, kind, subject, site.source))
        return;
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    describe(builder, site, message, format, arguments);
    va_end(arguments);
    add_warning(builder, kind, site.source, message);
}

void model_warn_about(struct model_builder *builder, enum warning_kind kind, const char *subject,
                      struct source source, const char *format, ...)
{
    if (!needs_message(builder, kind, subject, source))
        return;
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    add_warning(builder, kind, source, message);
}

void model_warn_duplicate(struct model_builder *builder, const struct model_definition *first,
                          const struct model_definition *later)
{
    if (strcmp(first->name, later->name) != 0)
        model_warn(
            builder, WARNING_DUPLICATE_NAME, MODEL_SITE(builder->owner.tag, later->source),
            "without its 0x suffix it has the name of \"%.160s\" (%.200s, line %ld), which is used in its "
            "place, as in Geant4",
            first->name, first->source.file, first->source.line);
    else
        model_warn(
            builder, WARNING_DUPLICATE_NAME, MODEL_SITE(builder->owner.tag, later->source),
            "the name is already defined (%.200s, line %ld); that first definition is used, as in Geant4",
            first->source.file, first->source.line);
}

void model_warn_of_faults(struct model_builder *builder)
{
    for (size_t i = 0; i < builder->faults.count; i++) {
        const struct model_fault *fault = builder->faults.items[i];
        if (!needs_message(builder, WARNING_UNUSED_FAULT, fault->owner, fault->source))
            continue;
        char hint[HINT_BYTES], message[2 * MESSAGE_BYTES];
        snprintf(message, sizeof message, "%s%s (no image of the world depends on it)", fault->message,
                 hint_for(fault, hint));
        add_warning(builder, WARNING_UNUSED_FAULT, fault->source, message);
    }
}
