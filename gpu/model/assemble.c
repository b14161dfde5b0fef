/* Writes the model's volumes: assemblies dissolved, and each cell a placement of a variant. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/model/cells.h"
#include "gpu/model/internal.h"
#include "gpu/model/materials.h"

/* Cells that are alike come together or in short cycles, so only the latest variants are compared. */
enum { VARIANTS_COMPARED = 16 };

/* What has been written of one logical volume. Indices into the model's volumes count from 1; 0 is none. */
struct logical_output {
    const char *name;
    uint32_t plain;         /* with its own solid */
    uint32_t first, newest; /* of all its records */
    uint32_t renamed;       /* how many later volumes of its name have been given another */
    double expanded;        /* the newest record's tree, which all share unless it is sliced */
};

/* Beside each of the model's volumes. */
struct volume_output {
    uint32_t logical, older; /* the record before it of the same logical, from 1 */
    double expanded;
};

struct assembler {
    struct model_builder *builder;
    struct model *model;
    struct subtree_info *resolutions;
    struct logical_output *written;
    struct model_names assemblies; /* the first of each name */
    ARRAY(struct volume_output) records;
    ARRAY(struct placement) pending; /* the daughters of the volumes being written, outermost first */
    size_t placed;                   /* in all, those of volumes that then failed included */
};

/* The one that keeps a name: the first volume to have it, or else the first assembly. */
static const struct model_logical *holder_of(const struct assembler *assembler, const char *name)
{
    const struct model_logical *volume = model_names_get(&assembler->builder->volumes, name);
    return volume ? volume : model_names_get(&assembler->assemblies, name);
}

/* Others of the same name become "name~2", "name~3", and so on. */
static const char *unique_name(struct assembler *assembler, const struct model_logical *volume)
{
    const char *name = volume->definition.name;
    const struct model_logical *first = holder_of(assembler, name);
    if (first == volume)
        return model_store_string(assembler->builder, name);
    size_t size = strlen(name) + sizeof "~4294967295";
    char *renamed = model_store(assembler->builder, NULL, size, 1);
    while (renamed && (!*renamed || holder_of(assembler, renamed)))
        snprintf(renamed, size, "%s~%u", name, ++assembler->written[first->number].renamed + 1);
    return renamed;
}

static bool has_room(struct assembler *assembler, struct model_site site, double count)
{
    if ((double)assembler->placed + count > MODEL_MAX_PLACEMENTS)
        return model_fail_limit(assembler->builder, site,
                                "with its %.0f, more than the limit of %d placements are written out", count,
                                MODEL_MAX_PLACEMENTS);
    return model_expect_placements(assembler->builder, (double)assembler->pending.count + count);
}

static bool place(struct assembler *assembler, struct placement placement)
{
    assembler->placed++;
    return model_allocated(assembler->builder, ARRAY_PUSH(assembler->pending, placement));
}

static bool find_variant(const struct assembler *assembler, const struct model_logical *volume,
                         const struct shape *shape, uint32_t *index)
{
    uint32_t next = assembler->written[volume->number].newest;
    for (int i = 0; next && i < VARIANTS_COMPARED; i++) {
        *index = next - 1;
        if (shape_equal(shape,
                        &assembler->model->shapes.items[assembler->model->volumes.items[*index].shape]))
            return true;
        next = assembler->records.items[*index].older;
    }
    return false;
}

static bool add_record(struct assembler *assembler, const struct model_logical *volume, struct volume record,
                       double expanded, uint32_t *index)
{
    struct logical_output *written = &assembler->written[volume->number];
    struct model_site site = MODEL_SITE(model_logical_tag(volume), volume->definition.source);
    if (expanded > MODEL_MAX_EXPANDED)
        return model_fail_limit(assembler->builder, site,
                                "it expands to %.3g placements, past the limit of %g", expanded,
                                MODEL_MAX_EXPANDED);
    if (assembler->model->volumes.count == MODEL_MAX_VOLUMES)
        return model_fail_limit(
            assembler->builder, site,
            "with the cells that differ in shape, there are more than the limit of %d volumes",
            MODEL_MAX_VOLUMES);
    if (!model_use_shape(assembler->builder, record.shape))
        return false;
    const struct model_logical *named = volume->whole ? volume->whole : volume;
    if (!assembler->written[named->number].name)
        assembler->written[named->number].name = unique_name(assembler, named);
    record.name = assembler->written[named->number].name;
    *index = (uint32_t)assembler->model->volumes.count;
    if (assembler->builder->stopped ||
        !model_allocated(assembler->builder,
                         ARRAY_PUSH(assembler->records,
                                    (struct volume_output){volume->number, written->newest, expanded}) &&
                             ARRAY_PUSH(assembler->model->volumes, record)))
        return false;
    written->newest = *index + 1;
    written->expanded = expanded;
    written->first = written->first ? written->first : written->newest;
    return true;
}

