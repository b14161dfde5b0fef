#include "gpu/scene.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/base/load_budget.h"
#include "gpu/builder/graph.h"
#include "gpu/builder/protrusions.h"
#include "gpu/builder/siblings.h"
#include "gpu/overlaps/swallowed.h"

/* Pairs of siblings that the builder may try to prove apart. */
enum { SPARE_TESTS = 400000, TESTS_PER_PLACEMENT = 8 };

struct scene_builder {
    struct scene *scene;
    uint32_t *first_mother; /* for the first placement of a range: a finished volume that has it, plus 1 */
    size_t tests_left;
};

/* A volume whose daughters are being finished. */
struct open_volume {
    uint32_t volume, done;
};

static void describe_solid(const struct scene *scene, uint32_t volume, struct record *record)
{
    const struct solid *solid = scene_solid(scene, volume);
    const struct csg_node *node = solid->node;
    record->first_op = solid->first_op;
    record->head.traits = TRAIT_ROUGH;
    if (!node || !node->one_op || !op_is_simple(node->op.code) || node->op.frame != NO_INDEX ||
        node->op.count > UINT8_MAX)
        return;
    record->head.code = (uint8_t)node->op.code;
    record->head.at = node->op.at;
    record->head.count = (uint8_t)node->op.count;
    bool hollow = node->op.code == OP_SLICE && scene->tables.quads.items[node->op.at].z != 0;
    bool centred = vec3_length(bounds_centre(node->bounds)) < vec3_length(bounds_half(node->bounds));
    record->head.traits = TRAIT_SIMPLE | (node->op.code != OP_TUBE && !hollow && centred ? 0 : TRAIT_ROUGH);
    static const uint8_t plates[] = {TRAIT_PLATE_X, TRAIT_PLATE_Y, TRAIT_PLATE_Z};
    record->head.traits |= solids_is_plate(node) ? plates[solids_thinnest_axis(node)] : 0;
}

static void count_daughters(struct scene *scene, uint32_t mother)
{
    const struct volume *volume = &scene->model->volumes.items[mother];
    struct volume_info *info = &scene->info[mother];
    for (uint32_t i = 0; i < volume->daughter_count; i++) {
        const struct volume_info *own =
            &scene->info[scene->model->placements.items[volume->first_daughter + i].volume];
        info->placements += own->placements;
        info->depth = own->depth < info->depth ? info->depth : own->depth + 1;
    }
}

/* After its daughters' volumes. */
static void finish_volume(struct scene_builder *builder, uint32_t index)
{
    struct scene *scene = builder->scene;
    const struct volume *volume = &scene->model->volumes.items[index];
    struct bounds box = scene_bounds(scene, index, NULL);
    struct volume_info *info = &scene->info[index];
    struct record *record = &scene->tables.records.items[scene_top_record(scene, index)];
    *info = (struct volume_info){.placements = 1, .depth = 1};
    if (!bounds_is_empty(box)) {
        info->middle = bounds_centre(box);
        info->content_radius = vec3_length(bounds_half(box));
    }
    record->turn = NO_INDEX;
    uint32_t twin = volume->daughter_count ? builder->first_mother[volume->first_daughter] : 0;
    if (twin) {
        *info = scene->info[twin - 1];
        *record = scene->tables.records.items[scene_top_record(scene, twin - 1)];
    } else if (volume->daughter_count) {
        builder->first_mother[volume->first_daughter] = index + 1;
        count_daughters(scene, index);
        siblings_build(scene, index, &builder->tests_left);
    }
    info->radius = bounds_is_empty(box) ? 0 : bounds_reach(box, info->middle);
    record->tag_index = index;
    record->head.log_size = (uint8_t)min_of(INT8_MAX, log2(info->placements)) & INT8_MAX;
    record->head.material = volume->material;
    describe_solid(scene, index, record);
    record->head.traits |= scene_solid(scene, index)->thin ? TRAIT_THIN : 0;
    record->head.traits |= record->first_node < record->end_node ? TRAIT_MOTHER : 0;
    siblings_place_record(scene, scene_top_record(scene, index), index, &AFFINE_IDENTITY);
}

static bool finish_volumes(struct scene_builder *builder)
{
    struct scene *scene = builder->scene;
    const struct model *model = scene->model;
    ARRAY(struct open_volume) stack = {0};
    bool ok = true;
    /* The world comes first, so that what it does not hold cannot use up the tests. */
    for (uint32_t turn = 0; ok && turn <= model->volumes.count; turn++) {
        uint32_t root = turn ? turn - 1 : model->world;
        ok = scene->info[root].depth || ARRAY_PUSH(stack, (struct open_volume){root, 0});
        while (ok && stack.count) {
            struct open_volume *top = &stack.items[stack.count - 1];
            const struct volume *volume = &model->volumes.items[top->volume];
            if (top->done == volume->daughter_count || builder->first_mother[volume->first_daughter]) {
                finish_volume(builder, top->volume);
                stack.count--;
                ok = load_budget_poll();
                continue;
            }
            uint32_t daughter = model->placements.items[volume->first_daughter + top->done++].volume;
            ok = scene->info[daughter].depth || ARRAY_PUSH(stack, (struct open_volume){daughter, 0});
        }
    }
    free(stack.items);
    return ok;
}

