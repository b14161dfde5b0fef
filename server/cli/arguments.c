#include "server/cli/arguments.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/encode/text.h"
#include "server/upload_options.h"

/* The daemon's settings that mean something here too. */
static const char *const shared_settings[] = {"backend",      "device",      "threads", "max-pixels",
                                              "max-unpacked", "load-memory", NULL};

static const struct {
    const char *extension, *format;
} extensions[] = {{".png", "png"}, {".npy", "npy"},   {".f32", "f32"}, {".i32", "i32"},
                  {".svg", "svg"}, {".json", "json"}, {".csv", "csv"}, {".txt", "text"}};
/* A file of another format under such a name would only fail later, in another program. */
static const char *const foreign_extensions[] = {".jpg", ".jpeg", ".gif", ".tif",  ".tiff", ".webp",
                                                 ".pdf", ".eps",  ".npz", ".root", ".h5",   ".xlsx"};

const char arguments_help[] =
    "FILE is what the daemon takes as an upload: GDML, ROOT, STL, OBJ, PLY or an archive, perhaps\n"
    "compressed. It may also be the main file of several on disk, or their folder; - is standard input.\n"
    "QUERY is the parameters of the daemon's route, as in a URL, joined by & or as separate words.\n"
    "There, minus names a second file.\n\n"
    "OPTION\n"
    "  -o, --output FILE   in place of standard output; its extension sets the default format\n"
    "  --entry PATH        the main file of an archive or a folder\n"
    "  --material NAME     of a mesh, such as G4_Al\n"
    "  --unit UNIT         of the lengths in a mesh or a ROOT file\n"
    "  --object NAME       which geometry of a ROOT file\n"
    "                      These four also work in QUERY, as entry=PATH, and after minus's file,\n"
    "                      as minus=old.stl?material=G4_Al\n"
    "  -q, --quiet         no warnings and no progress bar\n"
    "  --body FILE         what a command whose route is a POST takes as its body\n"
    "  --backend, --device, --threads, --max-pixels, --max-unpacked, --load-memory, --config\n"
    "                      as for the daemon: see xrayd --help\n\n"
    "The exit status is 0, or 1 if `overlaps` found some, or 2 after an error.";

void arguments_print_help(FILE *out)
{
    fputs("Usage: xrayd COMMAND FILE [QUERY...] [OPTION...]\n\n"
          "Answers one request about a geometry, as the daemon would.\n\n"
          "COMMAND\n",
          out);
    for (const struct endpoint *const *endpoint = endpoint_list; *endpoint; endpoint++)
        fprintf(out, "  %-11s %-32s %s\n", (*endpoint)->name, (*endpoint)->summary, (*endpoint)->example);
    fprintf(out, "\n%s\n", arguments_help);
}

static bool takes_parameter(const struct endpoint *endpoint, const char *key)
{
    for (size_t i = 0; i < ENDPOINT_MAX_TABLES && endpoint->tables[i].rules; i++)
        for (const struct query_rule *rule = endpoint->tables[i].rules; rule->key; rule++)
            if (strcmp(rule->key, key) == 0)
                return true;
    return false;
}

/* The file's options may stand among the route's parameters, as an error's advice writes them. */
static bool read_parameter(struct arguments *arguments, const char *key, char *value, struct error *err)
{
    if (value)
        text_percent_decode(value);
    if (upload_options_field(&arguments->options, key) && !takes_parameter(arguments->endpoint, key))
        return upload_options_set(&arguments->options, key, value, err);
    if (arguments->endpoint->compares && strcmp(key, "minus") == 0 && value && *value &&
        !(arguments->minus = upload_options_split(value, &arguments->minus_options, &arguments->arena, err)))
        return false;
    return ARRAY_PUSH(arguments->parameters, (struct parameter){key, value}) || error_no_memory(err);
}

