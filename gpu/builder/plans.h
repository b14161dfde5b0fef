/* The draw graph while it is being built. A plan is a volume, or a piece of its solid, with one list of cuts.
 * It is listed when its mother is expanded, and becomes a node when it is expanded itself. */
#pragma once

#include "gpu/builder/crew.h"
#include "gpu/builder/cuts.h"

/* From a plan to one of its daughters or pieces. */
struct plan_link {
    uint32_t plan; /* 0 for none */
    float slop;
};

/* What is known of a placement from its own mother alone. */
struct own_cuts {
    const struct cut *items;
    uint32_t leaf;         /* of the mother's BVH */
    struct plan_link link; /* where it has no other cuts; its plan is 0 until that is needed */
    uint8_t count;
    bool may_protrude;
    bool crowded; /* too many siblings may overlap it, so the list has only its mother */
};

struct volume_plan {
    double thinnest;            /* 0 until it is known */
    struct own_cuts *daughters; /* in the order of its BVH; NULL until they are needed */
    uint32_t daughter_count;
    uint32_t uncut; /* the plan without cuts, or 0 */
};

/* Plans are numbered from 1. */
struct node_plan {
    uint64_t hash;
    struct piece piece;
    const struct cut *cuts;
    /* To its daughters, unless it has no cuts and their own links serve; and then to its pieces. */
    const struct plan_link *links;
    uint32_t volume;
    uint32_t record; /* for the walk to take, with all in it; or NO_INDEX */
    uint32_t node;   /* NO_INDEX if its cuts leave nothing */
    uint32_t next;   /* with the same bucket */
    uint32_t height; /* the levels of nodes from it down; 0 until its runs are written */
    uint16_t piece_count;
    uint8_t cut_count;
    bool is_leaf; /* a piece, or one for the walk */
};

/* A daughter whose own cuts are yet to be found. */
struct listed_daughter {
    struct own_cuts *own;
    uint32_t mother, proofs;
};

struct plans {
    struct scene *scene;
    struct arena arena;
    struct volume_plan *volumes;
    ARRAY(struct listed_daughter) listed;
    struct crew crew; /* holds the own cuts */
    ARRAY(struct node_plan) list;
    uint32_t *buckets;
    size_t bucket_count;
    /* Following cuts down the tree takes proofs, nodes and steps of trimming. Each has an allowance. */
    size_t proofs, max_proofs, max_plans;
    int64_t trim_steps_left;
};

/* Here and below, running out of memory is noted in the scene's tables. */
void plans_open(struct plans *plans, struct scene *scene);
void plans_close(struct plans *plans);
void *plans_take(struct plans *plans, size_t count, size_t size);

/* Then the walk takes what is left. */
bool plans_are_spent(const struct plans *plans);
/* Of a volume that has a plan, or lies in one that has. */
struct cut_target plans_target(const struct plans *plans, uint32_t volume);
/* Returns how many daughters it has newly listed. Their own cuts are then found together. */
uint32_t plans_list_daughters(struct plans *plans, uint32_t mother);
void plans_find_own_cuts(struct plans *plans);
uint32_t plans_placement(const struct plans *plans, const struct own_cuts *own);

/* These return a plan that is listed already, or else a new one; or 0 when out of memory. */
uint32_t plans_of_volume(struct plans *plans, uint32_t volume, struct cuts cuts);
uint32_t plans_of_piece(struct plans *plans, uint32_t volume, struct piece piece, struct cuts cuts);
/* `cuts` are its own, and then those of its mother that reach it. */
uint32_t plans_of_daughter(struct plans *plans, struct own_cuts *own, struct cuts cuts);
