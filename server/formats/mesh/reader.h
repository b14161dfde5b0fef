/* What the files of this folder share. A format's reader gives polygons, each within an object. Those of one
 * object and one rule make a piece, and a file's pieces become the parts of the world. */
#pragma once

#include "gpu/model/materials.h"
#include "gpu/model/primitives.h"
#include "gpu/model/volumes.h"
#include "server/formats/mesh/meshes.h"
#include "server/formats/mesh/words.h"

/* docs/formats.md states these. */
enum {
    MESHES_MAX_VERTICES = 1 << 26, /* of one OBJ or PLY file */
    MESHES_MAX_PIECES = 1 << 18,
    MESHES_NAME_BYTES = 256,
    MESHES_HINT_BYTES = 512,
};
#define MESHES_MAX_COORDINATE 1e12 /* mm */

/* An entry of "parts", or the option `material`. */
struct meshes_rule {
    const char *file, *object; /* patterns; `object` may be NULL */
    const struct model_material *material;
    bool has_matched, has_taken; /* it takes what no earlier rule matches */
};

/* A rule whose `file` matches. */
struct meshes_match {
    uint32_t file, rule;
};

struct meshes_piece {
    struct model_definition definition; /* named by its rule and its name together */
    const char *name;
    uint32_t rule;
    struct model_mesh mesh;
};

struct meshes_part {
    uint32_t rule;
    struct model_logical *volume;
};

struct polygon_corner {
    struct point2 at;
    uint32_t before, after;
    bool is_cut;
};

struct meshes_reader {
    struct model_builder builder; /* its `at` is the file and line being read */
    double unit;                  /* mm */
    ARRAY(struct meshes_rule) rules;
    struct model_names materials;
    ARRAY(struct meshes_part) parts;
    size_t triangle_count, piece_count;
    bool has_thickness;

    /* Of the file being read. */
    enum meshes_format format;
    const struct meshes_match *matches;
    size_t match_count;
    char object[MESHES_NAME_BYTES], group[MESHES_NAME_BYTES];
    struct model_names pieces;
    struct meshes_piece *piece; /* NULL until the object has a polygon */
    ARRAY(struct vec3) vertices;

    /* Of the polygon being read. */
    ARRAY(struct vec3) corners;
    ARRAY(struct polygon_corner) ring;
    ARRAY(uint32_t) reflex;
};

/* Ends the build at the place being read, and gives false. */
#define MESHES_FAIL(reader, ...)                                                                             \
    model_stop(&(reader)->builder, ERROR_GEOMETRY, (reader)->builder.at, __VA_ARGS__)
#define MESHES_FAIL_LIMIT(reader, ...)                                                                       \
    model_stop(&(reader)->builder, ERROR_TOO_LARGE, (reader)->builder.at, __VA_ARGS__)

/* meshes.c */
/* Call meshes_finish() either way. */
bool meshes_begin(struct meshes_reader *reader, const struct upload *upload, struct error *err);
/* `kind` is that of the error for a unit that is no length. */
bool meshes_set_unit(struct meshes_reader *reader, const char *name, enum error_kind kind);
/* `matches` are this file's, in the order of their rules. */
bool meshes_read_file(struct meshes_reader *reader, const struct upload_file *file,
                      const struct meshes_match *matches, size_t count);
/* Places the parts, and frees the reader. */
struct model *meshes_finish(struct meshes_reader *reader);
/* Ends the build if the definition, which has ended, has a fault. */
bool meshes_is_sound(struct meshes_reader *reader, const struct model_definition *definition);
/* False, with the build stopped, once the load is cancelled. */
bool meshes_proceed(struct meshes_reader *reader);

/* pieces.c */
/* `name` is the reader's `object` or `group`. */
void meshes_set_name(struct meshes_reader *reader, char *name, struct word word);
/* Turns the pieces of the file into parts, unless the build has stopped, and frees them. */
bool meshes_end_file(struct meshes_reader *reader);
/* The mesh that the current object's polygons go into. NULL if the build has stopped. */
struct model_mesh *meshes_current_mesh(struct meshes_reader *reader);

/* polygon.c */
/* `words` is for the line. */
bool meshes_read_number(struct meshes_reader *reader, const struct words *words, struct word word,
                        double *value);
/* Scales a point of the file to mm. False, with no error, if it is out of range. */
bool meshes_scale(const struct meshes_reader *reader, struct vec3 *point);
/* Reads three numbers of this line, and scales them. */
bool meshes_read_point(struct meshes_reader *reader, struct words *words, struct vec3 *point);
bool meshes_add_vertex(struct meshes_reader *reader, struct vec3 point);
bool meshes_add_corner(struct meshes_reader *reader, struct vec3 point);
/* Triangulates the corners that were added, and clears them. Fewer than three give nothing. */
bool meshes_end_polygon(struct meshes_reader *reader);

/* materials.c */
struct json_t;
/* A material that was defined, or a G4_ one. `where` leads the error, which is of this `kind`. */
const struct model_material *meshes_find_material(struct meshes_reader *reader, const char *name,
                                                  const char *where, enum error_kind kind);
/* The "materials" of parts.json. */
bool parts_define_materials(struct meshes_reader *reader, struct json_t *materials);

/* parts.c */
/* `keys` ends with NULL. */
bool parts_check_keys(struct meshes_reader *reader, struct json_t *object, const char *where,
                      const char *const *keys);

/* patterns.c */
typedef ARRAY(struct meshes_match) meshes_matches;
/* Sorted by file, then by rule. A rule that matches no file ends the build, as does a mesh without a rule. */
bool parts_match_files(struct meshes_reader *reader, const struct upload *upload, meshes_matches *matches);
/* Counts its work. `flags` are those of fnmatch(). */
bool parts_pattern_matches(struct meshes_reader *reader, const char *pattern, const char *text, int flags);

/* The formats. */
bool stl_recognise_text(const char *bytes, size_t size);
bool stl_recognise_damaged_binary(const char *bytes, size_t size);
bool stl_read(struct meshes_reader *reader, const char *bytes, size_t size);
bool obj_recognise(const char *bytes, size_t size);
bool obj_read(struct meshes_reader *reader, const char *bytes, size_t size);
bool ply_recognise(const char *bytes, size_t size);
bool ply_read(struct meshes_reader *reader, const char *bytes, size_t size);
