/* The data directory: uploads and their names, kept durably. Safe from any thread, and from several daemons:
 * each call sees what the others did. docs/operations.md describes the format.
 *
 * Damage is ERROR_GEOMETRY, and a full disk or quota is ERROR_NO_SPACE. */
#pragma once

#include <jansson.h>

#include "gpu/base/error.h"
#include "gpu/base/memory.h"
#include "server/limits/deadline.h"
#include "server/upload/upload.h"

enum { STORE_ID_SIZE = UPLOAD_ID_LENGTH + 1, STORE_NAME_SIZE = 65 };

struct store;

/* Creates the directory if need be, and clears up after a crash. A quota of 0 is none. */
struct store *store_open(const char *path, size_t quota, struct error *err);
void store_close(struct store *store);

#define STORE_GONE "the data directory has been removed: restore it, and restart the server"
/* ERROR_BUSY if it has been removed. */
bool store_check_present(struct store *store, struct error *err);

bool store_is_id(const char *text);
/* ERROR_PARAMETER unless the text can be a name. */
bool store_check_name(const char *text, struct error *err);

/* The id of the stored geometry that a name or an id means. */
bool store_resolve(struct store *store, const char *reference, char id[STORE_ID_SIZE], struct error *err);
/* True only if it is certainly not there: a disk that does not answer gives false. */
bool store_lacks(struct store *store, const char *id);

struct store_name {
    char name[STORE_NAME_SIZE];
    char id[STORE_ID_SIZE]; /* empty if the name's file is damaged */
};

struct store_id {
    char text[STORE_ID_SIZE];
};

/* Both start zeroed; the caller frees `items`, on failure too. */
typedef ARRAY(struct store_name) store_names;
typedef ARRAY(struct store_id) store_ids;

/* In alphabetical order. */
bool store_list_names(struct store *store, store_names *names, struct error *err);
bool store_names_of(struct store *store, const char *id, store_names *names, struct error *err);

enum {
    STORE_TIME_SIZE = sizeof "2000-01-01T00:00:00.000Z",
    STORE_CURSOR_SIZE = STORE_TIME_SIZE + STORE_ID_SIZE
};

/* Starts zeroed. */
struct store_page {
    store_ids ids;     /* newest first */
    store_names names; /* theirs, in that order */
    size_t total;
    char next[STORE_CURSOR_SIZE]; /* empty on the last page */
};

/* `after` is NULL, or the `next` of the page before. Free the page after a failure too. */
bool store_list_page(struct store *store, const char *after, size_t limit, struct store_page *page,
                     struct error *err);
void store_page_free(struct store_page *page);

struct store_record {
    struct upload_options options; /* it owns their text */
    char created[STORE_TIME_SIZE];
    size_t size;           /* of the upload */
    json_t *description;   /* of the scene; NULL if that copy is lost, which is no damage */
    char described_by[64]; /* the build that wrote the description */
};

bool store_read_record(struct store *store, const char *id, struct store_record *record, struct error *err);
void store_record_free(struct store_record *record);

/* The user's original bytes, unpacked and checked against the id. */
struct store_upload {
    char *bytes;
    struct upload *files;
};

bool store_read_upload(struct store *store, const char *id, struct store_upload *upload, struct error *err);
void store_upload_free(struct store_upload *upload);

struct store_addition {
    const struct upload *files;
    const void *bytes;
    size_t size;
    const json_t *description;
    const char *described_by;
    const char *name; /* a valid one, or NULL */
};

/* How things stood when an addition was complete, whatever others have done since. Starts zeroed. */
struct store_receipt {
    bool created; /* the id is new */
    struct store_record record;
    store_names names;
};

/* Returns when all is on disk. Content that is there already only gets the name, unless it is damaged: then
 * it is replaced. Free the receipt after a failure too. */
bool store_add(struct store *store, const struct store_addition *addition, struct deadline *deadline,
               struct store_receipt *receipt, struct error *err);
void store_receipt_free(struct store_receipt *receipt);
/* Removes a geometry and all its names, or a name that leads nowhere. `id` is left empty for the latter. */
bool store_remove(struct store *store, const char *reference, char id[STORE_ID_SIZE],
                  struct deadline *deadline, struct error *err);
