/* The X-ray itself, as a PNG or as floats. */
#include <stdlib.h>

#include "api/encode/colors.h"
#include "api/encode/output.h"
#include "api/encode/png.h"
#include "api/query/quantity.h"
#include "api/query/view.h"
#include "api/topics/inquiry.h"

#define MAX_LIMIT 1e38 /* a float holds it */

enum { MAX_NAME_IN_HEADER = 250 }; /* bytes; proxies refuse long headers */

enum { FORMAT_PNG, FORMAT_F32, FORMAT_NPY };
static const char *const formats[] = {"png", "f32", "npy", NULL};
static const char *const scales[] = {"linear", "log", NULL};
static const char *const depths[] = {"8", "16", NULL};

static const struct rule own_rules[] = {
    {RULE(quantity, VALUE_CHOICE), .choices = quantity_names},
    {RULE(samples, VALUE_INTEGER), .min = 1, .max = IMAGE_MAX_SAMPLES, .fallback = "1"},
    {RULE(minus, VALUE_TEXT)},
    {RULE(format, VALUE_CHOICE), .choices = formats},
    {RULE(scale, VALUE_CHOICE), .choices = scales},
    {RULE(limits, VALUE_INTERVALS), .form = "low,high", .min = -MAX_LIMIT, .max = MAX_LIMIT},
    {RULE(colormap, VALUE_CHOICE), .choices = colormap_names},
    {RULE(bits, VALUE_CHOICE), .choices = depths},
    {0},
};

static const struct rule *const rules[] = {render_view_rules, image_rules,  origin_rules, range_rules,
                                           own_rules,         energy_rules, filter_rules, NULL};

static bool is_gray(enum colormap colormap)
{
    return colormap == COLORMAP_GRAY || colormap == COLORMAP_GREY;
}

static bool read_tone(const struct query *query, struct tone *tone, struct error *err)
{
    if (query->format.choice != FORMAT_PNG) {
        const char *reason = "applies only to format=png";
        return value_refuse(&query->scale, reason, err) && value_refuse(&query->limits, reason, err) &&
               value_refuse(&query->colormap, reason, err) && value_refuse(&query->bits, reason, err);
    }
    *tone = (struct tone){
        .bits = query->bits.choice ? 16 : 8,
        .scale = query->scale.choice ? TONE_LOG : TONE_LINEAR,
        .has_limits = query->limits.given,
        .low = query->limits.numbers[0],
        .high = query->limits.numbers[1],
    };
    if (!query->scale.given && !query->limits.given && !query->minus.given && tone->bits == 8)
        tone->scale = TONE_AUTOMATIC;
    if (tone->scale == TONE_LOG && query->minus.given)
        return error_set(err, ERROR_PARAMETER, "scale=log cannot show a difference, which may be negative");
    if (tone->scale == TONE_LOG && tone->has_limits && tone->low <= 0)
        return error_set(err, ERROR_PARAMETER, "limits must be above 0 with scale=log");
    return tone->bits == 8 || is_gray(query->colormap.choice) ||
           value_refuse(&query->colormap, "must be gray with bits=16", err);
}

