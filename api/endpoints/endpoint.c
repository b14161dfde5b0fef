#include "api/endpoints/endpoint.h"

#include <string.h>

#include "api/encode/table.h"
#include "gpu/base/nearest.h"

/* In the order of the help texts. ROW(x) stands for endpoint_x. */
/* clang-format off */
#define ENDPOINTS(ROW) \
    ROW(render) \
    ROW(slice) \
    ROW(ray) \
    ROW(rays) \
    ROW(budget) \
    ROW(grid) \
    ROW(mass) \
    ROW(overlaps) \
    ROW(volumes) \
    ROW(materials)
/* clang-format on */

#define DECLARE(name) extern const struct endpoint endpoint_##name;
#define ADDRESS(name) &endpoint_##name,

ENDPOINTS(DECLARE)

const struct endpoint *const endpoint_list[] = {ENDPOINTS(ADDRESS) NULL};

const struct endpoint *endpoint_find(const char *name)
{
    const struct endpoint *const *endpoint = endpoint_list;
    while (*endpoint && strcmp((*endpoint)->name, name) != 0)
        endpoint++;
    return *endpoint;
}

const char *endpoint_hint(const char *name, char *text, size_t size)
{
    struct nearest nearest = nearest_start(name);
    for (const struct endpoint *const *endpoint = endpoint_list; *endpoint; endpoint++)
        nearest_offer(&nearest, (*endpoint)->name);
    return nearest_hint(&nearest, text, size);
}

static const char *const table_formats[] = {
    [TABLE_JSON] = "json", [TABLE_CSV] = "csv", [TABLE_TEXT] = "text", NULL};

const struct query_rule endpoint_format_rules[] = {
    {.key = "format", .kind = VALUE_CHOICE, .choices = table_formats},
    {0},
};

bool endpoint_reserve(const struct request_context *context, size_t bytes, struct error *err)
{
    return !context->reserve || context->reserve(context->reserve_owner, bytes, err);
}
