#include "server/formats/gdml/assemble.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/formats/gdml/cells.h"
#include "server/formats/gdml/materials.h"
#include "server/formats/gdml/resolve.h"
#include "server/formats/gdml/solids.h"

/* Cells that are alike come together or in short cycles, so only the latest variants are compared. */
enum { VARIANTS_COMPARED = 16 };

/* What has been written of one logical volume. Indices into the model's volumes count from 1; 0 is none. */
struct written {
    const char *name;
    uint32_t plain;         /* with its own solid */
    uint32_t first, newest; /* of all its records */
    uint32_t renamed;       /* how many later volumes of its name have been given another */
    double expanded;        /* the newest record's tree, which all share unless it is sliced */
};

/* Beside each of the model's volumes. */
struct record {
    uint32_t logical, older; /* the record before it of the same logical, from 1 */
    double expanded;
};

struct writer {
    struct reader *reader;
    struct model *model;
    struct resolution *resolutions;
    struct written *written;
    struct names assemblies; /* the first of each name, in all modules */
    ARRAY(struct record) records;
    ARRAY(struct placement) pending; /* the daughters of the volumes being written, outermost first */
    size_t placed;                   /* in all, those of volumes that then failed included */
};

/* The one that keeps a name: the first volume to have it, or else the first assembly. */
static const struct logical *holder_of(const struct writer *job, const char *name)
{
    const struct logical *volume = names_get(&job->reader->volumes, name);
    return volume ? volume : names_get(&job->assemblies, name);
}

/* Others of the same name become "name~2", "name~3", and so on. */
static const char *unique_name(struct writer *job, const struct logical *volume)
{
    const char *name = volume->definition.name;
    const struct logical *first = holder_of(job, name);
    if (first == volume)
        return keep_string_in_model(job->reader, name);
    size_t size = strlen(name) + sizeof "~4294967295";
    char *renamed = keep_in_model(job->reader, NULL, size, 1);
    while (renamed && (!*renamed || holder_of(job, renamed)))
        snprintf(renamed, size, "%s~%u", name, ++job->written[first->number].renamed + 1);
    return renamed;
}

static bool has_room(struct writer *job, const struct element *element, double count)
{
    return (double)job->placed + count <= MODEL_MAX_PLACEMENTS ||
           fail_limit(job->reader, element,
                      "with its %.0f, more than the limit of %d placements are written out", count,
                      MODEL_MAX_PLACEMENTS);
}

static bool place(struct writer *job, struct placement placement)
{
    job->placed++;
    return allocated(job->reader, ARRAY_PUSH(job->pending, placement));
}

static bool find_variant(const struct writer *job, const struct logical *volume, const struct shape *shape,
                         uint32_t *index)
{
    uint32_t next = job->written[volume->number].newest;
    for (int i = 0; next && i < VARIANTS_COMPARED; i++) {
        *index = next - 1;
        if (shape_equal(shape, &job->model->shapes.items[job->model->volumes.items[*index].shape]))
            return true;
        next = job->records.items[*index].older;
    }
    return false;
}

static bool add_record(struct writer *job, const struct logical *volume, struct volume record,
                       double expanded, uint32_t *index)
{
    struct written *written = &job->written[volume->number];
    const struct element *element = ELEMENT_AT(logical_tag(volume), volume->definition.source);
    if (expanded > GDML_MAX_EXPANDED)
        return fail_limit(job->reader, element, "it expands to %.3g placements, past the limit of %g",
                          expanded, GDML_MAX_EXPANDED);
    if (job->model->volumes.count == MODEL_MAX_VOLUMES)
        return fail_limit(job->reader, element,
                          "with the cells that differ in shape, there are more than the limit of %d volumes",
                          MODEL_MAX_VOLUMES);
    if (!written->name)
        written->name = unique_name(job, volume);
    record.name = written->name;
    *index = (uint32_t)job->model->volumes.count;
    if (job->reader->stopped ||
        !allocated(job->reader,
                   ARRAY_PUSH(job->records, (struct record){volume->number, written->newest, expanded}) &&
                       ARRAY_PUSH(job->model->volumes, record)))
        return false;
    written->newest = *index + 1;
    written->expanded = expanded;
    written->first = written->first ? written->first : written->newest;
    return true;
}

