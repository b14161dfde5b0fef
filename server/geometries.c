#include "server/geometries.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "api/describe.h"
#include "server/formats/formats.h"
#include "server/limits/heap.h"
#include "server/log.h"
#include "server/store/file.h"

static struct scene *build_from_files(void *files, struct error *err)
{
    struct model *model = formats_read(files, err);
    return model ? scene_build(model, err) : NULL;
}

struct reload {
    struct service *service;
    const char *id;
    struct deadline *deadline;
};

static struct scene *build_from_store(void *context, struct error *err)
{
    const struct reload *reload = context;
    struct service *service = reload->service;
    struct store_upload upload;
    if (!admission_queue_enter(&service->loads, reload->deadline, err))
        return NULL;
    struct scene *scene = store_read_upload(service->store, reload->id, &upload, err)
                              ? build_from_files(upload.files, err)
                              : NULL;
    store_upload_free(&upload);
    heap_trim();
    admission_queue_leave(&service->loads);
    if (!scene && err->kind != ERROR_NOT_FOUND) {
        log_message(LOG_LEVEL_ERROR, "cannot load geometry %s: %s", reload->id, err->message);
        service->metrics.load_failures++;
    }
    return scene;
}

struct scene_cache_entry *geometries_acquire(struct service *service, const char *id,
                                             struct deadline *deadline, struct error *err)
{
    struct reload reload = {service, id, deadline};
    return scene_cache_acquire(service->scenes, id, (struct scene_source){build_from_store, &reload},
                               deadline, err);
}

static json_t *names_of(const store_names *names, const char *id)
{
    json_t *list = json_array();
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i].id, id) == 0)
            json_array_append_new(list, json_string(names->items[i].name));
    return list;
}

static json_t *assemble(struct service *service, const char *id, const store_names *names,
                        const struct store_record *record, struct error *err)
{
    json_t *whole = json_pack("{s:s, s:o, s:o, s:I, s:o, s:b}", "id", id, "names", names_of(names, id),
                              "created", jsonx_text(record->created), "size", (json_int_t)record->size,
                              "entry", record->entry ? jsonx_text(record->entry) : json_null(), "resident",
                              scene_cache_is_resident(service->scenes, id));
    if (json_object_update_missing(whole, record->description) == 0)
        return whole;
    json_decref(whole);
    error_no_memory(err);
    return NULL;
}

/* The stored description saves parsing the upload. With `current`, only one that this build wrote will do. */
static json_t *describe(struct service *service, const char *id, const store_names *names, bool current,
                        struct deadline *deadline, struct error *err)
{
    struct store_record record;
    bool ok = store_read_record(service->store, id, &record, err);
    if (ok && (!record.description || (current && strcmp(record.described_by, service->build) != 0))) {
        struct scene_cache_entry *entry = geometries_acquire(service, id, deadline, err);
        json_decref(record.description);
        record.description = entry ? describe_scene(scene_cache_geometry(entry).scene) : NULL;
        ok = entry != NULL;
        scene_cache_release(service->scenes, entry);
    }
    json_t *whole = ok ? assemble(service, id, names, &record, err) : NULL;
    store_record_free(&record);
    return whole;
}

json_t *geometries_describe(struct service *service, const char *id, struct deadline *deadline,
                            struct error *err)
{
    store_names names = {0};
    json_t *whole = store_list_names(service->store, &names, err)
                        ? describe(service, id, &names, true, deadline, err)
                        : NULL;
    free(names.items);
    return whole;
}

/* Having no room on the device just now is no reason to refuse a geometry: its first render tries again. */
static void warm(struct service *service, struct scene_cache_entry *entry, struct deadline *deadline)
{
    struct error ignored;
    if (scene_cache_pin(service->scenes, &entry, 1, deadline, &ignored))
        scene_cache_unpin(service->scenes, &entry, 1);
}