/* Moves the pending placements from `start` on into the model, as a volume's daughters. */
static bool commit_daughters(struct assembler *assembler, size_t start, struct volume *record,
                             double *expanded)
{
    struct model *model = assembler->model;
    record->first_daughter = (uint32_t)model->placements.count;
    record->daughter_count = (uint32_t)(assembler->pending.count - start);
    if (!model_allocated(assembler->builder, ARRAY_RESERVE(model->placements, record->daughter_count)))
        return false;
    for (size_t i = start; i < assembler->pending.count; i++) {
        *expanded += assembler->records.items[assembler->pending.items[i].volume].expanded;
        model->placements.items[model->placements.count++] = assembler->pending.items[i];
    }
    return true;
}

/* NOLINTBEGIN(misc-no-recursion): model_check_hierarchy() has bounded the depth */
static bool place_daughters(struct assembler *assembler, const struct model_logical *logical, uint32_t shape);

static bool write_volume(struct assembler *assembler, struct model_logical *volume, uint32_t shape,
                         uint32_t *index)
{
    struct model_builder *builder = assembler->builder;
    const struct subtree_info *resolution = &assembler->resolutions[volume->number];
    uint32_t sibling = assembler->written[volume->number].first;
    struct volume record = {.shape = shape, .source = volume->definition.source};
    if (!volume->is_assembly)
        record.material = ((const struct model_material *)volume->material.target)->index;
    struct model_owner owner = builder->owner;
    builder->owner = (struct model_owner){model_logical_tag(volume), volume->definition.name};
    size_t start = assembler->pending.count;
    double expanded = 1;
    bool ok = true;
    if (sibling && !resolution->is_sliced) {
        record.first_daughter = assembler->model->volumes.items[sibling - 1].first_daughter;
        record.daughter_count = assembler->model->volumes.items[sibling - 1].daughter_count;
        expanded = assembler->written[volume->number].expanded;
    } else {
        ok = place_daughters(assembler, volume, shape) &&
             commit_daughters(assembler, start, &record, &expanded);
    }
    ok = ok && add_record(assembler, volume, record, expanded, index);
    assembler->pending.count = start;
    builder->owner = owner;
    return ok;
}

static bool own_shape(struct model_builder *builder, struct model_logical *volume, uint32_t *shape)
{
    if (!volume->is_assembly) {
        *shape = ((const struct model_solid *)volume->solid.target)->shape;
        return model_inherit_fault(builder, volume->solid.target);
    }
    struct shape envelope = {.kind = SHAPE_ENVELOPE,
                             .name = model_store_string(builder, volume->definition.name),
                             .type = "assembly",
                             .source = volume->definition.source};
    return envelope.name && model_add_shape(builder, &envelope, shape);
}

static bool write_plain(struct assembler *assembler, struct model_logical *volume, uint32_t *index)
{
    struct logical_output *written = &assembler->written[volume->number];
    uint32_t shape;
    if (written->plain) {
        *index = written->plain - 1;
        return true;
    }
    if (!model_inherit_fault(assembler->builder, &volume->definition) ||
        !own_shape(assembler->builder, volume, &shape) || !write_volume(assembler, volume, shape, index)) {
        volume->definition.fault = assembler->builder->fault;
        return false;
    }
    written->plain = *index + 1;
    return true;
}

/* `borrowed` are planes that do not last, if the shape has those. */
static bool write_variant(struct assembler *assembler, struct model_logical *volume, struct shape shape,
                          const struct zplane *borrowed, uint32_t *index)
{
    struct model_builder *builder = assembler->builder;
    if (find_variant(assembler, volume, &shape, index))
        return true;
    if (shape.kind == SHAPE_POLYCONE && shape.polycone.planes == borrowed)
        shape.polycone.planes = model_store(builder, borrowed, shape.polycone.count, sizeof *borrowed);
    const struct model_solid *own = (const struct model_solid *)volume->solid.target;
    shape.name = own->definition.fault ? "" : assembler->model->shapes.items[own->shape].name;
    uint32_t added;
    return !builder->stopped && model_add_shape(builder, &shape, &added) &&
           write_volume(assembler, volume, added, index);
}

