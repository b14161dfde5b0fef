/* Sorts a file's polygons by object and rule, and makes a volume of each body. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "server/formats/mesh/reader.h"

void meshes_set_name(struct meshes_reader *reader, char *name, struct word word)
{
    size_t length = word.length < MESHES_NAME_BYTES ? word.length : MESHES_NAME_BYTES - 1;
    memcpy(name, word.text, length);
    name[length] = '\0';
    reader->piece = NULL;
}

static bool names_match(struct meshes_reader *reader, const char *pattern, const char *name)
{
    return *name && (strcmp(pattern, name) == 0 || parts_pattern_matches(reader, pattern, name, 0));
}

/* What a rule calls the current object: "" for the file's own name, or NULL if it does not match. */
static const char *name_under(struct meshes_reader *reader, const struct meshes_rule *rule)
{
    if (!rule->object)
        return reader->format != MESHES_OBJ ? "" : *reader->object ? reader->object : reader->group;
    if (names_match(reader, rule->object, reader->object))
        return reader->object;
    return names_match(reader, rule->object, reader->group) ? reader->group : NULL;
}

static struct meshes_piece *find_piece(struct meshes_reader *reader, uint32_t rule, const char *name)
{
    struct model_builder *builder = &reader->builder;
    char key[MESHES_NAME_BYTES + sizeof "4294967295 "];
    snprintf(key, sizeof key, "%u %s", rule, name);
    struct meshes_piece *piece = model_names_get(&reader->pieces, key);
    if (piece)
        return piece;
    if (reader->piece_count++ == MESHES_MAX_PIECES) {
        MESHES_FAIL_LIMIT(reader, "more than the limit of %d objects", MESHES_MAX_PIECES);
        return NULL;
    }
    const char *kept = model_keep_string(builder, key);
    piece = model_keep(builder, NULL, 1, sizeof *piece);
    if (!kept || !piece)
        return NULL;
    *piece = (struct meshes_piece){{kept, builder->at, NULL}, .name = strchr(kept, ' ') + 1, .rule = rule};
    return model_allocated(builder, model_names_put(&reader->pieces, &piece->definition)) ? piece : NULL;
}

static void choose_piece(struct meshes_reader *reader)
{
    for (size_t i = 0; i < reader->match_count && model_count_steps(&reader->builder, 1); i++) {
        struct meshes_rule *rule = &reader->rules.items[reader->matches[i].rule];
        const char *name = name_under(reader, rule);
        rule->has_matched |= name != NULL;
        if (name && !reader->piece) {
            rule->has_taken = true;
            reader->piece = find_piece(reader, reader->matches[i].rule, name);
        }
    }
    const char *name = *reader->object ? reader->object : reader->group;
    if (reader->piece || reader->builder.stopped)
        return;
    if (*name)
        MESHES_FAIL(reader, "no entry of \"parts\" matches the object \"%s\", so it has no material", name);
    else
        MESHES_FAIL(reader,
                    "these faces are in no object, but each entry of \"parts\" for this file names one");
}

struct model_mesh *meshes_current_mesh(struct meshes_reader *reader)
{
    if (!reader->piece)
        choose_piece(reader);
    return reader->piece && !reader->builder.stopped ? &reader->piece->mesh : NULL;
}

/* The object's name, or the file's without folder and ending. What a request's list of names could not spell
 * becomes "_". */
static void write_name(const char *object, const char *path, char name[MESHES_NAME_BYTES])
{
    snprintf(name, MESHES_NAME_BYTES, "%s", *object ? object : basename(path));
    char *dot = *object ? NULL : strrchr(name, '.');
    if (dot && dot > name)
        *dot = '\0';
    for (char *at = name; *at;) {
        utf8proc_int32_t point;
        utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)at, -1, &point);
        if (length < 0 || point < ' ' || point == ',' || point == '*')
            *at++ = '_';
        else
            at += length;
    }
}