/* Moves the pending placements from `start` on into the model, as a volume's daughters. */
static bool commit_daughters(struct writer *job, size_t start, struct volume *record, double *expanded)
{
    struct model *model = job->model;
    record->first_daughter = (uint32_t)model->placements.count;
    record->daughter_count = (uint32_t)(job->pending.count - start);
    if (!allocated(job->reader, ARRAY_RESERVE(model->placements, record->daughter_count)))
        return false;
    for (size_t i = start; i < job->pending.count; i++) {
        *expanded += job->records.items[job->pending.items[i].volume].expanded;
        model->placements.items[model->placements.count++] = job->pending.items[i];
    }
    return true;
}

/* NOLINTBEGIN(misc-no-recursion): resolve() has bounded the depth */
static bool place_daughters(struct writer *job, const struct logical *logical, uint32_t shape);

static bool write_volume(struct writer *job, struct logical *volume, uint32_t shape, uint32_t *index)
{
    struct reader *reader = job->reader;
    const struct resolution *resolution = &job->resolutions[volume->number];
    uint32_t sibling = job->written[volume->number].first;
    struct volume record = {.shape = shape, .source = volume->definition.source};
    if (!volume->is_assembly)
        record.material = ((const struct named_material *)volume->material.target)->index;
    struct owner owner = reader->owner;
    reader->owner = (struct owner){logical_tag(volume), volume->definition.name};
    size_t start = job->pending.count;
    double expanded = 1;
    bool ok = true;
    if (sibling && !resolution->is_sliced) {
        record.first_daughter = job->model->volumes.items[sibling - 1].first_daughter;
        record.daughter_count = job->model->volumes.items[sibling - 1].daughter_count;
        expanded = job->written[volume->number].expanded;
    } else {
        ok = place_daughters(job, volume, shape) && commit_daughters(job, start, &record, &expanded);
    }
    ok = ok && add_record(job, volume, record, expanded, index);
    job->pending.count = start;
    reader->owner = owner;
    return ok;
}

static bool own_shape(struct reader *reader, struct logical *volume, uint32_t *shape)
{
    if (!volume->is_assembly)
        return resolve_shape(reader, volume, shape);
    struct shape envelope = {.kind = SHAPE_ENVELOPE,
                             .name = keep_string_in_model(reader, volume->definition.name),
                             .type = "assembly",
                             .source = volume->definition.source};
    return envelope.name && shape_add(reader, &envelope, shape);
}

static bool write_plain(struct writer *job, struct logical *volume, uint32_t *index)
{
    struct written *written = &job->written[volume->number];
    uint32_t shape;
    if (written->plain) {
        *index = written->plain - 1;
        return true;
    }
    if (!inherit(job->reader, &volume->definition) || !own_shape(job->reader, volume, &shape) ||
        !write_volume(job, volume, shape, index)) {
        volume->definition.fault = job->reader->fault;
        return false;
    }
    written->plain = *index + 1;
    return true;
}

/* `borrowed` are planes that do not last, if the shape has those. */
static bool write_variant(struct writer *job, struct logical *volume, struct shape shape,
                          const struct zplane *borrowed, uint32_t *index)
{
    struct reader *reader = job->reader;
    if (find_variant(job, volume, &shape, index))
        return true;
    if (shape.kind == SHAPE_POLYCONE && shape.polycone.planes == borrowed)
        shape.polycone.planes = keep_in_model(reader, borrowed, shape.polycone.count, sizeof *borrowed);
    const struct solid *own = (const struct solid *)volume->solid.target;
    shape.name = own->definition.fault ? "" : job->model->shapes.items[own->shape].name;
    uint32_t added;
    return !reader->stopped && shape_add(reader, &shape, &added) && write_volume(job, volume, added, index);
}