static bool check_energy(const struct query *query, struct error *err)
{
    if (query->quantity.choice != QUANTITY_TRANSMISSION)
        return value_refuse(&query->energy, "applies only to quantity=transmission", err);
    return query->energy.given ||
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

static bool describe_colors(enum colormap colormap, const struct tone *tone, struct answer *answer,
                            struct error *err)
{
    struct text colors = {0};
    for (int i = 0; i < COLORMAP_STOPS; i++)
        text_format(&colors, "%s#%06x", i ? "," : "", color_at(colormap, tone, i / (COLORMAP_STOPS - 1.0)));
    return output_header_text(answer, "X-Xray-Colors", &colors, err);
}

static bool write_png(const struct inquiry *inquiry, const struct camera *camera, const struct tone *tone,
                      const void *levels, struct error *err)
{
    const struct query *query = &inquiry->query;
    struct answer *answer = inquiry->answer;
    bool diverges = query->minus.given && !query->colormap.given && tone->bits == 8;
    enum colormap colormap = diverges ? COLORMAP_DIVERGING : query->colormap.choice;
    if (!output_header(answer, "X-Xray-Scale", err, "%s", scales[tone->scale == TONE_LOG]) ||
        !output_numbers(answer, "X-Xray-Limits", (const double[]){tone->low, tone->high}, 2, err) ||
        !output_header(answer, "X-Xray-Colormap", err, "%s", colormap_names[colormap]))
        return false;
    uint32_t palette[PALETTE_COLORS];
    struct picture picture = {
        .kind = tone->bits == 16    ? PICTURE_GRAY16
                : is_gray(colormap) ? PICTURE_GRAY
                                    : PICTURE_PALETTE,
        .width = camera->width,
        .height = camera->height,
        .pixels = levels,
        .palette = palette,
        .notes = answer->headers.items,
        .note_count = answer->headers.count,
    };
    for (int level = 0; picture.kind == PICTURE_PALETTE && level < PALETTE_COLORS; level++)
        palette[level] = color_at(colormap, tone, level / (PALETTE_COLORS - 1.0));
    struct text file = {0};
    text_add_png(&file, &picture);
    return output_text(answer, "image/png", &file, err) && describe_colors(colormap, tone, answer, err);
}

static bool trace_png(const struct inquiry *inquiry, const struct image_job *job, struct image_result *result,
                      struct error *err)
{
    size_t bytes = (size_t)job->camera.width * job->camera.height * (job->tone.bits / 8);
    if (!inquiry_reserve(inquiry, 2 * bytes, err)) /* the levels, and at worst as much again for the file */
        return false;
    void *levels = malloc(bytes);
    bool ok = (levels || error_no_memory(err)) &&
              engine_image(inquiry->question->engine, job, levels, result, err) &&
              write_png(inquiry, &job->camera, &result->tone, levels, err);
    free(levels);
    return ok;
}

static bool trace_floats(const struct inquiry *inquiry, const struct image_job *job,
                         struct image_result *result, struct error *err)
{
    uint32_t width = job->camera.width, height = job->camera.height;
    if (!inquiry_reserve(inquiry, (size_t)width * height * sizeof(float), err))
        return false;
    const char *npy_type = inquiry->query.format.choice == FORMAT_NPY ? "<f4" : NULL;
    void *pixels = output_array(inquiry->answer, npy_type, width, height, err);
    return pixels && engine_image(inquiry->question->engine, job, pixels, result, err);
}

static bool describe_overlap(const struct inquiry *inquiry, const struct overlap_hint *hint,
                             struct error *err)
{
    const struct model *model = inquiry->filter.sides[0].model;
    struct text value = {0};
    text_format(&value, "column=%u&row=%u&point=%.3f,%.3f,%.3f", hint->column, hint->row, hint->point.x,
                hint->point.y, hint->point.z);
    for (int i = 0; i < 2; i++) {
        text_add(&value, i ? "&second=" : "&first=");
        text_add_escaped(&value, model->volumes.items[hint->volumes[i]].name, MAX_NAME_IN_HEADER);
    }
    return output_header_text(inquiry->answer, "X-Xray-Overlap", &value, err);
}

static bool render(struct inquiry *inquiry, struct error *err)
{
    const struct query *query = &inquiry->query;
    struct filter *filter = &inquiry->filter;
    const struct quantity_info *quantity = &quantities[query->quantity.choice];
    struct image_job job = {
        .selection = filter->sides[0].selection,
        .minus = query->minus.given ? &filter->sides[1].selection : NULL,
        .measure = quantity->measure,
        .samples = (unsigned)query->samples.numbers[0],
        .progress = inquiry->question->progress,
    };
    struct image_result result = {0};
    bool ok = check_energy(query, err) && read_tone(query, &job.tone, err) &&
              view_read(inquiry->question, query, filter, &job.camera, err) &&
              quantity_weigh(filter, query->quantity.choice, query->energy.numbers[0], err) &&
              view_describe(&job.camera, quantity->unit, inquiry->answer, err) &&
              (job.tone.bits ? trace_png : trace_floats)(inquiry, &job, &result, err);
    inquiry->answer->timing = result.timing;
    return ok && inquiry_name_backend(inquiry, err) &&
           (!result.overlap.found || describe_overlap(inquiry, &result.overlap, err));
}

const struct topic render_topic = {.name = "render",
                                   .needs_engine = true,
                                   .heavy = true,
                                   .compares = true,
                                   .makes_images = true,
                                   .rules = rules,
                                   .work = render};
