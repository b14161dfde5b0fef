/* Takes a file's points and polygons, and triangulates the concave ones by ear clipping. */
#include <string.h>

#include "server/formats/mesh/reader.h"

bool meshes_read_number(struct meshes_reader *reader, const struct words *words, struct word word,
                        double *value)
{
    if (word_to_number(word, value))
        return true;
    reader->builder.at.line = words->line;
    if (words->at == words->end)
        return MESHES_FAIL(reader, "the file ends where a number should be; is it cut short?");
    if (word.length == 0)
        return MESHES_FAIL(reader, "a vertex needs three numbers");
    return MESHES_FAIL(reader, "\"%.*s\" is not a number%s", WORD_SHOWN(word),
                       memchr(word.text, ',', word.length) ? "; write decimal points, and no commas" : "");
}

bool meshes_scale(const struct meshes_reader *reader, struct vec3 *point)
{
    *point = vec3_scale(*point, reader->unit);
    return fabs(point->x) <= MESHES_MAX_COORDINATE && fabs(point->y) <= MESHES_MAX_COORDINATE &&
           fabs(point->z) <= MESHES_MAX_COORDINATE;
}

bool meshes_read_point(struct meshes_reader *reader, struct words *words, struct vec3 *point)
{
    if (!meshes_read_number(reader, words, words_next_in_line(words), &point->x) ||
        !meshes_read_number(reader, words, words_next_in_line(words), &point->y) ||
        !meshes_read_number(reader, words, words_next_in_line(words), &point->z))
        return false;
    reader->builder.at.line = words->line;
    return meshes_scale(reader, point) ||
           MESHES_FAIL(reader, "the vertex (%g, %g, %g) mm is past the limit of %g mm", point->x, point->y,
                       point->z, MESHES_MAX_COORDINATE);
}

bool meshes_add_vertex(struct meshes_reader *reader, struct vec3 point)
{
    if (reader->vertices.count == MESHES_MAX_VERTICES)
        return MESHES_FAIL_LIMIT(reader, "more than the limit of %d vertices", MESHES_MAX_VERTICES);
    return model_allocated(&reader->builder, ARRAY_PUSH(reader->vertices, point));
}

bool meshes_add_corner(struct meshes_reader *reader, struct vec3 point)
{
    if (reader->corners.count == MODEL_MAX_POLYGON_POINTS)
        return MESHES_FAIL_LIMIT(reader, "a face has more than the limit of %d corners",
                                 MODEL_MAX_POLYGON_POINTS);
    return ARRAY_PUSH(reader->corners, point) || model_allocated(&reader->builder, false);
}

/* Twice the area: positive if they go anticlockwise. */
static double turn(struct point2 a, struct point2 b, struct point2 c)
{
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static bool is_convex(const struct polygon_corner *ring, uint32_t i)
{
    return turn(ring[ring[i].before].at, ring[i].at, ring[ring[i].after].at) > 0;
}

/* Projects the polygon along the axis nearest to its normal (Newell's), so that it goes anticlockwise. */
static void project(struct meshes_reader *reader)
{
    const struct vec3 *corners = reader->corners.items;
    uint32_t count = (uint32_t)reader->corners.count;
    struct vec3 n = {0};
    for (uint32_t i = 2; i < count; i++)
        n = vec3_add(n, vec3_cross(vec3_sub(corners[i - 1], corners[0]), vec3_sub(corners[i], corners[0])));
    double most = max_of(fabs(n.x), max_of(fabs(n.y), fabs(n.z)));
    for (uint32_t i = 0; i < count; i++) {
        struct vec3 p = corners[i];
        struct point2 at = {p.x, n.z < 0 ? -p.y : p.y};
        if (fabs(n.x) == most)
            at = (struct point2){p.y, n.x < 0 ? -p.z : p.z};
        else if (fabs(n.y) == most)
            at = (struct point2){p.z, n.y < 0 ? -p.x : p.x};
        reader->ring.items[i] = (struct polygon_corner){at, (i + count - 1) % count, (i + 1) % count, false};
    }
    reader->reflex.count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!is_convex(reader->ring.items, i))
            reader->reflex.items[reader->reflex.count++] = i;
}

static bool coincide(struct point2 a, struct point2 b)
{
    return a.x == b.x && a.y == b.y;
}

/* A polygon with a hole goes twice through the ends of the cut that leads to it. */
static bool is_ear(const struct meshes_reader *reader, uint32_t i)
{
    const struct polygon_corner *ring = reader->ring.items;
    struct point2 a = ring[ring[i].before].at, b = ring[i].at, c = ring[ring[i].after].at;
    if (!is_convex(ring, i))
        return coincide(a, b) || coincide(b, c) || coincide(c, a);
    for (size_t k = 0; k < reader->reflex.count; k++) {
        const struct polygon_corner *other = &ring[reader->reflex.items[k]];
        struct point2 p = other->at;
        if (!other->is_cut && turn(a, b, p) >= 0 && turn(b, c, p) >= 0 && turn(c, a, p) >= 0 &&
            !coincide(p, a) && !coincide(p, b) && !coincide(p, c))
            return false;
    }
    return true;
}

/* Where no ear is left, the rest becomes a fan, in which triangles of opposite winding cancel. */
static bool clip_ears(struct meshes_reader *reader, struct model_mesh *mesh)
{
    struct model_builder *builder = &reader->builder;
    size_t left = reader->corners.count;
    if (!model_allocated(builder, ARRAY_RESERVE(reader->ring, left) && ARRAY_RESERVE(reader->reflex, left)))
        return false;
    project(reader);
    const struct vec3 *corners = reader->corners.items;
    struct polygon_corner *ring = reader->ring.items;
    bool has_no_ear = false;
    for (uint32_t i = 0, tried = 0; left >= 3; i = ring[i].after) {
        has_no_ear |= tried++ == left;
        if (!model_count_steps(builder, 1 + reader->reflex.count) || !meshes_proceed(reader))
            return false;
        if (!has_no_ear && !is_ear(reader, i))
            continue;
        uint32_t before = ring[i].before, after = ring[i].after;
        if (!model_allocated(builder, mesh_add(mesh, corners[before], corners[i], corners[after])))
            return false;
        ring[before].after = after;
        ring[after].before = before;
        ring[i].is_cut = true;
        left--;
        tried = 0;
        /* Passing over a corner gives shorter triangles than a fan would. */
        if (!has_no_ear)
            i = after;
    }
    return true;
}

bool meshes_end_polygon(struct meshes_reader *reader)
{
    size_t count = reader->corners.count;
    const struct vec3 *corners = reader->corners.items;
    bool ok = true;
    if (count >= 3) {
        reader->triangle_count += count - 2;
        if (reader->triangle_count > MODEL_MAX_TRIANGLES)
            return MESHES_FAIL_LIMIT(reader, "more than the limit of %d triangles", MODEL_MAX_TRIANGLES);
        struct model_mesh *mesh = meshes_current_mesh(reader);
        if (!mesh)
            return false;
        if (count > 4)
            ok = clip_ears(reader, mesh);
        else
            ok = model_allocated(&reader->builder, count == 3
                                                       ? mesh_add(mesh, corners[0], corners[1], corners[2])
                                                       : mesh_add_quadrangle(mesh, corners));
    }
    reader->corners.count = 0;
    return ok && meshes_proceed(reader);
}
