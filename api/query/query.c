#include "api/query/query.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/base/nearest.h"

enum { NUMBER_BYTES = 400, LIST_BYTES = 400, HINT_BYTES = 256 };

static struct value *value_of(struct query *query, const struct rule *rule)
{
    return (struct value *)((char *)query + rule->offset);
}

static void add_to_list(char list[LIST_BYTES], const char *word)
{
    size_t used = strlen(list);
    snprintf(list + used, LIST_BYTES - used, "%s%s", used ? ", " : "", word);
}

/* A "+" in a URL arrives as a space, so "1e 3" is 1e+3 and " 5" is +5. */
static bool parse_number(const char *text, size_t length, double *number)
{
    char digits[NUMBER_BYTES];
    if (length >= sizeof digits)
        return false;
    for (size_t i = 0; i < length; i++)
        digits[i] = text[i] == ' ' && i > 0 && (text[i - 1] == 'e' || text[i - 1] == 'E') ? '+' : text[i];
    digits[length] = '\0';
    char *end;
    *number = strtod(digits, &end);
    return end != digits && end[strspn(end, " ")] == '\0' && !isnan(*number) && !strpbrk(digits, "xX");
}

static bool parse_numbers(const char *text, size_t count, double *numbers)
{
    for (size_t i = 0; i < count; i++) {
        size_t length = strcspn(text, ",");
        if (text[length] != (i + 1 < count ? ',' : '\0') || !parse_number(text, length, &numbers[i]))
            return false;
        text += length + 1;
    }
    return true;
}

static bool check_bounds(const struct rule *rule, const char *text, double number, struct error *err)
{
    bool is_length = rule->min == 0 && rule->max == 0;
    double min = is_length ? -MODEL_MAX_LENGTH : rule->min, max = is_length ? MODEL_MAX_LENGTH : rule->max;
    if (min <= number && number <= max)
        return true;
    return error_set(err, rule->is_size && number > max ? ERROR_TOO_LARGE : ERROR_PARAMETER,
                     "%s%s must be from %.10g to %.10g%s, not \"%.100s\"",
                     rule->form ? "the numbers of " : "", rule->key, min, max, rule->unit ? rule->unit : "",
                     text);
}

static bool read_numbers(const struct rule *rule, struct value *value, struct error *err)
{
    size_t count = 1;
    for (const char *c = rule->form; c && *c; c++)
        count += *c == ',';
    bool whole = rule->kind == VALUE_INTEGER;
    if (!parse_numbers(value->text, count, value->numbers) ||
        (whole && (isinf(value->numbers[0]) || value->numbers[0] != floor(value->numbers[0])))) {
        if (rule->form)
            return error_set(err, ERROR_PARAMETER, "%s must be %zu numbers, %s, not \"%.100s\"", rule->key,
                             count, rule->form, value->text);
        return error_set(err, ERROR_PARAMETER, "%s must be a %snumber, not \"%.100s\"", rule->key,
                         whole ? "whole " : "", value->text);
    }
    for (size_t i = 0; i < count; i++) {
        if (!check_bounds(rule, value->text, value->numbers[i], err))
            return false;
        if (rule->kind == VALUE_INTERVALS && i % 2 && value->numbers[i - 1] >= value->numbers[i])
            return error_set(err, ERROR_PARAMETER, "%s is %s: it must be %s, not \"%.100s\"", rule->key,
                             value->numbers[i - 1] > value->numbers[i] ? "reversed" : "empty", rule->form,
                             value->text);
    }
    return true;
}

static bool read_choice(const struct rule *rule, struct value *value, struct error *err)
{
    for (value->choice = 0; rule->choices[value->choice]; value->choice++)
        if (strcmp(rule->choices[value->choice], value->text) == 0)
            return true;
    char list[LIST_BYTES] = "";
    for (const char *const *choice = rule->choices; *choice; choice++)
        add_to_list(list, *choice);
    return error_set(err, ERROR_PARAMETER, "%s must be one of %s, not \"%.100s\"", rule->key, list,
                     value->text);
}

static bool read_value(const struct rule *rule, const char *text, struct value *value, struct error *err)
{
    value->text = text ? text : "";
    if (!*value->text && !rule->may_be_empty)
        return error_set(err, ERROR_PARAMETER, "%s needs a value", rule->key);
    if (rule->kind == VALUE_TEXT)
        return true;
    return rule->kind == VALUE_CHOICE ? read_choice(rule, value, err) : read_numbers(rule, value, err);
}

static const struct rule *find_rule(const struct rule *const *tables, const char *key)
{
    for (; *tables; tables++)
        for (const struct rule *rule = *tables; rule->key; rule++)
            if (strcmp(rule->key, key) == 0)
                return rule;
    return NULL;
}

static bool refuse_key(const char *topic, const struct rule *const *tables, const char *key,
                       struct error *err)
{
    struct nearest nearest = nearest_start(key);
    char list[LIST_BYTES] = "", hint[HINT_BYTES];
    for (; *tables; tables++)
        for (const struct rule *rule = *tables; rule->key; rule++) {
            nearest_offer(&nearest, rule->key);
            add_to_list(list, rule->key);
        }
    return error_set(err, ERROR_PARAMETER, "unknown parameter \"%.100s\"%s (%s takes %s)", key,
                     nearest_hint(&nearest, hint, sizeof hint), topic, list);
}

bool query_read(const struct question *question, const struct rule *const *tables, struct query *query,
                struct error *err)
{
    *query = (struct query){0};
    for (size_t i = 0; i < question->parameter_count; i++) {
        const struct parameter *parameter = &question->parameters[i];
        if (!*parameter->key && !parameter->value) /* a stray "&" */
            continue;
        const struct rule *rule = find_rule(tables, parameter->key);
        if (!rule)
            return refuse_key(question->topic->name, tables, parameter->key, err);
        struct value *value = value_of(query, rule);
        if (value->given)
            return error_set(err, ERROR_PARAMETER, "%s is given more than once", rule->key);
        value->given = true;
        if (!read_value(rule, parameter->value, value, err))
            return false;
    }
    for (; *tables; tables++)
        for (const struct rule *rule = *tables; rule->key; rule++) {
            struct value *value = value_of(query, rule);
            value->key = rule->key;
            const char *fallback = rule->kind == VALUE_CHOICE ? rule->choices[0] : rule->fallback;
            if (!value->given && fallback && !read_value(rule, fallback, value, err))
                return false;
        }
    return true;
}

bool value_refuse(const struct value *value, const char *reason, struct error *err)
{
    return !value->given || error_set(err, ERROR_PARAMETER, "%s %s", value->key, reason);
}

struct vec3 value_vector(const struct value *value)
{
    return (struct vec3){value->numbers[0], value->numbers[1], value->numbers[2]};
}

bool value_direction(const struct value *value, struct vec3 *direction, struct error *err)
{
    struct vec3 d = value_vector(value);
    double largest = max_of(fabs(d.x), max_of(fabs(d.y), fabs(d.z)));
    if (largest == 0)
        return error_set(err, ERROR_PARAMETER, "%s must not be 0,0,0", value->key);
    /* Scaled first, since the square of a tiny length is 0. */
    *direction = vec3_unit((struct vec3){d.x / largest, d.y / largest, d.z / largest});
    return true;
}