static bool add_part(struct meshes_reader *reader, struct meshes_piece *piece)
{
    struct model_builder *builder = &reader->builder;
    struct source source = piece->definition.source;
    char name[MESHES_NAME_BYTES];
    write_name(piece->name, source.file, name);
    struct shape shape = {.type = "tessellated"};
    struct model_solid *solid = model_define(builder, MODEL_SITE("mesh", source), name, sizeof *solid);
    if (!solid)
        return false;
    shape_make_mesh(builder, MODEL_SITE("mesh", source), &shape, &piece->mesh);
    mesh_free(&piece->mesh);
    reader->has_thickness |= shape.kind == SHAPE_MESH;
    model_add_solid(builder, solid, &shape);
    model_end_definition(builder, &solid->definition);
    if (!meshes_is_sound(reader, &solid->definition))
        return false;

    struct model_logical *volume = model_define(builder, MODEL_SITE("volume", source), name, sizeof *volume);
    if (!volume)
        return false;
    volume->solid = model_refer_to(&solid->definition, source);
    volume->material = model_refer_to(&reader->rules.items[piece->rule].material->definition, source);
    struct model_open_volume open = {0};
    model_begin_volume(builder, &open, volume);
    model_end_volume(builder, &open);
    return meshes_is_sound(reader, &volume->definition) &&
           model_allocated(builder, ARRAY_PUSH(reader->parts, (struct meshes_part){piece->rule, volume}));
}

/* Whether some edge has an odd number of triangles, whichever way they are wound. */
static bool is_open(struct meshes_reader *reader, const struct model_mesh *mesh)
{
    struct mesh_edges edges = {0};
    bool ok = model_allocated(&reader->builder, mesh_list_edges(&edges, mesh)), open = false;
    for (size_t first = 0, end; ok && !open && first < edges.count; first = end) {
        end = mesh_next_edge(&edges, first);
        open = (end - first) % 2 == 1;
    }
    free(edges.sides);
    return open;
}

static bool move_triangles(struct model_mesh *from, struct model_mesh *to)
{
    const struct vec3 *vertices = from->vertices.items;
    for (size_t i = 0; i < from->triangles.count; i++) {
        const uint32_t *corners = from->triangles.items[i].corners;
        if (!mesh_add(to, vertices[corners[0]], vertices[corners[1]], vertices[corners[2]]))
            return false;
    }
    mesh_free(from);
    return true;
}

/* Many programs write each face of a body as an object or a group. So the open pieces of one rule are joined,
 * and named after the file. Those that go into another are left with no name. */
static void join_open_pieces(struct meshes_reader *reader)
{
    struct meshes_piece **first_open =
        (struct meshes_piece **)calloc(reader->rules.count, sizeof *first_open);
    model_allocated(&reader->builder, first_open != NULL);
    for (size_t i = 0; first_open && i < reader->pieces.all.count && !reader->builder.stopped; i++) {
        struct meshes_piece *piece = (struct meshes_piece *)reader->pieces.all.items[i];
        struct meshes_piece *first = first_open[piece->rule];
        if (!is_open(reader, &piece->mesh))
            continue;
        if (first) {
            model_allocated(&reader->builder, move_triangles(&piece->mesh, &first->mesh));
            first->name = "";
            piece->name = NULL;
        } else {
            first_open[piece->rule] = piece;
        }
    }
    free((void *)first_open);
}

bool meshes_end_file(struct meshes_reader *reader)
{
    if (!reader->builder.stopped && reader->pieces.all.count > 1)
        join_open_pieces(reader);
    for (size_t i = 0; i < reader->pieces.all.count; i++) {
        struct meshes_piece *piece = (struct meshes_piece *)reader->pieces.all.items[i];
        if (!reader->builder.stopped && piece->name)
            add_part(reader, piece);
        mesh_free(&piece->mesh);
    }
    model_names_free(&reader->pieces);
    reader->pieces = (struct model_names){0};
    reader->piece = NULL;
    reader->object[0] = reader->group[0] = '\0';
    return !reader->builder.stopped;
}
