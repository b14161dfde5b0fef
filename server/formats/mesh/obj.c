/* Wavefront OBJ: its vertices, faces, objects and groups. */
#include <string.h>

#include "server/formats/mesh/reader.h"

enum { SAMPLED_BYTES = 1 << 20 };

/* Statements about looks, and about what has no volume. */
static const char *const skipped[] = {
    "vt",        "vn",     "vp",    "s",    "usemtl", "mtllib", "l",        "p",        "mg",
    "usemap",    "maplib", "bevel", "lod",  "ctech",  "stech",  "c_interp", "d_interp", "shadow_obj",
    "trace_obj", "cstype", "deg",   "bmat", "step",   "curv",   "curv2",    "parm",     "trim",
    "hole",      "scrv",   "sp",    "end",  "con",    "vc"};

bool obj_recognise(const char *bytes, size_t size)
{
    struct words words = words_start(bytes, size < SAMPLED_BYTES ? size : SAMPLED_BYTES, true);
    struct word word = words_next(&words);
    for (; word_is(word, "o") || word_is(word, "g") || word_is_among(word, skipped, COUNT(skipped));
         word = words_next(&words))
        words_rest_of_line(&words);
    struct word x = words_next_in_line(&words);
    return word_is(word, "v") && x.length > 0 && strchr("+-.0123456789", x.text[0]);
}

/* "7", "7/2", "7//3" or "7/2/3". A negative number counts back from the latest vertex. */
static bool read_corner(struct meshes_reader *reader, struct word word)
{
    const char *slash = memchr(word.text, '/', word.length);
    struct word number = {word.text, slash ? (size_t)(slash - word.text) : word.length};
    double given, count = (double)reader->vertices.count;
    if (!word_to_number(number, &given) || given != floor(given))
        return MESHES_FAIL(reader, "a face has \"%.*s\" in place of a vertex's number", WORD_SHOWN(word));
    double index = given < 0 ? count + given : given - 1;
    if (index < 0 || index >= count)
        return MESHES_FAIL(reader, "a face uses vertex %.*s, but %zu come before it, numbered from 1",
                           WORD_SHOWN(number), reader->vertices.count);
    return meshes_add_corner(reader, reader->vertices.items[(size_t)index]);
}

static bool read_face(struct meshes_reader *reader, struct words *words)
{
    for (struct word word = words_next_in_line(words); word.length > 0; word = words_next_in_line(words))
        if (!read_corner(reader, word))
            return false;
    if (reader->corners.count < 3)
        return MESHES_FAIL(reader, "a face needs three vertices%s",
                           words->at == words->end ? "; is the file cut short?" : "");
    return meshes_end_polygon(reader);
}

/* A weight or a colour may follow. Anything else may be the next statement, whose line end was lost. */
static bool read_vertex(struct meshes_reader *reader, struct words *words)
{
    struct vec3 point;
    double extra;
    if (!meshes_read_point(reader, words, &point))
        return false;
    for (struct word word = words_next_in_line(words); word.length > 0; word = words_next_in_line(words))
        if (!meshes_read_number(reader, words, word, &extra))
            return false;
    return meshes_add_vertex(reader, point);
}

static bool read_statement(struct meshes_reader *reader, struct words *words, struct word keyword)
{
    if (word_is(keyword, "v"))
        return read_vertex(reader, words);
    if (word_is(keyword, "f") || word_is(keyword, "fo"))
        return read_face(reader, words);
    struct word rest = words_rest_of_line(words);
    if (word_is(keyword, "o")) {
        meshes_set_name(reader, reader->object, rest);
        reader->group[0] = '\0';
    } else if (word_is(keyword, "g")) {
        meshes_set_name(reader, reader->group, rest);
    } else if (word_is(keyword, "surf")) {
        return MESHES_FAIL(reader,
                           "free-form (NURBS) surfaces are not read; export the OBJ file as polygons");
    } else if (!word_is_among(keyword, skipped, COUNT(skipped))) {
        return MESHES_FAIL(reader, "\"%.*s\" is not a statement of OBJ", WORD_SHOWN(keyword));
    }
    return true;
}

bool obj_read(struct meshes_reader *reader, const char *bytes, size_t size)
{
    struct words words = words_start(bytes, size, true);
    for (struct word keyword = words_next(&words); keyword.length > 0; keyword = words_next(&words)) {
        reader->builder.at.line = words.line;
        if (!read_statement(reader, &words, keyword) || !meshes_proceed(reader))
            return false;
    }
    return true;
}