static json_t *store_and_describe(struct service *service, const struct submission *submission,
                                  const struct upload *files, struct scene_cache_entry *entry,
                                  struct deadline *deadline, bool *created, struct error *err)
{
    json_t *description = describe_scene(scene_cache_geometry(entry).scene), *whole = NULL;
    struct store_addition addition = {files,       submission->bytes, submission->size,
                                      description, service->build,    submission->name};
    struct store_receipt receipt = {0};
    if ((description || error_no_memory(err)) && store_add(service->store, &addition, &receipt, err)) {
        warm(service, entry, deadline);
        *created = receipt.created;
        json_decref(receipt.record.description);
        receipt.record.description = json_incref(description);
        whole = assemble(service, upload_id(files), &receipt.names, &receipt.record, err);
    }
    store_receipt_free(&receipt);
    json_decref(description);
    return whole;
}

static json_t *add_files(struct service *service, const struct submission *submission, struct upload *files,
                         struct deadline *deadline, bool *created, struct error *err)
{
    const char *id = upload_id(files);
    struct scene_cache_entry *entry = scene_cache_acquire(
        service->scenes, id, (struct scene_source){build_from_files, files}, deadline, err);
    if (!entry)
        return NULL;
    json_t *whole = scene_cache_check_fit(service->scenes, &entry, 1, err)
                        ? store_and_describe(service, submission, files, entry, deadline, created, err)
                        : NULL;
    if (!whole && store_lacks(service->store, id))
        scene_cache_forget(service->scenes, id);
    scene_cache_release(service->scenes, entry);
    return whole;
}

json_t *geometries_add(struct service *service, const struct submission *submission,
                       struct deadline *deadline, bool *created, struct error *err)
{
    if ((submission->name && !store_check_name(submission->name, err)) ||
        !admission_queue_enter(&service->uploads, deadline, err))
        return NULL;
    json_t *whole = NULL;
    struct upload *files = formats_open(submission->bytes, submission->size, submission->entry,
                                        service->config->max_unpacked, err);
    if (files) {
        whole = add_files(service, submission, files, deadline, created, err);
        upload_free(files);
    }
    heap_trim();
    admission_queue_leave(&service->uploads);
    return whole;
}

bool geometries_remove(struct service *service, const char *reference, char id[STORE_ID_SIZE],
                       struct error *err)
{
    if (!store_remove(service->store, reference, id, err))
        return false;
    scene_cache_forget(service->scenes, id);
    return true;
}

static bool add_damage(json_t *damaged, const char *id, json_t *names, struct error *err)
{
    json_t *item =
        json_pack("{s:s*, s:o, s:o}", "id", id, "names", names, "detail", jsonx_text(err->message));
    return json_array_append_new(damaged, item) == 0 || error_no_memory(err);
}

static int compare_newest_first(const void *a, const void *b)
{
    const json_t *first = *(json_t *const *)a, *second = *(json_t *const *)b;
    int order = strcmp(json_string_value(json_object_get(second, "created")),
                       json_string_value(json_object_get(first, "created")));
    return order ? order
                 : strcmp(json_string_value(json_object_get(first, "id")),
                          json_string_value(json_object_get(second, "id")));
}

static bool list_geometries(struct service *service, const store_names *names, json_t *sound, json_t *damaged,
                            struct deadline *deadline, struct error *err)
{
    store_ids ids = {0};
    ARRAY(json_t *) found = {0};
    bool ok = store_list_ids(service->store, &ids, err) &&
              (ARRAY_RESERVE(found, ids.count) || error_no_memory(err));
    for (size_t i = 0; ok && i < ids.count; i++) {
        const char *id = ids.items[i].text;
        json_t *whole = describe(service, id, names, false, deadline, err);
        if (whole)
            found.items[found.count++] = whole;
        else if (err->kind == ERROR_GEOMETRY || err->kind == ERROR_INTERNAL || err->kind == ERROR_TOO_LARGE)
            ok = add_damage(damaged, id, names_of(names, id), err);
        else
            ok = err->kind == ERROR_NOT_FOUND;
    }
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, compare_newest_first);
    for (size_t i = 0; i < found.count; i++)
        if (json_array_append_new(sound, found.items[i]) != 0)
            ok = error_no_memory(err);
    free(found.items);
    free(ids.items);
    return ok;
}

