#include "server/formats/gdml/reader.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "gpu/base/nearest.h"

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

bool stop(struct reader *reader, enum error_kind kind, struct source source, const char *format, ...)
{
    if (reader->stopped)
        return false;
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    reader->stopped = true;
    error_set(reader->err, kind, "%s", message);
    return error_locate(reader->err, source.file, source.line);
}

bool allocated(struct reader *reader, bool ok)
{
    return ok || stop(reader, ERROR_NO_MEMORY, (struct source){0}, "out of memory");
}

static void *keep_in(struct reader *reader, struct arena *arena, const void *items, size_t count, size_t size)
{
    if (reader->arena.bytes + reader->model->arena.bytes > MIB(GDML_MAX_KEPT_MIB)) {
        stop(reader, ERROR_TOO_LARGE, reader->at, "the definitions take more than the limit of %d MiB",
             GDML_MAX_KEPT_MIB);
        return NULL;
    }
    void *kept = items ? arena_copy(arena, items, count, size) : arena_take(arena, count, size);
    allocated(reader, kept);
    return kept;
}

void *keep(struct reader *reader, const void *items, size_t count, size_t size)
{
    return keep_in(reader, &reader->arena, items, count, size);
}

char *keep_string(struct reader *reader, const char *text)
{
    return keep(reader, text, strlen(text) + 1, 1);
}

void *keep_in_model(struct reader *reader, const void *items, size_t count, size_t size)
{
    return keep_in(reader, &reader->model->arena, items, count, size);
}

char *keep_string_in_model(struct reader *reader, const char *text)
{
    return keep_in_model(reader, text, strlen(text) + 1, 1);
}

/* Writes `polycone "cap", <zplane>: ` or as much of that as applies, and then the message. */
static void describe(const struct reader *reader, const struct element *element, char text[MESSAGE_BYTES],
                     const char *format, va_list arguments)
{
    struct owner owner = reader->owner;
    int used = !owner.name ? snprintf(text, MESSAGE_BYTES, "<%.60s>: ", element->tag)
               : strcmp(owner.tag, element->tag) == 0
                   ? snprintf(text, MESSAGE_BYTES, "%.60s \"%.160s\": ", owner.tag, owner.name)
                   : snprintf(text, MESSAGE_BYTES, "%.60s \"%.160s\", <%.60s>: ", owner.tag, owner.name,
                              element->tag);
    vsnprintf(text + used, MESSAGE_BYTES - (size_t)used, format, arguments);
}

static void add_fault(struct reader *reader, const struct element *element, struct fault fault,
                      const char *format, va_list arguments)
{
    if (failed(reader))
        return;
    if (reader->faults.count == GDML_MAX_FAULTS) {
        const struct fault *first = reader->faults.items[0];
        stop(reader, ERROR_TOO_LARGE, first->source, "more than the limit of %d faults; the first is: %s",
             GDML_MAX_FAULTS, first->message);
        return;
    }
    char message[MESSAGE_BYTES];
    describe(reader, element, message, format, arguments);
    fault.source = element->source;
    fault.message = keep_string(reader, message);
    fault.owner = reader->owner.name ? reader->owner.name : fault.message;
    fault.wanted = fault.wanted ? keep_string(reader, fault.wanted) : NULL;
    reader->fault = keep(reader, &fault, 1, sizeof fault);
    allocated(reader, ARRAY_PUSH(reader->faults, reader->fault));
}

