/* A plane through the geometry, by material. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/encode/colors.h"
#include "api/encode/jsonx.h"
#include "api/encode/output.h"
#include "api/encode/picture.h"
#include "api/encode/svg.h"
#include "api/endpoints/endpoint.h"
#include "api/endpoints/slice_outline.h"
#include "api/index/names.h"
#include "api/query/view.h"

enum { FIGURE_SIDE = 860 /* px */, FIGURE_MAX_LEGEND = 40 };

enum { FORMAT_PNG, FORMAT_SVG, FORMAT_JSON, FORMAT_NPY, FORMAT_I32, FORMAT_F32 };
static const char *const formats[] = {[FORMAT_PNG] = "png",
                                      [FORMAT_SVG] = "svg",
                                      [FORMAT_JSON] = "json",
                                      [FORMAT_NPY] = "npy",
                                      [FORMAT_I32] = "i32",
                                      [FORMAT_F32] = "f32",
                                      NULL};

struct slice_query {
    struct query_value format, outline;
};

static const struct query_rule own_rules[] = {
    {RULE(slice_query, format, VALUE_CHOICE), .choices = formats},
    {RULE(slice_query, outline, VALUE_TEXT)},
    {0},
};

struct material_area {
    uint32_t material;
    size_t pixels;
};

struct slice_state {
    struct slice_query query;
    struct view_query view;
    bool as_indices; /* else in colours, or their legend */
    struct request_context *context;
    const struct model *model;
    struct camera camera;
    size_t pixel_count;
    void *pixels;                 /* as traced, floats: a material's index plus 1, or 0 */
    void *buffer;                 /* holds them, unless they are traced straight into the response */
    struct material_area *legend; /* the most pixels first */
    size_t legend_count;
    struct name_list outlined;
};

static bool trace(struct slice_state *slice, struct error *err)
{
    const struct request_context *context = slice->context;
    const struct filter_side *side = &slice->context->filter.sides[0];
    for (size_t i = 0; i < slice->model->materials.count; i++)
        side->weights[i] *= (double)(i + 1);
    struct image_job job = {slice->camera, side->selection, .measure = MEASURE_POINT, .samples = 1,
                            .progress = context->progress};
    job.camera.near = 0;
    struct image_result result = {0};
    bool ok = engine_image(context->engine, &job, slice->pixels, &result, err);
    slice->context->response->timing = result.timing;
    return ok;
}

/* The pixels change their type in place, so they are read and written as bytes. */
static int32_t material_at(const struct slice_state *slice, size_t pixel)
{
    float weight;
    memcpy(&weight, (const char *)slice->pixels + pixel * sizeof weight, sizeof weight);
    return weight >= 1 && weight <= (float)slice->model->materials.count ? (int32_t)weight - 1 : -1;
}

static void convert_to_indices(struct slice_state *slice, unsigned format)
{
    for (size_t i = 0; i < slice->pixel_count; i++) {
        int32_t index = material_at(slice, i);
        float real = (float)index;
        memcpy((char *)slice->pixels + i * sizeof index, format == FORMAT_F32 ? (void *)&real : &index,
               sizeof index);
    }
}

static int compare_areas(const void *first, const void *second)
{
    const struct material_area *a = first, *b = second;
    if (a->pixels != b->pixels)
        return a->pixels > b->pixels ? -1 : 1;
    return a->material < b->material ? -1 : 1;
}

/* Makes the legend, and leaves three bytes of colour for each pixel, the outlines' too. */
static bool paint(struct slice_state *slice, struct error *err)
{
    size_t materials = slice->model->materials.count;
    slice->legend = calloc(materials + 1, sizeof *slice->legend);
    uint32_t *colors = calloc(materials + 1, sizeof *colors);
    bool ok = slice->legend && colors;
    for (size_t i = 0; ok && i < slice->pixel_count; i++) {
        int32_t material = material_at(slice, i);
        if (material >= 0 && slice->legend[material].pixels++ == 0) {
            slice->legend[material].material = (uint32_t)material;
            colors[material] = color_of_material(slice->model, (uint32_t)material);
            slice->legend_count++;
        }
        uint32_t color = material < 0 ? COLOR_NOTHING : colors[material];
        memcpy((char *)slice->pixels + 3 * i, (const uint8_t[]){color >> 16, color >> 8, color}, 3);
    }
    free(colors);
    if (ok)
        qsort(slice->legend, materials, sizeof *slice->legend, compare_areas);
    if (!ok)
        return error_no_memory(err);
    return !slice->query.outline.given ||
           slice_outline_draw(slice->context, &slice->query.outline, &slice->camera, slice->pixels,
                              &slice->outlined, err);
}