static bool list_broken_names(struct service *service, const store_names *names, json_t *damaged,
                              struct error *err)
{
    for (size_t i = 0; i < names->count; i++) {
        const struct store_name *name = &names->items[i];
        char id[STORE_ID_SIZE];
        bool suspect = !*name->id || store_lacks(service->store, name->id);
        if (suspect && !store_resolve(service->store, name->name, id, err) && err->kind == ERROR_GEOMETRY &&
            !add_damage(damaged, *id ? id : NULL, json_pack("[s]", name->name), err))
            return false;
    }
    return true;
}

json_t *geometries_list(struct service *service, struct deadline *deadline, struct error *err)
{
    store_names names = {0};
    json_t *list = json_pack("{s:[], s:[]}", "geometries", "damaged"),
           *damaged = json_object_get(list, "damaged");
    bool ok = (list || error_no_memory(err)) && store_list_names(service->store, &names, err) &&
              list_geometries(service, &names, json_object_get(list, "geometries"), damaged, deadline, err) &&
              list_broken_names(service, &names, damaged, err);
    free(names.items);
    if (ok)
        return list;
    json_decref(list);
    return NULL;
}

static bool preload_file(struct service *service, const char *name, const char *path, struct error *err)
{
    struct submission submission = {.name = name};
    char *bytes = file_read(AT_FDCWD, path, service->config->max_upload, &submission.size);
    if (!bytes)
        return error_set(err, ERROR_PARAMETER, "%m");
    bool created;
    submission.bytes = bytes;
    json_t *whole = geometries_add(service, &submission, &DEADLINE_NONE, &created, err);
    bool ok = whole != NULL;
    if (ok)
        log_message(LOG_LEVEL_INFO, "preloaded %s as %s", path,
                    name ? name : json_string_value(json_object_get(whole, "id")));
    json_decref(whole);
    free(bytes);
    return ok;
}

/* Only warns: any client may delete a geometry, and that must not keep the daemon from starting. */
static void preload_stored(struct service *service, const char *reference)
{
    struct error err;
    char id[STORE_ID_SIZE];
    struct scene_cache_entry *entry = store_resolve(service->store, reference, id, &err)
                                          ? geometries_acquire(service, id, &DEADLINE_NONE, &err)
                                          : NULL;
    if (!entry) {
        log_message(LOG_LEVEL_WARNING, "cannot preload %s: %s", reference, err.message);
        return;
    }
    warm(service, entry, &DEADLINE_NONE);
    scene_cache_release(service->scenes, entry);
    log_message(LOG_LEVEL_INFO, "preloaded %s", reference);
}

static bool preload(struct service *service, const char *item, struct error *err)
{
    const char *equals = strchr(item, '=');
    char name[2 * STORE_NAME_SIZE];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(item, "="), item);
    if (equals)
        return preload_file(service, name, equals + 1, err);
    char id[STORE_ID_SIZE];
    if (strchr(item, '/') || (file_exists(AT_FDCWD, item) && !store_resolve(service->store, item, id, err)))
        return preload_file(service, NULL, item, err);
    preload_stored(service, item);
    return true;
}

bool geometries_prepare(struct service *service, struct deadline *deadline, struct error *err)
{
    json_t *list = geometries_list(service, deadline, err), *damaged = json_object_get(list, "damaged");
    if (!list)
        return false;
    for (size_t i = 0; i < json_array_size(damaged); i++)
        log_message(LOG_LEVEL_ERROR, "%s",
                    json_string_value(json_object_get(json_array_get(damaged, i), "detail")));
    json_decref(list);

    const text_list *items = &service->config->preload;
    for (size_t i = 0; i < items->count; i++) {
        struct error cause;
        if (preload(service, items->items[i], &cause))
            continue;
        char place[sizeof cause.file + 32] = "";
        if (cause.line)
            snprintf(place, sizeof place, " (%s, line %ld)", cause.file, cause.line);
        return error_set(err, cause.kind, "cannot preload %s: %s%s", items->items[i], cause.message, place);
    }
    return true;
}
