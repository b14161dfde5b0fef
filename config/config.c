#include "config/config.h"

#include <ctype.h>
#include <jansson.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config/flags.h"
#include "gpu/base/nearest.h"

enum setting_source { SOURCE_NONE, SOURCE_FILE, SOURCE_ENVIRONMENT, SOURCE_FLAGS };
enum { MAX_NAME = 64 };

/* The sources are read from the strongest to the weakest, and the first to give a setting keeps it. */
struct config_loader {
    struct config *config;
    enum setting_source given_by[SETTING_MAX_COUNT];
    const char *file; /* the JSON file, or NULL */
    struct error *err;
};

/* DATA_DIR and data_dir are both data-dir. */
static void to_flag_spelling(const char *text, size_t length, char name[MAX_NAME])
{
    snprintf(name, MAX_NAME, "%.*s", (int)length, text);
    for (char *c = name; *c; c++)
        *c = *c == '_' ? '-' : (char)tolower((unsigned char)*c);
}

static __attribute__((format(printf, 2, 3))) bool warn(struct config_loader *loader, const char *format, ...)
{
    char text[sizeof loader->err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *copy = arena_string(&loader->config->arena, text);
    return (copy && ARRAY_PUSH(loader->config->warnings, copy)) || error_no_memory(loader->err);
}

/* Environment modules set XRAYD_ROOT, XRAYD_DIR and the like, so an unknown variable is a mistake only if it
 * is about as long as a setting that it resembles. */
static bool is_misspelt_setting(const char *name)
{
    struct nearest nearest = nearest_start(name);
    for (size_t i = 0; i < settings_count; i++)
        if (abs((int)strlen(settings_table[i].name) - (int)strlen(name)) <= 1)
            nearest_offer(&nearest, settings_table[i].name);
    return nearest.count && strcmp(name, "root") != 0 && strcmp(name, "bin") != 0;
}

static const struct setting *find_setting(const char *name, const char *origin, struct error *err)
{
    struct nearest nearest = nearest_start(name);
    for (size_t i = 0; i < settings_count; i++) {
        if (strcmp(settings_table[i].name, name) == 0)
            return &settings_table[i];
        nearest_offer(&nearest, settings_table[i].name);
    }
    char hint[256];
    error_set(err, ERROR_PARAMETER, "unknown setting %s%s", origin,
              nearest_hint(&nearest, hint, sizeof hint));
    return NULL;
}

/* Whether this source decides the setting. */
static bool claim(struct config_loader *loader, const struct setting *setting, enum setting_source source)
{
    enum setting_source *given_by = &loader->given_by[setting - settings_table];
    if (*given_by == SOURCE_NONE)
        *given_by = source;
    return *given_by == source;
}

/* Kubernetes and Docker describe a service called xrayd, or xrayd-anything, with variables such as these. */
static bool is_service_link(const char *variable, const char *value)
{
    return strstr(variable, "_SERVICE_HOST") || strstr(variable, "_SERVICE_PORT") ||
           strstr(variable, "_PORT_") || strncmp(value, "tcp://", 6) == 0;
}

static bool assign_separated(struct config_loader *loader, const struct setting *setting, const char *text,
                             const char *origin)
{
    char *rest = arena_string(&loader->config->arena, text);
    if (!rest)
        return error_no_memory(loader->err);
    for (char *item; (item = strsep(&rest, ","));)
        if (*item && !settings_assign(setting, loader->config, item + strspn(item, " "), origin, loader->err))
            return false;
    return true;
}

static bool read_variable(struct config_loader *loader, const char *entry)
{
    static const char prefix[] = "XRAYD_";
    const char *equals = strchr(entry, '=');
    if (strncmp(entry, prefix, strlen(prefix)) != 0 || !equals)
        return true;
    char name[MAX_NAME], origin[2 * MAX_NAME];
    snprintf(origin, sizeof origin, "%.*s", (int)(equals - entry), entry);
    to_flag_spelling(entry + strlen(prefix), (size_t)(equals - entry) - strlen(prefix), name);
    if (is_service_link(origin, equals + 1))
        return true;
    if (strcmp(name, "config") == 0) {
        loader->file = loader->file ? loader->file : equals + 1;
        return true;
    }
    const struct setting *setting = find_setting(name, origin, loader->err);
    if (!setting && !is_misspelt_setting(name))
        return warn(loader, "the variable %s is no setting, and is ignored", origin);
    if (!setting || !claim(loader, setting, SOURCE_ENVIRONMENT))
        return setting != NULL;
    if (setting->type == SETTING_LIST)
        return assign_separated(loader, setting, equals + 1, origin);
    return settings_assign(setting, loader->config, equals + 1, origin, loader->err);
}

static bool assign_json(struct config_loader *loader, const struct setting *setting, const json_t *value,
                        const char *origin)
{
    if (json_is_string(value))
        return settings_assign(setting, loader->config, json_string_value(value), origin, loader->err);
    if (setting->type == SETTING_TEXT || setting->type == SETTING_LIST)
        return error_set(loader->err, ERROR_PARAMETER, "%s must be a string%s", origin,
                         setting->type == SETTING_LIST ? " or a list of strings" : "");
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
    bool ok = text ? settings_assign(setting, loader->config, text, origin, loader->err)
                   : error_no_memory(loader->err);
    free(text);
    return ok;
}

static bool read_key(struct config_loader *loader, const char *key, const json_t *value)
{
    char name[MAX_NAME], origin[512];
    to_flag_spelling(key, strlen(key), name);
    snprintf(origin, sizeof origin, "\"%s\" in %s", key, loader->file);
    const struct setting *setting = find_setting(name, origin, loader->err);
    if (!setting || !claim(loader, setting, SOURCE_FILE))
        return setting != NULL;
    if (setting->type != SETTING_LIST || !json_is_array(value))
        return assign_json(loader, setting, value, origin);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!assign_json(loader, setting, json_array_get(value, i), origin))
            return false;
    return true;
}

