/* Lines on standard error, as text or JSON. Safe from any thread. Whatever the text, an event is one line. */
#pragma once

#include "config/config.h"

/* Call before any thread starts. */
void log_configure(enum log_format format, enum log_level level);
void log_message(enum log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Information that is written whatever the level, because scripts wait for it. */
void log_notice(const char *message);

struct log_request {
    const char *client, *method, *target;
    unsigned status;
    size_t received, sent; /* bytes of the bodies */
    double ms;
    const char *geometry; /* the id, or empty */
    const char *detail;   /* what went wrong on the server's side, or empty */
};

void log_request(const struct log_request *request);
