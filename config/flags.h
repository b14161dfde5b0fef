/* The words of a command line, for the daemon and the commands alike. */
#pragma once

#include "config/settings.h"

/* Starts zeroed. */
struct flags {
    bool given[SETTING_MAX_COUNT]; /* for each row of the settings table */
    const char *file;              /* of --config, or NULL */
};

/* Assigns the settings, and a command's own flags and operands. It uses getopt_long(), so call it from one
 * thread. */
bool flags_read(struct config *config, const struct command_syntax *syntax, char *const *arguments,
                struct flags *flags, struct error *err);
