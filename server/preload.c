#include "server/preload.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "server/geometries.h"
#include "server/loading.h"
#include "server/log.h"
#include "server/store/file.h"
#include "server/upload_options.h"

static bool preload_file(struct service *service, const char *name, const char *location,
                         struct deadline *deadline, struct error *err)
{
    struct submission submission = {.name = name};
    struct formats_packed packed = {0};
    struct arena arena = {0};
    const struct config *config = service->config;
    const char *path = upload_options_split(location, &submission.options, &arena, err);
    size_t limit = config->max_upload > config->max_unpacked ? config->max_upload : config->max_unpacked;
    struct loading loading = {deadline, .memory_limit = config->load_memory};
    json_t *whole = NULL;
    if (path && loading_pack(&loading, path, submission.options.entry, limit, &packed, err)) {
        bool created;
        free(packed.inflated); /* the file is stored as it is */
        packed.inflated = NULL;
        submission.bytes = packed.bytes;
        submission.size = packed.size;
        submission.options.entry = packed.entry;
        whole = geometries_add(service, &submission, deadline, &created, err);
    }
    bool ok = whole != NULL;
    if (ok)
        log_message(LOG_LEVEL_INFO, "preloaded %s as %s", path,
                    name ? name : json_string_value(json_object_get(whole, "id")));
    json_decref(whole);
    formats_packed_free(&packed);
    arena_free(&arena);
    return ok;
}

/* Only warns: any client may delete a geometry, and that must not keep the daemon from starting. */
static void preload_stored(struct service *service, const char *reference, struct deadline *deadline)
{
    struct error err;
    char id[STORE_ID_SIZE];
    struct scene_cache_entry *entry = store_resolve(service->store, reference, id, &err)
                                          ? geometries_acquire(service, id, deadline, &err)
                                          : NULL;
    if (!entry) {
        log_message(LOG_LEVEL_WARNING, "cannot preload %s: %s", reference, err.message);
        return;
    }
    geometries_warm(service, entry, deadline);
    scene_cache_release(service->scenes, entry);
    log_message(LOG_LEVEL_INFO, "preloaded %s", reference);
}

static bool preload(struct service *service, const char *item, struct deadline *deadline, struct error *err)
{
    size_t length = strcspn(item, "=?");
    char name[2 * STORE_NAME_SIZE], id[STORE_ID_SIZE];
    snprintf(name, sizeof name, "%.*s", (int)length, item);
    if (item[length] == '=')
        return preload_file(service, name, item + length + 1, deadline, err);
    if (strpbrk(item, "/?") || (file_exists(AT_FDCWD, item) && !store_resolve(service->store, item, id, err)))
        return preload_file(service, NULL, item, deadline, err);
    preload_stored(service, item, deadline);
    return true;
}

bool preload_geometries(struct service *service, struct deadline *deadline, struct error *err)
{
    json_t *list = geometries_list(service, NULL, deadline, err), *damaged = json_object_get(list, "damaged");
    if (!list)
        return false;
    for (size_t i = 0; i < json_array_size(damaged); i++)
        log_message(LOG_LEVEL_ERROR, "%s",
                    json_string_value(json_object_get(json_array_get(damaged, i), "detail")));
    json_decref(list);

    const text_list *items = &service->config->preload;
    for (size_t i = 0; i < items->count; i++) {
        struct error cause;
        if (preload(service, items->items[i], deadline, &cause))
            continue;
        char place[sizeof cause.file + 32] = "";
        if (cause.line)
            snprintf(place, sizeof place, " (%s, line %ld)", cause.file, cause.line);
        return error_set(err, cause.kind, "cannot preload %s: %s%s%s", items->items[i], cause.message, place,
                         upload_options_are_advised(cause.message)
                             ? " (options follow the file, as in part.stl?material=G4_Al&unit=cm)"
                             : "");
    }
    return true;
}
