/* What to trace: which rays, through what, and what to add up. Lengths are mm and angles degrees. */
#pragma once

#include <stdint.h>

#include "gpu/base/affine.h"
#include "gpu/base/memory.h"

enum projection {
    PROJECTION_PARALLEL,  /* along w, through origin + a u + b v; range from that plane */
    PROJECTION_CONE,      /* from source through origin + a u + b v; range from source */
    PROJECTION_ETA_PHI,   /* outwards from origin; a is eta, b is phi */
    PROJECTION_THETA_PHI, /* a is theta */
    PROJECTION_COS_PHI,   /* a is cos(theta) */
};

/* Whether the window's coordinates are angles about the origin, and not lengths in a plane. */
HOST_DEVICE bool projection_is_outward(enum projection projection)
{
    return projection == PROJECTION_ETA_PHI || projection == PROJECTION_THETA_PHI ||
           projection == PROJECTION_COS_PHI;
}

/* Who gets an interval that several volumes hold. */
enum overlap_rule {
    OVERLAP_PLACED, /* the sibling placed first; a daughter counts only inside its mother */
    OVERLAP_GEANT4, /* as Geant4's navigator finds them, one after another (gpu/trace/navigator.h) */
};

struct camera {
    enum projection projection;
    struct vec3 origin, u, v, w, source; /* u, v and w are orthonormal */
    double window[4];                    /* amin, amax, bmin, bmax: the outer edges */
    double near, far;                    /* may be infinite */
    uint32_t width, height;              /* row 0 is at bmax */
};

enum { TAG_NONE = 0, TAG_SHOWN = 0x8000, TAG_HIDDEN = 0xffff };

/* A volume of a scene, in its own frame, and what counts in it. */
struct selection {
    const struct resident *resident;
    uint32_t volume;
    const double *weights; /* for each material: what a mm of it adds. Finite and not negative */
    /* NULL, or for each tag index (scene_tag_count()): TAG_NONE; TAG_HIDDEN, so that it and all in it count
     * 0; or its part in a tally. */
    const uint16_t *tags;
    uint16_t shown; /* 0, or TAG_SHOWN: then only volumes whose tag has that bit count, with all in them */
    enum overlap_rule overlap;
    double within_r, within_z; /* only this cylinder about the z axis counts; INFINITY for no limit */
};

/* Called between launches, on the thread that made the request, with the share done. False cancels. */
struct progress {
    bool (*proceed)(void *context, double done); /* may be NULL */
    void *context;
};

struct timing {
    double queue_ms; /* waiting for a slot */
    double trace_ms; /* from the first kernel to the end of the last */
};

enum measure {
    MEASURE_SUM,          /* of weight times length */
    MEASURE_TRANSMISSION, /* exp(-sum) */
    MEASURE_STEPS,        /* intervals in one placed volume, as probe_ray() lists them, of weight above 0 */
    MEASURE_POINT,        /* the weight at the start of the range (`near`); 0 outside the volume */
};

enum tone_scale { TONE_AUTOMATIC, TONE_LINEAR, TONE_LOG };

/* How values become the quantised pixels of a picture: `low` and less is 0, and `high` and more is the top.
 */
struct tone {
    unsigned bits; /* 8 or 16; 0 leaves the values as float32 */
    enum tone_scale scale;
    bool has_limits; /* else they are found from the image: symmetric and linear for a difference */
    double low, high;
};

enum { IMAGE_MAX_SAMPLES = 16 };

struct image_job {
    struct camera camera;
    struct selection selection;
    const struct selection *minus; /* NULL, or what to subtract, on the same rays */
    enum measure measure;
    unsigned samples; /* a pixel is the mean of samples x samples rays; at least 1 */
    struct tone tone;
    struct progress progress;
};

/* Of the overlaps that a job's rays met, the one with the most at stake. */
struct overlap_hint {
    bool found;
    uint32_t bin, column, row; /* of the ray; an image has only bin 0 */
    uint32_t volumes[2]; /* a sibling and one placed before it, or a daughter and the mother it leaves */
    struct vec3 point;   /* in the selection's frame */
    double stake;        /* how much that ray's value depends on which of the two gets what both claim */
};

struct image_result {
    struct tone tone; /* with the scale and limits that were used */
    struct overlap_hint overlap;
    struct timing timing;
};

enum { TALLY_MAX_CELLS = 1 << 21 }; /* bins times parts */

enum tally_split {
    TALLY_BY_MATERIAL,      /* a part for each material */
    TALLY_BY_INNERMOST_TAG, /* the tag of the nearest tagged volume around; part 0 where there is none */
    TALLY_BY_OUTERMOST_TAG, /* of the furthest */
};

/* The window is cut into equal bins along one axis. Each bin is traced as an image of the camera's width
 * and height, with its rays staggered within their pixels, and gives the mean over them for each part. */
struct tally_job {
    struct camera camera;
    struct selection selection;
    bool bins_along_b; /* bin 0 is at the low edge either way */
    uint32_t bins, parts;
    enum tally_split split;
    struct progress progress;
    /* Further results, each of which may be NULL. */
    struct overlap_hint *overlap;
    double
        *stakes; /* for each bin, an estimate of the mean over its rays of what all overlaps put at stake */
};
