/* The solids that may take a part of a volume from it: its ancestors, and earlier siblings of it and of them.
 */
#pragma once

#include "gpu/builder/built.h"

struct cut {
    struct piece piece; /* of the cutting volume's solid: all that comes near */
    uint32_t volume;
    uint32_t tag_index;      /* of the cutting volume, if the overlap is this volume's own; else NO_INDEX */
    bool inside;             /* what is cut counts only inside the piece; else only outside */
    struct affine to_cutter; /* from the frame of what is cut */
};

struct cuts {
    const struct cut *items;
    uint32_t count;
};

/* One that is being made. */
struct cut_list {
    uint32_t count;
    bool overflows;
    double slop; /* how deep those that were left out may reach */
    struct cut items[DRAW_MAX_CUTS];
};

static inline void cuts_clear(struct cut_list *list)
{
    list->count = 0;
    list->overflows = false;
    list->slop = 0;
}

/* A volume or a piece of one, which cuts are tried against. */
struct cut_target {
    const struct csg_node *node;
    double thinnest; /* wall in it, daughters included */
};

/* Of that wall. A cut that is no deeper is within the tolerance of every ray. */
#define CUTS_NEGLIGIBLE 5e-8

/* These only read the scene, in which the cutting solids must have been split (pieces.h). They append the
 * cuts that may take more than a sliver: a placement's mother, */
void cuts_add_mother(const struct scene *scene, struct cut_target target, uint32_t placement, uint32_t mother,
                     struct cut_list *list);
/* its overlap candidates, which overflow the list sooner unless it is `thorough`; this returns the proofs
 * spent, */
size_t cuts_add_siblings(const struct scene *scene, struct cut_target target, uint32_t placement,
                         bool thorough, struct cut_list *list);
/* the cuts of its mother, in which it stands at `to_mother`, */
void cuts_inherit(const struct scene *scene, struct cut_target target, struct cuts mothers,
                  const struct affine *to_mother, struct cut_list *list);
/* and for a piece of a volume, the earlier pieces and the cuts of the whole. */
void cuts_add_for_piece(const struct scene *scene, uint32_t volume, uint32_t piece, struct cuts wholes,
                        struct cut_list *list);

/* Lists that differ by no more than CUTS_QUANTUM, in mm, are the same. The hash may still tell them apart. */
#define CUTS_QUANTUM 2e-9
uint64_t cuts_hash(struct cuts cuts, uint64_t seed);
bool cuts_match(const struct cut *known, struct cuts cuts, double reach);

/* With the whole program of its piece. Unless it is `turned`, it is asked in the frame of what it cuts. */
struct draw_cut cuts_compile(const struct scene *scene, const struct cut *cut, bool turned);
