/* What xrayd --help and xrayd --help=man print. */
#pragma once

#include <stdio.h>

void usage_print(FILE *out);
void usage_print_man_page(FILE *out);
