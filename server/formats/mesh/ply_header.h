/* What the header of a PLY file declares. */
#pragma once

#include "server/formats/mesh/reader.h"

enum { PLY_MAX_DECLARATIONS = 4096 }; /* of elements and properties together */

struct ply_type {
    const char *names[2];
    size_t size;
    bool is_float, is_signed;
};

enum ply_role { PLY_X, PLY_Y, PLY_Z, PLY_CORNERS, PLY_SKIPPED };

struct ply_property {
    const struct ply_type *type, *count_type; /* only a list has the second */
    enum ply_role role;
};

enum ply_content { PLY_OTHER, PLY_VERTICES, PLY_FACES, PLY_STRIPS };

struct ply_element {
    struct word name;
    long line;
    enum ply_content content;
    double count;
    size_t first_property, property_count;
    unsigned roles; /* a bit for each that its properties have */
};

enum ply_encoding { PLY_UNSTATED, PLY_TEXT, PLY_LITTLE_ENDIAN, PLY_BIG_ENDIAN };

/* Starts zeroed; its owner frees both arrays. */
struct ply_header {
    enum ply_encoding encoding;
    ARRAY(struct ply_element) elements;
    ARRAY(struct ply_property) properties;
};

/* Leaves `words` at the data. */
bool ply_read_header(struct meshes_reader *reader, struct words *words, struct ply_header *header);
