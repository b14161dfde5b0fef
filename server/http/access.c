#include "server/http/access.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <fcntl.h>
#include <nettle/memops.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "server/http/reply.h"
#include "server/sha256.h"
#include "server/store/file.h"

enum { MAX_TOKEN_FILE_BYTES = 4096 };

/* Hashes the one word that `text` holds between blanks. False if it is not one word of printable ASCII. */
static bool hash_token(const char *text, uint8_t digest[SHA256_DIGEST_SIZE])
{
    static const char blanks[] = " \t\r\n";
    const char *start = text + strspn(text, blanks), *end = start;
    while (isgraph((unsigned char)*end))
        end++;
    struct sha256_ctx hash;
    sha256_init(&hash);
    sha256_update(&hash, (size_t)(end - start), (const uint8_t *)start);
    sha256_finish(&hash, digest);
    return end > start && !end[strspn(end, blanks)];
}

static bool read_token(const char *path, uint8_t digest[SHA256_DIGEST_SIZE], struct error *err)
{
    size_t size;
    char *text = file_read(AT_FDCWD, path, MAX_TOKEN_FILE_BYTES, &size);
    if (!text)
        return error_set(err, ERROR_PARAMETER, "cannot read the token file %s: %m", path);
    bool ok = hash_token(text, digest) && strlen(text) == size;
    explicit_bzero(text, size);
    free(text);
    return ok || error_set(err, ERROR_PARAMETER,
                           "the token file %s is empty, or is not one word of printable ASCII", path);
}

bool access_init(struct access *access, const struct config *config, struct error *err)
{
    *access = (struct access){.config = config};
    gethostname(access->host_name, sizeof access->host_name - 1);
    if ((config->token_file && !read_token(config->token_file, access->token, err)) ||
        (config->read_token_file && !read_token(config->read_token_file, access->read_token, err)))
        return false;
    if (config->read_token_file && memeql_sec(access->token, access->read_token, SHA256_DIGEST_SIZE))
        return error_set(err, ERROR_PARAMETER, "--read-token-file holds the same token as --token-file");
    return true;
}

static bool check_token(const struct access *access, struct http_request *request, enum right needed)
{
    static const char scheme[] = "Bearer ";
    const char *given = http_request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    uint8_t digest[SHA256_DIGEST_SIZE];
    bool has_token = given && strncasecmp(given, scheme, strlen(scheme)) == 0 &&
                     hash_token(given + strlen(scheme), digest);
    bool writes = has_token && memeql_sec(digest, access->token, sizeof digest);
    bool reads = has_token && memeql_sec(digest, access->read_token, sizeof digest);
    if (writes || (reads && needed == RIGHT_READ))
        return true;
    if (reads)
        return reply_problem(request, MHD_HTTP_FORBIDDEN,
                             "this token is read-only: it cannot upload or delete");
    reply_problem(request, MHD_HTTP_UNAUTHORIZED, "%s",
                  has_token ? "the token is not valid"
                            : "this server needs a token: send the header \"Authorization: Bearer TOKEN\"");
    reply_header(request, MHD_HTTP_HEADER_WWW_AUTHENTICATE,
                 has_token ? "Bearer realm=\"xrayd\", error=\"invalid_token\"" : "Bearer realm=\"xrayd\"");
    return false;
}

static bool is_listed(const text_list *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcasecmp(list->items[i], text) == 0 || strcmp(list->items[i], "*") == 0)
            return true;
    return false;
}

/* Another site can point a name of its own at this machine, and its pages then count as the same origin. It
 * cannot do that with an address, or with a name that it does not own. */
static bool is_own_host(const struct access *access, const char *host)
{
    bool bracketed = *host == '[';
    char name[256];
    struct in6_addr address;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(host + bracketed, bracketed ? "]" : ":"),
             host + bracketed);
    return inet_pton(bracketed ? AF_INET6 : AF_INET, name, &address) == 1 ||
           strcasecmp(name, "localhost") == 0 || strcasecmp(name, access->host_name) == 0 ||
           strcasecmp(name, access->config->bind) == 0 || is_listed(&access->config->allowed_hosts, name) ||
           is_listed(&access->config->allowed_hosts, host);
}

