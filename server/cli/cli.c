#include "server/cli/cli.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "api/encode/text.h"
#include "server/cli/arguments.h"
#include "server/cli/progress_bar.h"
#include "server/loading.h"
#include "server/store/file.h"
#include "server/upload_options.h"

enum { EXIT_OVERLAPS = 1, EXIT_TROUBLE = 2 };

/* A geometry, and what owns its parts. */
struct loaded_geometry {
    struct built_scene built;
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

static const char *input_path(const char *path)
{
    return strcmp(path, "-") == 0 ? "/dev/stdin" : path;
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
        run->body = file_read(AT_FDCWD, input_path(arguments->body), arguments->config.max_unpacked,
                              &run->request.body_size);
        if (!run->body)
            return error_set(err, ERROR_NOT_FOUND, "cannot read %s: %m", arguments->body);
        run->request.body = run->body;
    }
    return request_parse(&run->request, err);
}

/* What the places in a geometry's messages refer to. */
struct origin {
    const char *path;   /* as it was given */
    const char *folder; /* where its files lie on disk, or NULL */
    bool has_members;   /* else any place is in `path` itself */
};

static const char *place_of(const struct origin *origin, const char *file, char place[PATH_MAX])
{
    if (!origin->has_members || !file || !*file)
        return origin->path;
    snprintf(place, PATH_MAX, "%s%s", origin->folder ? origin->folder : "", file);
    return place;
}

static void report_warnings(const struct model *model, const struct origin *origin)
{
    for (size_t i = 0; i < model->warnings.count; i++) {
        const struct warning *warning = &model->warnings.items[i];
        char place[PATH_MAX];
        report(place_of(origin, warning->source.file, place), warning->source.line, "warning",
               warning->message, warning->count);
    }
}

static bool load(struct cli_run *run, const char *path, struct upload_options options,
                 struct loaded_geometry *loaded, struct error *err)
{
    const struct config *config = &run->arguments.config;
    struct loading loading = {&DEADLINE_NONE, .memory_limit = config->load_memory};
    struct formats_packed packed;
    bool ok = loading_pack(&loading, input_path(path), options.entry, config->max_unpacked, &packed, err);
    options.entry = packed.entry;
    const char *bytes = packed.inflated ? packed.inflated : packed.bytes;
    size_t size = packed.inflated ? packed.inflated_size : packed.size;
    struct upload *files =
        ok ? loading_unpack(&loading, bytes, size, &options, config->max_unpacked, err) : NULL;
    const struct origin origin = {path, packed.folder, packed.folder || (files && upload_entry(files))};
    char place[PATH_MAX];
    ok = files && loading_build(&loading, files, &loaded->built, err);
    if (!ok)
        error_locate(err, place_of(&origin, err->file, place), err->line);
    else if (!run->arguments.quiet)
        report_warnings(scene_model(loaded->built.scene), &origin);
    upload_free(files);
    formats_packed_free(&packed);
    return ok && (!run->engine || (loaded->resident = engine_load(run->engine, loaded->built.scene, err)));
}

static bool load_minus(struct cli_run *run, struct error *err)
{
    if (load(run, run->arguments.minus, run->arguments.minus_options, &run->loaded[1], err))
        return true;
    size_t length = strlen(err->message);
    if (upload_options_are_advised(err->message))
        snprintf(err->message + length, sizeof err->message - length,
                 " (after the file: minus=FILE?OPTION=VALUE)");
    return false;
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
    return load(run, arguments->file, arguments->options, &run->loaded[0], err) &&
           (!arguments->minus || load_minus(run, err));
}

static struct geometry geometry_of(const struct loaded_geometry *loaded)
{
    return (struct geometry){loaded->built.scene, loaded->built.index, loaded->resident};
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
    for (size_t i = 0; is_array && i < run->response.headers.count; i++) {
        const struct response_header *header = &run->response.headers.items[i];
        fprintf(stderr, "%s: %s\n", header->name, header->value);
    }
    for (size_t i = 0; i < run->response.warnings.count; i++)
        report(run->arguments.file, 0, "warning", run->response.warnings.items[i].message, 1);
}

static void finish(struct cli_run *run)
{
    response_free(&run->response);
    request_free(&run->request);
    free(run->body);
    for (struct loaded_geometry *loaded = run->loaded; loaded < run->loaded + COUNT(run->loaded); loaded++) {
        if (loaded->resident)
            engine_unload(run->engine, loaded->resident);
        scene_index_free(loaded->built.index);
        scene_free(loaded->built.scene);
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
        for (size_t i = 0; !run.arguments.quiet && i < run.arguments.config.warnings.count; i++)
            report(NULL, 0, "warning", run.arguments.config.warnings.items[i], 1);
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
