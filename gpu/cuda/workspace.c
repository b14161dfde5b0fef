#include "gpu/cuda/workspace.h"

#include <sys/param.h>

#include "gpu/cuda/raster_launch.h"

enum { ALIGNMENT = 128 };

struct offsets {
    size_t corners, beams, limits, inner, leaves, draws, counters, pool, end;
};

static size_t after(size_t offset, size_t count, size_t size)
{
    return roundup(offset + count * size, ALIGNMENT);
}

static struct offsets offsets_of(struct workspace_size size)
{
    struct offsets at;
    at.corners = after(0, size.rays, RAY_WORDS * sizeof(uint64_t));
    at.beams = after(at.corners, size.rays, sizeof(struct direction));
    at.limits = after(at.beams, size.beams, sizeof(struct direction));
    at.inner = MAX(2 * at.corners, after(at.limits, size.rays, sizeof(struct ray_limits)));
    at.leaves = after(at.inner, size.entries, sizeof(struct run_entry));
    at.draws = after(at.leaves, size.entries, sizeof(struct run_entry));
    at.counters = after(at.draws, size.draw_entries, DRAW_KINDS * sizeof(struct draw_entry));
    at.pool = after(at.counters, 1, sizeof(struct raster_counters));
    at.end = after(at.pool, size.pool_words, sizeof(double));
    return at;
}

size_t workspace_bytes(struct workspace_size size)
{
    return offsets_of(size).end;
}

static void *past(void *memory, size_t offset)
{
    return (char *)memory + offset;
}

struct workspace workspace_in(void *memory, struct workspace_size size)
{
    struct offsets at = offsets_of(size);
    return (struct workspace){.size = size,
                              .bytes = at.end,
                              .sums = memory,
                              .corners = past(memory, at.corners),
                              .directions = past(memory, at.corners),
                              .beams = past(memory, at.beams),
                              .limits = past(memory, at.limits),
                              .inner = past(memory, at.inner),
                              .leaves = past(memory, at.leaves),
                              .draws = past(memory, at.draws),
                              .counters = past(memory, at.counters),
                              .pool = past(memory, at.pool)};
}
