/* Notes the windows of a tile (struct windows in pass.h) as the order-free walk meets them. */
#pragma once

#include "gpu/trace/lane_ops.h"
#include "gpu/trace/walk.h"

/* An overlap shorter than this share of a crossing's coordinates gets no window. In single precision it
 * cannot be told from a touch, and counts as rounding; in double precision it is a file's last digits. */
#define SLIGHT_OVERLAP ((scalar)(TRACE_DOUBLE ? 1e-10 : 1e-6))
/* How far a window reaches beyond its overlap, as such a share. It also covers the float that holds it. */
#define WINDOW_MARGIN ((scalar)(TRACE_DOUBLE ? 5e-7 : 1e-5))

TRACE void windows_clear(struct windows *windows)
{
    lanes_sync();
    ONE_LANE
    {
        windows->count = 0;
        windows->rounding = 0;
    }
    lanes_sync();
}

/* Makes one window of those from `first` to `last`. */
TRACE void windows_join(struct windows *windows, uint32_t first, uint32_t last)
{
    struct window *items = windows->items;
    ROLLED
    for (uint32_t i = first + 1; i <= last; i++) {
        items[first].hi = fmaxf(items[first].hi, items[i].hi);
        items[first].pixels |= items[i].pixels;
    }
    windows->count -= last - first;
    ROLLED
    for (uint32_t i = first + 1; i < windows->count; i++)
        items[i] = items[i + last - first];
}

/* For one lane. When the list is full the closest two are joined, since a wider window is still right. */
TRACE void windows_insert(struct windows *windows, struct window window)
{
    struct window *items = windows->items;
    uint32_t at = 0;
    while (at < windows->count && items[at].hi < window.lo)
        at++;
    if (at < windows->count && items[at].lo <= window.hi) {
        items[at].lo = fminf(items[at].lo, window.lo);
        items[at].hi = fmaxf(items[at].hi, window.hi);
        items[at].pixels |= window.pixels;
        uint32_t last = at;
        while (last + 1 < windows->count && items[last + 1].lo <= window.hi)
            last++;
        if (last > at)
            windows_join(windows, at, last);
        return;
    }
    ROLLED
    for (uint32_t i = windows->count++; i > at; i--)
        items[i] = items[i - 1];
    items[at] = window;
    if (windows->count <= MAX_WINDOWS)
        return;
    uint32_t closest = 0;
    ROLLED
    for (uint32_t i = 1; i < MAX_WINDOWS; i++)
        if (items[i + 1].lo - items[i].hi < items[closest + 1].lo - items[closest].hi)
            closest = i;
    windows_join(windows, closest, closest + 1);
}

/* A bit for each pixel that has a window. */
TRACE uint32_t windows_pixels(const struct windows *windows)
{
    uint32_t pixels = 0;
    lanes_sync();
    ROLLED
    for (uint32_t i = 0; i < windows->count; i++)
        pixels |= windows->items[i].pixels;
    return pixels;
}

/* What a walk needs to note windows. */
struct window_notes {
    struct windows *windows; /* NULL under the default rule */
    uint32_t first_pixel;    /* that of lane 0 */
};

TRACE bool windows_may_note(const struct crossing *c, const struct level *level)
{
    return any_lane((c->shared > 0) | (c->late > 0) | ((c->next < FAR) & (c->next >= level->hi - c->shift)));
}

/* Notes what a crossing lost to its siblings, and where it runs on beyond its mother. `blur` is how far
 * rounding may have moved the faces met so far. Returns the length of what was too slight to note. */
TRACE real windows_note(struct window_notes notes, const struct pass *pass, const struct crossing *c,
                        const struct level *level, const struct packet *packet, real blur)
{
    real size = c->record.reach + vabs(c->shift), slight = SLIGHT_OVERLAP * size;
    if (TRACE_DOUBLE)
        slight = vmin(slight, splat((scalar)PASS_LEAST_OVERLAP) + 64 * ROUNDING * size);
    real late = crossing_protrusion(c, level, packet).hi, end = level->hi - c->shift;
    real shared = c->record.gives_way ? splat(0) : c->shared;
    /* One piece of a solid may end just where the mother does, and the next begin there. */
    mask goes_on = c->hit & (c->hi > end - slight) & (c->next >= end) & (c->next < end + slight) &
                   (level->offset + level->hi < packet->far - slight);
    mask overhangs = (late > slight) | goes_on, shares = shared > slight, some = overhangs | shares;
    if (any_lane(some)) {
        /* The navigator follows an overhang to its end, so the window need only hold its start. */
        real lo = pick(shares, c->contested.lo, end), hi = pick(overhangs, end, c->contested.hi);
        real origin = level->offset + c->shift, aside = vsqrt(dot(packet->ray.p, packet->ray.p));
        real margin = WINDOW_MARGIN * (size + aside + vabs(origin) + vabs(lo) + vabs(hi)) + 2 * blur +
                      4 * (scalar)pass_least_step(pass);
        struct window window = {(float)lane_least(pick(some, origin + lo - margin, splat(FAR))),
                                (float)-lane_least(pick(some, -(origin + hi + margin), splat(FAR))),
                                lane_bits(some) << notes.first_pixel};
        ONE_LANE
        windows_insert(notes.windows, window);
    }
    return pick(overhangs, splat(0), vmax(late, splat(0))) + pick(shares, splat(0), shared);
}