static bool read_file(struct config_loader *loader)
{
    FILE *file = fopen(loader->file, "re");
    if (!file)
        return error_set(loader->err, ERROR_PARAMETER, "cannot read the settings in %s: %m", loader->file);
    json_error_t fault;
    json_t *root = json_loadf(file, JSON_REJECT_DUPLICATES, &fault);
    fclose(file);
    if (!root)
        return error_set(loader->err, ERROR_PARAMETER, "%s, line %d: %s", loader->file, fault.line,
                         fault.text);
    bool ok = json_is_object(root) ||
              error_set(loader->err, ERROR_PARAMETER, "%s must hold a JSON object of settings", loader->file);
    for (void *at = json_object_iter(root); ok && at; at = json_object_iter_next(root, at))
        ok = read_key(loader, json_object_iter_key(at), json_object_iter_value(at));
    json_decref(root);
    return ok;
}

/* The value of a variable that holds an absolute path, or NULL. `prefix` ends with its equals sign. */
static const char *path_variable(char *const *environment, const char *prefix)
{
    for (; *environment; environment++)
        if (strncmp(*environment, prefix, strlen(prefix)) == 0 && (*environment)[strlen(prefix)] == '/')
            return *environment + strlen(prefix);
    return NULL;
}

/* Replaces a leading ~ or ~user in the path that starts at `*text + start`. */
static bool expand_home(struct config_loader *loader, char *const *environment, const char **text,
                        size_t start)
{
    if (!*text || (*text)[start] != '~')
        return true;
    const char *path = *text + start, *rest = path + strcspn(path, "/");
    if (access(path, F_OK) == 0)
        return warn(loader, "%s is taken from the working directory, where it exists, and not from a home",
                    path);
    char user[256], expanded[4096];
    snprintf(user, sizeof user, "%.*s", (int)(rest - path - 1), path + 1);
    const char *home = *user ? NULL : path_variable(environment, "HOME=");
    const struct passwd *account = home ? NULL : *user ? getpwnam(user) : getpwuid(getuid());
    if (!home && !account)
        return error_set(loader->err, ERROR_PARAMETER,
                         "%s: there is no such home directory; give a whole path", path);
    snprintf(expanded, sizeof expanded, "%.*s%s%s", (int)start, *text, home ? home : account->pw_dir, rest);
    *text = arena_string(&loader->config->arena, expanded);
    return *text || error_no_memory(loader->err);
}

