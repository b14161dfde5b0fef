#include "api/describe.h"

static json_t *describe_warning(const struct warning *warning)
{
    const struct source *source = &warning->source;
    return json_pack("{s:s, s:o, s:o, s:o, s:o}", "kind", warning->kind, "message",
                     jsonx_text(warning->message), "count", jsonx_count((double)warning->count), "file",
                     source->file ? jsonx_text(source->file) : json_null(), "line",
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
        warnings = jsonx_push(warnings, describe_warning(&model->warnings.items[i]));
    json_t *description = json_object();
    description = jsonx_put(description, "world", jsonx_text(model->volumes.items[model->world].name));
    description = jsonx_put(description, "volumes", json_integer(principals));
    description = jsonx_put(description, "materials", jsonx_count((double)model_named_materials(model)));
    description = jsonx_put(description, "placements", jsonx_count(scene_placements(scene, model->world)));
    description = jsonx_put(description, "bounds", jsonx_bounds(scene_bounds(scene, model->world, NULL)));
    description = jsonx_put(description, "device_bytes", jsonx_count((double)scene_device_bytes(scene)));
    return jsonx_put(description, "warnings", warnings);
}
