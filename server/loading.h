/* The steps from an upload's bytes to a scene, each within a load budget (gpu/base/load_budget.h). */
#pragma once

#include "server/formats/disk.h"
#include "server/limits/admission_queue.h"
#include "server/scene_cache.h"
#include "server/store/store.h"

/* What may stop a step. */
struct loading {
    struct deadline *deadline;
    struct admission_ticket *ticket; /* NULL outside a queue */
    size_t memory_limit;             /* besides the files; SIZE_MAX for none */
    size_t peak_bytes;               /* the most that a step has held; starts at 0 */
};

/* As formats_pack(), which may have to read the geometry to learn what it includes. */
bool loading_pack(struct loading *loading, const char *path, const char *entry, size_t max_bytes,
                  struct formats_packed *packed, struct error *err);
/* As formats_open_with(). */
struct upload *loading_unpack(struct loading *loading, const void *bytes, size_t size,
                              const struct upload_options *options, size_t max_unpacked, struct error *err);

/* The same GDML in another wrapping. Starts zeroed, and stays so where there is none. */
struct rewrapped {
    char *bytes;
    size_t size;
    struct upload *files;
};

/* Gzips GDML that came in a compression that record format 1 lacks, so that older daemons can serve it. Free
 * the result after a failure too. */
bool loading_rewrap(struct loading *loading, const struct upload *files, struct rewrapped *rewrapped,
                    struct error *err);
void loading_rewrapped_free(struct rewrapped *rewrapped);

/* As store_read_upload(). */
bool loading_read_stored(struct loading *loading, struct store *store, const char *id,
                         struct store_upload *upload, struct error *err);
bool loading_build(struct loading *loading, const struct upload *files, struct built_scene *built,
                   struct error *err);
