#include "server/formats/gdml/expression.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/base/memory.h"
#include "gpu/base/nearest.h"
#include "server/formats/gdml/limits.h"

enum { MAX_INDEX = 1000000000 };

/* After a failure the rest of the text is taken as empty, so that every level returns. */
struct expression_parser {
    struct gdml_expression *expression;
    const char *text, *at;
    int depth;
    bool failed;
};

enum precedence { LEVEL_OR, LEVEL_AND, LEVEL_EQUALITY, LEVEL_ORDER, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_POWER };

enum infix_operation {
    OR,
    AND,
    EQUAL,
    UNEQUAL,
    AT_MOST,
    AT_LEAST,
    LESS,
    MORE,
    ADD,
    SUBTRACT,
    RAISE,
    MULTIPLY,
    DIVIDE
};

/* A spelling comes before any that it starts with. */
static const struct infix {
    const char *spelling;
    enum precedence level;
    enum infix_operation operation;
} infixes[] = {
    {"+", LEVEL_SUM, ADD},         {"-", LEVEL_SUM, SUBTRACT},
    {"**", LEVEL_POWER, RAISE},    {"*", LEVEL_PRODUCT, MULTIPLY},
    {"/", LEVEL_PRODUCT, DIVIDE},  {"^", LEVEL_POWER, RAISE},
    {"||", LEVEL_OR, OR},          {"&&", LEVEL_AND, AND},
    {"==", LEVEL_EQUALITY, EQUAL}, {"!=", LEVEL_EQUALITY, UNEQUAL},
    {"<=", LEVEL_ORDER, AT_MOST},  {">=", LEVEL_ORDER, AT_LEAST},
    {"<", LEVEL_ORDER, LESS},      {">", LEVEL_ORDER, MORE},
};

static const struct function {
    const char *name;
    double (*of_one)(double);
    double (*of_two)(double, double);
} functions[] = {
    {"sin", sin, NULL},   {"cos", cos, NULL},     {"tan", tan, NULL},   {"sqrt", sqrt, NULL},
    {"abs", fabs, NULL},  {"min", NULL, fmin},    {"max", NULL, fmax},  {"pow", NULL, pow},
    {"asin", asin, NULL}, {"acos", acos, NULL},   {"atan", atan, NULL}, {"atan2", NULL, atan2},
    {"sinh", sinh, NULL}, {"cosh", cosh, NULL},   {"tanh", tanh, NULL}, {"exp", exp, NULL},
    {"log", log, NULL},   {"log10", log10, NULL},
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool starts_name(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (unsigned char)c >= 0x80;
}

static bool starts_number(const char *at)
{
    return is_digit(at[0]) || (at[0] == '.' && is_digit(at[1]));
}

/* The text starts a number. Only decimals are read: "0x1" is a 0, and then a name. */
static const char *scan_number(const char *text, double *value)
{
    if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X')) {
        *value = 0;
        return text + 1;
    }
    char *end;
    *value = strtod(text, &end);
    return end;
}

bool gdml_expression_plain(const char *text, double *value)
{
    const char *digits = text + (*text == '-' || *text == '+');
    if (!starts_number(digits) || *scan_number(digits, value) != '\0')
        return false;
    if (*text == '-')
        *value = -*value;
    return isfinite(*value);
}

__attribute__((format(printf, 2, 3))) static double refuse(struct expression_parser *parser,
                                                           const char *format, ...)
{
    if (!parser->failed) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(parser->expression->why, sizeof parser->expression->why, format, arguments);
        va_end(arguments);
    }
    parser->failed = true;
    parser->text = parser->at = "";
    return 0;
}

static char peek(struct expression_parser *parser)
{
    while (*parser->at == ' ' || (*parser->at >= '\t' && *parser->at <= '\r'))
        parser->at++;
    return *parser->at;
}

static bool accept(struct expression_parser *parser, char wanted)
{
    bool found = peek(parser) == wanted;
    parser->at += found;
    return found;
}

