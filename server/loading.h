/* The steps from an upload's bytes to a scene, each within a load budget (gpu/base/load_budget.h). */
#pragma once

#include "server/limits/admission_queue.h"
#include "server/scene_cache.h"
#include "server/store/store.h"

/* What may stop a step. */
struct loading {
    struct deadline *deadline;
    struct admission_ticket *ticket; /* NULL outside a queue */
    size_t memory_limit;             /* of loading_build(); SIZE_MAX for none */
    size_t peak_bytes;               /* the most that a step has held; starts at 0 */
};

/* As formats_open_with(). */
struct upload *loading_unpack(struct loading *loading, const void *bytes, size_t size,
                              const struct upload_options *options, size_t max_unpacked, struct error *err);
/* As store_read_upload(). */
bool loading_read_stored(struct loading *loading, struct store *store, const char *id,
                         struct store_upload *upload, struct error *err);
bool loading_build(struct loading *loading, const struct upload *files, struct built_scene *built,
                   struct error *err);