static bool place_cells(struct assembler *assembler, struct cell_plan *cells, struct model_logical *volume)
{
    bool is_division = cells->slicing.is_division;
    if (!(is_division ? cells_plan_division(cells) : cells_plan_replica(cells)) ||
        !has_room(assembler, cells->site, cells->slicing.count))
        return false;
    for (int32_t i = 0; i < cells->slicing.count; i++) {
        struct model_cell cell = {cells->mother, AFFINE_IDENTITY};
        struct placement placement = {.copy = i};
        if (!(is_division ? cells_division(cells, i, &cell) : cells_replica(cells, i, &cell)))
            return false;
        cell.shape.source = cells->site.source;
        placement.to_mother = cell.to_mother;
        if (!write_variant(assembler, volume, cell.shape, cells->planes.items, &placement.volume) ||
            !has_room(assembler, cells->site, cells->slicing.count - i) || !place(assembler, placement))
            return false;
    }
    return true;
}

static bool place_slicing(struct assembler *assembler, const struct model_daughter *daughter, uint32_t mother)
{
    struct model_logical *volume = (struct model_logical *)daughter->logical.target;
    const struct model_solid *own = (const struct model_solid *)volume->solid.target;
    struct shape declared =
        own->definition.fault ? (struct shape){0} : assembler->model->shapes.items[own->shape];
    struct cell_plan cells = {
        .builder = assembler->builder,
        .site = MODEL_SITE(daughter->slicing->is_division ? assembler->builder->format->division_tag
                                                          : assembler->builder->format->replica_tag,
                           daughter->logical.source),
        .slicing = *daughter->slicing,
        .mother_index = mother,
        .mother = assembler->model->shapes.items[mother],
        .declared = own->definition.fault ? NULL : &declared,
        .has_daughters = volume->daughter_count > 0,
    };
    assembler->builder->at = daughter->logical.source;
    bool ok = cells.mother.kind == SHAPE_EMPTY || place_cells(assembler, &cells, volume);
    free(cells.planes.items);
    return ok;
}

/* A parameterised copy. Geant4 needs dimensions even to place a solid that it cannot change. */
static bool write_copy(struct assembler *assembler, struct model_logical *volume,
                       const struct model_daughter *copy, uint32_t *index)
{
    const struct model_solid *solid = (const struct model_solid *)volume->solid.target;
    if (solid->definition.fault)
        return write_variant(assembler, volume, *copy->dimensions, NULL, index);
    const struct shape *own = &assembler->model->shapes.items[solid->shape];
    struct model_site site = MODEL_SITE(assembler->builder->format->parameterised_tag, copy->logical.source);
    if (assembler->builder->format->is_resizable && !assembler->builder->format->is_resizable(own)) {
        model_warn(assembler->builder, WARNING_IGNORED, site,
                   "dimensions cannot change a solid of type %s, so each copy keeps it as it is", own->type);
        return write_plain(assembler, volume, index);
    }
    if (own->kind != SHAPE_OUTLINE && strcmp(own->type, copy->dimensions->type) != 0)
        model_warn(
            assembler->builder, WARNING_NOT_GEANT4, site,
            "its copies are of type %s; Geant4 would take their numbers for those of the volume's own %s",
            copy->dimensions->type, own->type);
    return write_variant(assembler, volume, *copy->dimensions, NULL, index);
}

static bool is_in_reach(struct assembler *assembler, struct model_site site,
                        const struct placement *placement)
{
    return vec3_length(placement->to_mother.shift) < 2 * MODEL_MAX_LENGTH ||
           model_fail(assembler->builder, site, "it lies further away than the limit of %g mm",
                      MODEL_MAX_LENGTH);
}

static bool place_imprint(struct assembler *assembler, struct model_site site,
                          const struct placement *imprint)
{
    struct model *model = assembler->model;
    const struct volume *assembly = &model->volumes.items[imprint->volume];
    if (assembly->daughter_count == 0)
        return true;
    if (!has_room(assembler, site, assembly->daughter_count) ||
        !model_allocated(assembler->builder, ARRAY_PUSH(model->imprints, *imprint)))
        return false;
    for (uint32_t i = 0; i < assembly->daughter_count; i++) {
        struct placement part = model->placements.items[assembly->first_daughter + i];
        part.to_mother = affine_compose(&imprint->to_mother, &part.to_mother);
        part.imprint = (uint32_t)model->imprints.count;
        if (!is_in_reach(assembler, site, &part) || !place(assembler, part))
            return false;
    }
    return true;
}

