/* Upload, list, describe and delete. */
#include <stdlib.h>
#include <string.h>

#include "server/geometries.h"
#include "server/http/handlers.h"
#include "server/http/multipart.h"
#include "server/http/reply.h"
#include "server/upload_options.h"

static const char *const no_parameters[] = {NULL};

static const char *value_of(const struct http_request *request, const char *key)
{
    const struct parameter *parameter = http_request_parameter(request, key);
    return parameter ? parameter->value : NULL;
}

bool handle_upload_headers(struct http_request *request, struct error *err)
{
    static const char *const known[] = {"name", UPLOAD_OPTION_NAMES, NULL};
    const char *name = value_of(request, "name");
    return http_request_check_parameters(request, known, err) && (!name || store_check_name(name, err));
}

static bool take_field(const struct multipart_part *part, const char **field, struct arena *arena,
                       struct error *err)
{
    if (!part->size)
        return true; /* a browser sends a box that was left empty */
    if (*field)
        return error_set(err, ERROR_PARAMETER, "%s is given more than once", part->name);
    if (part->size > 4096 || memchr(part->bytes, '\0', part->size))
        return error_set(err, ERROR_PARAMETER, "the form's field \"%s\" is not a short text", part->name);
    char *text = arena_take(arena, part->size + 1, 1);
    if (!text)
        return error_no_memory(err);
    *field = memcpy(text, part->bytes, part->size);
    return true;
}

/* A form holds one file, under any name, and perhaps fields for the name and the options. */
static bool read_form(const struct multipart *form, struct submission *submission, struct arena *arena,
                      struct error *err)
{
    const struct multipart_part *file = NULL;
    for (const struct multipart_part *part = form->parts; part < form->parts + form->count; part++) {
        const char **field = strcmp(part->name, "name") == 0
                                 ? &submission->name
                                 : upload_options_field(&submission->options, part->name);
        if (!part->has_filename && field) {
            if (!take_field(part, field, arena, err))
                return false;
        } else if (file) {
            return error_set(
                err, ERROR_PARAMETER,
                "the form has both \"%s\" and \"%s\", but takes one file, and the fields name, entry, "
                "material, unit and object: to upload "
                "several files, send a zip or tar archive",
                file->name, part->name);
        } else {
            file = part;
        }
    }
    if (!file)
        return error_set(err, ERROR_PARAMETER,
                         "the form has no file: send one as in curl -F file=@detector.gdml");
    submission->bytes = file->bytes;
    submission->size = file->size;
    return true;
}

static bool add(struct http_request *request, const struct submission *submission, struct error *err)
{
    bool created;
    json_t *description = geometries_add(request->service, submission, &request->deadline, &created, err);
    if (!description)
        return false;
    char location[64];
    snprintf(request->id, sizeof request->id, "%s", json_string_value(json_object_get(description, "id")));
    /* Relative, so that it holds behind a proxy that serves the daemon under a path of its own. */
    snprintf(location, sizeof location, "../v1/geometries/%s", request->id);
    reply_json(request, created ? MHD_HTTP_CREATED : MHD_HTTP_OK, description);
    reply_header(request, MHD_HTTP_HEADER_LOCATION, location);
    return true;
}

bool handle_upload(struct http_request *request, struct error *err)
{
    struct submission submission = {request->body.items ? request->body.items : "", request->body.count,
                                    .name = value_of(request, "name")};
    for (const char *const *name = upload_options_names; *name; name++)
        *upload_options_field(&submission.options, *name) = value_of(request, *name);
    struct multipart form;
    struct arena fields = {0};
    bool ok = multipart_split(http_request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE), submission.bytes,
                              submission.size, &form, err) &&
              (!form.count || read_form(&form, &submission, &fields, err)) && add(request, &submission, err);
    arena_free(&fields);
    return ok;
}

static bool reply_if_any(struct http_request *request, json_t *document)
{
    if (document)
        reply_json(request, MHD_HTTP_OK, document);
    return document != NULL;
}

struct list_query {
    struct query_value limit, after;
};

bool handle_list(struct http_request *request, struct error *err)
{
    static const struct query_rule rules[] = {
        {RULE(list_query, limit, VALUE_INTEGER), .min = 1, .max = 1e6},
        {RULE(list_query, after, VALUE_TEXT)},
        {0},
    };
    struct list_query query = {0};
    if (!query_parse("the list", request->parameters.items, request->parameters.count,
                     (const struct query_group[]){{rules, &query}, {0}}, err))
        return false;
    const struct list_page page = {query.limit.given ? (size_t)query.limit.numbers[0] : SIZE_MAX,
                                   query.after.text};
    return reply_if_any(request, geometries_list(request->service, request->parameters.count ? &page : NULL,
                                                 &request->deadline, err));
}

bool handle_describe(struct http_request *request, struct error *err)
{
    return http_request_check_parameters(request, no_parameters, err) &&
           store_resolve(request->service->store, request->reference, request->id, err) &&
           reply_if_any(request, geometries_describe(request->service, request->id, &request->deadline, err));
}

bool handle_delete(struct http_request *request, struct error *err)
{
    if (!http_request_check_parameters(request, no_parameters, err) ||
        !geometries_remove(request->service, request->reference, request->id, &request->deadline, err))
        return false;
    reply_empty(request, MHD_HTTP_NO_CONTENT);
    return true;
}
