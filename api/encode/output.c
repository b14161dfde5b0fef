#include "api/encode/output.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/encode/jsonx.h"
#include "api/encode/npy.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "pixels are sent as they lie in memory");

static bool add_header(struct response *response, const char *name, char *value, struct error *err)
{
    if (value && ARRAY_PUSH(response->headers, (struct response_header){name, value}))
        return true;
    free(value);
    return error_no_memory(err);
}

bool output_header(struct response *response, const char *name, struct error *err, const char *format, ...)
{
    char *value;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&value, format, arguments);
    va_end(arguments);
    return add_header(response, name, length < 0 ? NULL : value, err);
}

bool output_numbers(struct response *response, const char *name, const double *numbers, size_t count,
                    struct error *err)
{
    struct text_buffer value = {0};
    text_add_numbers(&value, numbers, count);
    return output_header_text(response, name, &value, err);
}

bool output_header_text(struct response *response, const char *name, struct text_buffer *value,
                        struct error *err)
{
    return add_header(response, name, text_take(value), err);
}

bool output_text(struct response *response, const char *content_type, struct text_buffer *body,
                 struct error *err)
{
    response->content_type = content_type;
    response->size = body->bytes.count;
    response->body = text_take(body);
    return response->body || error_no_memory(err);
}

bool output_warning(struct response *response, const char *kind, struct text_buffer *message,
                    struct error *err)
{
    char *text = text_take(message);
    if (text && ARRAY_PUSH(response->warnings, (struct response_warning){kind, text}))
        return true;
    free(text);
    return error_no_memory(err);
}

bool output_json(struct response *response, json_t *document, struct error *err)
{
    struct text_buffer body = {0};
    jsonx_write(&body, document, 0);
    text_add(&body, "\n");
    json_decref(document);
    return output_text(response, "application/json", &body, err);
}

void *output_array(struct response *response, enum output_layout layout, const char *dtype, uint32_t width,
                   uint32_t height, struct error *err)
{
    size_t header = layout == OUTPUT_NPY ? NPY_HEADER_SIZE : 0;
    response->content_type = "application/octet-stream";
    response->size = header + (size_t)width * height * sizeof(float);
    response->body = malloc(response->size);
    if (!response->body) {
        error_no_memory(err);
        return NULL;
    }
    if (layout == OUTPUT_NPY)
        npy_write_header(response->body, &(struct npy_shape){dtype, sizeof(float), 2, {height, width}});
    return (char *)response->body + header;
}