bool fail(struct reader *reader, const struct element *element, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_fault(reader, element, (struct fault){.kind = ERROR_GEOMETRY}, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_limit(struct reader *reader, const struct element *element, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_fault(reader, element, (struct fault){.kind = ERROR_TOO_LARGE}, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_unknown(struct reader *reader, const struct element *element, const struct names *known,
                  const char *wanted, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_fault(reader, element, (struct fault){.kind = ERROR_GEOMETRY, .wanted = wanted, .known = known},
              format, arguments);
    va_end(arguments);
    return false;
}

bool inherit(struct reader *reader, const struct definition *definition)
{
    if (!reader->fault)
        reader->fault = definition->fault;
    return !definition->fault;
}

const struct fault *take_fault(struct reader *reader)
{
    const struct fault *fault = reader->fault;
    reader->fault = NULL;
    return fault;
}

static const char *hint_for(const struct fault *fault, char text[HINT_BYTES])
{
    if (!fault->wanted)
        return "";
    const struct definition *later = names_get(fault->known, fault->wanted);
    if (later && later->name == fault->owner)
        return " yet: it cannot be made of itself";
    if (later) {
        snprintf(text, HINT_BYTES, " yet: move its definition (%.200s, line %ld) before this",
                 later->source.file, later->source.line);
        return text;
    }
    struct nearest nearest = nearest_start(fault->wanted);
    for (size_t i = 0; i < fault->known->all.count; i++)
        if (fault->known->all.items[i]->name != fault->owner)
            nearest_offer(&nearest, fault->known->all.items[i]->name);
    return nearest_hint(&nearest, text, HINT_BYTES);
}

bool stop_with(struct reader *reader, const struct fault *fault)
{
    char hint[HINT_BYTES];
    return !reader->stopped &&
           stop(reader, fault->kind, fault->source, "%s%s", fault->message, hint_for(fault, hint));
}

static void add_warning(struct reader *reader, enum warning_kind kind, struct source source,
                        const char *message)
{
    struct warning_group *group = &reader->warnings[kind];
    struct warning warning = {warning_kinds[kind].name, keep_string_in_model(reader, message), 1, source};
    group->indices[group->count] = reader->model->warnings.count;
    group->count += allocated(reader, ARRAY_PUSH(reader->model->warnings, warning));
}

/* Counts one more case. True if it is the first of its subject, and there is room for its own warning. */
static bool needs_message(struct reader *reader, enum warning_kind kind, const char *subject,
                          struct source source)
{
    struct warning_group *group = &reader->warnings[kind];
    if (reader->stopped)
        return false;
    for (size_t i = 0; i < group->count; i++) {
        if (i == GDML_MAX_WARNINGS || strcmp(group->subjects[i], subject) == 0) {
            reader->model->warnings.items[group->indices[i]].count++;
            return false;
        }
    }
    if (group->count < GDML_MAX_WARNINGS)
        return (group->subjects[group->count] = keep_string(reader, subject));
    char message[MESSAGE_BYTES];
    snprintf(message, sizeof message, "more %s; the next is \"%.160s\"", warning_kinds[kind].rest, subject);
    add_warning(reader, kind, source, message);
    return false;
}

void warn(struct reader *reader, enum warning_kind kind, const struct element *element, const char *format,
          ...)
{
    const char *subject = reader->owner.name ? reader->owner.name : element->tag;
    if (!needs_message(reader, kind, subject, element->source))
        return;
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    describe(reader, element, message, format, arguments);
    va_end(arguments);
    add_warning(reader, kind, element->source, message);
}

void warn_about(struct reader *reader, enum warning_kind kind, const char *subject, struct source source,
                const char *format, ...)
{
    if (!needs_message(reader, kind, subject, source))
        return;
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    add_warning(reader, kind, source, message);
}

void warn_duplicate(struct reader *reader, const struct definition *first, const struct definition *later)
{
    if (strcmp(first->name, later->name) != 0)
        warn(reader, WARNING_DUPLICATE_NAME, ELEMENT_AT(reader->owner.tag, later->source),
             "without its 0x suffix it has the name of \"%.160s\" (%.200s, line %ld), which is used in its "
             "place, as in Geant4",
             first->name, first->source.file, first->source.line);
    else
        warn(reader, WARNING_DUPLICATE_NAME, ELEMENT_AT(reader->owner.tag, later->source),
             "the name is already defined (%.200s, line %ld); that first definition is used, as in Geant4",
             first->source.file, first->source.line);
}

void warn_of_faults(struct reader *reader)
{
    for (size_t i = 0; i < reader->faults.count; i++) {
        const struct fault *fault = reader->faults.items[i];
        if (!needs_message(reader, WARNING_UNUSED_FAULT, fault->owner, fault->source))
            continue;
        char hint[HINT_BYTES], message[2 * MESSAGE_BYTES];
        snprintf(message, sizeof message, "%s%s (no image of the world depends on it)", fault->message,
                 hint_for(fault, hint));
        add_warning(reader, WARNING_UNUSED_FAULT, fault->source, message);
    }
}
