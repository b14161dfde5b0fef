/* Finds siblings that overlap and daughters that stick out of their mothers. Lengths are mm. */
#pragma once

#include "gpu/job.h"
#include "gpu/scene.h"

enum overlap_kind { OVERLAP_SIBLINGS, OVERLAP_PROTRUSION };

/* The deepest case found for one kind and pair of principal volumes. */
struct overlap {
    enum overlap_kind kind;
    uint32_t volumes[2];    /* two siblings, or the daughter and its mother */
    uint32_t placements[2]; /* of the siblings; the daughter's twice for a protrusion */
    uint32_t mother;
    struct vec3 point; /* in the selection's frame, at one placement of the mother */
    double depth;
    size_t count; /* placement records of this pair that overlap */
    double mass;  /* kg at stake (gpu/overlaps/stake.h), over all of those in the expanded tree */
};

struct overlap_search {
    /* Only what lies in its volume and cylinder is reported. A pair is left out if either is hidden, or if
     * both have a material of weight 0. Its resident is unused. */
    struct selection selection;
    const bool *shown; /* NULL, or by tag index: a pair is left out unless one of the two has it */
    unsigned samples;  /* rays for each placement and for each pair of siblings; 0 for the default */
    double tolerance;  /* what is no deeper counts as touching; 0 for the default */
    unsigned threads;  /* 0 for all cores */
    struct progress progress;
    bool by_mass;    /* the order of the report */
    bool skips_mass; /* every mass is then 0 */
    /* If not NULL, only pairs of principal volumes that it accepts are examined. Called from any thread. */
    bool (*wanted)(const void *context, enum overlap_kind kind, const uint32_t volumes[2]);
    const void *wanted_context;
};

struct overlap_report {
    ARRAY(struct overlap)
    overlaps;         /* deepest or heaviest first; the caller frees the items, on failure too */
    unsigned samples; /* as used */
    double tolerance;
    size_t placements, pairs, rays; /* examined and traced */
};

bool overlaps_find(const struct scene *scene, const struct overlap_search *search,
                   struct overlap_report *report, struct error *err);
