#include "gpu/overlaps/pair.h"

#include <stdlib.h>

#include "gpu/builder/built.h"
#include "gpu/builder/separation.h"
#include "gpu/probe.h"

enum { SPANS_BETWEEN_POLLS = 64 };

static void add_interval(struct pair *pair, int side, struct pair_interval interval)
{
    if (interval.to - interval.from > pair->thinnest && !ARRAY_PUSH(pair->intervals[side], interval))
        pair->out_of_memory = true;
}

/* Lists where the line is inside one solid, or with `outside` where it is not. */
static bool trace_side(struct pair *pair, int side, bool outside, struct vec3 p, struct vec3 d)
{
    struct pair_interval open = {-PROBE_FAR, -PROBE_FAR};
    pair->intervals[side].count = 0;
    for (double from = -PROBE_FAR; from < PROBE_FAR;) {
        if (++pair->spans % SPANS_BETWEEN_POLLS == 0 && !pair->proceed(pair->context))
            pair->stopped = true;
        if (pair->stopped)
            return false;
        struct probe_span chord = probe_solid(pair->scene, pair->volumes[side], p, d, from);
        from = chord.resume;
        if (chord.enter >= chord.leave)
            continue;
        if (chord.enter > open.to + pair->thinnest) {
            add_interval(pair, side, outside ? (struct pair_interval){open.to, chord.enter} : open);
            open.from = chord.enter;
        }
        open.to = chord.leave;
    }
    add_interval(pair, side, outside ? (struct pair_interval){open.to, PROBE_FAR} : open);
    return pair->intervals[side].count > 0;
}

bool pair_trace(struct pair *pair, struct vec3 p, struct vec3 d)
{
    pair->rays++;
    return trace_side(pair, 0, false, p, d) &&
           trace_side(pair, 1, pair->protrusion, affine_point(&pair->to_second, p),
                      affine_direction(&pair->to_second, d));
}

bool pair_is_apart(const struct pair *pair)
{
    const struct scene *scene = pair->scene;
    return !pair->protrusion &&
           separation_overlap_bound(&scene->tables, scene_solid(scene, pair->volumes[0])->node,
                                    scene_solid(scene, pair->volumes[1])->node, &pair->from_second,
                                    pair->thinnest) <= pair->thinnest;
}

void pair_free(struct pair *pair)
{
    free(pair->intervals[0].items);
    free(pair->intervals[1].items);
}
