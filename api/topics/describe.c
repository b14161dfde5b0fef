/* What a geometry's description says of its content. */
#include "api/encode/json.h"

static json_t *describe_warning(const struct warning *warning)
{
    const struct source *source = &warning->source;
    return json_pack("{s:s, s:o, s:o, s:o, s:o}", "kind", warning->kind, "message",
                     json_text(warning->message), "count", json_count((double)warning->count), "file",
                     source->file ? json_text(source->file) : json_null(), "line",
                     source->line ? json_integer(source->line) : json_null());
}

json_t *describe_scene(const struct scene *scene)
{
    const struct model *model = scene_model(scene);
    json_int_t principals = 0;
    for (uint32_t i = 0; i < model->volumes.count; i++)
        principals += model->volumes.items[i].principal == i && !model_is_assembly(model, i);
    json_t *warnings = json_array();
    for (size_t i = 0; i < model->warnings.count; i++)
        warnings = json_push(warnings, describe_warning(&model->warnings.items[i]));
    json_t *description = json_object();
    description = json_put(description, "world", json_text(model->volumes.items[model->world].name));
    description = json_put(description, "volumes", json_integer(principals));
    description = json_put(description, "materials", json_count((double)model_named_materials(model)));
    description = json_put(description, "placements", json_count(scene_placements(scene, model->world)));
    description = json_put(description, "bounds", json_bounds(scene_bounds(scene, model->world, NULL)));
    description = json_put(description, "device_bytes", json_count((double)scene_device_bytes(scene)));
    return json_put(description, "warnings", warnings);
}