static double refuse_next(struct expression_parser *parser, const char *wanted)
{
    char next = peek(parser);
    const char *at = parser->at;
    bool after_digit = at > parser->text && is_digit(at[-1]);
    if (next == ',' && after_digit && is_digit(at[1]))
        return refuse(parser, "it has a decimal comma; write a decimal point, and no thousands separator");
    if (next == '\0')
        return refuse(parser, "it ends where %s should follow", wanted);
    if (starts_name(next))
        return refuse(parser, "an operator is missing before \"%.20s\"; a unit needs a *, as in 2*cm", at);
    return refuse(parser, "\"%.20s\" stands where %s should", at, wanted);
}

static double apply(struct expression_parser *parser, enum infix_operation operation, double a, double b)
{
    switch (operation) {
    case OR:
        return a != 0 || b != 0;
    case AND:
        return a != 0 && b != 0;
    case EQUAL:
        return a == b;
    case UNEQUAL:
        return a != b;
    case AT_MOST:
        return a <= b;
    case AT_LEAST:
        return a >= b;
    case LESS:
        return a < b;
    case MORE:
        return a > b;
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case RAISE:
        return pow(a, b);
    case MULTIPLY:
        return a * b;
    case DIVIDE:
        break;
    }
    return b != 0 ? a / b : refuse(parser, "it divides by 0");
}

static const struct infix *next_infix(struct expression_parser *parser)
{
    char next = peek(parser);
    for (size_t i = 0; next && i < COUNT(infixes); i++) {
        const char *spelling = infixes[i].spelling;
        if (spelling[0] == next && (spelling[1] == '\0' || spelling[1] == parser->at[1]))
            return &infixes[i];
    }
    return NULL;
}

static const struct function *find_function(struct expression_parser *parser, const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT(functions); i++)
        if (strncmp(functions[i].name, name, length) == 0 && functions[i].name[length] == '\0')
            return &functions[i];
    char wanted[64], hint[128];
    snprintf(wanted, sizeof wanted, "%.*s", (int)length, name);
    struct nearest nearest = nearest_start(wanted);
    for (size_t i = 0; i < COUNT(functions); i++)
        nearest_offer(&nearest, functions[i].name);
    refuse(parser, "there is no function \"%s\"%s", wanted, nearest_hint(&nearest, hint, sizeof hint));
    return NULL;
}

static double look_up(struct expression_parser *parser, const char *name, size_t length)
{
    struct gdml_expression *expression = parser->expression;
    double value = 0;
    if (parser->failed || expression->find(expression->context, name, length, &value))
        return value;
    snprintf(expression->unknown, sizeof expression->unknown, "%.*s", (int)length, name);
    return refuse(parser, "\"%s\" is not defined", expression->unknown);
}

/* NOLINTBEGIN(misc-no-recursion): parse() bounds the depth. */
static double parse(struct expression_parser *parser, int loosest);

static double parse_call(struct expression_parser *parser, const struct function *function)
{
    if (!function)
        return 0;
    double first = parse(parser, LEVEL_OR);
    bool has_second = accept(parser, ',');
    double second = has_second ? parse(parser, LEVEL_OR) : 0;
    if (has_second != (function->of_two != NULL) || peek(parser) == ',')
        return refuse(parser, "%s takes %s; a decimal comma would count as one more", function->name,
                      function->of_two ? "two arguments" : "one argument");
    if (!accept(parser, ')'))
        return refuse_next(parser, "\")\"");
    double value = function->of_two ? function->of_two(first, second) : function->of_one(first);
    return isfinite(value) ? value : refuse(parser, "%s has no finite value at %g", function->name, first);
}

