#include "server/cli/cli.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "api/encode/text.h"
#include "server/cli/arguments.h"
#include "server/cli/progress_bar.h"
#include "server/formats/formats.h"
#include "server/store/files.h"

enum { EXIT_OVERLAPS = 1, EXIT_TROUBLE = 2 };

/* A geometry, and what owns its parts. */
struct loaded {
    struct scene *scene;
    struct catalog *catalog;
    struct resident *resident;
};

struct run {
    struct arguments arguments;
    struct engine *engine;
    struct loaded loaded[2]; /* the file, and that of `minus` */
    struct answer answer;
};

/* One line, as compilers write them. A file's text cannot steer the terminal. */
static void report(const char *file, long line, const char *kind, const char *message, size_t count)
{
    struct text raw = {0}, clean = {0};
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

/* `in_archive` tells whether the places in its messages are members of the file. */
static struct scene *read_scene(const char *path, const char *entry, size_t max_bytes, bool *in_archive,
                                struct error *err)
{
    size_t size;
    char *bytes = file_read(AT_FDCWD, strcmp(path, "-") == 0 ? "/dev/stdin" : path, max_bytes, &size);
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

static bool load(struct run *run, const char *path, const char *entry, struct loaded *loaded,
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
    loaded->catalog = catalog_build(loaded->scene, err);
    if (loaded->catalog && run->engine)
        loaded->resident = engine_load(run->engine, loaded->scene, err);
    return loaded->catalog && (loaded->resident || !run->engine);
}

static bool prepare(struct run *run, struct error *err)
{
    const struct arguments *arguments = &run->arguments;
    const struct config *config = &arguments->config;
    if (arguments->topic->needs_engine) {
        struct engine_options options = {config->backend, (int)config->device, config->threads, .slots = 1};
        run->engine = engine_open(&options, err);
        if (!run->engine)
            return false;
    }
    return load(run, arguments->file, arguments->entry, &run->loaded[0], err) &&
           (!arguments->minus || load(run, arguments->minus, NULL, &run->loaded[1], err));
}

static struct geometry geometry_of(const struct loaded *loaded)
{
    return (struct geometry){loaded->scene, loaded->catalog, loaded->resident};
}

static bool ask(struct run *run, struct error *err)
{
    const struct arguments *arguments = &run->arguments;
    struct geometry minus = geometry_of(&run->loaded[1]);
    struct question question = {
        .topic = arguments->topic,
        .parameters = arguments->parameters.items,
        .parameter_count = arguments->parameters.count,
        .geometry = geometry_of(&run->loaded[0]),
        .minus = minus.scene ? &minus : NULL,
        .engine = run->engine,
        .max_pixels = arguments->config.max_pixels,
        .threads = arguments->config.threads,
    };
    struct progress_bar bar = {0};
    if (!arguments->quiet)
        question.progress = progress_bar_start(&bar, arguments->topic->name);
    bool ok = answer_question(&question, &run->answer, err);
    progress_bar_end(&bar);
    return ok;
}

static bool write_answer(const struct run *run, struct error *err)
{
    const char *path = run->arguments.output;
    FILE *out = path ? fopen(path, "wbe") : stdout;
    bool written = out && fwrite(run->answer.body, 1, run->answer.size, out) == run->answer.size;
    if (!out || (path ? fclose(out) : fflush(out)) != 0 || !written)
        return error_set(err, ERROR_NO_SPACE, "cannot write %s: %m", path ? path : "the answer");
    return true;
}

/* Says what the headers would, where the file cannot: bare pixels have no shape, and arrays no window. */
static void report_headers(const struct run *run)
{
    bool is_array = strcmp(run->answer.content_type, "application/octet-stream") == 0;
    for (size_t i = 0; i < run->answer.headers.count; i++) {
        const struct header *header = &run->answer.headers.items[i];
        if (strcmp(header->name, "X-Xray-Overlap") == 0)
            report(run->arguments.file, 0, "warning: the picture depends on an overlap (see xrayd overlaps)",
                   header->value, 1);
        else if (is_array)
            fprintf(stderr, "%s: %s\n", header->name, header->value);
    }
}

static void finish(struct run *run)
{
    answer_free(&run->answer);
    for (struct loaded *loaded = run->loaded; loaded < run->loaded + COUNT(run->loaded); loaded++) {
        if (loaded->resident)
            engine_unload(run->engine, loaded->resident);
        catalog_free(loaded->catalog);
        scene_free(loaded->scene);
    }
    engine_close(run->engine);
    arguments_free(&run->arguments);
}

bool cli_is_command(const char *word)
{
    return topic_find(word) != NULL;
}

int cli_main(int argc, char **argv)
{
    (void)argc;
    struct run run = {0};
    struct error err = {0};
    bool ok = arguments_read(&run.arguments, argv, &err);
    if (ok && run.arguments.wants_help) {
        arguments_print_help(stdout);
    } else if (ok) {
        ok = prepare(&run, &err) && ask(&run, &err) && write_answer(&run, &err);
        if (ok && !run.arguments.quiet)
            report_headers(&run);
    }
    if (!ok)
        report(err.file, err.line, "error", err.message, 1);
    int status = !ok ? EXIT_TROUBLE : run.answer.found_overlaps ? EXIT_OVERLAPS : EXIT_SUCCESS;
    finish(&run);
    return status;
}
