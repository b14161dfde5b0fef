#include "server/cli/arguments.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/encode/text.h"
#include "gpu/base/nearest.h"

/* The daemon's settings that mean something here too. */
static const char *const shared_settings[] = {"--backend",    "--device",       "--threads",
                                              "--max-pixels", "--max-unpacked", "--config"};
static const char *const own_options[] = {"--output", "--entry", "--quiet", "--help"};

static const struct {
    const char *extension, *format;
} extensions[] = {{".png", "png"}, {".npy", "npy"},   {".f32", "f32"}, {".i32", "i32"},
                  {".svg", "svg"}, {".json", "json"}, {".csv", "csv"}, {".txt", "text"}};
/* A file of another format under such a name would only fail later, in another program. */
static const char *const foreign_extensions[] = {".jpg", ".jpeg", ".gif", ".tif",  ".tiff", ".webp",
                                                 ".pdf", ".eps",  ".npz", ".root", ".h5",   ".xlsx"};

void arguments_print_help(FILE *out)
{
    fputs("Usage: xrayd COMMAND FILE [QUERY...] [OPTION...]\n\n"
          "Answers one question about a geometry, as the daemon would.\n\n"
          "COMMAND\n"
          "  render      an X-ray, as PNG or floats       view=y width=2048 quantity=x0\n"
          "  slice       a plane, by material             view=z origin=0,0,150\n"
          "  ray         what one ray crosses             eta=1.2 phi=30\n"
          "  budget      material against an angle        volume=Tracker bins=100 by=volume\n"
          "  overlaps    overlaps and protrusions         tolerance=0.01\n"
          "  volumes     the volume tree                  depth=2\n"
          "  materials   the table of materials\n\n"
          "FILE is GDML, gzipped GDML, or a zip, tar or tar.gz of files; - is standard input.\n"
          "QUERY is the parameters of the daemon's route, as in a URL, joined by & or as separate words.\n"
          "There, minus names a second file.\n\n"
          "OPTION\n"
          "  -o, --output FILE   in place of standard output; its extension sets the default format\n"
          "  --entry PATH        an archive's main file\n"
          "  -q, --quiet         no warnings and no progress bar\n"
          "  --backend, --device, --threads, --max-pixels, --max-unpacked, --config\n"
          "                      as for the daemon: see xrayd --help\n\n"
          "The exit status is 0, or 1 if `overlaps` found some, or 2 after an error.\n",
          out);
}

/* As in a URL, but a "+" stays, since a shell needs no code for a space. */
static bool read_query(struct arguments *arguments, const char *word, struct error *err)
{
    char *rest = arena_string(&arguments->arena, word + (*word == '?'));
    if (!rest)
        return error_no_memory(err);
    for (char *value; (value = strsep(&rest, "&"));) {
        struct parameter parameter = {percent_decode(strsep(&value, "=")), NULL};
        parameter.value = value ? percent_decode(value) : NULL;
        if (arguments->topic->compares && strcmp(parameter.key, "minus") == 0 && value && *value)
            arguments->minus = value;
        if (!ARRAY_PUSH(arguments->parameters, parameter))
            return error_no_memory(err);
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
            format = extension + 1; /* which the topic refuses, with a list of its own */
    if (!arguments->output && isatty(STDOUT_FILENO)) {
        if (arguments->topic->makes_images)
            return error_set(err, ERROR_PARAMETER, "a terminal cannot show the image: give -o FILE.png");
        format = "text";
    }
    return !format || ARRAY_PUSH(arguments->parameters, (struct parameter){"format", format}) ||
           error_no_memory(err);
}

static bool is_option(const char *word, const char *name)
{
    size_t length = strlen(name);
    return strncmp(word, name, length) == 0 && (word[length] == '\0' || word[length] == '=');
}

/* Moves `*word` on if the value is the next word. */
static bool take_value(char ***word, const char **value, struct error *err)
{
    const char *option = **word, *equals = strchr(option, '=');
    *value = equals ? equals + 1 : (*word)[1];
    if (!*value || !**value)
        return error_set(err, ERROR_PARAMETER, "%s needs a value", option);
    *word += !equals;
    return true;
}

static bool refuse_option(const char *word, struct error *err)
{
    struct nearest nearest = nearest_start(word);
    for (size_t i = 0; i < COUNT(own_options); i++)
        nearest_offer(&nearest, own_options[i]);
    for (size_t i = 0; i < COUNT(shared_settings); i++)
        nearest_offer(&nearest, shared_settings[i]);
    char hint[256];
    return error_set(err, ERROR_PARAMETER, "unknown option %s%s", word,
                     nearest.count ? nearest_hint(&nearest, hint, sizeof hint)
                                   : "; the query's parameters take no dashes, as in width=512");
}

/* Appends the words of a shared setting at `*settings`. */
static bool read_option(struct arguments *arguments, char ***word, char ***settings, struct error *err)
{
    if (is_option(**word, "-o") || is_option(**word, "--output"))
        return take_value(word, &arguments->output, err);
    if (is_option(**word, "--entry"))
        return take_value(word, &arguments->entry, err);
    if (strcmp(**word, "-q") == 0 || strcmp(**word, "--quiet") == 0)
        return arguments->quiet = true;
    if (strcmp(**word, "-h") == 0 || strcmp(**word, "--help") == 0)
        return arguments->wants_help = true;
    for (size_t i = 0; i < COUNT(shared_settings); i++)
        if (is_option(**word, shared_settings[i])) {
            *(*settings)++ = **word;
            if (!strchr(**word, '=') && (*word)[1])
                *(*settings)++ = *++*word;
            return true;
        }
    return refuse_option(**word, err);
}

static bool is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return first && second && stat(first, &a) == 0 && stat(second, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool arguments_read(struct arguments *arguments, char **argv, struct error *err)
{
    *arguments = (struct arguments){.topic = topic_find(argv[1])};
    size_t words = 0;
    while (argv[words])
        words++;
    char **settings = arena_take(&arguments->arena, words, sizeof *settings), **end = settings;
    if (!settings)
        return error_no_memory(err);
    for (char **word = argv + 2; *word; word++) {
        bool is_flag = (*word)[0] == '-' && (*word)[1];
        if (!is_flag && !arguments->file)
            arguments->file = *word;
        else if (!(is_flag ? read_option(arguments, &word, &end, err) : read_query(arguments, *word, err)))
            return false;
    }
    if (arguments->wants_help)
        return true;
    if (!arguments->file)
        return error_set(err, ERROR_PARAMETER, "which file? See xrayd %s --help", argv[1]);
    if (arguments->output && strcmp(arguments->output, "-") == 0)
        arguments->output = NULL;
    if (is_same_file(arguments->output, arguments->file) || is_same_file(arguments->output, arguments->minus))
        return error_set(err, ERROR_PARAMETER, "-o %s would overwrite the geometry", arguments->output);
    return imply_format(arguments, err) && config_load(&arguments->config, settings, environ, err);
}

void arguments_free(struct arguments *arguments)
{
    config_free(&arguments->config);
    free(arguments->parameters.items);
    arena_free(&arguments->arena);
}
