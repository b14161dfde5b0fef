#include "config/settings.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define FIELD(type, field) SETTING_##type, offsetof(struct config, field)
#define MAX_SIZE 0x1p60
#define WEEK 604800

const struct setting settings_table[] = {
    {"bind", FIELD(TEXT, bind), "127.0.0.1", 0, 0, "ADDRESS",
     "where to listen; 0.0.0.0 or :: for everywhere"},
    {"port", FIELD(COUNT, port), "8080", 0, 65535, "N", "0 takes a free one, which the log names"},
    {"print-url", FIELD(SWITCH, print_url), NULL, 0, 0, NULL, "once ready, write the URL to standard output"},
    {"exit-with-parent", FIELD(SWITCH, exit_with_parent), NULL, 0, 0, NULL,
     "stop at once when the parent process ends, or a pipe on standard input closes"},
    {"tls-cert", FIELD(TEXT, tls_cert), NULL, 0, 0, "FILE", "serve HTTPS with this PEM certificate chain"},
    {"tls-key", FIELD(TEXT, tls_key), NULL, 0, 0, "FILE", "its PEM private key"},

    {"token-file", FIELD(TEXT, token_file), NULL, 0, 0, "FILE", "the bearer token that /v1 then requires"},
    {"read-token-file", FIELD(TEXT, read_token_file), NULL, 0, 0, "FILE",
     "a second token, which cannot upload or delete"},
    {"allow-unauthenticated", FIELD(SWITCH, allow_unauthenticated), NULL, 0, 0, NULL,
     "listen beyond loopback without a token"},
    {"allowed-host", FIELD(LIST, allowed_hosts), NULL, 0, 0, "NAME",
     "without a token: another name that clients reach this server by"},
    {"cors-origin", FIELD(LIST, cors_origins), NULL, 0, 0, "ORIGIN",
     "a site whose pages may call the API; * (any) needs a token"},

    {"data-dir", FIELD(TEXT, data_dir), NULL, 0, 0, "DIR",
     "where uploads are kept; daemons may share one (default: $XDG_DATA_HOME/xrayd)"},
    {"disk-quota", FIELD(SIZE, disk_quota), "20G", 0, MAX_SIZE, "SIZE",
     "for all stored geometries; 0 for none"},
    {"preload", FIELD(LIST, preload), NULL, 0, 0, "NAME[=FILE]",
     "at start, load a stored geometry, or upload a file or folder under that name"},

    {"backend", FIELD(CHOICE, backend), "auto", 0, 0, "auto|cuda|cpu", "cuda never falls back to the CPU"},
    {"device", FIELD(COUNT, device), "0", 0, 1023, "N", "which CUDA device"},
    {"threads", FIELD(COUNT, threads), "0", 0, 4096, "N",
     "for tracing on the CPU and compressing a PNG; 0 for all cores, within any CPU quota"},
    {"slots", FIELD(COUNT, slots), "0", 0, 64, "N", "jobs on the GPU at once; 0 leaves it to the back end"},
    {"device-memory", FIELD(SIZE, device_memory), "0", 0, MAX_SIZE, "SIZE",
     "for geometries on the GPU; 0 for 90% of what is free at start"},
    {"host-memory", FIELD(SIZE, host_memory), "2G", 1, MAX_SIZE, "SIZE", "for loaded geometries on the host"},
    {"buffer-memory", FIELD(SIZE, buffer_memory), "2G", 1, MAX_SIZE, "SIZE",
     "for all uploads and responses in flight"},
    {"load-memory", FIELD(SIZE, load_memory), "1G", 1, MAX_SIZE, "SIZE",
     "for reading and building one new geometry, besides its files"},

    {"max-upload", FIELD(SIZE, max_upload), "512M", 1, MAX_SIZE, "SIZE", "of one upload as it is sent"},
    {"max-unpacked", FIELD(SIZE, max_unpacked), "1G", 1, MAX_SIZE, "SIZE", "of one upload's files, unpacked"},
    {"max-pixels", FIELD(COUNT, max_pixels), "67108864", 1, 1 << 30, "N", "of one image"},
    {"max-connections", FIELD(COUNT, max_connections), "512", 1, 65536, "N", "open at once"},
    {"max-renders", FIELD(COUNT, max_renders), "16", 1, 4096, "N",
     "renders, budgets and the like at work at once"},
    {"render-queue", FIELD(COUNT, render_queue), "128", 0, 65536, "N", "how many more may wait"},
    {"max-uploads", FIELD(COUNT, max_uploads), "2", 1, 4096, "N", "uploads being parsed at once"},
    {"upload-queue", FIELD(COUNT, upload_queue), "64", 0, 65536, "N", "how many more may wait"},
    {"request-timeout", FIELD(SECONDS, request_timeout), "600", 0.001, WEEK, "SECONDS",
     "for a request to wait and be worked on"},
    {"idle-timeout", FIELD(SECONDS, idle_timeout), "30", 0.1, WEEK, "SECONDS",
     "for a client to send its headers, or to stay silent"},
    {"min-rate", FIELD(SIZE, min_rate), "16K", 1, MAX_SIZE, "SIZE",
     "a second, that a client must send or read after that time"},
    {"drain-delay", FIELD(SECONDS, drain_delay), "0", 0, WEEK, "SECONDS",
     "after SIGTERM, to go on accepting while /readyz fails"},
    {"drain-timeout", FIELD(SECONDS, drain_timeout), "120", 0, WEEK, "SECONDS",
     "then, for requests in flight to finish"},

    {"log-format", FIELD(CHOICE, log_format), "text", 0, 0, "text|json", "of the lines on standard error"},
    {"log-level", FIELD(CHOICE, log_level), "info", 0, 0, "error|warning|info|debug",
     "info logs each request"},
};
const size_t settings_count = COUNT(settings_table);
_Static_assert(COUNT(settings_table) <= SETTING_MAX_COUNT, "raise SETTING_MAX_COUNT");

