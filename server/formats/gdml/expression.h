/* GDML's arithmetic. docs/gdml.md gives the grammar. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { EXPRESSION_NAME_BYTES = 256 };

struct gdml_expression {
    /* Gives the value of a name, which is not ended by a 0. False if it has none. */
    bool (*find)(void *context, const char *name, size_t length, double *value);
    void *context;
    /* After a failure: */
    char why[2 * EXPRESSION_NAME_BYTES];
    char unknown[EXPRESSION_NAME_BYTES]; /* the name that `find` refused, or empty */
    bool too_deep;
};

/* A blank text is 0. The value, and every step on the way to it, is finite. */
bool gdml_expression_evaluate(struct gdml_expression *expression, const char *text, double *value);
/* Writes the name with each "[i,j]" as "_(i-1)_(j-1)". */
bool gdml_expression_expand(struct gdml_expression *expression, const char *name, char *expanded,
                            size_t size);
/* The quick way for a text that is only a number, with or without a sign. False for any other. */
bool gdml_expression_plain(const char *text, double *value);
