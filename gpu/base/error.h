/* Why something failed, in the user's terms. Whoever detects the failure fills it. */
#pragma once

#include <stdbool.h>

enum error_kind {
    ERROR_NONE,
    ERROR_PARAMETER, /* a bad or unknown parameter or setting */
    ERROR_NOT_FOUND,
    ERROR_TOO_LARGE, /* past a stated limit */
    ERROR_GEOMETRY,  /* the geometry is invalid or cannot answer this */
    ERROR_BUSY,      /* worth trying again soon */
    ERROR_NO_MEMORY, /* on the host or on the device; recoverable */
    ERROR_NO_SPACE,  /* the disk or its quota is full */
    ERROR_CANCELLED,
    ERROR_DEVICE, /* the GPU is missing or its context is dead */
    ERROR_INTERNAL,
};

struct error {
    enum error_kind kind;
    char message[1024]; /* may quote user text, and may be cut inside a UTF-8 sequence */
    char file[256];     /* the uploaded file at fault, or empty */
    long line;          /* from 1; 0 if none */
};

/* All return false, so that `return error_set(...)` ends a function that failed. */
bool error_set(struct error *err, enum error_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool error_no_memory(struct error *err);
/* Adds the place to an error that is already set. `file` may be NULL. */
bool error_locate(struct error *err, const char *file, long line);