static bool place_cells(struct writer *job, struct cells *cells, struct logical *volume)
{
    bool is_division = cells->slicing.is_division;
    if (!(is_division ? division_plan(cells) : replica_plan(cells)) ||
        !has_room(job, cells->element, cells->slicing.count))
        return false;
    for (int32_t i = 0; i < cells->slicing.count; i++) {
        struct cell cell = {cells->mother, AFFINE_IDENTITY};
        struct placement placement = {.copy = i};
        if (!(is_division ? division_cell(cells, i, &cell) : replica_cell(cells, i, &cell)))
            return false;
        cell.shape.source = cells->element->source;
        placement.to_mother = cell.to_mother;
        if (!write_variant(job, volume, cell.shape, cells->planes.items, &placement.volume) ||
            !has_room(job, cells->element, cells->slicing.count - i) || !place(job, placement))
            return false;
    }
    return true;
}

static bool place_slicing(struct writer *job, const struct daughter *daughter, uint32_t mother)
{
    struct logical *volume = (struct logical *)daughter->logical.target;
    const struct solid *own = (const struct solid *)volume->solid.target;
    struct shape declared = own->definition.fault ? (struct shape){0} : job->model->shapes.items[own->shape];
    struct cells cells = {
        .reader = job->reader,
        .element = ELEMENT_AT(daughter->slicing->is_division ? "divisionvol" : "replicavol",
                              daughter->logical.source),
        .slicing = *daughter->slicing,
        .mother_index = mother,
        .mother = job->model->shapes.items[mother],
        .declared = own->definition.fault ? NULL : &declared,
        .has_daughters = volume->daughter_count > 0,
    };
    job->reader->at = daughter->logical.source;
    bool ok = cells.mother.kind == SHAPE_EMPTY || place_cells(job, &cells, volume);
    free(cells.planes.items);
    return ok;
}

/* A paramvol's copy. Geant4 needs dimensions even to place a solid that it cannot change. */
static bool write_copy(struct writer *job, struct logical *volume, const struct daughter *copy,
                       uint32_t *index)
{
    const struct solid *solid = (const struct solid *)volume->solid.target;
    if (solid->definition.fault)
        return write_variant(job, volume, *copy->dimensions, NULL, index);
    const struct shape *own = &job->model->shapes.items[solid->shape];
    const struct element *element = ELEMENT_AT("paramvol", copy->logical.source);
    if (!takes_dimensions(own)) {
        warn(job->reader, WARNING_IGNORED, element,
             "dimensions cannot change a solid of type %s, so each copy keeps it as it is", own->type);
        return write_plain(job, volume, index);
    }
    if (own->kind != SHAPE_OUTLINE && strcmp(own->type, copy->dimensions->type) != 0)
        warn(job->reader, WARNING_NOT_GEANT4, element,
             "its copies are of type %s; Geant4 would take their numbers for those of the volume's own %s",
             copy->dimensions->type, own->type);
    return write_variant(job, volume, *copy->dimensions, NULL, index);
}

static bool is_in_reach(struct writer *job, const struct element *element, const struct placement *placement)
{
    return vec3_length(placement->to_mother.shift) < 2 * MODEL_MAX_LENGTH ||
           fail(job->reader, element, "it lies further away than the limit of %g mm", MODEL_MAX_LENGTH);
}

static bool place_imprint(struct writer *job, const struct element *element, const struct placement *imprint)
{
    struct model *model = job->model;
    const struct volume *assembly = &model->volumes.items[imprint->volume];
    if (assembly->daughter_count == 0)
        return true;
    if (!has_room(job, element, assembly->daughter_count) ||
        !allocated(job->reader, ARRAY_PUSH(model->imprints, *imprint)))
        return false;
    for (uint32_t i = 0; i < assembly->daughter_count; i++) {
        struct placement part = model->placements.items[assembly->first_daughter + i];
        part.to_mother = affine_compose(&imprint->to_mother, &part.to_mother);
        part.imprint = (uint32_t)model->imprints.count;
        if (!is_in_reach(job, element, &part) || !place(job, part))
            return false;
    }
    return true;
}

