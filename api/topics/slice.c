/* A plane through the geometry, by material. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/catalog/names.h"
#include "api/encode/colors.h"
#include "api/encode/json.h"
#include "api/encode/output.h"
#include "api/encode/png.h"
#include "api/encode/svg.h"
#include "api/query/view.h"
#include "api/topics/inquiry.h"

enum { FIGURE_SIDE = 860 /* px */, FIGURE_MAX_LEGEND = 40 };

enum { FORMAT_PNG, FORMAT_SVG, FORMAT_JSON, FORMAT_NPY, FORMAT_I32, FORMAT_F32 };
static const char *const formats[] = {"png", "svg", "json", "npy", "i32", "f32", NULL};

static const struct rule own_rules[] = {
    {RULE(format, VALUE_CHOICE), .choices = formats},
    {0},
};

static const struct rule *const rules[] = {slice_view_rules, image_rules,  origin_rules,
                                           own_rules,        filter_rules, NULL};

struct share {
    uint32_t material;
    size_t pixels;
};

struct slice {
    struct inquiry *inquiry;
    const struct model *model;
    struct camera camera;
    size_t pixel_count;
    void *pixels;         /* as traced, floats: a material's index plus 1, or 0 */
    struct share *legend; /* the most pixels first */
    size_t legend_count;
};

static bool trace(struct slice *slice, struct error *err)
{
    const struct question *question = slice->inquiry->question;
    const struct side *side = &slice->inquiry->filter.sides[0];
    for (size_t i = 0; i < slice->model->materials.count; i++)
        side->weights[i] *= (double)(i + 1);
    struct image_job job = {slice->camera, side->selection, .measure = MEASURE_POINT, .samples = 1,
                            .progress = question->progress};
    job.camera.near = 0;
    struct image_result result = {0};
    bool ok = engine_image(question->engine, &job, slice->pixels, &result, err);
    slice->inquiry->answer->timing = result.timing;
    return ok;
}

/* The pixels change their type in place, so they are read and written as bytes. */
static int32_t material_at(const struct slice *slice, size_t pixel)
{
    float weight;
    memcpy(&weight, (const char *)slice->pixels + pixel * sizeof weight, sizeof weight);
    return weight >= 1 && weight <= (float)slice->model->materials.count ? (int32_t)weight - 1 : -1;
}

static bool answer_indices(struct slice *slice, unsigned format, struct error *err)
{
    slice->pixels = output_array(slice->inquiry->answer, format == FORMAT_NPY ? "<i4" : NULL,
                                 slice->camera.width, slice->camera.height, err);
    if (!slice->pixels || !trace(slice, err))
        return false;
    for (size_t i = 0; i < slice->pixel_count; i++) {
        int32_t index = material_at(slice, i);
        float real = (float)index;
        memcpy((char *)slice->pixels + i * sizeof index, format == FORMAT_F32 ? (void *)&real : &index,
               sizeof index);
    }
    return true;
}

static int compare_shares(const void *first, const void *second)
{
    const struct share *a = first, *b = second;
    if (a->pixels != b->pixels)
        return a->pixels > b->pixels ? -1 : 1;
    return a->material < b->material ? -1 : 1;
}

/* Makes the legend, and leaves three bytes of colour for each pixel. */
static bool paint(struct slice *slice, struct error *err)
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
        qsort(slice->legend, materials, sizeof *slice->legend, compare_shares);
    return ok || error_no_memory(err);
}

static json_t *list_legend(const struct slice *slice)
{
    json_t *list = json_array();
    for (const struct share *share = slice->legend; share < slice->legend + slice->legend_count; share++) {
        const struct material *material = &slice->model->materials.items[share->material];
        list =
            json_push(list, json_pack("{s:i, s:o, s:o, s:o, s:I}", "index", (int)share->material, "name",
                                      json_text(material->name), "color",
                                      json_color(color_of_material(slice->model, share->material)), "density",
                                      json_finite(material->density), "pixels", (json_int_t)share->pixels));
    }
    return list;
}

static struct picture picture_of(const struct slice *slice)
{
    return (struct picture){PICTURE_RGB, slice->camera.width, slice->camera.height, .pixels = slice->pixels};
}

