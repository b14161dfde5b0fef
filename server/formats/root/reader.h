/* What the files that turn TGeo objects into a model share. Only what the world needs is read, so the first
 * fault ends the build. */
#pragma once

#include "gpu/model/materials.h"
#include "gpu/model/primitives.h"
#include "gpu/model/volumes.h"
#include "server/formats/root/object.h"

#define ROOT_DEGREE (PI / 180)

/* What has been made of each object, in an open-addressing hash table. Starts zeroed; its owner frees
 * `slots`. */
struct root_memo {
    struct root_memo_slot *slots;
    size_t count, slot_count;
};

struct root_node {
    struct root_volume *volume;
    const char *name;
    struct affine to_mother; /* in the file's unit */
    int32_t copy;
    bool is_many, is_cell;
};

/* A TGeoVolume, as the file has it. */
struct root_volume {
    const char *name;
    uint32_t tag, shape;                   /* tags */
    const struct model_material *material; /* NULL in an assembly */
    struct root_node *nodes;
    size_t node_count;
    struct root_placing *placing; /* for placements.c */
};

struct root_reader {
    struct model_builder *builder;
    const struct root_stream *stream;
    double unit;                         /* mm; known once the tree is read */
    ARRAY(struct root_volume *) volumes; /* breadth first, from the world */
    struct root_memo volume_memo, material_memo, solid_memo;
    size_t node_count;
    double half_space_shapes;
    /* How many materials have an fRadLen in mm, and how many have another. */
    size_t materials_in_mm, other_materials;
};

/* reader.c */

/* NULL if there is nothing for the tag. */
void *root_memo_get(const struct root_memo *memo, uint32_t tag);
/* A zeroed record for a tag that has none, which lasts as long as the builder. NULL if the build has stopped.
 */
void *root_memo_add(struct root_reader *reader, struct root_memo *memo, uint32_t tag, size_t size);
/* An object's name as text that a request can give: "_" stands for a control character, and for a byte that
 * is not UTF-8. */
const char *root_name_of(const struct root_reader *reader, const struct root_object *object,
                         char name[ROOT_MAX_NAME_BYTES + 1]);
/* Ends a definition, and leaves its fault pending. False if the builder has failed. */
bool root_end_definition(struct root_reader *reader, struct model_definition *definition);

/* For a message about the builder's owner. */
static inline struct model_site root_site(const struct root_reader *reader)
{
    return MODEL_SITE(NULL, reader->builder->at);
}

/* A number that must be finite, and small enough for a length. */
double root_checked(struct root_reader *reader, double value, const char *member);
double root_real(struct root_reader *reader, const struct root_object *object, const char *member);
struct vec3 root_vector(struct root_reader *reader, const struct root_object *object, const char *member);

/* tree.c: reads the volumes and nodes under the record's manager or volume, and their materials. */
bool root_tree_read(struct root_reader *reader);

/* materials.c: the material of a TGeoMedium, which may be null. NULL if the builder has failed. */
const struct model_material *root_material_of(struct root_reader *reader, uint32_t medium,
                                              const char *volume);

/* matrices.c. Shifts are in the file's unit. */

/* Of a TGeoMatrix, which may be null. It is rigid, and perhaps a mirror, unless it is a TGeoScale. */
struct affine root_matrix(struct root_reader *reader, uint32_t tag);
/* Of a TGeoNodeMatrix or a TGeoNodeOffset: always rigid. */
struct affine root_matrix_of_node(struct root_reader *reader, const struct root_object *node);

/* shapes.c: fills a shape from an object that is made of no others, and sets the centre of a box. */
void root_shape_read(struct root_reader *reader, const struct root_object *object, struct shape *shape,
                     struct vec3 *centre);

/* solids.c: the solid of a volume's TGeoShape. NULL if the builder has failed. */
const struct model_solid *root_solid_of(struct root_reader *reader, const struct root_volume *volume);

/* placements.c: gives the builder every volume, and returns the world; or NULL, if the builder has failed. */
struct model_logical *root_place_all(struct root_reader *reader);
