/* Any text as an expression, and as a name with brackets. */
#include "server/formats/gdml/expression.h"

#include <string.h>

#include "server/formats/gdml/units.h"
#include "tests/fuzz/fuzz.h"

static bool find(void *context, const char *name, size_t length, double *value)
{
    (void)context;
    struct gdml_unit unit = {.value = (double)length};
    bool found = name[0] == 'x' || gdml_unit_in_expression(name, length, &unit);
    *value = unit.value;
    return found;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), expanded[64];
    require(text, "out of memory");
    struct gdml_expression expression = {.find = find};
    double value, plain;
    bool evaluated = gdml_expression_evaluate(&expression, text, &value);
    require(evaluated ? isfinite(value) : expression.why[0] != '\0', "no finite value and no reason");
    if (gdml_expression_plain(text, &plain)) {
        double exact = strtod(text, NULL);
        require(evaluated && plain == value, "the quick way gives another value");
        require(plain == exact, "a number is misread");
    }
    if (gdml_expression_expand(&expression, text, expanded, sizeof expanded))
        require(strlen(expanded) < sizeof expanded && !strchr(expanded, '['), "a bracket is left in a name");
    struct gdml_unit unit;
    require(!gdml_unit_in_attribute(text, &unit) || unit.value > 0, "a unit is not positive");
    free(text);
    return 0;
}
