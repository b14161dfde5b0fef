/* The X-ray itself, as a PNG or as floats. */
#include <stdlib.h>
#include <string.h>

#include "api/encode/colors.h"
#include "api/encode/hint.h"
#include "api/encode/output.h"
#include "api/encode/picture.h"
#include "api/endpoints/endpoint.h"
#include "api/query/overlap_rule.h"
#include "api/query/quantity.h"
#include "api/query/view.h"

#define MAX_LIMIT 1e38 /* a float holds it */

enum { FORMAT_PNG, FORMAT_F32, FORMAT_NPY };
static const char *const formats[] = {[FORMAT_PNG] = "png", [FORMAT_F32] = "f32", [FORMAT_NPY] = "npy", NULL};
static const char *const scales[] = {"linear", "log", NULL};
static const char *const depths[] = {"8", "16", NULL};

struct render_query {
    struct query_value quantity, samples, format, scale, limits, colormap, bits;
};

struct render_state {
    struct render_query query;
    struct view_query view;
    struct query_value energy, overlap;
    struct image_job job;
    struct image_result result;
    void *quantised; /* the pixels of a PNG; floats are traced straight into the response */
};

static const struct query_rule own_rules[] = {
    {RULE(render_query, quantity, VALUE_CHOICE), .choices = quantity_names},
    {RULE(render_query, samples, VALUE_INTEGER), .min = 1, .max = IMAGE_MAX_SAMPLES, .default_text = "1"},
    {RULE(render_query, format, VALUE_CHOICE), .choices = formats},
    {RULE(render_query, scale, VALUE_CHOICE), .choices = scales},
    {RULE(render_query, limits, VALUE_INTERVALS), .form = "low,high", .min = -MAX_LIMIT, .max = MAX_LIMIT},
    {RULE(render_query, colormap, VALUE_CHOICE), .choices = colormap_names},
    {RULE(render_query, bits, VALUE_CHOICE), .choices = depths},
    {0},
};

static bool is_gray(enum colormap colormap)
{
    return colormap == COLORMAP_GRAY || colormap == COLORMAP_GREY;
}

static bool read_tone(const struct render_query *query, bool is_difference, struct tone *tone,
                      struct error *err)
{
    if (query->format.choice != FORMAT_PNG) {
        const char *reason = "applies only to format=png";
        return query_refuse(&query->scale, reason, err) && query_refuse(&query->limits, reason, err) &&
               query_refuse(&query->colormap, reason, err) && query_refuse(&query->bits, reason, err);
    }
    *tone = (struct tone){
        .bits = strcmp(query->bits.text, "16") == 0 ? 16 : 8,
        .scale = strcmp(query->scale.text, "log") == 0 ? TONE_LOG : TONE_LINEAR,
        .has_limits = query->limits.given,
        .low = query->limits.numbers[0],
        .high = query->limits.numbers[1],
    };
    if (!query->scale.given && !query->limits.given && !is_difference && tone->bits == 8)
        tone->scale = TONE_AUTOMATIC;
    if (tone->scale == TONE_LOG && is_difference)
        return error_set(err, ERROR_PARAMETER, "scale=log cannot show a difference, which may be negative");
    if (tone->scale == TONE_LOG && tone->has_limits && tone->low <= 0)
        return error_set(err, ERROR_PARAMETER, "limits must be above 0 with scale=log");
    return tone->bits == 8 || is_gray(query->colormap.choice) ||
           query_refuse(&query->colormap, "must be gray with bits=16", err);
}

static bool check_energy(const struct render_state *render, struct error *err)
{
    if (render->query.quantity.choice != QUANTITY_TRANSMISSION)
        return query_refuse(&render->energy, "applies only to quantity=transmission", err);
    return render->energy.given ||
           error_set(err, ERROR_PARAMETER, "quantity=transmission needs the photons' energy, in keV");
}

/* The colour at a share of the way from `low` to `high`. A difference is white at zero whatever they are. */
static uint32_t color_at(enum colormap colormap, const struct tone *tone, double share)
{
    if (colormap == COLORMAP_DIVERGING && tone->scale != TONE_LOG) {
        double value = tone->low + share * (tone->high - tone->low);
        bool at_zero = fabs(value) <= 0.501 * (tone->high - tone->low) / (PALETTE_COLORS - 1);
        share = at_zero ? 0.5 : 0.5 + 0.5 * value / max_of(fabs(tone->low), fabs(tone->high));
    }
    return colormap_at(colormap, share);
}

static bool describe_colors(enum colormap colormap, const struct tone *tone, struct response *response,
                            struct error *err)
{
    struct text_buffer colors = {0};
    for (int i = 0; i < COLORMAP_STOPS; i++)
        text_format(&colors, "%s#%06x", i ? "," : "", color_at(colormap, tone, i / (COLORMAP_STOPS - 1.0)));
    return output_header_text(response, "X-Xray-Colors", &colors, err);
}

