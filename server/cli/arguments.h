/* The words of `xrayd COMMAND FILE [QUERY...] [OPTION...]`. */
#pragma once

#include "api/endpoints/endpoint.h"
#include "config/config.h"
#include "server/upload/upload.h"

/* Its text is in argv or in the arena. */
struct arguments {
    const struct endpoint *endpoint;
    const char *file;
    struct upload_options options; /* of `file` */
    const char *minus;             /* the file that the parameter names, or NULL */
    struct upload_options minus_options;
    const char *body;   /* the file that holds the body, for an endpoint that has one */
    const char *output; /* NULL for standard output */
    bool quiet;
    ARRAY(struct parameter) parameters; /* with the format that the output implies, if none was given */
    struct config config;               /* as the daemon would have it */
    struct arena arena;
};

/* Free the result on failure too. */
bool arguments_read(struct arguments *arguments, char **argv, struct error *err);
void arguments_free(struct arguments *arguments);
/* What the help and the man page say after the list of commands. */
extern const char arguments_help[];
void arguments_print_help(FILE *out);
