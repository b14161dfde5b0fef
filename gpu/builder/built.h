/* The inside of a scene, for the builder and the engine. */
#pragma once

#include "gpu/builder/solids.h"
#include "gpu/builder/tags.h"
#include "gpu/scene.h"

struct volume_info {
    double placements;
    uint32_t depth;     /* 1 without daughters */
    struct vec3 middle; /* of its daughters, or else of its solid */
    double radius;      /* of its solid, about the middle */
    double content_radius;
    uint32_t draw_run;    /* that draws it on its own */
    uint32_t draw_height; /* the levels of nodes from there down; 0 if it has no such run */
    bool holds_daughters; /* proved: none reaches outside it */
    bool has_no_overlaps; /* proved: nothing in it overlaps a sibling or reaches outside its mother */
};

struct scene {
    struct model *model;
    struct tables tables;
    struct arena arena;       /* of the nodes */
    struct solid *solids;     /* for each shape */
    struct volume_info *info; /* for each volume */
    ARRAY(struct assembly_member) members;
};

static inline const struct solid *scene_solid(const struct scene *scene, uint32_t volume)
{
    return &scene->solids[scene->model->volumes.items[volume].shape];
}

/* The record of a volume on its own. */
static inline uint32_t scene_top_record(const struct scene *scene, uint32_t volume)
{
    return (uint32_t)scene->model->placements.count + volume;
}

static inline uint32_t scene_record_volume(const struct scene *scene, uint32_t record)
{
    uint32_t placements = (uint32_t)scene->model->placements.count;
    return record < placements ? scene->model->placements.items[record].volume : record - placements;
}
