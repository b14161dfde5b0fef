/* The daemon's settings. Each is a flag, an XRAYD_* variable and a key of the --config file, in that order of
 * precedence. The table in settings.c says what they mean. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "gpu/base/error.h"
#include "gpu/base/memory.h"

typedef ARRAY(const char *) text_list;

enum log_format { LOG_FORMAT_TEXT, LOG_FORMAT_JSON };
enum log_level { LOG_LEVEL_ERROR, LOG_LEVEL_WARNING, LOG_LEVEL_INFO, LOG_LEVEL_DEBUG };

/* Sizes are bytes and times seconds. Text that was not given is NULL. */
struct config {
    const char *bind;
    unsigned port;
    const char *tls_cert, *tls_key;
    bool print_url, exit_with_parent;

    const char *token_file, *read_token_file;
    bool allow_unauthenticated;
    text_list allowed_hosts, cors_origins;

    const char *data_dir;
    size_t disk_quota;
    text_list preload;

    unsigned backend; /* enum backend */
    unsigned device, threads, slots;
    size_t device_memory, host_memory, buffer_memory, load_memory;

    size_t max_upload, max_unpacked;
    unsigned max_pixels, max_connections;
    unsigned max_renders, render_queue, max_uploads, upload_queue;
    double request_timeout, idle_timeout;
    size_t min_rate;
    double drain_delay, drain_timeout;

    unsigned log_format; /* enum log_format */
    unsigned log_level;  /* enum log_level */

    text_list operands;                             /* of a command */
    text_list warnings;                             /* about the settings, for the caller to show */
    bool wants_help, wants_man_page, wants_version; /* if one is set, the settings may not have been read */
    struct arena arena;                             /* holds the text */
};

/* `arguments` lacks the program's name. It and `environment` end with NULL. Free the result on failure too.
 */
bool config_load(struct config *config, char *const *arguments, char *const *environment, struct error *err);

/* A flag of a command that is no setting. */
struct command_flag {
    const char *name; /* without its dashes; NULL ends a list */
    char letter;      /* of its short form, or 0 */
    bool takes_value;
    const char **value; /* receives the value, in `arguments`; or the name, if it takes none */
};

struct command_syntax {
    const struct command_flag *flags;
    const char *const *settings; /* the names of those that it takes as flags, and then NULL */
    bool is_daemon;              /* it takes every setting and --version, and no operands */
};

/* The same for the words after a command's name. Those that are no flags become `operands`. */
bool config_load_command(struct config *config, const struct command_syntax *command, char *const *arguments,
                         char *const *environment, struct error *err);
void config_free(struct config *config);
