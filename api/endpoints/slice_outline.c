#include "api/endpoints/slice_outline.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/probe.h"

enum {
    LINE_WIDTH = 2,        /* pixels */
    MAX_VISITS = 1 << 22,  /* of placements */
    STEPS_A_POLL = 1 << 8, /* placements or rows */
};

/* The box about what is to be outlined in a volume, in its own frame. It may reach beyond the volume. */
struct reach {
    struct bounds box;
    bool known;
};

struct outliner {
    const struct request_context *context;
    const struct scene *scene;
    const struct model *model;
    const struct camera *camera;
    const uint16_t *marks; /* for each principal volume: its item of the list, from 1, or 0 */
    struct reach *reaches; /* for each volume */
    uint8_t *rgb, *mask;
    size_t visits, steps;
    struct error *err;
};

/* Columns and rows, from the first to before the end. They may lie beyond the picture. */
struct pixel_box {
    long left, right, top, bottom;
};

uint32_t slice_outline_color(size_t item)
{
    static const uint32_t colors[] = {0xff00c8, 0x00c8ff, 0xff7a00, 0x00d437, 0x000000};
    return colors[item % COUNT(colors)];
}

static bool proceed(struct outliner *outliner)
{
    const struct progress *progress = &outliner->context->progress;
    return ++outliner->steps % STEPS_A_POLL || !progress->proceed ||
           progress->proceed(progress->context, 1) ||
           error_set(outliner->err, ERROR_CANCELLED, "the request was cancelled");
}

static struct bounds box_around(struct bounds box, const struct affine *map)
{
    const struct vec3 *row = map->row;
    struct vec3 centre = affine_point(map, bounds_centre(box));
    struct bounds centred = {vec3_scale(bounds_half(box), -1), bounds_half(box)};
    struct vec3 half = {bounds_support(centred, row[0]), bounds_support(centred, row[1]),
                        bounds_support(centred, row[2])};
    return (struct bounds){vec3_sub(centre, half), vec3_add(centre, half)};
}

/* Variants with their principal's daughters share its reach. */
static struct bounds reach_in(struct outliner *outliner, uint32_t index)
{
    const struct volume *volumes = outliner->model->volumes.items, *volume = &volumes[index];
    if (volume->first_daughter == volumes[volume->principal].first_daughter &&
        volume->daughter_count == volumes[volume->principal].daughter_count)
        index = volume->principal;
    struct reach *reach = &outliner->reaches[index];
    if (reach->known)
        return reach->box;
    *reach = (struct reach){BOUNDS_EMPTY, true};
    for (uint32_t at = 0; at < volume->daughter_count;) {
        const struct placement *daughter = model_next_daughter(outliner->model, index, &at);
        struct bounds box = reach_in(outliner, daughter->volume);
        if (outliner->marks[volumes[daughter->volume].principal])
            box = bounds_union(box, scene_bounds(outliner->scene, daughter->volume, NULL));
        if (!bounds_is_empty(box))
            reach->box = bounds_union(reach->box, box_around(box, &daughter->to_mother));
    }
    return reach->box;
}

/* The pixels that a box in the picture's own axes may cover, and a margin for the line. False if none. */
static bool cover(const struct camera *camera, struct bounds box, struct pixel_box *pixels)
{
    const double *window = camera->window;
    if (bounds_is_empty(box) || box.min.z > 0 || box.max.z < 0 || box.min.x > window[1] ||
        box.max.x < window[0] || box.min.y > window[3] || box.max.y < window[2])
        return false;
    double across = camera->width / (window[1] - window[0]), down = camera->height / (window[3] - window[2]);
    *pixels = (struct pixel_box){
        (long)max_of((box.min.x - window[0]) * across, 0) - LINE_WIDTH,
        (long)min_of(ceil((box.max.x - window[0]) * across), camera->width) + LINE_WIDTH,
        (long)max_of((window[3] - box.max.y) * down, 0) - LINE_WIDTH,
        (long)min_of(ceil((window[3] - box.min.y) * down), camera->height) + LINE_WIDTH,
    };
    return true;
}