static json_t *list_legend(const struct slice_state *slice)
{
    json_t *list = json_array();
    for (const struct material_area *share = slice->legend; share < slice->legend + slice->legend_count;
         share++) {
        const struct material *material = &slice->model->materials.items[share->material];
        list = jsonx_push(list,
                          json_pack("{s:i, s:o, s:o, s:o, s:I}", "index", (int)share->material, "name",
                                    jsonx_text(material->name), "color",
                                    jsonx_color(color_of_material(slice->model, share->material)), "density",
                                    jsonx_finite(material->density), "pixels", (json_int_t)share->pixels));
    }
    return list;
}

static struct picture picture_of(const struct slice_state *slice)
{
    return (struct picture){PICTURE_RGB, slice->camera.width, slice->camera.height, .pixels = slice->pixels};
}

static bool write_png(const struct slice_state *slice, struct error *err)
{
    struct response *response = slice->context->response;
    json_t *list = list_legend(slice);
    struct text_buffer legend = {0}, file = {0};
    jsonx_write(&legend, list, JSON_ENSURE_ASCII);
    json_decref(list);
    /* The legend is too long for a header, and so stands among them only while the file is written. */
    if (!output_header_text(response, "Legend", &legend, err))
        return false;
    struct picture picture = picture_of(slice);
    picture.notes = response->headers.items;
    picture.note_count = response->headers.count;
    picture_write_png(&file, &picture, slice->context->threads);
    free(response->headers.items[--response->headers.count].value);
    return output_text(response, "image/png", &file, err);
}

static bool write_svg(const struct slice_state *slice, struct error *err)
{
    struct legend_entry legend[2 * FIGURE_MAX_LEGEND];
    size_t listed = slice->legend_count < FIGURE_MAX_LEGEND ? slice->legend_count : FIGURE_MAX_LEGEND;
    for (size_t i = 0; i < listed; i++)
        legend[i] = (struct legend_entry){slice->model->materials.items[slice->legend[i].material].name,
                                          color_of_material(slice->model, slice->legend[i].material), false};
    char more[48], subtitle[160], labels[2][16], title[128];
    snprintf(more, sizeof more, "and %zu more", slice->legend_count - listed + 1);
    if (listed < slice->legend_count)
        legend[listed - 1] = (struct legend_entry){more, COLOR_NOTHING, false};
    for (size_t i = 0; i < slice->outlined.count && i < FIGURE_MAX_LEGEND; i++)
        legend[listed++] = (struct legend_entry){slice->outlined.items[i], slice_outline_color(i), true};
    const struct camera *camera = &slice->camera;
    const char *axes[2],
        *name = slice->model->volumes.items[slice->context->filter.sides[0].selection.volume].name;
    view_axes(camera, axes);
    for (int i = 0; i < 2; i++)
        snprintf(labels[i], sizeof labels[i], "%s (mm)", axes[i]);
    snprintf(title, sizeof title, "%.*s", (int)names_stem_length(name), name);
    snprintf(subtitle, sizeof subtitle,
             "Slice normal to (%.4g, %.4g, %.4g), with its zero at (%.7g, %.7g, %.7g) mm", camera->w.x,
             camera->w.y, camera->w.z, camera->origin.x, camera->origin.y, camera->origin.z);
    double scale = FIGURE_SIDE / max_of(camera->width, camera->height);
    struct figure figure = {
        .title = title,
        .subtitle = subtitle,
        .width = ceil(scale * camera->width),
        .height = ceil(scale * camera->height),
        .x = {labels[0], camera->window[0], camera->window[1], false},
        .y = {labels[1], camera->window[2], camera->window[3], false},
        .legend = legend,
        .legend_count = listed,
    };
    struct picture picture = picture_of(slice);
    struct text_buffer png = {0}, svg = {0};
    picture_write_png(&png, &picture, slice->context->threads);
    svg_begin(&svg, &figure);
    svg_add_picture(&svg, &figure, &png);
    svg_end(&svg, &figure);
    free(png.bytes.items);
    return output_text(slice->context->response, SVG_CONTENT_TYPE, &svg, err);
}

