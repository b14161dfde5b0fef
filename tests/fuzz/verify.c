/* Whatever loads must keep the model's promises, build, and render. */
#include <string.h>

#include "gpu/model/promises.h"
#include "tests/fuzz/fuzz.h"

/* Larger models are slow under the sanitizers by their size alone. */
enum { MAX_RENDERED_RECORDS = 3000 };

static const char *const views[] = {"view=z", "direction=5,3,-2", "view=etaphi&quantity=x0"};

static void render(const struct geometry *geometry, const char *view)
{
    char query[100];
    snprintf(query, sizeof query, "%s&width=8&height=4&format=f32", view);
    struct response response = {0};
    if (subject_request(geometry, endpoint_find("render"), query, &response)) {
        const float *pixels = response.body;
        for (size_t i = 0; i < response.size / sizeof *pixels; i++)
            require(isfinite(pixels[i]) && pixels[i] >= 0, "a pixel is negative or not finite");
    }
    response_free(&response);
}

void verify_model(struct model *model)
{
    if (!model)
        return;
    const char *broken = model_broken_promise(model);
    require(!broken, broken);
    struct geometry geometry;
    if (model->placements.count + model->shapes.count > MAX_RENDERED_RECORDS) {
        model_free(model);
    } else if (subject_open(model, &geometry)) {
        json_t *description = describe_scene(geometry.scene);
        require(description, "the geometry has no description");
        json_decref(description);
        for (size_t i = 0; i < COUNT(views); i++)
            render(&geometry, views[i]);
        subject_close(&geometry);
    }
}
