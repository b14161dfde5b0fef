#include "gpu/batch/helix.h"

#define LARGEST_TURN 1.0 /* radians in one chord */

static bool holds_in_xy(const struct extent *limits, struct vec3 p)
{
    double slack = 1e-6 * limits->radius;
    return p.x >= limits->box.min.x - slack && p.x <= limits->box.max.x + slack &&
           p.y >= limits->box.min.y - slack && p.y <= limits->box.max.y + slack &&
           hypot(p.x, p.y) <= limits->radius + slack;
}

/* The arc, from p, at which f(a) = value + rate sin(a) + bend (1 - cos(a)) first rises through 0, where a is
 * the angle turned; or INFINITY. In u = tan(a / 2) that is a quadratic, which keeps its digits however
 * straight the helix is. */
static double first_rise(double value, double rate, double bend, double turn)
{
    double discriminant = rate * rate - value * (value + 2 * bend);
    if (!(discriminant > 0))
        return INFINITY;
    double root = sqrt(discriminant);
    double half = rate >= 0 ? atan2(-value, rate + root) : atan2(root - rate, value + 2 * bend);
    return 2 * (half < 0 ? half + PI : half) / fabs(turn);
}

/* Where it first leaves the limits sideways, after `from`; or INFINITY. */
static double side_exit(const struct batch_helix *helix, const struct extent *limits, double from)
{
    struct vec3 p = batch_helix_point(helix, from);
    double angle = helix->turn * from, c = cos(angle), s = sin(angle), inverse = 1 / fabs(helix->turn);
    /* In the xy plane the helix is p + along sin(a) + inwards (1 - cos(a)). */
    struct vec3 along = {(helix->d.x * c - helix->d.y * s) * inverse,
                         (helix->d.x * s + helix->d.y * c) * inverse, 0};
    struct vec3 inwards = vec3_scale((struct vec3){-along.y, along.x, 0}, helix->turn > 0 ? 1 : -1);
    const double sides[][3] = {
        {p.x - limits->box.max.x, along.x, inwards.x},
        {limits->box.min.x - p.x, -along.x, -inwards.x},
        {p.y - limits->box.max.y, along.y, inwards.y},
        {limits->box.min.y - p.y, -along.y, -inwards.y},
        {(p.x * p.x + p.y * p.y - limits->radius * limits->radius) / 2, vec3_dot(p, along),
         vec3_dot(p, inwards) + vec3_dot(along, along)},
    };
    double first = INFINITY;
    for (size_t i = 0; i < COUNT(sides); i++) {
        double arc = from + first_rise(sides[i][0], sides[i][1], sides[i][2], helix->turn);
        if (arc < first && holds_in_xy(limits, batch_helix_point(helix, arc)))
            first = arc;
    }
    return first < INFINITY || holds_in_xy(limits, p) ? first : from;
}

bool helix_plan(const struct ray_row *row, size_t index, const struct extent *limits, double sagitta,
                struct batch_helix *helix, struct error *err)
{
    *helix = (struct batch_helix){.p = row->p, .d = row->d, .turn = row->turn};
    double below = limits->box.min.z - row->p.z, above = limits->box.max.z - row->p.z, to = row->length;
    if (bounds_is_empty(limits->box) || (row->d.z == 0 && (below > 0 || above < 0)))
        return true;
    if (row->d.z != 0) {
        helix->from = max_of(0, (row->d.z > 0 ? below : above) / row->d.z);
        to = min_of(to, (row->d.z > 0 ? above : below) / row->d.z);
    }
    if (row->length == INFINITY && helix->from < to)
        to = min_of(to, side_exit(helix, limits, helix->from));
    if (!(helix->from < to))
        return true;
    if (to == INFINITY)
        return error_set(err, ERROR_PARAMETER, "row %zu would loop for ever: give it a finite length", index);
    double curvature = fabs(row->turn) * hypot(row->d.x, row->d.y);
    double step = min_of(sqrt(8 * sagitta / curvature), LARGEST_TURN / fabs(row->turn));
    double chords = BATCH_LANES * max_of(1, ceil((to - helix->from) / step / BATCH_LANES));
    if (!(chords <= RAYS_MAX_CHORDS))
        return error_set(
            err, ERROR_PARAMETER,
            "row %zu would loop almost for ever: its %.6g mm of arc need more than %d chords, the "
            "limit. Give it a shorter length, or allow a larger sagitta",
            index, to - helix->from, RAYS_MAX_CHORDS);
    helix->chords = (uint32_t)chords;
    helix->step = (to - helix->from) / chords;
    return true;
}