static bool write_legend(const struct slice_state *slice, struct error *err)
{
    const struct camera *camera = &slice->camera;
    return output_json(slice->context->response,
                       json_pack("{s:i, s:i, s:o, s:o}", "width", (int)camera->width, "height",
                                 (int)camera->height, "window",
                                 jsonx_numbers(camera->window, COUNT(camera->window)), "legend",
                                 list_legend(slice)),
                       err);
}

static bool parse(const struct request *request, void *state, struct error *err)
{
    struct slice_state *slice = state;
    unsigned format = slice->query.format.choice;
    slice->as_indices = format == FORMAT_NPY || format == FORMAT_I32 || format == FORMAT_F32;
    return (format == FORMAT_PNG || format == FORMAT_SVG ||
            query_refuse(&slice->query.outline, "applies only to format=png and format=svg", err)) &&
           view_parse(&slice->view, request->max_pixels, &slice->camera, err);
}

static bool allocate_pixels(struct slice_state *slice, struct error *err)
{
    if (!endpoint_reserve(
            slice->context,
            slice->pixel_count * (sizeof(float) + !slice->as_indices + slice->query.outline.given), err))
        return false;
    if (!slice->as_indices) {
        slice->pixels = slice->buffer = malloc(slice->pixel_count * sizeof(float));
        return slice->pixels || error_no_memory(err);
    }
    enum output_layout layout = slice->query.format.choice == FORMAT_NPY ? OUTPUT_NPY : OUTPUT_BARE;
    slice->pixels =
        output_array(slice->context->response, layout, "<i4", slice->camera.width, slice->camera.height, err);
    return slice->pixels != NULL;
}

static bool compute(struct request_context *context, void *state, struct error *err)
{
    struct slice_state *slice = state;
    slice->context = context;
    slice->model = context->filter.sides[0].model;
    if (!view_fit(&slice->view, context->request->max_pixels, &context->filter, &slice->camera, err))
        return false;
    slice->pixel_count = (size_t)slice->camera.width * slice->camera.height;
    return allocate_pixels(slice, err) && trace(slice, err);
}

static bool encode(struct request_context *context, void *state, struct error *err)
{
    struct slice_state *slice = state;
    if (!view_describe(&slice->camera, "material", context->response, err))
        return false;
    switch (slice->query.format.choice) {
    case FORMAT_PNG:
        return paint(slice, err) && write_png(slice, err);
    case FORMAT_SVG:
        return paint(slice, err) && write_svg(slice, err);
    case FORMAT_JSON:
        return paint(slice, err) && write_legend(slice, err);
    default:
        convert_to_indices(slice, slice->query.format.choice);
        return true;
    }
}

static void release(void *state)
{
    struct slice_state *slice = state;
    free(slice->buffer);
    free(slice->legend);
}

const struct endpoint endpoint_slice = {
    .name = "slice",
    .summary = "a plane, by material",
    .example = "view=z origin=0,0,150",
    .needs_engine = true,
    .queued = true,
    .makes_images = true,
    .state_size = sizeof(struct slice_state),
    .tables = {{view_slice_rules, offsetof(struct slice_state, view)},
               {view_image_rules, offsetof(struct slice_state, view)},
               {view_origin_rules, offsetof(struct slice_state, view)},
               {own_rules, offsetof(struct slice_state, query)}},
    .parse = parse,
    .compute = compute,
    .encode = encode,
    .release = release,
};
