#include "api/query/view.h"

#include <string.h>

#include "api/encode/output.h"
#include "api/query/window.h"

#define PARALLEL 1e-9 /* the sine of an angle that counts as none */

enum { MAX_SIDE = 65536 };

/* The choices of `view`: each axis under its two names, and then the maps of angles. */
static const char *const plane_names[] = {"z", "3", "x", "1", "y", "2", NULL};
static const char *const view_names[] = {"z", "3", "x", "1", "y", "2", "etaphi", "thetaphi", NULL};

static const struct {
    struct vec3 w, up;
    const char *axes[2];
    const char *name, *number;
} axis_views[] = {
    {{0, 0, 1}, {0, 1, 0}, {"x", "y"}, "z", "3"},
    {{1, 0, 0}, {0, 0, 1}, {"y", "z"}, "x", "1"},
    {{0, 1, 0}, {1, 0, 0}, {"z", "x"}, "y", "2"},
};

static const struct {
    const char *name;
    double min, max;
} angles[] = {{"eta", -MAX_ETA, MAX_ETA}, {"theta", 0, 180}, {"costheta", -1, 1}, {"phi", -MAX_PHI, MAX_PHI}};

const struct query_rule view_render_rules[] = {
    {RULE(view_query, view, VALUE_CHOICE), .choices = view_names},
    {RULE(view_query, source, VALUE_NUMBERS), .form = "x,y,z"},
    {0},
};

const struct query_rule view_slice_rules[] = {
    {RULE(view_query, view, VALUE_CHOICE), .choices = plane_names},
    {0},
};

const struct query_rule view_image_rules[] = {
    {RULE(view_query, direction, VALUE_NUMBERS), .form = "dx,dy,dz"},
    {RULE(view_query, up, VALUE_NUMBERS), .form = "dx,dy,dz"},
    {RULE(view_query, width, VALUE_INTEGER), .min = 1, .max = MAX_SIDE, .unit = " pixels", .is_size = true},
    {RULE(view_query, height, VALUE_INTEGER), .min = 1, .max = MAX_SIDE, .unit = " pixels", .is_size = true},
    {RULE(view_query, window, VALUE_INTERVALS), .form = "umin,umax,vmin,vmax"},
    {0},
};

const struct query_rule view_origin_rules[] = {
    {RULE(view_query, origin, VALUE_NUMBERS), .form = "x,y,z"},
    {0},
};

const struct query_rule view_range_rules[] = {
    {RULE(view_query, range, VALUE_INTERVALS), .form = "near,far", .min = -INFINITY, .max = INFINITY},
    {0},
};

/* No geometry reaches as far as this clamp, and the tracer's floats hold it. */
static double range_end(double distance)
{
    double far = 10 * MODEL_MAX_LENGTH;
    return isinf(distance) ? distance : max_of(-far, min_of(distance, far));
}

