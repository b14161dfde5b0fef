#include "config/flags.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "gpu/base/nearest.h"

enum { MAX_OWN_FLAGS = 16, MAX_FLAGS = SETTING_MAX_COUNT + 1 + MAX_OWN_FLAGS, MAX_SPELLING = 64 };

/* What getopt_long() returns, besides letters. */
enum { CODE_OPERAND = 1, CODE_NO_VALUE = ':', CODE_FIRST_LONG = UCHAR_MAX + 1 };

enum flag_kind { FLAG_SETTING, FLAG_CONFIG, FLAG_OWN };

struct flag_target {
    enum flag_kind kind;
    const struct setting *setting;
    const struct command_flag *own;
    char spelling[MAX_SPELLING]; /* with its dashes */
};

struct flag_parser {
    struct config *config;
    struct flags *flags;
    bool is_daemon;
    struct option options[MAX_FLAGS + 1];
    struct flag_target targets[MAX_FLAGS];
    size_t count;
    char letters[sizeof "-:" + 2 * MAX_OWN_FLAGS];
};

static void add_flag(struct flag_parser *parser, const char *name, int has_arg, struct flag_target target)
{
    snprintf(target.spelling, sizeof target.spelling, "--%s", name);
    parser->options[parser->count] =
        (struct option){name, has_arg, NULL, CODE_FIRST_LONG + (int)parser->count};
    parser->targets[parser->count++] = target;
}

static void add_flags(struct flag_parser *parser, const struct command_syntax *syntax)
{
    for (const struct command_flag *own = syntax->flags; own < syntax->flags + MAX_OWN_FLAGS && own->name;
         own++) {
        add_flag(parser, own->name, own->takes_value ? required_argument : no_argument,
                 (struct flag_target){.kind = FLAG_OWN, .own = own});
        size_t used = strlen(parser->letters);
        if (own->letter)
            snprintf(parser->letters + used, sizeof parser->letters - used, "%c%s", own->letter,
                     own->takes_value ? ":" : "");
    }
    for (const struct setting *setting = settings_table; setting < settings_table + settings_count;
         setting++) {
        bool taken = parser->is_daemon;
        for (const char *const *name = syntax->settings; *name; name++)
            taken = taken || strcmp(*name, setting->name) == 0;
        if (taken)
            add_flag(parser, setting->name,
                     setting->type == SETTING_SWITCH ? optional_argument : required_argument,
                     (struct flag_target){.kind = FLAG_SETTING, .setting = setting});
    }
    add_flag(parser, "config", required_argument, (struct flag_target){.kind = FLAG_CONFIG});
}

static bool refuse_word(const struct flag_parser *parser, const char *word, struct error *err)
{
    if (parser->is_daemon && strncmp(word, "--", 2) != 0)
        return error_set(err, ERROR_PARAMETER,
                         "unknown command or flag \"%s\" (a command must be the first word)", word);
    char spelling[MAX_SPELLING], hint[256];
    snprintf(spelling, sizeof spelling, "%.*s", (int)strcspn(word, "="), word);
    size_t dashes = parser->is_daemon ? 2 : 0;
    struct nearest nearest = nearest_start(spelling + dashes);
    for (size_t i = 0; i < parser->count; i++)
        nearest_offer(&nearest, parser->targets[i].spelling + dashes);
    nearest_offer(&nearest, &"--help"[dashes]);
    if (parser->is_daemon)
        return error_set(err, ERROR_PARAMETER, "unknown setting %s%s", spelling,
                         nearest_hint(&nearest, hint, sizeof hint));
    return error_set(err, ERROR_PARAMETER, "unknown option %s%s", word,
                     nearest.count ? nearest_hint(&nearest, hint, sizeof hint)
                                   : "; the query's parameters take no dashes, as in width=512");
}

/* NULL for an unknown flag or an abbreviation: a new flag could change what that means. */
static const struct flag_target *find_target(const struct flag_parser *parser, int code, const char *word)
{
    for (size_t i = 0; i < parser->count; i++) {
        const struct flag_target *target = &parser->targets[i];
        if (code == parser->options[i].val)
            return strcspn(word, "=") == strlen(target->spelling) ? target : NULL;
        if (target->kind == FLAG_OWN && code == target->own->letter)
            return word[1] == code && (!word[2] || word[2] == '=') ? target : NULL;
    }
    return NULL;
}

/* `word` is the one in which getopt_long() found `code`. */
static bool read_word(struct flag_parser *parser, int code, const char *word, struct error *err)
{
    if (code == CODE_OPERAND && !parser->is_daemon)
        return ARRAY_PUSH(parser->config->operands, word) || error_no_memory(err);
    const struct flag_target *target = find_target(parser, code == CODE_NO_VALUE ? optopt : code, word);
    if (!target)
        return refuse_word(parser, word, err);
    const char *equals = strchr(word, '='), *value = equals ? equals + 1 : optarg;
    if (target->kind == FLAG_OWN) {
        if (target->own->takes_value && (!value || !*value))
            return error_set(err, ERROR_PARAMETER, "%s needs a value", word);
        *target->own->value = target->own->takes_value ? value : target->own->name;
        return true;
    }
    if (code == CODE_NO_VALUE || (!equals && value && strncmp(value, "--", 2) == 0))
        return error_set(err, ERROR_PARAMETER, "%s needs a value", word);
    if (target->kind == FLAG_CONFIG) {
        parser->flags->file = value;
        return true;
    }
    parser->flags->given[target->setting - settings_table] = true;
    return settings_assign(target->setting, parser->config, value ? value : "true", target->spelling, err);
}

bool flags_read(struct config *config, const struct command_syntax *syntax, char *const *arguments,
                struct flags *flags, struct error *err)
{
    /* "-" keeps the words in their order, and ":" leaves the messages to us. */
    struct flag_parser parser = {
        .config = config, .flags = flags, .is_daemon = syntax->is_daemon, .letters = "-:"};
    add_flags(&parser, syntax);
    int count = 1;
    while (arguments[count - 1])
        count++;
    char **words = arena_take(&config->arena, (size_t)count + 1, sizeof *words);
    if (!words)
        return error_no_memory(err);
    words[0] = "xrayd";
    memcpy(words + 1, arguments, (size_t)count * sizeof *words);
    optind = 0; /* starts afresh */
    for (int at = 1, code; (code = getopt_long(count, words, parser.letters, parser.options, NULL)) != -1;
         at = optind)
        if (!read_word(&parser, code, words[at], err))
            return false;
    for (int at = optind; at < count; at++) /* after "--" */
        if (!read_word(&parser, CODE_OPERAND, words[at], err))
            return false;
    return true;
}