static bool parse_choice(const char *choices, const char *text, unsigned *index)
{
    for (*index = 0; *choices; ++*index) {
        size_t length = strcspn(choices, "|");
        if (strlen(text) == length && strncasecmp(choices, text, length) == 0)
            return true;
        choices += length + (choices[length] == '|');
    }
    return false;
}

static bool parse_switch(const char *text, bool *value)
{
    unsigned index;
    bool known = parse_choice("false|true|no|yes|off|on|0|1", text, &index);
    *value = index % 2;
    return known;
}

/* What the letters after a size multiply it by: K, KB, Ki and KiB are all 1024. NAN for other letters. */
static double size_unit(const char *suffix)
{
    static const char prefixes[] = "KMGT";
    const char *prefix = *suffix ? strchr(prefixes, toupper((unsigned char)*suffix)) : NULL;
    if (prefix)
        suffix += suffix[1] == 'i' ? 2 : 1;
    if (*suffix && strcasecmp(suffix, "B") != 0)
        return NAN;
    return prefix ? ldexp(1, 10 * (int)(prefix - prefixes + 1)) : 1;
}

/* NAN unless it is a number of the setting's type and range. */
static double parse_number(const struct setting *setting, const char *text)
{
    char *end;
    double value = strtod(text, &end);
    if (!isdigit((unsigned char)*text) || strpbrk(text, "xX"))
        return NAN;
    if (setting->type == SETTING_SIZE)
        value = ceil(value * size_unit(end + (*end == ' ')));
    else if (*end || (setting->type == SETTING_COUNT && value != floor(value)))
        return NAN;
    return value >= setting->min && value <= setting->max ? value : NAN;
}

static bool assign_number(const struct setting *setting, void *field, const char *text, const char *origin,
                          struct error *err)
{
    double value = parse_number(setting, text);
    if (isnan(value) && setting->type == SETTING_SIZE)
        return error_set(err, ERROR_PARAMETER, "%s must be a size%s, such as 4096, 512M or 2G, not \"%s\"",
                         origin, setting->min > 0 ? " above 0" : "", text);
    if (isnan(value))
        return error_set(err, ERROR_PARAMETER, "%s must be a %s from %.10g to %.10g, not \"%s\"", origin,
                         setting->type == SETTING_COUNT ? "whole number" : "number of seconds", setting->min,
                         setting->max, text);
    if (setting->type == SETTING_COUNT)
        *(unsigned *)field = (unsigned)value;
    else if (setting->type == SETTING_SIZE)
        *(size_t *)field = (size_t)value;
    else
        *(double *)field = value;
    return true;
}

static bool assign_text(const struct setting *setting, struct config *config, void *field, const char *text,
                        const char *origin, struct error *err)
{
    /* An empty --token-file is far more likely an unset shell variable than a wish for no token. */
    if (!*text)
        return error_set(err, ERROR_PARAMETER, "%s is empty", origin);
    const char *copy = arena_string(&config->arena, text);
    if (copy && setting->type == SETTING_TEXT)
        *(const char **)field = copy;
    else if (!copy || !ARRAY_PUSH(*(text_list *)field, copy))
        return error_no_memory(err);
    return true;
}

bool settings_assign(const struct setting *setting, struct config *config, const char *text,
                     const char *origin, struct error *err)
{
    void *field = (char *)config + setting->offset;
    switch (setting->type) {
    case SETTING_TEXT:
    case SETTING_LIST:
        return assign_text(setting, config, field, text, origin, err);
    case SETTING_SWITCH:
        return parse_switch(text, field) ||
               error_set(err, ERROR_PARAMETER, "%s must be true or false, not \"%s\"", origin, text);
    case SETTING_CHOICE:
        return parse_choice(setting->argument, text, field) ||
               error_set(err, ERROR_PARAMETER, "%s must be one of %s, not \"%s\"", origin, setting->argument,
                         text);
    default:
        return assign_number(setting, field, text, origin, err);
    }
}

void settings_clear(const struct setting *setting, struct config *config)
{
    if (setting->type != SETTING_LIST)
        return;
    text_list *list = (text_list *)((char *)config + setting->offset);
    free(list->items);
    *list = (text_list){0};
}
