#include "api/query/view.h"

#include <string.h>

#include "api/encode/output.h"
#include "api/query/window.h"

#define PARALLEL 1e-9 /* the sine of an angle that counts as none */

enum { MAX_SIDE = 65536 };

/* The choices of `view`: each axis under its two names, and then the maps of angles. */
enum { VIEW_ETA_PHI = 6, VIEW_THETA_PHI };
static const char *const plane_names[] = {"z", "3", "x", "1", "y", "2", NULL};
static const char *const view_names[] = {"z", "3", "x", "1", "y", "2", "etaphi", "thetaphi", NULL};

static const struct {
    struct vec3 w, up;
    const char *axes[2];
} axis_views[] = {
    {{0, 0, 1}, {0, 1, 0}, {"x", "y"}},
    {{1, 0, 0}, {0, 0, 1}, {"y", "z"}},
    {{0, 1, 0}, {1, 0, 0}, {"z", "x"}},
};

static const struct {
    const char *name;
    double min, max;
} angles[] = {{"eta", -MAX_ETA, MAX_ETA}, {"theta", 0, 180}, {"costheta", -1, 1}, {"phi", -MAX_PHI, MAX_PHI}};

const struct rule render_view_rules[] = {
    {RULE(view, VALUE_CHOICE), .choices = view_names},
    {RULE(source, VALUE_NUMBERS), .form = "x,y,z"},
    {0},
};

const struct rule slice_view_rules[] = {
    {RULE(view, VALUE_CHOICE), .choices = plane_names},
    {0},
};

const struct rule image_rules[] = {
    {RULE(direction, VALUE_NUMBERS), .form = "dx,dy,dz"},
    {RULE(up, VALUE_NUMBERS), .form = "dx,dy,dz"},
    {RULE(width, VALUE_INTEGER), .min = 1, .max = MAX_SIDE, .unit = " pixels", .is_size = true},
    {RULE(height, VALUE_INTEGER), .min = 1, .max = MAX_SIDE, .unit = " pixels", .is_size = true},
    {RULE(window, VALUE_INTERVALS), .form = "umin,umax,vmin,vmax"},
    {0},
};

const struct rule origin_rules[] = {
    {RULE(origin, VALUE_NUMBERS), .form = "x,y,z"},
    {0},
};

const struct rule range_rules[] = {
    {RULE(range, VALUE_INTERVALS), .form = "near,far", .min = -INFINITY, .max = INFINITY},
    {0},
};

/* No geometry reaches as far as this clamp, and the tracer's floats hold it. */
static double range_end(double distance)
{
    double far = 10 * MODEL_MAX_LENGTH;
    return isinf(distance) ? distance : max_of(-far, min_of(distance, far));
}

struct camera view_outwards(const struct query *query, enum projection projection)
{
    const struct value *range = &query->range;
    return (struct camera){
        .projection = projection,
        .origin = value_vector(&query->origin),
        .u = {1, 0, 0},
        .v = {0, 1, 0},
        .w = {0, 0, 1},
        .near = range->given ? range_end(range->numbers[0]) : 0,
        .far = range->given ? range_end(range->numbers[1]) : INFINITY,
    };
}

bool view_check_angle(const char *key, const char *angle, const double edges[2], struct error *err)
{
    for (size_t i = 0; i < COUNT(angles); i++)
        if (strcmp(angles[i].name, angle) == 0 && (edges[0] < angles[i].min || edges[1] > angles[i].max))
            return error_set(err, ERROR_PARAMETER, "%s: %s must be from %g to %g, not from %g to %g", key,
                             angle, angles[i].min, angles[i].max, edges[0], edges[1]);
    return true;
}

static bool read_angles(const struct query *query, struct camera *camera, struct error *err)
{
    static const double eta_phi[4] = {-5, 5, -180, 180}, theta_phi[4] = {0, 180, -180, 180};
    const char *reason = "does not apply to a map of angles";
    if (!value_refuse(&query->up, reason, err) || !value_refuse(&query->source, reason, err))
        return false;
    bool is_eta = query->view.choice == VIEW_ETA_PHI;
    *camera = view_outwards(query, is_eta ? PROJECTION_ETA_PHI : PROJECTION_THETA_PHI);
    const double *fallback = is_eta ? eta_phi : theta_phi;
    memcpy(camera->window, query->window.given ? query->window.numbers : fallback, sizeof camera->window);
    return view_check_angle("window", is_eta ? "eta" : "theta", camera->window, err) &&
           view_check_angle("window", "phi", camera->window + 2, err);
}

