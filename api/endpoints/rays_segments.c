/* The segments of POST /rays, as a .npz. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/encode/npy.h"
#include "api/encode/text.h"
#include "api/endpoints/rays.h"

enum { SEGMENT_BYTES = 2 * sizeof(double) + 2 * sizeof(uint16_t) }; /* in the reply, with few volumes */
enum { OFFSETS, FROM, TO, MATERIAL, VOLUME, MATERIALS, VOLUMES, MEMBERS };

struct name_table {
    const char **names;
    size_t count, letters; /* of the longest */
    char dtype[24];
};

struct listing {
    struct request_context *context;
    const struct model *model;
    size_t rows;
    struct ray_segments segments;
    int32_t *places;             /* for each principal volume that was met, its place in the table */
    struct name_table tables[2]; /* all materials, and the volumes that were met */
};

static bool admit(void *owner, size_t total, size_t extra, struct error *err)
{
    const struct listing *listing = owner;
    if (total * SEGMENT_BYTES + listing->rows * sizeof(int64_t) > RAYS_MAX_REPLY_BYTES)
        return error_set(err, ERROR_TOO_LARGE,
                         "the segments would take more than %d bytes, the limit; send fewer rows at a time",
                         RAYS_MAX_REPLY_BYTES);
    return endpoint_reserve(listing->context,
                            extra * (sizeof(struct ray_segment) + SEGMENT_BYTES + sizeof(double)), err);
}

/* Writes UTF-32, unless `letters` is NULL, and returns how many there are. */
static size_t spell(const char *name, uint32_t *letters)
{
    size_t count = 0;
    for (; *name; count++) {
        uint32_t code;
        size_t length = text_utf8_decode(name, &code);
        if (letters)
            letters[count] = length ? code : 0xfffd;
        name += length ? length : 1;
    }
    return count;
}

static void add_name(struct name_table *table, const char *name)
{
    size_t letters = spell(name, NULL);
    table->letters = letters > table->letters ? letters : table->letters;
    table->names[table->count++] = name;
}

static struct npy_shape shape_of_names(struct name_table *table)
{
    table->letters += table->letters == 0;
    snprintf(table->dtype, sizeof table->dtype, "<U%zu", table->letters);
    return (struct npy_shape){table->dtype, table->letters * sizeof(uint32_t), 1, {table->count}};
}

static void list_names(struct listing *listing)
{
    const struct model *model = listing->model;
    for (size_t i = 0; i < model_named_materials(model); i++)
        add_name(&listing->tables[0], model->materials.items[i].name);
    for (size_t i = 0; i < listing->segments.list.count; i++)
        listing->places[model->volumes.items[listing->segments.list.items[i].volume].principal] = 1;
    for (size_t i = 0; i < model->volumes.count; i++)
        if (listing->places[i]) {
            listing->places[i] = (int32_t)listing->tables[1].count;
            add_name(&listing->tables[1], model->volumes.items[i].name);
        }
}

static void fill_names(const void *context, size_t member, void *items)
{
    const struct name_table *table = &((const struct listing *)context)->tables[member - MATERIALS];
    for (size_t i = 0; i < table->count; i++)
        spell(table->names[i], (uint32_t *)items + i * table->letters);
}

static void fill_offsets(const void *context, size_t member, void *items)
{
    const struct listing *listing = context;
    int64_t *offsets = items;
    (void)member;
    for (size_t row = 0; row < listing->rows; row++)
        offsets[row + 1] = offsets[row] + listing->segments.counts[row];
}

static bool has_many_volumes(const struct listing *listing)
{
    return listing->tables[1].count > UINT16_MAX;
}

static void fill_segments(const void *context, size_t member, void *items)
{
    const struct listing *listing = context;
    const struct ray_segments *segments = &listing->segments;
    size_t at = 0;
    for (size_t row = 0; row < listing->rows; row++)
        for (size_t i = 0; i < segments->counts[row]; i++) {
            const struct ray_segment *segment = &segments->list.items[segments->firsts[row] + i];
            const struct volume *volume = &listing->model->volumes.items[segment->volume];
            if (member == FROM || member == TO)
                ((double *)items)[at++] = member == FROM ? segment->from : segment->to;
            else if (member == MATERIAL)
                ((uint16_t *)items)[at++] = (uint16_t)volume->material;
            else if (has_many_volumes(listing))
                ((int32_t *)items)[at++] = listing->places[volume->principal];
            else
                ((uint16_t *)items)[at++] = (uint16_t)listing->places[volume->principal];
        }
}

static bool write_npz(struct listing *listing, struct error *err)
{
    list_names(listing);
    size_t count = listing->segments.list.count;
    struct npy_shape ends = {"<f8", sizeof(double), 1, {count}},
                     indices = {"<u2", sizeof(uint16_t), 1, {count}},
                     wide = {"<i4", sizeof(int32_t), 1, {count}};
    const struct npz_member members[MEMBERS] = {
        [OFFSETS] = {"offsets.npy", {"<i8", sizeof(int64_t), 1, {listing->rows + 1}}, fill_offsets},
        [FROM] = {"from.npy", ends, fill_segments},
        [TO] = {"to.npy", ends, fill_segments},
        [MATERIAL] = {"material.npy", indices, fill_segments},
        [VOLUME] = {"volume.npy", has_many_volumes(listing) ? wide : indices, fill_segments},
        [MATERIALS] = {"materials.npy", shape_of_names(&listing->tables[0]), fill_names},
        [VOLUMES] = {"volumes.npy", shape_of_names(&listing->tables[1]), fill_names},
    };
    size_t names = npy_data_bytes(&members[MATERIALS].shape) + npy_data_bytes(&members[VOLUMES].shape);
    size_t extra =
        (names + npy_data_bytes(&members[VOLUME].shape) - npy_data_bytes(&indices)) / SEGMENT_BYTES;
    return admit(listing, count + extra, extra, err) &&
           npz_output(listing->context->response, members, MEMBERS, listing, err);
}

bool rays_output_segments(struct request_context *context, struct rays *rays, size_t count, struct error *err)
{
    const struct model *model = context->filter.sides[0].model;
    struct arena *arena = &context->filter.arena;
    if (!endpoint_reserve(context, count * (sizeof(uint32_t) + 3 * sizeof(size_t)), err))
        return false;
    struct listing listing = {
        .context = context,
        .model = model,
        .rows = count,
        .segments = {.admit = admit,
                     .owner = &listing,
                     .counts = arena_take(arena, count + 1, sizeof(uint32_t)),
                     .firsts = arena_take(arena, count + 1, sizeof(size_t))},
        .places = arena_take(arena, model->volumes.count, sizeof(int32_t)),
        .tables = {{.names = arena_take(arena, model->materials.count, sizeof(char *))},
                   {.names = arena_take(arena, model->volumes.count, sizeof(char *))}},
    };
    if (!listing.segments.counts || !listing.segments.firsts || !listing.places || !listing.tables[0].names ||
        !listing.tables[1].names)
        return error_no_memory(err);
    bool ok = rays_list(rays, &listing.segments) && write_npz(&listing, err);
    free(listing.segments.list.items);
    return ok;
}
