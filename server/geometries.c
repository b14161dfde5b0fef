#include "server/geometries.h"

#include <stdlib.h>
#include <string.h>

#include "api/describe.h"
#include "server/limits/heap.h"
#include "server/loading.h"
#include "server/log.h"
#include "server/upload_options.h"

struct reload {
    struct service *service;
    const char *id;
    struct deadline *deadline;
    struct built_scene *built;
};

/* The limit of the day on a load's memory does not apply: what was once accepted stays readable. */
static bool reload_in_turn(void *context, struct admission_ticket *ticket, struct error *err)
{
    const struct reload *reload = context;
    struct loading loading = {reload->deadline, ticket, .memory_limit = SIZE_MAX};
    struct store_upload upload;
    bool ok = loading_read_stored(&loading, reload->service->store, reload->id, &upload, err) &&
              loading_build(&loading, upload.files, reload->built, err);
    store_upload_free(&upload);
    heap_trim_after(loading.peak_bytes);
    return ok;
}

static bool build_from_store(void *context, struct built_scene *built, struct error *err)
{
    struct reload *reload = context;
    reload->built = built;
    if (admission_queue_run(&reload->service->loads, reload->deadline, reload_in_turn, reload, err))
        return true;
    if (err->kind != ERROR_NOT_FOUND && err->kind != ERROR_BUSY && err->kind != ERROR_CANCELLED) {
        log_message(LOG_LEVEL_ERROR, "cannot load geometry %s: %s", reload->id, err->message);
        reload->service->metrics.load_failures++;
    }
    return false;
}

struct scene_cache_entry *geometries_acquire(struct service *service, const char *id,
                                             struct deadline *deadline, struct error *err)
{
    struct reload reload = {service, id, deadline, NULL};
    return scene_cache_acquire(service->scenes, id, (struct scene_source){build_from_store, &reload},
                               deadline, err);
}

/* The names of `id` that stand in the list from `*at` on. Moves past them. */
static json_t *take_names(const store_names *names, size_t *at, const char *id)
{
    json_t *list = json_array();
    for (; *at < names->count && strcmp(names->items[*at].id, id) == 0; ++*at)
        json_array_append_new(list, json_string(names->items[*at].name));
    return list;
}

/* NULL if there are none. The entry has a field of its own. */
static json_t *describe_options(struct upload_options options)
{
    json_t *given = NULL;
    options.entry = NULL;
    for (const char *const *name = upload_options_names; *name; name++) {
        const char *value = *upload_options_field(&options, *name);
        if (value) {
            given = given ? given : json_object();
            json_object_set_new(given, *name, jsonx_text(value));
        }
    }
    return given;
}

static json_t *assemble(struct service *service, const char *id, json_t *names,
                        const struct store_record *record, struct error *err)
{
    const char *entry = record->options.entry;
    json_t *whole =
        json_pack("{s:s, s:O, s:o, s:I, s:o, s:o*, s:b}", "id", id, "names", names, "created",
                  jsonx_text(record->created), "size", (json_int_t)record->size, "entry",
                  entry ? jsonx_text(entry) : json_null(), "options", describe_options(record->options),
                  "resident", scene_cache_is_resident(service->scenes, id));
    if (json_object_update_missing(whole, record->description) == 0)
        return whole;
    json_decref(whole);
    error_no_memory(err);
    return NULL;
}

/* The stored description saves parsing the upload. With `current`, only one that this build wrote will do. */
static json_t *describe(struct service *service, const char *id, json_t *names, bool current,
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
    json_t *whole = NULL;
    if (store_names_of(service->store, id, &names, err)) {
        json_t *list = take_names(&names, &(size_t){0}, id);
        whole = describe(service, id, list, true, deadline, err);
        json_decref(list);
    }
    free(names.items);
    return whole;
}

void geometries_warm(struct service *service, struct scene_cache_entry *entry, struct deadline *deadline)
{
    struct error ignored;
    if (scene_cache_pin(service->scenes, &entry, 1, deadline, &ignored))
        scene_cache_unpin(service->scenes, &entry, 1);
}

/* An upload on its way in. */
struct arrival {
    struct service *service;
    const struct submission *submission;
    struct loading loading;
    struct upload *files;
    bool created;
    json_t *whole; /* its description, once it is stored */
};

static bool store_and_describe(struct arrival *arrival, struct scene_cache_entry *entry, struct error *err)
{
    struct service *service = arrival->service;
    const struct submission *submission = arrival->submission;
    const char *id = upload_id(arrival->files);
    json_t *description = describe_scene(scene_cache_geometry(entry).scene);
    struct store_addition addition = {arrival->files, submission->bytes, submission->size,
                                      description,    service->build,    submission->name};
    struct store_receipt receipt = {0};
    struct rewrapped rewrapped = {0};
    bool ok = (description || error_no_memory(err)) &&
              (!store_lacks(service->store, id) ||
               loading_rewrap(&arrival->loading, arrival->files, &rewrapped, err));
    if (rewrapped.files) {
        addition.files = rewrapped.files;
        addition.bytes = rewrapped.bytes;
        addition.size = rewrapped.size;
    }
    if (ok && store_add(service->store, &addition, arrival->loading.deadline, &receipt, err)) {
        geometries_warm(service, entry, arrival->loading.deadline);
        arrival->created = receipt.created;
        json_decref(receipt.record.description);
        receipt.record.description = json_incref(description);
        json_t *names = take_names(&receipt.names, &(size_t){0}, id);
        arrival->whole = assemble(service, id, names, &receipt.record, err);
        json_decref(names);
    }
    loading_rewrapped_free(&rewrapped);
    store_receipt_free(&receipt);
    json_decref(description);
    return arrival->whole != NULL;
}

