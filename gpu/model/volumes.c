#include "gpu/model/volumes.h"

bool model_has_room_for_volume(struct model_builder *builder, struct source source)
{
    return builder->logicals.count < MODEL_MAX_VOLUMES ||
           model_stop(builder, ERROR_TOO_LARGE, source, "more than the limit of %d volumes",
                      MODEL_MAX_VOLUMES);
}

bool model_begin_volume(struct model_builder *builder, struct model_open_volume *open,
                        struct model_logical *logical)
{
    open->logical = logical;
    open->daughters.count = 0;
    logical->number = (uint32_t)builder->logicals.count;
    builder->owner = (struct model_owner){model_logical_tag(logical), logical->definition.name};
    bool takes_name = !logical->is_assembly && !logical->whole &&
                      !model_names_get(&builder->volumes, logical->definition.name);
    return model_has_room_for_volume(builder, logical->definition.source) &&
           model_allocated(builder,
                           ARRAY_PUSH(builder->logicals, logical) &&
                               (!takes_name || model_names_put(&builder->volumes, &logical->definition)));
}

void model_place(struct model_builder *builder, struct model_open_volume *open, struct source source,
                 struct model_daughter daughter)
{
    if (model_failed(builder))
        return;
    if (++builder->daughter_count > MODEL_MAX_PLACEMENTS)
        model_stop(builder, ERROR_TOO_LARGE, source, "more than the limit of %d placements are written out",
                   MODEL_MAX_PLACEMENTS);
    else
        model_allocated(builder, ARRAY_PUSH(open->daughters, daughter));
}

void model_divide(struct model_builder *builder, struct model_open_volume *open, struct model_site site,
                  struct model_reference cell, struct model_slicing slicing)
{
    if (open->logical->is_assembly)
        model_fail(builder, site, "an assembly has no solid to slice");
    else if (slicing.count < 0 || slicing.width < 0)
        model_fail(builder, site, "its %s is negative", slicing.count < 0 ? "number" : "width");
    else if (!(slicing.width + fabs(slicing.offset) < MODEL_MAX_LENGTH))
        model_fail(builder, site, "its width or offset is past the limit of %g", MODEL_MAX_LENGTH);
    cell.source = site.source;
    struct model_daughter daughter = {.logical = cell,
                                      .slicing = model_keep(builder, &slicing, 1, sizeof slicing)};
    model_place(builder, open, site.source, daughter);
}

void model_end_volume(struct model_builder *builder, struct model_open_volume *open)
{
    struct model_logical *logical = open->logical;
    if (!model_failed(builder) && open->daughters.count > 0) {
        logical->daughters =
            model_keep(builder, open->daughters.items, open->daughters.count, sizeof(struct model_daughter));
        logical->daughter_count = open->daughters.count;
    }
    model_end_definition(builder, &logical->definition);
}
