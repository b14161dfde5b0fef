#include "api/query/query.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/base/nearest.h"
#include "gpu/model/model.h"

enum { NUMBER_BYTES = 400, LIST_BYTES = 400, HINT_BYTES = 256 };

static struct query_value *value_of(const struct query_group *group, const struct query_rule *rule)
{
    return (struct query_value *)((char *)group->values + rule->offset);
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

static bool check_bounds(const struct query_rule *rule, const char *text, double number, struct error *err)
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

static bool read_numbers(const struct query_rule *rule, struct query_value *value, struct error *err)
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

static bool read_choice(const struct query_rule *rule, struct query_value *value, struct error *err)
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

static bool read_value(const struct query_rule *rule, const char *text, struct query_value *value,
                       struct error *err)
{
    value->text = text ? text : "";
    if (!*value->text && !rule->may_be_empty)
        return error_set(err, ERROR_PARAMETER, "%s needs a value", rule->key);
    if (rule->kind == VALUE_TEXT)
        return true;
    return rule->kind == VALUE_CHOICE ? read_choice(rule, value, err) : read_numbers(rule, value, err);
}

static bool refuse_key(const char *endpoint, const struct query_group *groups, const char *key,
                       struct error *err)
{
    struct nearest nearest = nearest_start(key);
    char list[LIST_BYTES] = "", hint[HINT_BYTES];
    for (; groups->rules; groups++)
        for (const struct query_rule *rule = groups->rules; rule->key; rule++) {
            nearest_offer(&nearest, rule->key);
            add_to_list(list, rule->key);
        }
    return error_set(err, ERROR_PARAMETER, "unknown parameter \"%.100s\"%s (%s takes %s)", key,
                     nearest_hint(&nearest, hint, sizeof hint), endpoint, list);
}

static bool read_parameter(const char *endpoint, const struct parameter *parameter,
                           const struct parameter *end, const struct query_group *groups, struct error *err)
{
    for (const struct query_group *group = groups; group->rules; group++)
        for (const struct query_rule *rule = group->rules; rule->key; rule++) {
            if (strcmp(rule->key, parameter->key) != 0)
                continue;
            struct query_value *value = value_of(group, rule);
            if (value->given && !rule->repeats)
                return error_set(err, ERROR_PARAMETER, "%s is given more than once", rule->key);
            if (!value->given) {
                value->first = parameter;
                value->end = end;
            }
            value->given = true;
            return read_value(rule, parameter->value, value, err);
        }
    return refuse_key(endpoint, groups, parameter->key, err);
}

bool query_parse(const char *endpoint, const struct parameter *parameters, size_t count,
                 const struct query_group *groups, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        bool stray_ampersand = !*parameters[i].key && !parameters[i].value;
        if (!stray_ampersand && !read_parameter(endpoint, &parameters[i], parameters + count, groups, err))
            return false;
    }
    for (const struct query_group *group = groups; group->rules; group++)
        for (const struct query_rule *rule = group->rules; rule->key; rule++) {
            struct query_value *value = value_of(group, rule);
            value->key = rule->key;
            const char *text = rule->kind == VALUE_CHOICE ? rule->choices[0] : rule->default_text;
            if (!value->given && text && !read_value(rule, text, value, err))
                return false;
        }
    return true;
}

bool query_refuse(const struct query_value *value, const char *reason, struct error *err)
{
    return !value->given || error_set(err, ERROR_PARAMETER, "%s %s", value->key, reason);
}

const struct parameter *query_next(const struct query_value *value, const struct parameter *previous)
{
    for (const struct parameter *next = previous + 1; next < value->end; next++)
        if (strcmp(next->key, value->key) == 0)
            return next;
    return NULL;
}

struct vec3 query_vector(const struct query_value *value)
{
    return (struct vec3){value->numbers[0], value->numbers[1], value->numbers[2]};
}

bool query_direction(const struct query_value *value, struct vec3 *direction, struct error *err)
{
    struct vec3 d = query_vector(value);
    double largest = max_of(fabs(d.x), max_of(fabs(d.y), fabs(d.z)));
    if (largest == 0)
        return error_set(err, ERROR_PARAMETER, "%s must not be 0,0,0", value->key);
    /* Scaled first, since the square of a tiny length is 0. */
    *direction = vec3_unit((struct vec3){d.x / largest, d.y / largest, d.z / largest});
    return true;
}