/* Copies into each placement's record what the tracer needs of its volume. */
static void finish_placements(struct scene *scene)
{
    struct record *records = scene->tables.records.items;
    for (size_t i = 0; i < scene->model->placements.count; i++) {
        struct record placed = records[i], *record = &records[i];
        *record = records[scene_top_record(scene, scene->model->placements.items[i].volume)];
        record->head.reach = placed.head.reach;
        record->head.gives_way = scene->model->placements.items[i].gives_way;
        record->tag_index = placed.tag_index;
        record->first_candidate = placed.first_candidate;
        record->end_firm_candidate = placed.end_firm_candidate;
        record->end_candidate = placed.end_candidate;
        record->head.traits |= placed.first_candidate < placed.end_candidate ? TRAIT_CANDIDATES : 0;
        record->head.traits |= placed.first_candidate < placed.end_firm_candidate ? TRAIT_FIRM_CANDIDATES : 0;
    }
}

static bool allocate(struct scene *scene)
{
    const struct model *model = scene->model;
    struct tables *tables = &scene->tables;
    size_t records = model->placements.count + model->volumes.count;
    scene->solids = calloc(model->shapes.count, sizeof *scene->solids);
    scene->info = calloc(model->volumes.count, sizeof *scene->info);
    tables->records.items = calloc(records, sizeof(struct record));
    tables->records.count = tables->records.capacity = records;
    tables->quads.items = calloc(records * RECORD_QUADS, sizeof(struct quad64));
    tables->quads.count = tables->quads.capacity = records * RECORD_QUADS;
    return scene->solids && scene->info && tables->records.items && tables->quads.items;
}

static bool fill(struct scene *scene, struct error *err)
{
    const struct model *model = scene->model;
    if (!allocate(scene))
        return error_no_memory(err);
    if (!tags_assign(scene, err) || !solids_build(model, scene->solids, &scene->arena, &scene->tables, err))
        return false;
    struct scene_builder builder = {scene, calloc(model->placements.count + 1, sizeof(uint32_t)),
                                    SPARE_TESTS + TESTS_PER_PLACEMENT * model->placements.count};
    bool ok = builder.first_mother && finish_volumes(&builder);
    free(builder.first_mother);
    if (!ok || scene->tables.out_of_memory)
        return error_no_memory(err);
    finish_placements(scene);
    if (!graph_build(scene) || !tables_finish(&scene->tables))
        return error_no_memory(err);
    return scene_can_trace(scene, model->world, err) &&
           ((protrusions_warn(scene) && swallowed_warn(scene)) || error_no_memory(err));
}

struct scene *scene_build(struct model *model, struct error *err)
{
    struct scene *scene = calloc(1, sizeof *scene);
    if (!scene) {
        model_free(model);
        error_no_memory(err);
        return NULL;
    }
    scene->model = model;
    if (fill(scene, err))
        return scene;
    scene_free(scene);
    return NULL;
}

void scene_free(struct scene *scene)
{
    if (!scene)
        return;
    model_free(scene->model);
    tables_free(&scene->tables);
    arena_free(&scene->arena);
    free(scene->solids);
    free(scene->info);
    free(scene->members.items);
    free(scene);
}

bool scene_can_trace(const struct scene *scene, uint32_t volume, struct error *err)
{
    const struct volume *top = &scene->model->volumes.items[volume];
    if (scene->info[volume].depth <= SCENE_MAX_DEPTH)
        return true;
    error_set(err, ERROR_GEOMETRY, "volume '%s' holds volumes nested %u deep; the limit on depth is %d",
              top->name, scene->info[volume].depth, SCENE_MAX_DEPTH);
    return error_locate(err, top->source.file, top->source.line);
}

const struct model *scene_model(const struct scene *scene)
{
    return scene->model;
}

size_t scene_device_bytes(const struct scene *scene)
{
    struct table_bytes list[TABLE_COUNT];
    tables_list(&scene->tables, list);
    size_t bytes = 0;
    for (int i = 0; i < TABLE_COUNT; i++)
        bytes += table_padded_size(list[i]);
    return bytes;
}

size_t scene_host_bytes(const struct scene *scene)
{
    const struct model *model = scene->model;
    return scene_device_bytes(scene) + scene->arena.bytes + model->arena.bytes +
           model->shapes.count * (sizeof(struct shape) + sizeof(struct solid)) +
           model->volumes.count * (sizeof(struct volume) + sizeof(struct volume_info)) +
           (model->placements.count + model->imprints.count) * sizeof(struct placement) +
           scene->members.count * sizeof(struct assembly_member);
}

double scene_placements(const struct scene *scene, uint32_t volume)
{
    return scene->info[volume].placements;
}

struct bounds scene_bounds(const struct scene *scene, uint32_t volume, const struct affine *map)
{
    return csg_bounds(scene_solid(scene, volume)->node, map);
}
