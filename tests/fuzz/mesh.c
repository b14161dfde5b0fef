/* Any bytes as a mesh with a material or, if they start with a brace, as the parts.json of a few meshes. */
#include "server/formats/formats.h"
#include "tests/fuzz/fuzz.h"

#define CORNERS "v 0 0 0\nv 9 0 0\nv 0 9 0\nv 0 0 9\n"
#define FACES "f -4 -2 -3\nf -4 -3 -1\nf -4 -1 -2\nf -3 -2 -1\n"

static const char frame[] = CORNERS FACES;
static const char shell[] =
    "o lid\n" CORNERS FACES "o base\ng top\nf 1 3 2\ng rest\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

static struct upload *open_parts(const uint8_t *data, size_t size, struct error *err)
{
    const struct upload_file files[] = {
        {"cad/parts.json", (const char *)data, size, NULL},
        {"cad/frame1.obj", frame, sizeof frame - 1, NULL},
        {"cad/sub/Frame2.OBJ", frame, sizeof frame - 1, NULL},
        {"cad/shell.obj", shell, sizeof shell - 1, NULL},
        {"outside.obj", frame, sizeof frame - 1, NULL},
    };
    struct upload *upload = upload_of_files(files, COUNT(files), err);
    require(upload && upload_set_main_file(upload, upload_find(upload, NULL, NULL, files[0].path), NULL,
                                           &(struct upload_options){0}, err),
            err->message);
    return upload;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err = {0};
    struct upload *upload =
        size > 0 && data[0] == '{'
            ? open_parts(data, size, &err)
            : formats_open_with(data, size, &(struct upload_options){.material = "G4_Al"}, 1 << 20, &err);
    struct model *model = upload ? formats_read(upload, &err) : NULL;
    upload_free(upload);
    if (!model)
        require_refusal(&err);
    verify_model(model);
    return 0;
}