static bool answer_png(const struct slice *slice, struct error *err)
{
    struct answer *answer = slice->inquiry->answer;
    json_t *list = list_legend(slice);
    struct text legend = {0}, file = {0};
    text_add_json(&legend, list, JSON_ENSURE_ASCII);
    json_decref(list);
    /* The legend is too long for a header, and so stands among them only while the file is written. */
    if (!output_header_text(answer, "Legend", &legend, err))
        return false;
    struct picture picture = picture_of(slice);
    picture.notes = answer->headers.items;
    picture.note_count = answer->headers.count;
    text_add_png(&file, &picture);
    free(answer->headers.items[--answer->headers.count].value);
    return output_text(answer, "image/png", &file, err);
}

static bool answer_svg(const struct slice *slice, struct error *err)
{
    struct legend_entry legend[FIGURE_MAX_LEGEND];
    size_t listed = slice->legend_count < COUNT(legend) ? slice->legend_count : COUNT(legend);
    for (size_t i = 0; i < listed; i++)
        legend[i] = (struct legend_entry){slice->model->materials.items[slice->legend[i].material].name,
                                          color_of_material(slice->model, slice->legend[i].material), false};
    char more[48], subtitle[160], labels[2][16], title[128];
    snprintf(more, sizeof more, "and %zu more", slice->legend_count - listed + 1);
    if (listed < slice->legend_count)
        legend[listed - 1] = (struct legend_entry){more, COLOR_NOTHING, false};
    const struct camera *camera = &slice->camera;
    const char *axes[2],
        *name = slice->model->volumes.items[slice->inquiry->filter.sides[0].selection.volume].name;
    view_axes(camera, axes);
    for (int i = 0; i < 2; i++)
        snprintf(labels[i], sizeof labels[i], "%s (mm)", axes[i]);
    snprintf(title, sizeof title, "%.*s", (int)name_stem(name), name);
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
    struct text png = {0}, svg = {0};
    text_add_png(&png, &picture);
    svg_begin(&svg, &figure);
    svg_add_picture(&svg, &figure, &png);
    svg_end(&svg, &figure);
    free(png.bytes.items);
    return output_text(slice->inquiry->answer, SVG_CONTENT_TYPE, &svg, err);
}

static bool answer_legend(const struct slice *slice, struct error *err)
{
    const struct camera *camera = &slice->camera;
    return output_json(slice->inquiry->answer,
                       json_pack("{s:i, s:i, s:o, s:o}", "width", (int)camera->width, "height",
                                 (int)camera->height, "window",
                                 json_numbers(camera->window, COUNT(camera->window)), "legend",
                                 list_legend(slice)),
                       err);
}

static bool answer_in_colors(struct slice *slice, unsigned format, struct error *err)
{
    static bool (*const writers[])(const struct slice *, struct error *) = {
        [FORMAT_PNG] = answer_png, [FORMAT_SVG] = answer_svg, [FORMAT_JSON] = answer_legend};
    slice->pixels = malloc(slice->pixel_count * sizeof(float));
    if (!slice->pixels)
        return error_no_memory(err);
    bool ok = trace(slice, err) && paint(slice, err) && writers[format](slice, err);
    free(slice->pixels);
    free(slice->legend);
    return ok;
}

static bool cut(struct inquiry *inquiry, struct error *err)
{
    struct slice slice = {.inquiry = inquiry, .model = inquiry->filter.sides[0].model};
    if (!view_read(inquiry->question, &inquiry->query, &inquiry->filter, &slice.camera, err))
        return false;
    slice.pixel_count = (size_t)slice.camera.width * slice.camera.height;
    unsigned format = inquiry->query.format.choice;
    bool raw = format >= FORMAT_NPY;
    return inquiry_reserve(inquiry, slice.pixel_count * (sizeof(float) + !raw), err) &&
           view_describe(&slice.camera, "material", inquiry->answer, err) &&
           (raw ? answer_indices : answer_in_colors)(&slice, format, err) &&
           inquiry_name_backend(inquiry, err);
}

const struct topic slice_topic = {
    .name = "slice", .needs_engine = true, .heavy = true, .makes_images = true, .rules = rules, .work = cut};
