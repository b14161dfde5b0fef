#include "config/help.h"

#include <string.h>

#include "config/settings.h"

static const char INTRODUCTION[] =
    "Each is also a variable (XRAYD_DATA_DIR) and a key of the JSON file (\"data-dir\").\n"
    "A flag beats a variable, which beats the file. Sizes take K, M, G or T, in powers of 1024.";
static const struct setting CONFIG_FILE = {
    .name = "config", .argument = "FILE", .help = "a JSON object of settings"};

static void print_each(FILE *out, void (*print)(FILE *out, const char *flag, const char *meaning))
{
    for (size_t i = 0; i <= settings_count; i++) {
        const struct setting *setting = i ? &settings_table[i - 1] : &CONFIG_FILE;
        char flag[128], initial[64] = "", meaning[256];
        snprintf(flag, sizeof flag, "--%s %s", setting->name, setting->argument ? setting->argument : "");
        if (setting->initial)
            snprintf(initial, sizeof initial, " (default: %s)", setting->initial);
        snprintf(meaning, sizeof meaning, "%s%s%s", setting->help, initial,
                 setting->type == SETTING_LIST ? " (repeatable)" : "");
        print(out, flag, meaning);
    }
}

static void print_columns(FILE *out, const char *flag, const char *meaning)
{
    fprintf(out, strlen(flag) > 28 ? "  %s\n%31s%s\n" : "  %-28s%1s%s\n", flag, "", meaning);
}

void help_print_settings(FILE *out)
{
    fprintf(out, "Settings. %s\n\n", INTRODUCTION);
    print_each(out, print_columns);
    fputs("  --help, --help=man, --version\n", out);
}

void help_print_roff_line(FILE *out, const char *text)
{
    fputs("\\&", out);
    for (const char *c = text; *c; c++) {
        if (*c == '-' || *c == '\\')
            fputs(*c == '-' ? "\\-" : "\\e", out);
        else if (*c == '\n')
            fputs("\n\\&", out);
        else
            fputc(*c, out);
    }
    fputc('\n', out);
}

static void print_tagged_paragraph(FILE *out, const char *flag, const char *meaning)
{
    fputs(".TP\n.B\n", out);
    help_print_roff_line(out, flag);
    help_print_roff_line(out, meaning);
}

void help_print_settings_roff(FILE *out)
{
    fputs(".SH SETTINGS\n", out);
    help_print_roff_line(out, INTRODUCTION);
    print_each(out, print_tagged_paragraph);
}