static bool place_daughter(struct writer *job, const struct daughter *daughter)
{
    struct logical *target = (struct logical *)daughter->logical.target;
    struct placement placement = {
        .name = daughter->name, .copy = daughter->copy, .to_mother = daughter->to_mother};
    const struct element *element = ELEMENT_AT("physvol", daughter->logical.source);
    if (!is_in_reach(job, element, &placement) ||
        !(daughter->dimensions ? write_copy(job, target, daughter, &placement.volume)
                               : write_plain(job, target, &placement.volume)))
        return false;
    return target->is_assembly ? place_imprint(job, element, &placement)
                               : has_room(job, element, 1) && place(job, placement);
}

static bool place_daughters(struct writer *job, const struct logical *logical, uint32_t shape)
{
    if (!spend_steps(job->reader, logical->daughter_count))
        return false;
    for (size_t i = 0; i < logical->daughter_count; i++) {
        const struct daughter *daughter = &logical->daughters[i];
        if (!(daughter->slicing ? place_slicing(job, daughter, shape) : place_daughter(job, daughter)))
            return false;
    }
    return true;
}
/* NOLINTEND(misc-no-recursion) */

static bool write_tree(struct writer *job, struct logical *volume, uint32_t *index)
{
    return resolve(job->reader, job->resolutions, volume) && write_plain(job, volume, index);
}

static bool list_assemblies(struct writer *job)
{
    for (size_t i = 0; i < job->reader->logicals.count; i++) {
        struct logical *logical = job->reader->logicals.items[i];
        if (logical->is_assembly && !holder_of(job, logical->definition.name) &&
            !allocated(job->reader, names_put(&job->assemblies, &logical->definition)))
            return false;
    }
    return true;
}

/* Last of all, since a volume adds a built-in material when it is resolved. */
static bool fill_envelopes(struct writer *job)
{
    struct model *model = job->model;
    for (uint32_t i = 0; i < model->volumes.count; i++)
        if (model_is_assembly(model, i)) {
            model->volumes.items[i].material = (uint32_t)model->materials.count;
            model->has_void = true;
        }
    struct material nothing = {.name = "", .x0 = INFINITY, .lambda = INFINITY};
    return !model->has_void || allocated(job->reader, ARRAY_PUSH(model->materials, nothing));
}

static bool write_all(struct writer *job, struct logical *world)
{
    struct reader *reader = job->reader;
    if (!list_assemblies(job))
        return false;
    if (!write_tree(job, world, &job->model->world))
        return !reader->stopped && stop_with(reader, reader->fault);
    /* Mothers first, so that a cell is written as its mother makes it and not by its own solid. */
    for (size_t i = reader->logicals.count; i-- > 0 && !reader->stopped;) {
        uint32_t unused;
        if (!job->written[i].first)
            write_tree(job, reader->logicals.items[i], &unused);
        take_fault(reader);
    }
    for (size_t i = 0; i < job->records.count; i++) {
        const struct written *written = &job->written[job->records.items[i].logical];
        job->model->volumes.items[i].principal = (written->plain ? written->plain : written->first) - 1;
    }
    return !reader->stopped && fill_envelopes(job);
}

bool assemble(struct reader *reader, struct logical *world)
{
    struct writer job = {.reader = reader, .model = reader->model};
    job.resolutions = calloc(reader->logicals.count, sizeof *job.resolutions);
    job.written = calloc(reader->logicals.count, sizeof *job.written);
    bool ok = job.resolutions && job.written ? write_all(&job, world) : allocated(reader, false);
    free(job.resolutions);
    free(job.written);
    names_free(&job.assemblies);
    free(job.records.items);
    free(job.pending.items);
    return ok;
}
