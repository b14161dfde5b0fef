/* Reads the tree of TGeoVolumes and TGeoNodes, breadth first. */
#include "server/formats/root/reader.h"

/* The MANY mark among a node's bits. It moved in the release that gave volumes an fRefCount. */
enum { MANY_BIT = 1 << 17, OLD_MANY_BIT = 1 << 13 };

/* A volume that is met for the first time is read later. */
static struct root_volume *meet_volume(struct root_reader *reader, uint32_t tag)
{
    struct model_builder *builder = reader->builder;
    struct root_volume *volume = root_memo_get(&reader->volume_memo, tag);
    if (volume || model_failed(builder))
        return volume;
    if (reader->volumes.count == MODEL_MAX_VOLUMES) {
        model_fail_limit(builder, root_site(reader), "more than the limit of %d volumes", MODEL_MAX_VOLUMES);
        return NULL;
    }
    volume = root_memo_add(reader, &reader->volume_memo, tag, sizeof *volume);
    if (volume && model_allocated(builder, ARRAY_PUSH(reader->volumes, volume)))
        volume->tag = tag;
    return volume;
}

static void read_node(struct root_reader *reader, uint32_t tag, uint32_t many_bit, struct root_node *node)
{
    struct root_object object;
    char name[ROOT_MAX_NAME_BYTES + 1];
    if (!root_object_open(&object, reader->stream, tag, "TGeoNode"))
        return;
    if (*root_name_of(reader, &object, name))
        node->name = model_store_string(reader->builder, name);
    reader->builder->owner = (struct model_owner){"node", node->name ? node->name : "unnamed"};
    node->volume = meet_volume(reader, root_object_required(&object, "fVolume"));
    node->copy = (int32_t)max_of(INT32_MIN, min_of(root_real(reader, &object, "fNumber"), INT32_MAX));
    node->is_many = object.bits & many_bit;
    node->is_cell = root_object_is(&object, "TGeoNodeOffset");
    node->to_mother = root_matrix_of_node(reader, &object);
    reader->builder->owner = (struct model_owner){0};
}

static void read_nodes(struct root_reader *reader, const struct root_object *object,
                       struct root_volume *volume)
{
    const struct root_record *record = &reader->stream->record;
    uint32_t tag = root_object_pointer(object, "fNodes");
    if (tag == ROOT_NULL)
        return;
    struct root_list list = root_list_open(record, root_follow(record, tag));
    reader->node_count += list.left;
    if (reader->node_count > MODEL_MAX_PLACEMENTS) {
        model_fail_limit(reader->builder, root_site(reader),
                         "with the %zu nodes of \"%.160s\" there are more than the limit of %d placements",
                         list.left, volume->name, MODEL_MAX_PLACEMENTS);
        return;
    }
    uint32_t many_bit = root_object_has(object, "fRefCount") ? MANY_BIT : OLD_MANY_BIT;
    volume->nodes = model_keep(reader->builder, NULL, list.left, sizeof *volume->nodes);
    while (!model_failed(reader->builder) && root_list_next(&list, &tag, NULL))
        if (tag != ROOT_NULL)
            read_node(reader, tag, many_bit, &volume->nodes[volume->node_count++]);
}

static void read_volume(struct root_reader *reader, struct root_volume *volume)
{
    struct root_object object;
    char name[ROOT_MAX_NAME_BYTES + 1];
    if (!root_object_open(&object, reader->stream, volume->tag, "TGeoVolume"))
        return;
    volume->name = model_keep_string(reader->builder, root_name_of(reader, &object, name));
    if (root_object_is(&object, "TGeoVolumeMulti"))
        model_fail(
            reader->builder, root_site(reader),
            "the volume \"%.160s\" has no size yet; call TGeoManager::CloseGeometry before writing the file",
            name);
    if (model_failed(reader->builder))
        return;
    if (!root_object_is(&object, "TGeoVolumeAssembly")) {
        volume->shape = root_object_required(&object, "fShape");
        volume->material = root_material_of(reader, root_object_pointer(&object, "fMedium"), volume->name);
    }
    read_nodes(reader, &object, volume);
}

static uint32_t world_tag(struct root_reader *reader)
{
    struct root_object manager;
    if (!root_text_is(reader->stream->record.class_name, "TGeoManager"))
        return ROOT_KEY_OBJECT;
    root_object_open(&manager, reader->stream, ROOT_KEY_OBJECT, "TGeoManager");
    uint32_t tag = root_object_pointer(&manager, "fMasterVolume");
    if (tag == ROOT_NULL)
        model_fail(reader->builder, root_site(reader),
                   "the TGeoManager \"%.*s\" has no top volume; call SetTopVolume before writing it",
                   ROOT_SHOWN(manager.name));
    return tag;
}

bool root_tree_read(struct root_reader *reader)
{
    meet_volume(reader, world_tag(reader));
    for (size_t i = 0; i < reader->volumes.count && !model_failed(reader->builder); i++)
        read_volume(reader, reader->volumes.items[i]);
    return !model_failed(reader->builder);
}