static bool read_basis(const struct query *query, struct camera *camera, struct error *err)
{
    struct vec3 up = axis_views[query->view.choice / 2].up;
    camera->w = axis_views[query->view.choice / 2].w;
    if (query->direction.given) {
        if (!value_direction(&query->direction, &camera->w, err))
            return false;
        up = hypot(camera->w.x, camera->w.z) < PARALLEL ? (struct vec3){1, 0, 0} : (struct vec3){0, 1, 0};
    }
    if (query->up.given && !value_direction(&query->up, &up, err))
        return false;
    struct vec3 right = vec3_cross(up, camera->w);
    if (vec3_length(right) < PARALLEL / 2)
        return error_set(err, ERROR_PARAMETER, "up must not be parallel to the direction of the rays");
    camera->u = vec3_unit(right);
    camera->v = vec3_cross(camera->w, camera->u);
    return true;
}

static bool read_plane(const struct query *query, struct camera *camera, struct error *err)
{
    *camera = view_outwards(query, query->source.given ? PROJECTION_CONE : PROJECTION_PARALLEL);
    camera->source = value_vector(&query->source);
    memcpy(camera->window, query->window.numbers, sizeof camera->window);
    if (!query->range.given && !query->source.given)
        camera->near = -INFINITY;
    if (!read_basis(query, camera, err))
        return false;
    struct vec3 throw = vec3_sub(camera->origin, camera->source);
    if (query->source.given && fabs(vec3_dot(throw, camera->w)) <= PARALLEL * max_of(vec3_length(throw), 1))
        return error_set(
            err, ERROR_PARAMETER,
            "source lies in the image plane: move it or origin, or choose another view or direction");
    return true;
}

bool view_read(const struct question *question, const struct query *query, const struct filter *filter,
               struct camera *camera, struct error *err)
{
    if (query->view.given && !value_refuse(&query->direction, "is in place of view: give only one", err))
        return false;
    bool of_angles = query->view.choice >= VIEW_ETA_PHI;
    if (!(of_angles ? read_angles(query, camera, err) : read_plane(query, camera, err)))
        return false;
    bool framed = !of_angles && !query->window.given;
    if (framed) {
        struct bounds frame;
        if (!filter_frame(filter, &frame, err))
            return false;
        window_around(camera, frame);
    }
    const double *window = camera->window;
    double size[2] = {query->width.numbers[0], query->height.numbers[0]};
    window_complete_size(size, of_angles ? 2 : (window[1] - window[0]) / (window[3] - window[2]));
    if (size[0] > MAX_SIDE || size[1] > MAX_SIDE || size[0] * size[1] > (double)question->max_pixels)
        return error_set(
            err, ERROR_TOO_LARGE,
            "an image of %.10g x %.10g pixels is too large: the limit is %zu pixels, and %d a side", size[0],
            size[1], question->max_pixels, MAX_SIDE);
    camera->width = (uint32_t)size[0];
    camera->height = (uint32_t)size[1];
    if (framed)
        window_square_pixels(camera);
    return true;
}

static bool is_plane(const struct camera *camera)
{
    return camera->projection == PROJECTION_PARALLEL || camera->projection == PROJECTION_CONE;
}

void view_axes(const struct camera *camera, const char *names[2])
{
    names[0] = is_plane(camera) ? "u" : camera->projection == PROJECTION_ETA_PHI ? "eta" : "theta";
    names[1] = is_plane(camera) ? "v" : "phi";
    for (size_t i = 0; is_plane(camera) && i < COUNT(axis_views); i++)
        if (vec3_dot(camera->w, axis_views[i].w) == 1 && vec3_dot(camera->v, axis_views[i].up) == 1)
            memcpy(names, axis_views[i].axes, sizeof axis_views[i].axes);
}

bool view_describe(const struct camera *camera, const char *unit, struct answer *answer, struct error *err)
{
    const char *axes[2];
    view_axes(camera, axes);
    const struct vec3 u = camera->u, v = camera->v, w = camera->w;
    const double basis[] = {u.x, u.y, u.z, v.x, v.y, v.z, w.x, w.y, w.z};
    return output_header(answer, "X-Xray-Width", err, "%u", camera->width) &&
           output_header(answer, "X-Xray-Height", err, "%u", camera->height) &&
           output_numbers(answer, "X-Xray-Window", camera->window, COUNT(camera->window), err) &&
           output_header(answer, "X-Xray-Axes", err, "%s,%s", axes[0], axes[1]) &&
           (!is_plane(camera) || output_numbers(answer, "X-Xray-Basis", basis, COUNT(basis), err)) &&
           output_header(answer, "X-Xray-Unit", err, "%s", unit);
}