/* Reads the indices after a "[" and appends them to the `length` bytes of a name. Returns its new length. */
static size_t append_indices(struct expression_parser *parser, char *name, size_t length, size_t size)
{
    do {
        double index = parse(parser, LEVEL_OR);
        if (fabs(index) > MAX_INDEX || fabs(index - round(index)) > 1e-9)
            refuse(parser, "the index %g is not a whole number up to %d", index, MAX_INDEX);
        else if (length < size)
            length += (size_t)snprintf(name + length, size - length, "_%ld", lround(index) - 1);
    } while (accept(parser, ','));
    if (!accept(parser, ']'))
        refuse_next(parser, "\"]\"");
    return length;
}

static double parse_entry(struct expression_parser *parser, const char *matrix, size_t length)
{
    char name[EXPRESSION_NAME_BYTES];
    snprintf(name, sizeof name, "%.*s", (int)length, matrix);
    length = append_indices(parser, name, length, sizeof name);
    return length < sizeof name ? look_up(parser, name, length)
                                : refuse(parser, "a matrix's name is too long");
}

static double parse_operand(struct expression_parser *parser)
{
    if (accept(parser, '-'))
        return -parse(parser, LEVEL_POWER);
    if (accept(parser, '+'))
        return parse(parser, LEVEL_POWER);
    double value;
    if (accept(parser, '(')) {
        value = parse(parser, LEVEL_OR);
        return accept(parser, ')') ? value : refuse_next(parser, "\")\"");
    }
    if (starts_number(parser->at)) {
        parser->at = scan_number(parser->at, &value);
        return isfinite(value) ? value : refuse(parser, "a number is too large");
    }
    if (!starts_name(*parser->at))
        return refuse_next(parser, "a number or a name");
    const char *name = parser->at;
    while (starts_name(*parser->at) || is_digit(*parser->at))
        parser->at++;
    size_t length = (size_t)(parser->at - name);
    if (accept(parser, '('))
        return parse_call(parser, find_function(parser, name, length));
    return accept(parser, '[') ? parse_entry(parser, name, length) : look_up(parser, name, length);
}

/* Precedence climbing: an operand, and what follows it by operators of level `loosest` or tighter, grouped
 * leftwards. */
static double parse(struct expression_parser *parser, int loosest)
{
    if (parser->depth > GDML_MAX_EXPRESSION_DEPTH) {
        parser->expression->too_deep = !parser->failed;
        return refuse(parser, "it nests deeper than the limit of %d levels", GDML_MAX_EXPRESSION_DEPTH);
    }
    parser->depth++;
    double value = parse_operand(parser);
    for (const struct infix *infix; (infix = next_infix(parser)) && (int)infix->level >= loosest;) {
        parser->at += strlen(infix->spelling);
        double right = parse(parser, (int)infix->level + 1), left = value;
        value = apply(parser, infix->operation, left, right);
        if (!isfinite(value))
            value = refuse(parser, "%g %s %g has no finite value", left, infix->spelling, right);
    }
    parser->depth--;
    return value;
}
/* NOLINTEND(misc-no-recursion) */

static struct expression_parser start(struct gdml_expression *expression, const char *text)
{
    expression->why[0] = expression->unknown[0] = '\0';
    expression->too_deep = false;
    return (struct expression_parser){.expression = expression, .text = text, .at = text};
}

bool gdml_expression_evaluate(struct gdml_expression *expression, const char *text, double *value)
{
    struct expression_parser parser = start(expression, text);
    *value = peek(&parser) ? parse(&parser, LEVEL_OR) : 0;
    if (peek(&parser))
        refuse_next(&parser, "an operator");
    return !parser.failed;
}

bool gdml_expression_expand(struct gdml_expression *expression, const char *name, char *expanded, size_t size)
{
    struct expression_parser parser = start(expression, name);
    size_t length = 0;
    while (*parser.at && length < size) {
        char next = *parser.at++;
        if (next == '[')
            length = append_indices(&parser, expanded, length, size);
        else
            expanded[length++] = next;
    }
    if (length < size)
        expanded[length] = '\0';
    else
        refuse(&parser, "it is longer than %zu bytes", size - 1);
    return !parser.failed;
}