static bool write_png(const struct request_context *context, const struct render_state *render,
                      struct error *err)
{
    const struct render_query *query = &render->query;
    const struct camera *camera = &render->job.camera;
    const struct tone *tone = &render->result.tone;
    struct response *response = context->response;
    bool diverges = context->request->filter.minus.given && !query->colormap.given && tone->bits == 8;
    enum colormap colormap = diverges ? COLORMAP_DIVERGING : query->colormap.choice;
    if (!output_header(response, "X-Xray-Scale", err, "%s", scales[tone->scale == TONE_LOG]) ||
        !output_numbers(response, "X-Xray-Limits", (const double[]){tone->low, tone->high}, 2, err) ||
        !output_header(response, "X-Xray-Colormap", err, "%s", colormap_names[colormap]))
        return false;
    uint32_t palette[PALETTE_COLORS];
    struct picture picture = {
        .kind = tone->bits == 16    ? PICTURE_GRAY16
                : is_gray(colormap) ? PICTURE_GRAY
                                    : PICTURE_PALETTE,
        .width = camera->width,
        .height = camera->height,
        .pixels = render->quantised,
        .palette = palette,
        .notes = response->headers.items,
        .note_count = response->headers.count,
    };
    for (int level = 0; picture.kind == PICTURE_PALETTE && level < PALETTE_COLORS; level++)
        palette[level] = color_at(colormap, tone, level / (PALETTE_COLORS - 1.0));
    struct text_buffer file = {0};
    picture_write_png(&file, &picture, context->threads);
    return output_text(response, "image/png", &file, err) && describe_colors(colormap, tone, response, err);
}

static bool describe_overlap(const struct request_context *context, const struct overlap_hint *hint,
                             const char *unit, struct error *err)
{
    const struct filter_side *side = &context->filter.sides[0];
    struct text_buffer message = {0};
    text_add(&message, "The picture depends on an overlap (see xrayd overlaps). ");
    hint_describe(&message, side, hint, unit);
    return output_warning(context->response, "overlap", &message, err) &&
           hint_header(context->response, side->model, hint, true, err);
}

static bool parse(const struct request *request, void *state, struct error *err)
{
    struct render_state *render = state;
    render->job.measure = quantity_table[render->query.quantity.choice].measure;
    render->job.samples = (unsigned)render->query.samples.numbers[0];
    return check_energy(render, err) &&
           read_tone(&render->query, request->filter.minus.given, &render->job.tone, err) &&
           view_parse(&render->view, request->max_pixels, &render->job.camera, err);
}

static void *allocate_pixels(const struct request_context *context, struct render_state *render,
                             struct error *err)
{
    uint32_t width = render->job.camera.width, height = render->job.camera.height;
    unsigned format = render->query.format.choice;
    if (format != FORMAT_PNG) {
        if (!endpoint_reserve(context, (size_t)width * height * sizeof(float), err))
            return NULL;
        return output_array(context->response, format == FORMAT_NPY ? OUTPUT_NPY : OUTPUT_BARE, "<f4", width,
                            height, err);
    }
    size_t bytes = (size_t)width * height * (render->job.tone.bits / 8);
    if (!endpoint_reserve(context, 2 * bytes, err)) /* at worst the file takes as much again */
        return NULL;
    render->quantised = malloc(bytes);
    if (!render->quantised)
        error_no_memory(err);
    return render->quantised;
}

static bool compute(struct request_context *context, void *state, struct error *err)
{
    struct render_state *render = state;
    struct filter *filter = &context->filter;
    struct image_job *job = &render->job;
    if (!view_fit(&render->view, context->request->max_pixels, filter, &job->camera, err) ||
        !quantity_weigh(filter, render->query.quantity.choice, render->energy.numbers[0], err))
        return false;
    overlap_rule_apply(filter, &render->overlap);
    job->selection = filter->sides[0].selection;
    job->minus = context->request->filter.minus.given ? &filter->sides[1].selection : NULL;
    job->progress = context->progress;
    void *pixels = allocate_pixels(context, render, err);
    bool ok = pixels && engine_image(context->engine, job, pixels, &render->result, err);
    context->response->timing = render->result.timing;
    return ok;
}

static bool encode(struct request_context *context, void *state, struct error *err)
{
    const struct render_state *render = state;
    const char *unit = quantity_table[render->query.quantity.choice].unit;
    return view_describe(&render->job.camera, unit, context->response, err) &&
           (render->query.format.choice != FORMAT_PNG || write_png(context, render, err)) &&
           (!render->result.overlap.found || describe_overlap(context, &render->result.overlap, unit, err));
}

static void release(void *state)
{
    struct render_state *render = state;
    free(render->quantised);
}

const struct endpoint endpoint_render = {
    .name = "render",
    .summary = "an X-ray, as PNG or floats",
    .example = "view=y width=2048 quantity=x0",
    .needs_engine = true,
    .queued = true,
    .compares = true,
    .makes_images = true,
    .state_size = sizeof(struct render_state),
    .tables = {{view_render_rules, offsetof(struct render_state, view)},
               {view_image_rules, offsetof(struct render_state, view)},
               {view_origin_rules, offsetof(struct render_state, view)},
               {view_range_rules, offsetof(struct render_state, view)},
               {own_rules, offsetof(struct render_state, query)},
               {overlap_rule_rules, offsetof(struct render_state, overlap)},
               {quantity_energy_rules, offsetof(struct render_state, energy)}},
    .parse = parse,
    .compute = compute,
    .encode = encode,
    .release = release,
};