static bool place_daughter(struct assembler *assembler, const struct model_daughter *daughter)
{
    struct model_logical *target = (struct model_logical *)daughter->logical.target;
    struct placement placement = {.name = daughter->name,
                                  .copy = daughter->copy,
                                  .to_mother = daughter->to_mother,
                                  .gives_way = daughter->gives_way};
    struct model_site site = MODEL_SITE(assembler->builder->format->placement_tag, daughter->logical.source);
    if (!is_in_reach(assembler, site, &placement) ||
        !(daughter->dimensions ? write_copy(assembler, target, daughter, &placement.volume)
                               : write_plain(assembler, target, &placement.volume)))
        return false;
    return target->is_assembly ? place_imprint(assembler, site, &placement)
                               : has_room(assembler, site, 1) && place(assembler, placement);
}

static bool place_daughters(struct assembler *assembler, const struct model_logical *logical, uint32_t shape)
{
    if (!model_count_steps(assembler->builder, logical->daughter_count))
        return false;
    for (size_t i = 0; i < logical->daughter_count; i++) {
        const struct model_daughter *daughter = &logical->daughters[i];
        if (!(daughter->slicing ? place_slicing(assembler, daughter, shape)
                                : place_daughter(assembler, daughter)))
            return false;
    }
    return true;
}
/* NOLINTEND(misc-no-recursion) */

static bool write_tree(struct assembler *assembler, struct model_logical *volume, uint32_t *index)
{
    return model_check_hierarchy(assembler->builder, assembler->resolutions, volume) &&
           write_plain(assembler, volume, index);
}

static bool list_assemblies(struct assembler *assembler)
{
    for (size_t i = 0; i < assembler->builder->logicals.count; i++) {
        struct model_logical *logical = assembler->builder->logicals.items[i];
        if (logical->is_assembly && !logical->whole && !holder_of(assembler, logical->definition.name) &&
            !model_allocated(assembler->builder,
                             model_names_put(&assembler->assemblies, &logical->definition)))
            return false;
    }
    return true;
}

/* Last of all, since resolving a volume can add a material. */
static bool fill_envelopes(struct assembler *assembler)
{
    struct model *model = assembler->model;
    for (uint32_t i = 0; i < model->volumes.count; i++)
        if (model_is_assembly(model, i)) {
            model->volumes.items[i].material = (uint32_t)model->materials.count;
            model->has_void = true;
        }
    struct material nothing = {.name = "", .x0 = INFINITY, .lambda = INFINITY};
    return !model->has_void || model_allocated(assembler->builder, ARRAY_PUSH(model->materials, nothing));
}

static bool write_all(struct assembler *assembler, struct model_logical *world)
{
    struct model_builder *builder = assembler->builder;
    if (!list_assemblies(assembler))
        return false;
    if (!write_tree(assembler, world, &assembler->model->world))
        return !builder->stopped && model_stop_with(builder, builder->fault);
    if (world->is_assembly && assembler->model->volumes.items[assembler->model->world].daughter_count == 0)
        return model_stop(builder, ERROR_GEOMETRY, world->definition.source,
                          "the world, \"%.160s\", is an assembly with nothing in it", world->definition.name);
    /* Mothers first, so that a cell is written as its mother makes it and not by its own solid. */
    for (size_t i = builder->logicals.count; i-- > 0 && !builder->stopped;) {
        uint32_t unused;
        if (!assembler->written[i].first)
            write_tree(assembler, builder->logicals.items[i], &unused);
        model_take_fault(builder);
    }
    for (size_t i = 0; i < assembler->records.count; i++) {
        const struct model_logical *logical = builder->logicals.items[assembler->records.items[i].logical];
        logical = logical->whole ? logical->whole : logical;
        const struct logical_output *written = &assembler->written[logical->number];
        if (!written->first) /* a whole that failed, though its pieces did not */
            return !builder->stopped && model_stop_with(builder, logical->definition.fault);
        assembler->model->volumes.items[i].principal = (written->plain ? written->plain : written->first) - 1;
    }
    return !builder->stopped && model_expect_placements(builder, 0) && fill_envelopes(assembler);
}

bool model_assemble(struct model_builder *builder, struct model_logical *world)
{
    struct assembler assembler = {.builder = builder, .model = builder->model};
    assembler.resolutions = calloc(builder->logicals.count, sizeof *assembler.resolutions);
    assembler.written = calloc(builder->logicals.count, sizeof *assembler.written);
    bool ok = assembler.resolutions && assembler.written ? write_all(&assembler, world)
                                                         : model_allocated(builder, false);
    free(assembler.resolutions);
    free(assembler.written);
    model_names_free(&assembler.assemblies);
    free(assembler.records.items);
    free(assembler.pending.items);
    return ok;
}