static bool build_from_files(void *context, struct built_scene *built, struct error *err)
{
    struct arrival *arrival = context;
    bool is_new = store_lacks(arrival->service->store, upload_id(arrival->files));
    arrival->loading.memory_limit = is_new ? arrival->service->config->load_memory : SIZE_MAX;
    return loading_build(&arrival->loading, arrival->files, built, err);
}

static bool add_files(struct arrival *arrival, struct error *err)
{
    struct service *service = arrival->service;
    const char *id = upload_id(arrival->files);
    struct scene_cache_entry *entry =
        scene_cache_acquire(service->scenes, id, (struct scene_source){build_from_files, arrival},
                            arrival->loading.deadline, err);
    if (!entry)
        return false;
    bool ok =
        scene_cache_check_fit(service->scenes, &entry, 1, err) && store_and_describe(arrival, entry, err);
    if (!ok && store_lacks(service->store, id))
        scene_cache_forget(service->scenes, id);
    scene_cache_release(service->scenes, entry);
    return ok;
}

static bool add_in_turn(void *context, struct admission_ticket *ticket, struct error *err)
{
    struct arrival *arrival = context;
    const struct submission *submission = arrival->submission;
    arrival->loading.ticket = ticket;
    arrival->files = loading_unpack(&arrival->loading, submission->bytes, submission->size,
                                    &submission->options, arrival->service->config->max_unpacked, err);
    bool ok = arrival->files && add_files(arrival, err);
    upload_free(arrival->files);
    heap_trim_after(arrival->loading.peak_bytes);
    return ok;
}

json_t *geometries_add(struct service *service, const struct submission *submission,
                       struct deadline *deadline, bool *created, struct error *err)
{
    struct arrival arrival = {service, submission, .loading.deadline = deadline};
    if ((submission->name && !store_check_name(submission->name, err)) ||
        !admission_queue_run(&service->uploads, deadline, add_in_turn, &arrival, err))
        return NULL;
    *created = arrival.created;
    return arrival.whole;
}

bool geometries_remove(struct service *service, const char *reference, char id[STORE_ID_SIZE],
                       struct deadline *deadline, struct error *err)
{
    if (!store_remove(service->store, reference, id, deadline, err))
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

static bool list_geometries(struct service *service, const struct store_page *page, json_t *sound,
                            json_t *damaged, struct deadline *deadline, struct error *err)
{
    bool ok = true;
    for (size_t i = 0, name_at = 0; ok && i < page->ids.count; i++) {
        const char *id = page->ids.items[i].text;
        if (!deadline_check(deadline, err))
            return false;
        json_t *names = take_names(&page->names, &name_at, id);
        json_t *whole = describe(service, id, names, false, deadline, err);
        if (whole)
            ok = json_array_append_new(sound, whole) == 0 || error_no_memory(err);
        else if (err->kind == ERROR_GEOMETRY || err->kind == ERROR_INTERNAL || err->kind == ERROR_TOO_LARGE)
            ok = add_damage(damaged, id, json_incref(names), err);
        else
            ok = err->kind == ERROR_NOT_FOUND;
        json_decref(names);
    }
    return ok;
}

static bool list_broken_names(struct service *service, json_t *damaged, struct error *err)
{
    store_names names = {0};
    bool ok = store_list_names(service->store, &names, err);
    for (size_t i = 0; ok && i < names.count; i++) {
        const struct store_name *name = &names.items[i];
        char id[STORE_ID_SIZE];
        bool suspect = !*name->id || store_lacks(service->store, name->id);
        if (suspect && !store_resolve(service->store, name->name, id, err) && err->kind == ERROR_GEOMETRY)
            ok = add_damage(damaged, *id ? id : NULL, json_pack("[s]", name->name), err);
    }
    free(names.items);
    return ok;
}

static bool add_paging(json_t *list, const struct store_page *page, struct error *err)
{
    return (json_object_set_new(list, "total", json_integer((json_int_t)page->total)) == 0 &&
            json_object_set_new(list, "next", *page->next ? json_string(page->next) : json_null()) == 0) ||
           error_no_memory(err);
}

json_t *geometries_list(struct service *service, const struct list_page *page, struct deadline *deadline,
                        struct error *err)
{
    struct store_page stored = {0};
    json_t *list = json_pack("{s:[], s:[]}", "geometries", "damaged"),
           *damaged = json_object_get(list, "damaged");
    bool ok =
        (list || error_no_memory(err)) &&
        store_list_page(service->store, page ? page->after : NULL, page ? page->limit : SIZE_MAX, &stored,
                        err) &&
        list_geometries(service, &stored, json_object_get(list, "geometries"), damaged, deadline, err) &&
        (*stored.next || list_broken_names(service, damaged, err)) &&
        (!page || add_paging(list, &stored, err));
    store_page_free(&stored);
    if (ok)
        return list;
    json_decref(list);
    return NULL;
}
