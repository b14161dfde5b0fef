#include "server/loading.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/base/load_budget.h"
#include "server/formats/formats.h"

enum { SPARE_PLACE_BYTES = 64 << 20 }; /* the most that a step may hold on a spare place */

static bool proceed(void *context, size_t bytes, struct error *err)
{
    const struct loading *loading = context;
    return deadline_check(loading->deadline, err) && (!loading->ticket || bytes <= SPARE_PLACE_BYTES ||
                                                      admission_ticket_require_place(loading->ticket, err));
}

static void begin(struct loading *loading, struct load_budget *budget, size_t limit)
{
    *budget = (struct load_budget){.limit = limit, .proceed = proceed, .context = loading};
    load_budget_begin(budget);
}

static bool end(struct loading *loading, struct load_budget *budget, struct error *err)
{
    if (budget->peak > loading->peak_bytes)
        loading->peak_bytes = budget->peak;
    return load_budget_end(budget, err);
}

bool loading_pack(struct loading *loading, const char *path, const char *entry, size_t max_bytes,
                  struct formats_packed *packed, struct error *err)
{
    struct load_budget budget;
    begin(loading, &budget, loading->memory_limit + 2 * max_bytes); /* the files, and their tar */
    bool ok = formats_pack(path, entry, max_bytes, packed, err);
    return end(loading, &budget, err) && ok;
}

struct upload *loading_unpack(struct loading *loading, const void *bytes, size_t size,
                              const struct upload_options *options, size_t max_unpacked, struct error *err)
{
    struct load_budget budget;
    begin(loading, &budget, SIZE_MAX);
    struct upload *files = formats_open_with(bytes, size, options, max_unpacked, err);
    if (end(loading, &budget, err))
        return files;
    upload_free(files);
    return NULL;
}

bool loading_rewrap(struct loading *loading, const struct upload *files, struct rewrapped *rewrapped,
                    struct error *err)
{
    if (formats_fits_version_1(files) || strcmp(formats_name(files), "gdml") != 0)
        return true;
    struct load_budget budget;
    struct error ignored;
    begin(loading, &budget, SIZE_MAX);
    rewrapped->bytes = upload_pack(files, true, &rewrapped->size, &ignored);
    if (rewrapped->bytes)
        rewrapped->files = formats_open_with(rewrapped->bytes, rewrapped->size, upload_options(files),
                                             SIZE_MAX / 4, &ignored);
    if (!rewrapped->files || strcmp(upload_id(rewrapped->files), upload_id(files)) != 0)
        loading_rewrapped_free(rewrapped);
    return end(loading, &budget, err);
}

void loading_rewrapped_free(struct rewrapped *rewrapped)
{
    upload_free(rewrapped->files);
    free(rewrapped->bytes);
    *rewrapped = (struct rewrapped){0};
}

bool loading_read_stored(struct loading *loading, struct store *store, const char *id,
                         struct store_upload *upload, struct error *err)
{
    struct load_budget budget;
    begin(loading, &budget, SIZE_MAX);
    bool ok = store_read_upload(store, id, upload, err);
    return end(loading, &budget, err) && ok;
}

bool loading_build(struct loading *loading, const struct upload *files, struct built_scene *built,
                   struct error *err)
{
    struct load_budget budget;
    begin(loading, &budget, loading->memory_limit);
    struct model *model = formats_read(files, err);
    built->scene = model ? scene_build(model, err) : NULL;
    built->index = built->scene ? scene_index_build(built->scene, err) : NULL;
    if (end(loading, &budget, err) && built->index)
        return true;
    scene_index_free(built->index);
    scene_free(built->scene);
    *built = (struct built_scene){0};
    return false;
}
