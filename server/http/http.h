/* The HTTP server: libmicrohttpd with a thread for each connection, so that no render holds up a health
 * check. */
#pragma once

#include "server/service.h"

struct http;

/* Reads the tokens and the certificate and takes the port, so that a mistake in them shows before the slow
 * part of a start. The service need not be open yet. */
struct http *http_open(const struct config *config, struct service *service, struct error *err);
bool http_start(struct http *http, struct error *err);
/* Closes the connections of idle and slow clients. Call several times a second. */
void http_drop_slow_clients(struct http *http);
/* Refuses new connections. Those that are open are still served. */
void http_stop_accepting(struct http *http);
bool http_is_busy(struct http *http);
/* Waits for the handlers that are running, and cuts every connection. Accepts NULL. */
void http_close(struct http *http);
