/* The daemon's requests without a daemon: `xrayd render FILE QUERY -o OUT` and the like. */
#pragma once

#include <stdbool.h>

/* Whether the program's first argument names one of these commands. */
bool cli_is_command(const char *word);
/* Takes the arguments of main(), the command in argv[1], and returns the exit status. */
int cli_main(int argc, char **argv);