static bool has_header(const struct http_request *request, const char *name, const char *value)
{
    const char *given = http_request_header(request, name);
    return given && strcasecmp(given, value) == 0;
}

/* An <img> or a <script> sends no Origin, but browsers say where it is. Following a link shows the other site
 * nothing. */
static bool is_embedded_elsewhere(const struct http_request *request, enum right needed)
{
    return (has_header(request, "Sec-Fetch-Site", "cross-site") ||
            has_header(request, "Sec-Fetch-Site", "same-site")) &&
           (needed == RIGHT_WRITE || !has_header(request, "Sec-Fetch-Dest", "document"));
}

static bool check_site(const struct access *access, struct http_request *request, enum right needed)
{
    const char *host = http_request_header(request, MHD_HTTP_HEADER_HOST);
    const char *origin = http_request_header(request, MHD_HTTP_HEADER_ORIGIN);
    if (host && !is_own_host(access, host))
        return reply_problem(
            request, MHD_HTTP_FORBIDDEN,
            "without a token this server does not answer to the Host \"%.200s\": use its address, or "
            "start it with --allowed-host or --token-file",
            host);
    if (!origin)
        return !is_embedded_elsewhere(request, needed) ||
               reply_problem(request, MHD_HTTP_FORBIDDEN, "a page of another site may not use this server");
    const char *scheme_end = strstr(origin, "://");
    if ((host && scheme_end && strcasecmp(scheme_end + 3, host) == 0) ||
        is_listed(&access->config->cors_origins, origin))
        return true;
    return reply_problem(
        request, MHD_HTTP_FORBIDDEN,
        "a page from the Origin \"%.200s\" may not use this server, unless --cors-origin allows it", origin);
}

bool access_check(const struct access *access, struct http_request *request, enum right needed)
{
    if (needed == RIGHT_NONE)
        return true;
    if (!access->config->token_file)
        return check_site(access, request, needed);
    return needed == RIGHT_VISIT || check_token(access, request, needed);
}

struct exposed {
    char names[1024];
    size_t length;
};

static enum MHD_Result expose(void *context, enum MHD_ValueKind kind, const char *name, const char *value)
{
    (void)kind, (void)value;
    struct exposed *exposed = context;
    if (exposed->length + strlen(name) + sizeof ", " <= sizeof exposed->names)
        exposed->length +=
            (size_t)sprintf(exposed->names + exposed->length, "%s%s", exposed->length ? ", " : "", name);
    return MHD_YES;
}

void access_add_headers(const struct access *access, struct http_request *request)
{
    const char *origin = http_request_header(request, MHD_HTTP_HEADER_ORIGIN);
    const text_list *allowed = &access->config->cors_origins;
    if (origin && is_listed(allowed, origin)) {
        struct exposed exposed = {0};
        MHD_get_response_headers(request->response, expose, &exposed);
        reply_header(request, "Access-Control-Expose-Headers", exposed.names);
        reply_header(request, "Access-Control-Allow-Origin", origin);
        reply_header(request, "Timing-Allow-Origin", origin);
        if (strcmp(request->method, MHD_HTTP_METHOD_OPTIONS) == 0) {
            reply_header(request, "Access-Control-Allow-Methods", "GET, HEAD, POST, DELETE");
            reply_header(request, "Access-Control-Allow-Headers",
                         "Authorization, Content-Type, If-None-Match");
            reply_header(request, "Access-Control-Max-Age", "600");
        }
    }
    if (allowed->count)
        reply_header(request, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ORIGIN);
    /* For the browsers that send no Sec-Fetch headers, as none does over plain HTTP beyond loopback. */
    reply_header(request, "Cross-Origin-Resource-Policy", "same-origin");
}