/* No shell has seen a path in the JSON file, or one after an equals sign. */
static bool expand_homes(struct config_loader *loader, char *const *environment)
{
    struct config *config = loader->config;
    const char **paths[] = {&config->data_dir, &config->tls_cert, &config->tls_key, &config->token_file,
                            &config->read_token_file};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT(paths); i++)
        ok = expand_home(loader, environment, paths[i], 0);
    for (size_t i = 0; ok && i < config->preload.count; i++) {
        const char **item = &config->preload.items[i], *end = *item + strcspn(*item, "=?");
        ok = expand_home(loader, environment, item, *end == '=' ? (size_t)(end + 1 - *item) : 0);
    }
    return ok;
}

static bool choose_data_dir(struct config *config, char *const *environment, struct error *err)
{
    const char *base = path_variable(environment, "XDG_DATA_HOME="), *rest = "xrayd";
    if (!base) {
        base = path_variable(environment, "HOME=");
        rest = ".local/share/xrayd";
    }
    const struct passwd *user = base ? NULL : getpwuid(getuid());
    if (!base && !user)
        return error_set(err, ERROR_PARAMETER, "give --data-dir: there is no home directory to default to");
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", base ? base : user->pw_dir, rest);
    config->data_dir = arena_string(&config->arena, path);
    return config->data_dir || error_no_memory(err);
}

static bool check_combinations(const struct config *config, struct error *err)
{
    if (!config->tls_cert != !config->tls_key)
        return error_set(err, ERROR_PARAMETER, "--tls-cert and --tls-key go together");
    if (config->read_token_file && !config->token_file)
        return error_set(err, ERROR_PARAMETER, "--read-token-file needs --token-file too");
    for (size_t i = 0; i < config->cors_origins.count; i++) {
        const char *origin = config->cors_origins.items[i], *scheme_end = strstr(origin, "://");
        if (strcmp(origin, "*") == 0 && !config->token_file)
            return error_set(err, ERROR_PARAMETER,
                             "--cors-origin * lets any web page in, so it needs --token-file");
        if (strcmp(origin, "*") != 0 && (!scheme_end || strpbrk(scheme_end + 3, "/* ")))
            return error_set(err, ERROR_PARAMETER,
                             "--cors-origin must be like https://example.org, with no path, not \"%s\"",
                             origin);
    }
    return true;
}

bool config_load_command(struct config *config, const struct command_syntax *command, char *const *arguments,
                         char *const *environment, struct error *err)
{
    *config = (struct config){0};
    for (char *const *word = arguments; *word; word++) {
        config->wants_help |= strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0;
        config->wants_man_page |= command->is_daemon && strcmp(*word, "--help=man") == 0;
        config->wants_version |= command->is_daemon && strcmp(*word, "--version") == 0;
    }
    if (config->wants_help || config->wants_man_page || config->wants_version)
        return true;

    struct flags flags = {0};
    if (!flags_read(config, command, arguments, &flags, err))
        return false;
    struct config_loader loader = {.config = config, .file = flags.file, .err = err};
    for (size_t i = 0; i < settings_count; i++)
        loader.given_by[i] = flags.given[i] ? SOURCE_FLAGS : SOURCE_NONE;
    for (char *const *entry = environment; *entry; entry++)
        if (!read_variable(&loader, *entry))
            return false;
    if (!expand_home(&loader, environment, &loader.file, 0) || (loader.file && !read_file(&loader)))
        return false;
    for (size_t i = 0; i < settings_count; i++)
        if (loader.given_by[i] == SOURCE_NONE && settings_table[i].initial &&
            !settings_assign(&settings_table[i], config, settings_table[i].initial, settings_table[i].name,
                             err))
            return false;
    return expand_homes(&loader, environment) &&
           (config->data_dir || choose_data_dir(config, environment, err)) && check_combinations(config, err);
}

bool config_load(struct config *config, char *const *arguments, char *const *environment, struct error *err)
{
    const struct command_syntax syntax = {(const struct command_flag[]){{0}}, (const char *const[]){NULL},
                                          .is_daemon = true};
    return config_load_command(config, &syntax, arguments, environment, err);
}

void config_free(struct config *config)
{
    free(config->operands.items);
    free(config->warnings.items);
    config->operands = config->warnings = (text_list){0};
    for (size_t i = 0; i < settings_count; i++)
        settings_clear(&settings_table[i], config);
    arena_free(&config->arena);
}
