/* A geometry taken through the same steps as in the daemon. */
#include <string.h>

#include "server/formats/formats.h"
#include "tests/fuzz/fuzz.h"

enum { MAX_UNPACKED = 1 << 20, MAX_PARAMETERS = 32, MAX_PIXELS = 1024, MAX_ANSWER_BYTES = 1 << 22 };

static struct engine *engine(void)
{
    static struct engine *opened;
    struct error err = {0};
    if (!opened)
        opened = engine_open(&(struct engine_options){.backend = BACKEND_CPU, .threads = 1}, &err);
    require(opened, err.message);
    return opened;
}

struct model *subject_read(const void *bytes, size_t size)
{
    struct error err = {0};
    struct upload *upload = formats_open_with(bytes, size, &(struct upload_options){0}, MAX_UNPACKED, &err);
    struct model *model = upload ? formats_read(upload, &err) : NULL;
    upload_free(upload);
    if (!model)
        require_refusal(&err);
    return model;
}

bool subject_open(struct model *model, struct geometry *geometry)
{
    struct error err = {0};
    *geometry = (struct geometry){.scene = scene_build(model, &err)};
    if (!geometry->scene) {
        require_refusal(&err);
        return false;
    }
    geometry->index = scene_index_build(geometry->scene, &err);
    geometry->resident = engine_load(engine(), geometry->scene, &err);
    require(geometry->index && geometry->resident, err.message);
    return true;
}

void subject_close(struct geometry *geometry)
{
    engine_unload(engine(), (struct resident *)geometry->resident);
    scene_index_free((struct scene_index *)geometry->index);
    scene_free((struct scene *)geometry->scene);
}

static bool reserve(void *context, size_t bytes, struct error *err)
{
    (void)context;
    return bytes <= MAX_ANSWER_BYTES || error_set(err, ERROR_TOO_LARGE, "too large for the fuzzer");
}

/* Cancels work that is rightly long, as a deadline would. */
static bool proceed(void *calls, double done)
{
    return ++*(int *)calls < 4 || done > 0.2;
}

bool subject_request(const struct geometry *geometry, const struct endpoint *endpoint, char *query,
                     struct response *response)
{
    struct parameter parameters[MAX_PARAMETERS];
    int calls = 0;
    struct request request = {
        .endpoint = endpoint, .parameters = parameters, .body = "", .max_pixels = MAX_PIXELS};
    struct request_context context = {.geometries = {*geometry, *geometry},
                                      .engine = engine(),
                                      .threads = 1,
                                      .reserve = reserve,
                                      .progress = {proceed, &calls}};
    while (query && *query && request.parameter_count < MAX_PARAMETERS) {
        char *value = strsep(&query, "&");
        const char *key = strsep(&value, "=");
        parameters[request.parameter_count++] = (struct parameter){key, value};
    }
    struct error err = {0};
    bool answered = request_parse(&request, &err) && request_execute(&request, &context, response, &err);
    request_free(&request);
    if (!answered)
        require_refusal(&err);
    return answered;
}