struct camera view_outwards(const struct view_query *query, enum projection projection)
{
    const struct query_value *range = &query->range;
    return (struct camera){
        .projection = projection,
        .origin = query_vector(&query->origin),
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

static bool is_view(const struct view_query *query, const char *name)
{
    return strcmp(query->view.text, name) == 0;
}

static bool read_angles(const struct view_query *query, struct camera *camera, struct error *err)
{
    static const double eta_phi[4] = {-5, 5, -180, 180}, theta_phi[4] = {0, 180, -180, 180};
    const char *reason = "does not apply to a map of angles";
    if (!query_refuse(&query->up, reason, err) || !query_refuse(&query->source, reason, err))
        return false;
    bool is_eta = is_view(query, "etaphi");
    *camera = view_outwards(query, is_eta ? PROJECTION_ETA_PHI : PROJECTION_THETA_PHI);
    const double *whole = is_eta ? eta_phi : theta_phi;
    memcpy(camera->window, query->window.given ? query->window.numbers : whole, sizeof camera->window);
    return view_check_angle("window", is_eta ? "eta" : "theta", camera->window, err) &&
           view_check_angle("window", "phi", camera->window + 2, err);
}

static bool read_basis(const struct view_query *query, struct camera *camera, struct error *err)
{
    size_t axis = 0;
    for (size_t i = 0; i < COUNT(axis_views); i++)
        if (is_view(query, axis_views[i].name) || is_view(query, axis_views[i].number))
            axis = i;
    struct vec3 up = axis_views[axis].up;
    camera->w = axis_views[axis].w;
    if (query->direction.given) {
        if (!query_direction(&query->direction, &camera->w, err))
            return false;
        up = hypot(camera->w.x, camera->w.z) < PARALLEL ? (struct vec3){1, 0, 0} : (struct vec3){0, 1, 0};
    }
    if (query->up.given && !query_direction(&query->up, &up, err))
        return false;
    struct vec3 right = vec3_cross(up, camera->w);
    if (vec3_length(right) < PARALLEL / 2)
        return error_set(err, ERROR_PARAMETER, "up must not be parallel to the direction of the rays");
    camera->u = vec3_unit(right);
    camera->v = vec3_cross(camera->w, camera->u);
    return true;
}

static bool read_plane(const struct view_query *query, struct camera *camera, struct error *err)
{
    *camera = view_outwards(query, query->source.given ? PROJECTION_CONE : PROJECTION_PARALLEL);
    camera->source = query_vector(&query->source);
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

static bool is_plane(const struct camera *camera)
{
    return camera->projection == PROJECTION_PARALLEL || camera->projection == PROJECTION_CONE;
}

static bool set_size(const struct view_query *query, size_t max_pixels, struct camera *camera,
                     struct error *err)
{
    const double *window = camera->window;
    double size[2] = {query->width.numbers[0], query->height.numbers[0]};
    if (!query->width.given || !query->height.given)
        window_complete_size(size, is_plane(camera) ? (window[1] - window[0]) / (window[3] - window[2]) : 2);
    if (size[0] > MAX_SIDE || size[1] > MAX_SIDE || size[0] * size[1] > (double)max_pixels)
        return error_set(
            err, ERROR_TOO_LARGE,
            "an image of %.10g x %.10g pixels is too large: the limit is %zu pixels, and %d a side", size[0],
            size[1], max_pixels, MAX_SIDE);
    camera->width = (uint32_t)size[0];
    camera->height = (uint32_t)size[1];
    return true;
}

static bool needs_fitting(const struct view_query *query, const struct camera *camera)
{
    return is_plane(camera) && !query->window.given;
}

bool view_parse(const struct view_query *query, size_t max_pixels, struct camera *camera, struct error *err)
{
    if (query->view.given && !query_refuse(&query->direction, "is in place of view: give only one", err))
        return false;
    bool of_angles = is_view(query, "etaphi") || is_view(query, "thetaphi");
    if (!(of_angles ? read_angles(query, camera, err) : read_plane(query, camera, err)))
        return false;
    bool size_is_known = !needs_fitting(query, camera) || (query->width.given && query->height.given);
    return !size_is_known || set_size(query, max_pixels, camera, err);
}

bool view_fit(const struct view_query *query, size_t max_pixels, const struct filter *filter,
              struct camera *camera, struct error *err)
{
    if (!needs_fitting(query, camera))
        return true;
    struct bounds content;
    if (!filter_content_bounds(filter, &content, err))
        return false;
    window_around(camera, content);
    if (!set_size(query, max_pixels, camera, err))
        return false;
    window_square_pixels(camera);
    return true;
}

void view_axes(const struct camera *camera, const char *names[2])
{
    names[0] = is_plane(camera) ? "u" : camera->projection == PROJECTION_ETA_PHI ? "eta" : "theta";
    names[1] = is_plane(camera) ? "v" : "phi";
    for (size_t i = 0; is_plane(camera) && i < COUNT(axis_views); i++)
        if (vec3_dot(camera->w, axis_views[i].w) == 1 && vec3_dot(camera->v, axis_views[i].up) == 1)
            memcpy(names, axis_views[i].axes, sizeof axis_views[i].axes);
}

bool view_describe(const struct camera *camera, const char *unit, struct response *response,
                   struct error *err)
{
    const char *axes[2];
    view_axes(camera, axes);
    const struct vec3 u = camera->u, v = camera->v, w = camera->w;
    const double basis[] = {u.x, u.y, u.z, v.x, v.y, v.z, w.x, w.y, w.z};
    return output_header(response, "X-Xray-Width", err, "%u", camera->width) &&
           output_header(response, "X-Xray-Height", err, "%u", camera->height) &&
           output_numbers(response, "X-Xray-Window", camera->window, COUNT(camera->window), err) &&
           output_header(response, "X-Xray-Axes", err, "%s,%s", axes[0], axes[1]) &&
           (!is_plane(camera) || output_numbers(response, "X-Xray-Basis", basis, COUNT(basis), err)) &&
           output_header(response, "X-Xray-Unit", err, "%s", unit);
}
