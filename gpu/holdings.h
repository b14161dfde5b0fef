/* Every volume that holds some of a ray, whichever an overlap rule would choose. On the calling thread. */
#pragma once

#include "gpu/scene.h"
#include "gpu/trace/camera.h"

/* One whole interval of a placed solid. It is listed if it meets its mother's, and is cut only to the range.
 */
struct holding {
    double from, to;
    double furthest; /* the greatest `to` of its mother's daughters, up to this one */
    double weight;
    uint32_t item;   /* the record */
    uint32_t mother; /* the holding that it is in; NO_INDEX for one of the top volume */
    uint32_t depth;  /* 0 for those */
    uint32_t first_daughter, daughter_count;
    bool repeats; /* it is the sibling before it over again, so what it holds is not listed */
};

/* Those of the top volume come first, and the daughters of each are together. Both are in order of `from`. */
struct holdings {
    ARRAY(struct holding) list;
    uint32_t top_count;
};

/* `line` is prepared, and `start` is added to each of its t. What a hidden volume holds is left out. Free the
 * list on failure too. */
bool holdings_find(const struct pass *pass, const struct world_ray *line, double start,
                   struct holdings *holdings, struct error *err);
/* Of `count` siblings from `first`, the first that reaches beyond t, or the one past them. */
uint32_t holdings_first_after(const struct holdings *holdings, uint32_t first, uint32_t count, double t);