/* Sets the mask to 1 where a pixel's centre is in the solid, with a ray along each row. */
static bool fill_mask(struct outliner *outliner, uint32_t volume, const struct affine *to_picture,
                      struct pixel_box box)
{
    const struct camera *camera = outliner->camera;
    const double *window = camera->window;
    double pitch = (window[1] - window[0]) / camera->width, width = (double)(box.right - box.left);
    struct affine to_solid = affine_inverse(to_picture);
    struct vec3 along = affine_direction(&to_solid, (struct vec3){1, 0, 0});
    for (long row = box.top; row < box.bottom; row++) {
        uint8_t *line = outliner->mask + (row - box.top) * (box.right - box.left);
        memset(line, 0, (size_t)width);
        struct vec3 first = {window[0] + ((double)box.left + 0.5) * pitch,
                             window[3] - ((double)row + 0.5) * (window[3] - window[2]) / camera->height, 0};
        struct vec3 start = affine_point(&to_solid, first);
        for (double from = -pitch; from < min_of(width * pitch, PROBE_FAR);) {
            struct probe_span span = probe_solid(outliner->scene, volume, start, along, from);
            double enter = max_of(ceil(span.enter / pitch), 0),
                   leave = min_of(ceil(span.leave / pitch), width);
            if (enter < leave)
                memset(line + (size_t)enter, 1, (size_t)(leave - enter));
            from = span.resume;
        }
        if (!proceed(outliner))
            return false;
    }
    return true;
}

/* Paints the mask's inner boundary: what an erosion would take away. */
static void paint_boundary(const struct outliner *outliner, struct pixel_box box, uint32_t color)
{
    long stride = box.right - box.left;
    for (long row = box.top + LINE_WIDTH; row < box.bottom - LINE_WIDTH; row++)
        for (long column = box.left + LINE_WIDTH; column < box.right - LINE_WIDTH; column++) {
            const uint8_t *at = outliner->mask + (row - box.top) * stride + (column - box.left);
            bool deep = true;
            for (long i = 1; *at && i <= LINE_WIDTH; i++)
                deep = deep && at[i] && at[-i] && at[i * stride] && at[-i * stride];
            if (!deep)
                memcpy(outliner->rgb + 3 * (row * outliner->camera->width + column),
                       (const uint8_t[]){color >> 16, color >> 8, color}, 3);
        }
}

/* `mark` is that of the assembly which the volume is a part of, or 0: an assembly is outlined by its parts.
 */
static bool visit(struct outliner *outliner, uint32_t index, const struct affine *to_picture, uint16_t mark)
{
    const struct volume *volume = &outliner->model->volumes.items[index];
    if (++outliner->visits > MAX_VISITS)
        return error_set(outliner->err, ERROR_TOO_LARGE,
                         "outline would visit more than %d placements: narrow the window", MAX_VISITS);
    if (!proceed(outliner))
        return false;
    bool is_assembly = model_is_assembly(outliner->model, index);
    if (outliner->marks[volume->principal] &&
        is_assembly == model_is_assembly(outliner->model, volume->principal))
        mark = outliner->marks[volume->principal];
    struct pixel_box box;
    if (mark && !is_assembly) {
        if (cover(outliner->camera, scene_bounds(outliner->scene, index, to_picture), &box)) {
            if (!fill_mask(outliner, index, to_picture, box))
                return false;
            paint_boundary(outliner, box, slice_outline_color(mark - 1U));
        }
        mark = 0;
    }
    struct bounds reach = reach_in(outliner, index);
    if (!mark && (bounds_is_empty(reach) || !cover(outliner->camera, box_around(reach, to_picture), &box)))
        return true;
    for (uint32_t at = 0; at < volume->daughter_count;) {
        const struct placement *daughter = model_next_daughter(outliner->model, index, &at);
        struct affine map = affine_compose(to_picture, &daughter->to_mother);
        if (!visit(outliner, daughter->volume, &map, mark))
            return false;
    }
    return true;
}

bool slice_outline_draw(struct request_context *context, const struct query_value *list,
                        const struct camera *camera, uint8_t *rgb, struct name_list *items, struct error *err)
{
    struct filter *filter = &context->filter;
    const struct filter_side *side = &filter->sides[0];
    uint16_t *marks[2];
    if (!filter_make_marks(filter, FILTER_VOLUMES, marks, err) ||
        !filter_mark_each(filter, list, marks, items, err))
        return false;
    struct outliner outliner = {context, side->geometry->scene, side->model, camera, marks[0], .err = err};
    outliner.rgb = rgb;
    outliner.reaches = arena_take(&filter->arena, side->model->volumes.count, sizeof(struct reach));
    outliner.mask =
        arena_take(&filter->arena, camera->width + 2 * LINE_WIDTH, camera->height + 2 * LINE_WIDTH);
    if (!outliner.reaches || !outliner.mask)
        return error_no_memory(err);
    struct affine to_picture = {{camera->u, camera->v, camera->w}, {0, 0, 0}};
    to_picture.shift = affine_direction(&to_picture, vec3_scale(camera->origin, -1));
    return visit(&outliner, side->selection.volume, &to_picture, 0);
}
