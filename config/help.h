/* The table of settings, as text for people. */
#pragma once

#include <stdio.h>

void help_print_settings(FILE *out);
/* The same as a section of a man page. */
void help_print_settings_roff(FILE *out);
/* Writes text so that roff shows it as it is, and ends the line. */
void help_print_roff_line(FILE *out, const char *text);
