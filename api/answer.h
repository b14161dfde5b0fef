/* A question about a geometry and its encoded answer. The daemon and the command line both come here. */
#pragma once

#include <jansson.h>

#include "gpu/engine.h"

/* Decoded text, in the order given, with duplicates. `value` is NULL for a bare key. */
struct parameter {
    const char *key, *value;
};

/* What the answers look up in a scene: its names, and where its detector is. Build one with each scene, which
 * must outlive it. Safe from any thread. */
struct catalog *catalog_build(const struct scene *scene, struct error *err);
/* Accepts NULL. */
void catalog_free(struct catalog *catalog);

struct geometry {
    const struct scene *scene;
    const struct catalog *catalog;
    const struct resident *resident; /* may be NULL unless the topic needs the engine */
};

struct question {
    const struct topic *topic;
    const struct parameter *parameters;
    size_t parameter_count;
    struct geometry geometry;
    const struct geometry *minus; /* what the caller found for the `minus` parameter, or NULL */
    struct engine *engine;
    size_t max_pixels;
    unsigned threads; /* for work on the host; 0 for all cores */
    /* Called before the answer's large buffers are allocated; false, with `err` set, refuses. May be NULL. */
    bool (*reserve)(void *context, size_t bytes, struct error *err);
    void *reserve_context;
    struct progress progress;
};

struct header {
    const char *name;
    char *value; /* printable ASCII */
};

/* Starts zeroed. */
struct answer {
    const char *content_type;
    void *body; /* from malloc(); a caller that takes it leaves NULL */
    size_t size;
    ARRAY(struct header) headers; /* X-Xray-* and the like; not ETag or Server-Timing */
    struct timing timing;
    double encode_ms;
    bool found_overlaps;
};

struct inquiry;

/* One route under a geometry: render, ray, budget, slice, volumes, materials or overlaps. */
struct topic {
    const char *name;
    bool needs_engine;               /* and so a resident scene */
    bool heavy;                      /* it belongs in the render queue */
    bool compares;                   /* it takes `minus` */
    bool makes_images;               /* else it has format=text */
    const struct rule *const *rules; /* the tables of its parameters, and then NULL */
    bool (*work)(struct inquiry *inquiry, struct error *err);
};

/* NULL if there is none of that name. */
const struct topic *topic_find(const char *name);
/* For a name that is none, as nearest_hint(). */
const char *topic_hint(const char *name, char *text, size_t size);
/* The same question to the same release and back end gets the same bytes. Free the answer on failure too. */
bool answer_question(const struct question *question, struct answer *answer, struct error *err);
void answer_free(struct answer *answer);

/* What a geometry's description says of its content: volumes, placements, bounds, warnings and more. */
json_t *describe_scene(const struct scene *scene);
/* A JSON string of any bytes: what is not UTF-8 becomes U+FFFD. */
json_t *json_text(const char *text);
