#include "server/cli/cli.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "api/encode/text.h"
#include "server/cli/arguments.h"
#include "server/cli/progress_bar.h"
#include "server/formats/formats.h"
#include "server/store/file.h"

enum { EXIT_OVERLAPS = 1, EXIT_TROUBLE = 2 };

/* A geometry, and what owns its parts. */
struct loaded_geometry {
    struct scene *scene;
    struct scene_index *index;
    struct resident *resident;
};

struct cli_run {
    struct arguments arguments;
    char *body;
    struct request request;
    struct engine *engine;
    struct loaded_geometry loaded[2]; /* the file, and that of `minus` */
    struct response response;
};

/* One line, as compilers write them. A file's text cannot steer the terminal. */
static void report(const char *file, long line, const char *kind, const char *message, size_t count)
{
    struct text_buffer raw = {0}, clean = {0};
    text_add(&raw, file && *file ? file : "xrayd");
    if (line)
        text_format(&raw, ":%ld", line);
    text_format(&raw, ": %s: %s", kind, message);
    if (count > 1)
        text_format(&raw, " (%zu times)", count);
    text_add_printable(&clean, raw.bytes.items, raw.bytes.count);
    fprintf(stderr, "%s\n", raw.failed || clean.failed ? "xrayd: out of memory" : clean.bytes.items);
    free(raw.bytes.items);
    free(clean.bytes.items);
}

static char *read_input(const char *path, size_t max_bytes, size_t *size)
{
    return file_read(AT_FDCWD, strcmp(path, "-") == 0 ? "/dev/stdin" : path, max_bytes, size);
}

static bool parse(struct cli_run *run, struct error *err)
{
    const struct arguments *arguments = &run->arguments;
    run->request = (struct request){
        .endpoint = arguments->endpoint,
        .parameters = arguments->parameters.items,
        .parameter_count = arguments->parameters.count,
        .max_pixels = arguments->config.max_pixels,
    };
    if (arguments->endpoint->has_body) {
        run->body = read_input(arguments->body, arguments->config.max_unpacked, &run->request.body_size);
        if (!run->body)
            return error_set(err, ERROR_NOT_FOUND, "cannot read %s: %m", arguments->body);
        run->request.body = run->body;
    }
    return request_parse(&run->request, err);
}

/* `in_archive` tells whether the places in its messages are members of the file. */
static struct scene *read_scene(const char *path, const char *entry, size_t max_bytes, bool *in_archive,
                                struct error *err)
{
    size_t size;
    char *bytes = read_input(path, max_bytes, &size);
    if (!bytes) {
        error_set(err, ERROR_NOT_FOUND, "cannot read it: %m");
        return NULL;
    }
    struct upload *upload = formats_open(bytes, size, entry, max_bytes, err);
    *in_archive = upload && upload_entry(upload);
    struct model *model = upload ? formats_read(upload, err) : NULL;
    upload_free(upload);
    free(bytes);
    return model ? scene_build(model, err) : NULL;
}

static bool load(struct cli_run *run, const char *path, const char *entry, struct loaded_geometry *loaded,
                 struct error *err)
{
    bool in_archive = false;
    loaded->scene = read_scene(path, entry, run->arguments.config.max_unpacked, &in_archive, err);
    if (!loaded->scene)
        return in_archive && *err->file ? false : error_locate(err, path, err->line);
    const struct model *model = scene_model(loaded->scene);
    for (size_t i = 0; !run->arguments.quiet && i < model->warnings.count; i++) {
        const struct warning *warning = &model->warnings.items[i];
        report(in_archive && warning->source.file ? warning->source.file : path, warning->source.line,
               "warning", warning->message, warning->count);
    }
    loaded->index = scene_index_build(loaded->scene, err);
    if (loaded->index && run->engine)
        loaded->resident = engine_load(run->engine, loaded->scene, err);
    return loaded->index && (loaded->resident || !run->engine);
}

static bool prepare(struct cli_run *run, struct error *err)
{
    const struct arguments *arguments = &run->arguments;
    const struct config *config = &arguments->config;
    if (arguments->endpoint->needs_engine) {
        struct engine_options options = {config->backend, (int)config->device, config->threads, .slots = 1};
        run->engine = engine_open(&options, err);
        if (!run->engine)
            return false;
    }
    return load(run, arguments->file, arguments->options.entry, &run->loaded[0], err) &&
           (!arguments->minus || load(run, arguments->minus, NULL, &run->loaded[1], err));
}

static struct geometry geometry_of(const struct loaded_geometry *loaded)
{
    return (struct geometry){loaded->scene, loaded->index, loaded->resident};
}

static bool execute(struct cli_run *run, struct error *err)
{
    const struct arguments *arguments = &run->arguments;
    struct request_context context = {
        .geometries = {geometry_of(&run->loaded[0]), geometry_of(&run->loaded[1])},
        .engine = run->engine,
        .threads = arguments->config.threads,
    };
    struct progress_bar bar = {0};
    if (!arguments->quiet)
        context.progress = progress_bar_start(&bar, arguments->endpoint->name);
    bool ok = request_execute(&run->request, &context, &run->response, err);
    progress_bar_end(&bar);
    return ok;
}

static bool write_response(const struct cli_run *run, struct error *err)
{
    const char *path = run->arguments.output;
    FILE *out = path ? fopen(path, "wbe") : stdout;
    bool written = out && fwrite(run->response.body, 1, run->response.size, out) == run->response.size;
    if (!out || (path ? fclose(out) : fflush(out)) != 0 || !written)
        return error_set(err, ERROR_NO_SPACE, "cannot write %s: %m", path ? path : "the answer");
    return true;
}

/* Says what the headers would, where the file cannot: bare pixels have no shape, and arrays no window. */
static void report_headers(const struct cli_run *run)
{
    bool is_array = strcmp(run->response.content_type, "application/octet-stream") == 0;
    for (size_t i = 0; i < run->response.headers.count; i++) {
        const struct response_header *header = &run->response.headers.items[i];
        if (strcmp(header->name, "X-Xray-Overlap") == 0)
            report(run->arguments.file, 0, "warning: the picture depends on an overlap (see xrayd overlaps)",
                   header->value, 1);
        else if (is_array)
            fprintf(stderr, "%s: %s\n", header->name, header->value);
    }
}

static void finish(struct cli_run *run)
{
    response_free(&run->response);
    request_free(&run->request);
    free(run->body);
    for (struct loaded_geometry *loaded = run->loaded; loaded < run->loaded + COUNT(run->loaded); loaded++) {
        if (loaded->resident)
            engine_unload(run->engine, loaded->resident);
        scene_index_free(loaded->index);
        scene_free(loaded->scene);
    }
    engine_close(run->engine);
    arguments_free(&run->arguments);
}

bool cli_is_command(const char *word)
{
    return endpoint_find(word) != NULL;
}

int cli_main(int argc, char **argv)
{
    (void)argc;
    struct cli_run run = {0};
    struct error err = {0};
    bool ok = arguments_read(&run.arguments, argv, &err);
    if (ok && run.arguments.config.wants_help) {
        arguments_print_help(stdout);
    } else if (ok) {
        ok = parse(&run, &err) && prepare(&run, &err) && execute(&run, &err) && write_response(&run, &err);
        if (ok && !run.arguments.quiet)
            report_headers(&run);
    }
    if (!ok)
        report(err.file, err.line, "error", err.message, 1);
    int status = !ok ? EXIT_TROUBLE : run.response.found_overlaps ? EXIT_OVERLAPS : EXIT_SUCCESS;
    finish(&run);
    return status;
}
