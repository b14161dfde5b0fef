/* Notes the windows of each ray (struct windows in pass.h) as the order-free walk meets them. */
#pragma once

#include "gpu/trace/lane_ops.h"
#include "gpu/trace/walk.h"

/* An overlap shorter than this share of a crossing's coordinates gets no window. In single precision it
 * cannot be told from a touch, and counts as rounding; in double precision it is a file's last digits. */
#define SLIGHT_OVERLAP ((scalar)(TRACE_DOUBLE ? 1e-10 : 1e-6))
/* How far a window reaches beyond its overlap, as such a share. It also covers the float that holds it. */
#define WINDOW_MARGIN ((scalar)(TRACE_DOUBLE ? 5e-7 : 1e-5))

/* What a walk needs to note windows. */
struct window_notes {
    struct windows *windows; /* for each lane (OWN_ITEM); NULL under the default rule */
    bool defers;             /* the sums are left to be corrected where they stand in the image */
};

TRACE void windows_clear(struct windows *windows)
{
    FOR_LANES (i)
        OWN_ITEM(windows, i).count = 0;
}

TRACE real windows_counts(const struct windows *windows)
{
    real counts = splat(0);
    FOR_LANES (i)
        LANE(counts, i) = (scalar)OWN_ITEM(windows, i).count;
    return counts;
}

/* For one lane: moves the end of a window on, and joins to it those that it then reaches. */
TRACE void windows_extend(struct windows *windows, uint32_t at, float hi)
{
    struct window *items = windows->items;
    uint32_t kept = at;
    items[at].hi = fmaxf(items[at].hi, hi);
    ROLLED
    for (uint32_t i = at + 1; i < windows->count; i++) {
        if (items[i].lo > items[kept].hi)
            items[++kept] = items[i];
        else
            items[kept].hi = fmaxf(items[kept].hi, items[i].hi);
    }
    windows->count = kept + 1;
}

/* For one lane. When the list is full the closest two are joined, since a wider window is still right. */
TRACE void windows_insert(struct windows *windows, struct window window)
{
    struct window *items = windows->items;
    uint32_t at = windows->count++;
    ROLLED
    for (; at && items[at - 1].lo > window.lo; at--)
        items[at] = items[at - 1];
    items[at] = window;
    at -= at > 0;
    float hi = items[at].hi;
    ROLLED
    for (;;) {
        windows_extend(windows, at, hi);
        if (windows->count <= MAX_WINDOWS)
            return;
        at = 0;
        ROLLED
        for (uint32_t i = 1; i < MAX_WINDOWS; i++)
            if (items[i + 1].lo - items[i].hi < items[at + 1].lo - items[at].hi)
                at = i;
        hi = items[at + 1].lo;
    }
}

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
        real margin = WINDOW_MARGIN * (size + aside + vabs(origin) + vabs(lo) + vabs(hi)) + 4 * blur +
                      4 * (scalar)pass_least_step(pass);
        FOR_SET_LANES (i, some) {
            struct window window = {(float)LANE(origin + lo - margin, i),
                                    (float)LANE(origin + hi + margin, i)};
            windows_insert(&OWN_ITEM(notes.windows, i), window);
        }
    }
    return pick(overhangs, splat(0), vmax(late, splat(0))) + pick(shares, splat(0), shared);
}
