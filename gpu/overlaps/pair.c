#include "gpu/overlaps/pair.h"

#include <stdlib.h>

#include "gpu/probe.h"

static void add_stretch(struct pair *pair, int side, struct stretch stretch)
{
    if (stretch.to - stretch.from > pair->thinnest && !ARRAY_PUSH(pair->stretches[side], stretch))
        pair->out_of_memory = true;
}

/* Lists where the line is inside one solid, or with `outside` where it is not. */
static bool trace_side(struct pair *pair, int side, bool outside, struct vec3 p, struct vec3 d)
{
    struct stretch open = {-PROBE_FAR, -PROBE_FAR};
    pair->stretches[side].count = 0;
    for (double from = -PROBE_FAR; from < PROBE_FAR;) {
        struct chord chord = probe_solid(pair->scene, pair->volumes[side], p, d, from);
        from = chord.resume;
        if (chord.enter >= chord.leave)
            continue;
        if (chord.enter > open.to + pair->thinnest) {
            add_stretch(pair, side, outside ? (struct stretch){open.to, chord.enter} : open);
            open.from = chord.enter;
        }
        open.to = chord.leave;
    }
    add_stretch(pair, side, outside ? (struct stretch){open.to, PROBE_FAR} : open);
    return pair->stretches[side].count > 0;
}

bool pair_trace(struct pair *pair, struct vec3 p, struct vec3 d)
{
    pair->rays++;
    return trace_side(pair, 0, false, p, d) &&
           trace_side(pair, 1, pair->protrusion, affine_point(&pair->to_second, p),
                      affine_direction(&pair->to_second, d));
}

void pair_free(struct pair *pair)
{
    free(pair->stretches[0].items);
    free(pair->stretches[1].items);
}
