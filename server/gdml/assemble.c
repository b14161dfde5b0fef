#include "server/gdml/assemble.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/gdml/cells.h"
#include "server/gdml/materials.h"
#include "server/gdml/resolve.h"
#include "server/gdml/solids.h"

/* Cells that are alike come together or in short cycles, so only the latest variants are compared. */
enum { VARIANTS_COMPARED = 16 };

/* What has been written of one logical volume. Indices into the model's volumes count from 1; 0 is none. */
struct written {
    const char *name;
    uint32_t plain;         /* with its own solid */
    uint32_t first, newest; /* of all its records */
    uint32_t renamed;       /* how many later volumes of its name have been given another */
};

/* Beside each of the model's volumes. */
struct record {
    uint32_t logical, older; /* the record before it of the same logical, from 1 */
    double expanded;
};

struct assembly {
    struct reader *reader;
    struct model *model;
    struct resolution *resolutions;
    struct written *written;
    ARRAY(struct record) records;
    ARRAY(struct placement) pending; /* the daughters of the volumes being written, outermost first */
    size_t placed;                   /* in all, those of volumes that then failed included */
};

/* A later volume of the same name becomes "name~2", "name~3", and so on. */
static const char *unique_name(struct assembly *job, const struct logical *volume)
{
    const char *name = volume->definition.name;
    if (!volume->is_shadowed)
        return keep_string_in_model(job->reader, name);
    const struct logical *first = names_get(&job->reader->volumes, name);
    size_t size = strlen(name) + sizeof "~4294967295";
    char *renamed = keep_in_model(job->reader, NULL, size, 1);
    while (renamed && (!*renamed || names_get(&job->reader->volumes, renamed)))
        snprintf(renamed, size, "%s~%u", name, ++job->written[first->number].renamed + 1);
    return renamed;
}

static bool has_room(struct assembly *job, const struct element *element, double count)
{
    return (double)job->placed + count <= MODEL_MAX_PLACEMENTS ||
           fail_limit(job->reader, element,
                      "with its %.0f, more than the limit of %d placements are written out", count,
                      MODEL_MAX_PLACEMENTS);
}

static bool place(struct assembly *job, struct placement placement)
{
    job->placed++;
    return allocated(job->reader, ARRAY_PUSH(job->pending, placement));
}

static bool find_variant(const struct assembly *job, const struct logical *volume, const struct shape *shape,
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

static bool add_record(struct assembly *job, const struct logical *volume, struct volume record,
                       double expanded, uint32_t *index)
{
    struct written *written = &job->written[volume->number];
    const struct element *element = ELEMENT_AT("volume", volume->definition.source);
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
    written->first = written->first ? written->first : written->newest;
    return true;
}

/* Moves the pending placements from `start` on into the model, as a volume's daughters. */
static bool commit_daughters(struct assembly *job, size_t start, struct volume *record, double *expanded)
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
static bool place_daughters(struct assembly *job, const struct logical *logical, uint32_t shape,
                            const struct affine *frame);

static bool write_volume(struct assembly *job, struct logical *volume, uint32_t shape, uint32_t *index)
{
    struct reader *reader = job->reader;
    const struct resolution *resolution = &job->resolutions[volume->number];
    uint32_t sibling = job->written[volume->number].first;
    struct volume record = {.shape = shape, .source = volume->definition.source};
    record.material = ((const struct named_material *)volume->material.target)->index;
    struct owner owner = reader->owner;
    reader->owner = (struct owner){"volume", volume->definition.name};
    size_t start = job->pending.count;
    double expanded = 1;
    bool ok = true;
    if (sibling && !resolution->is_sliced) {
        record.first_daughter = job->model->volumes.items[sibling - 1].first_daughter;
        record.daughter_count = job->model->volumes.items[sibling - 1].daughter_count;
        expanded = job->records.items[sibling - 1].expanded;
    } else {
        ok = place_daughters(job, volume, shape, NULL) && commit_daughters(job, start, &record, &expanded);
    }
    ok = ok && add_record(job, volume, record, expanded, index);
    job->pending.count = start;
    reader->owner = owner;
    return ok;
}

static bool write_plain(struct assembly *job, struct logical *volume, uint32_t *index)
{
    struct written *written = &job->written[volume->number];
    uint32_t shape;
    if (written->plain) {
        *index = written->plain - 1;
        return true;
    }
    if (!inherit(job->reader, &volume->definition) || !resolve_shape(job->reader, volume, &shape) ||
        !write_volume(job, volume, shape, index)) {
        volume->definition.fault = job->reader->fault;
        return false;
    }
    written->plain = *index + 1;
    return true;
}

/* `borrowed` are planes that do not last, if the shape has those. */
static bool write_variant(struct assembly *job, struct logical *volume, struct shape shape,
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

static bool place_cells(struct assembly *job, struct cells *cells, struct logical *volume)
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

static bool place_slicing(struct assembly *job, const struct daughter *daughter, uint32_t mother)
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
static bool write_copy(struct assembly *job, struct logical *volume, const struct daughter *copy,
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

static bool place_daughter(struct assembly *job, const struct daughter *daughter, const struct affine *frame)
{
    struct logical *target = (struct logical *)daughter->logical.target;
    struct placement placement = {daughter->name, 0, daughter->copy,
                                  frame ? affine_compose(frame, &daughter->to_mother) : daughter->to_mother};
    const struct element *element = ELEMENT_AT("physvol", daughter->logical.source);
    double count = target->is_assembly ? job->resolutions[target->number].placements : 1;
    if (vec3_length(placement.to_mother.shift) >= 2 * MODEL_MAX_LENGTH)
        return fail(job->reader, element, "it lies further away than the limit of %g mm", MODEL_MAX_LENGTH);
    if (target->is_assembly)
        return count == 0 ||
               (has_room(job, element, count) && place_daughters(job, target, 0, &placement.to_mother));
    bool written = daughter->dimensions ? write_copy(job, target, daughter, &placement.volume)
                                        : write_plain(job, target, &placement.volume);
    return written && has_room(job, element, count) && place(job, placement);
}

/* `frame` takes an assembly to the volume that it is dissolved into, whose `shape` only slicings need. */
static bool place_daughters(struct assembly *job, const struct logical *logical, uint32_t shape,
                            const struct affine *frame)
{
    if (!spend_steps(job->reader, logical->daughter_count))
        return false;
    for (size_t i = 0; i < logical->daughter_count; i++) {
        const struct daughter *daughter = &logical->daughters[i];
        if (!(daughter->slicing ? place_slicing(job, daughter, shape) : place_daughter(job, daughter, frame)))
            return false;
    }
    return true;
}
/* NOLINTEND(misc-no-recursion) */

static bool write_tree(struct assembly *job, struct logical *volume, uint32_t *index)
{
    return resolve(job->reader, job->resolutions, volume) &&
           (volume->is_assembly || write_plain(job, volume, index));
}

static bool write_all(struct assembly *job, struct logical *world)
{
    struct reader *reader = job->reader;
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
    return !reader->stopped;
}

bool assemble(struct reader *reader, struct logical *world)
{
    struct assembly job = {.reader = reader, .model = reader->model};
    job.resolutions = calloc(reader->logicals.count, sizeof *job.resolutions);
    job.written = calloc(reader->logicals.count, sizeof *job.written);
    bool ok = job.resolutions && job.written ? write_all(&job, world) : allocated(reader, false);
    free(job.resolutions);
    free(job.written);
    free(job.records.items);
    free(job.pending.items);
    return ok;
}
