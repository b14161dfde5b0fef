/* The routes outside /v1: health, metrics and the built-in files. */
#include <stdlib.h>

#include "api/assets.h"
#include "api/encode/jsonx.h"
#include "server/http/handlers.h"
#include "server/http/reply.h"
#include "server/metrics_page.h"

bool handle_health(struct http_request *request, struct error *err)
{
    (void)err;
    reply_json(request, MHD_HTTP_OK, json_pack("{s:s}", "status", "alive"));
    return true;
}

bool handle_readiness(struct http_request *request, struct error *err)
{
    const char *why_not = service_unready(request->service);
    if (why_not)
        return error_set(err, ERROR_BUSY, "%s", why_not);
    const struct engine_info *info = engine_info(request->service->engine);
    reply_json(request, MHD_HTTP_OK,
               json_pack("{s:s, s:s, s:o, s:o*, s:s}", "status", "ready", "backend", info->backend, "device",
                         jsonx_text(info->device), "fallback",
                         info->cpu_reason ? jsonx_text(info->cpu_reason) : NULL, "version", XRAYD_VERSION));
    return true;
}

bool handle_metrics(struct http_request *request, struct error *err)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return error_no_memory(err);
    metrics_page_print(request->service, out);
    bool complete = !ferror(out);
    if (fclose(out) != 0 || !complete) {
        free(text);
        return error_no_memory(err);
    }
    reply_take(request, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", text, size);
    return true;
}

bool handle_asset(struct http_request *request, struct error *err)
{
    (void)err;
    const struct asset *asset = asset_find(request->path);
    char etag[ETAG_SIZE];
    reply_etag_of(asset->bytes, asset->size, etag);
    reply_static(request, asset->content_type, asset->bytes, asset->size);
    reply_tag(request, etag);
    /* The hash is that of the one inline script in index.html. */
    reply_header(request, "Content-Security-Policy",
                 "default-src 'none'; style-src 'self'; img-src 'self' blob: data:; "
                 "script-src 'self' 'sha256-O/S+s09ozLgGinGrwL3HBEMYyHy94mA/UTI41d4hYH0='; "
                 "connect-src 'self' blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'");
    reply_header(request, "Referrer-Policy", "same-origin");
    return true;
}
