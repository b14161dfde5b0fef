#include "api/encode/jsonx.h"

#include <stdlib.h>
#include <string.h>

#include "api/index/scene_index.h"

#define LARGEST_EXACT_COUNT 9e15

enum { DIGITS = 15 }; /* all that a double keeps of a decimal, so that 0.1 stays 0.1 */

json_t *jsonx_take_text(struct text_buffer *text)
{
    char *bytes = text_take(text);
    json_t *string = jsonx_text(bytes);
    free(bytes);
    return string;
}

json_t *jsonx_text(const char *text)
{
    json_t *string = json_string(text);
    if (string || !text)
        return string;
    struct text_buffer valid = {0};
    while (*text) {
        uint32_t code;
        size_t length = text_utf8_decode(text, &code);
        text_append(&valid, length ? text : REPLACEMENT_CHARACTER,
                    length ? length : strlen(REPLACEMENT_CHARACTER));
        text += length ? length : 1;
    }
    string = valid.failed ? NULL : json_string(valid.bytes.items);
    free(valid.bytes.items);
    return string;
}

json_t *jsonx_warnings(const struct response *response)
{
    json_t *list = json_array();
    for (size_t i = 0; i < response->warnings.count; i++)
        list = jsonx_push(list, json_pack("{s:s, s:o}", "kind", response->warnings.items[i].kind, "message",
                                          jsonx_text(response->warnings.items[i].message)));
    return list;
}

json_t *jsonx_finite(double number)
{
    return isfinite(number) ? json_real(number + 0.0) : json_null();
}

json_t *jsonx_count(double count)
{
    return count <= LARGEST_EXACT_COUNT ? json_integer((json_int_t)count) : jsonx_finite(count);
}

json_t *jsonx_numbers(const double *numbers, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; array && i < count; i++)
        array = jsonx_push(array, jsonx_finite(numbers[i]));
    return array;
}

json_t *jsonx_vector(struct vec3 vector)
{
    return jsonx_numbers((const double[]){vector.x, vector.y, vector.z}, 3);
}

json_t *jsonx_bounds(struct bounds box)
{
    if (bounds_is_empty(box))
        box = (struct bounds){{0, 0, 0}, {0, 0, 0}};
    return json_pack("{s:o, s:o}", "min", jsonx_vector(box.min), "max", jsonx_vector(box.max));
}

json_t *jsonx_color(uint32_t rgb)
{
    return json_sprintf("#%06x", rgb);
}

json_t *jsonx_placement(const struct geometry *geometry, uint32_t mother, uint32_t placement)
{
    const struct model *model = scene_model(geometry->scene);
    const struct placement *own = &model->placements.items[placement];
    struct text_buffer label = {0};
    text_add(&label, scene_index_placement_name(model, own));
    if (own->copy)
        text_format(&label, "#%d", own->copy);
    if (geometry->index->has_duplicate_name[placement])
        text_format(&label, "[%u]", placement - model->volumes.items[mother].first_daughter);
    return jsonx_take_text(&label);
}

json_t *jsonx_push(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *jsonx_put(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static int write_piece(const char *bytes, size_t size, void *context)
{
    struct text_buffer *text = context;
    text_append(text, bytes, size);
    return text->failed ? -1 : 0;
}

static void add_real(struct text_buffer *text, double number)
{
    size_t start = text->bytes.count;
    text_add_rounded(text, number, DIGITS);
    if (!text->failed && !strpbrk(text->bytes.items + start, ".e"))
        text_add(text, ".0");
}

static void add_members(struct text_buffer *text, json_t *object, size_t flags)
{
    const char *key, *separator = "";
    json_t *value;
    json_object_foreach (object, key, value) {
        json_t *name = json_string_nocheck(key);
        text_add(text, separator);
        jsonx_write(text, name, flags);
        text_add(text, ":");
        jsonx_write(text, value, flags);
        json_decref(name);
        separator = ",";
    }
}

/* Jansson would write the numbers with printf(), which takes 10 ms for a budget's. */
void jsonx_write(struct text_buffer *text, json_t *document, size_t flags)
{
    if (json_is_real(document)) {
        add_real(text, json_real_value(document));
    } else if (json_is_array(document)) {
        text_add(text, "[");
        for (size_t i = 0; i < json_array_size(document); i++) {
            text_add(text, i ? "," : "");
            jsonx_write(text, json_array_get(document, i), flags);
        }
        text_add(text, "]");
    } else if (json_is_object(document)) {
        text_add(text, "{");
        add_members(text, document, flags);
        text_add(text, "}");
    } else if (json_dump_callback(document, write_piece, text, flags | JSON_ENCODE_ANY) != 0) {
        text->failed = true;
    }
}
