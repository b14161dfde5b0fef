#include "api/encode/hint.h"

#include "api/encode/output.h"
#include "api/index/scene_index.h"

enum { MAX_NAME_IN_HEADER = 250 }; /* bytes; proxies refuse long headers */

bool hint_header(struct response *response, const struct model *model, const struct overlap_hint *hint,
                 bool of_image, struct error *err)
{
    if (!hint->found)
        return true;
    struct text_buffer value = {0};
    if (of_image)
        text_format(&value, "column=%u&row=%u", hint->column, hint->row);
    else
        text_format(&value, "bin=%u", hint->bin);
    text_format(&value, "&point=%.3f,%.3f,%.3f", hint->point.x, hint->point.y, hint->point.z);
    for (int i = 0; i < 2; i++) {
        text_add(&value, i ? "&second=" : "&first=");
        text_add_escaped(&value, model->volumes.items[hint->volumes[i]].name, MAX_NAME_IN_HEADER);
    }
    /* In a query string, the "+" of an exponent would read as a space. */
    text_format(&value, hint->stake < 1e5 ? "&stake=%.6g" : "&stake=%.0f", hint->stake);
    return output_header_text(response, "X-Xray-Overlap", &value, err);
}

void hint_describe(struct text_buffer *text, const struct filter_side *side, const struct overlap_hint *hint,
                   const char *unit)
{
    for (int i = 0; i < 2; i++) {
        const char *name = side->model->volumes.items[hint->volumes[i]].name;
        text_add(text, i ? " and " : "The worst overlap is between ");
        text_append(text, name, names_short_length(&side->geometry->index->volumes, name));
    }
    text_format(text, " at (%.1f, %.1f, %.1f) mm, with %.4g %s at stake on one ray.", hint->point.x,
                hint->point.y, hint->point.z, hint->stake, unit);
}