/* As in a URL, but a "+" stays, since a shell needs no code for a space. */
static bool read_query(struct arguments *arguments, const char *word, struct error *err)
{
    char *rest = arena_string(&arguments->arena, word + (*word == '?'));
    if (!rest)
        return error_no_memory(err);
    while (rest) {
        /* What follows minus=FILE? in the same word is that file's. */
        bool has_options = strncmp(rest, "minus=", strlen("minus=")) == 0 && rest[strcspn(rest, "?&")] == '?';
        char *value = strsep(&rest, has_options ? "" : "&");
        const char *key = text_percent_decode(strsep(&value, "="));
        if (!read_parameter(arguments, key, value, err))
            return false;
    }
    return true;
}

static bool imply_format(struct arguments *arguments, struct error *err)
{
    for (size_t i = 0; i < arguments->parameters.count; i++)
        if (strcmp(arguments->parameters.items[i].key, "format") == 0)
            return true;
    const char *format = NULL, *extension = arguments->output ? strrchr(arguments->output, '.') : NULL;
    for (size_t i = 0; extension && i < COUNT(extensions); i++)
        if (strcasecmp(extension, extensions[i].extension) == 0)
            format = extensions[i].format;
    for (size_t i = 0; extension && i < COUNT(foreign_extensions); i++)
        if (strcasecmp(extension, foreign_extensions[i]) == 0)
            format = extension + 1; /* which the endpoint refuses, with a list of its own */
    if (!arguments->output && isatty(STDOUT_FILENO)) {
        if (arguments->endpoint->makes_images)
            return error_set(err, ERROR_PARAMETER, "a terminal cannot show the image: give -o FILE.png");
        format = "text";
    }
    return !format || ARRAY_PUSH(arguments->parameters, (struct parameter){"format", format}) ||
           error_no_memory(err);
}

static bool is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return first && second && stat(first, &a) == 0 && stat(second, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool check_body(const struct arguments *arguments, struct error *err)
{
    const char *command = arguments->endpoint->name;
    if (!arguments->endpoint->has_body)
        return !arguments->body || error_set(err, ERROR_PARAMETER, "%s takes no --body", command);
    if (!arguments->body)
        return error_set(err, ERROR_PARAMETER, "%s needs --body FILE", command);
    if (strcmp(arguments->body, "-") == 0 && strcmp(arguments->file, "-") == 0)
        return error_set(err, ERROR_PARAMETER, "the geometry and --body cannot both be standard input");
    return !is_same_file(arguments->output, arguments->body) ||
           error_set(err, ERROR_PARAMETER, "-o %s would overwrite the body", arguments->output);
}

bool arguments_read(struct arguments *arguments, char **argv, struct error *err)
{
    *arguments = (struct arguments){.endpoint = endpoint_find(argv[1])};
    const char *quiet = NULL;
    const struct command_flag flags[] = {
        {"output", 'o', true, &arguments->output},
        {"entry", 0, true, &arguments->options.entry},
        {"material", 0, true, &arguments->options.material},
        {"unit", 0, true, &arguments->options.unit},
        {"object", 0, true, &arguments->options.object},
        {"body", 0, true, &arguments->body},
        {"quiet", 'q', false, &quiet},
        {0},
    };
    if (!config_load_command(&arguments->config,
                             &(struct command_syntax){.flags = flags, .settings = shared_settings}, argv + 2,
                             environ, err))
        return false;
    if (arguments->config.wants_help)
        return true;
    const text_list *operands = &arguments->config.operands;
    if (!operands->count)
        return error_set(err, ERROR_PARAMETER, "which file? See xrayd %s --help", argv[1]);
    arguments->quiet = quiet != NULL;
    arguments->file = upload_options_split(operands->items[0], &arguments->options, &arguments->arena, err);
    if (!arguments->file)
        return false;
    for (size_t i = 1; i < operands->count; i++)
        if (!read_query(arguments, operands->items[i], err))
            return false;
    if (arguments->output && strcmp(arguments->output, "-") == 0)
        arguments->output = NULL;
    if (is_same_file(arguments->output, arguments->file) || is_same_file(arguments->output, arguments->minus))
        return error_set(err, ERROR_PARAMETER, "-o %s would overwrite the geometry", arguments->output);
    return check_body(arguments, err) && imply_format(arguments, err);
}

void arguments_free(struct arguments *arguments)
{
    config_free(&arguments->config);
    free(arguments->parameters.items);
    arena_free(&arguments->arena);
}
