/* Rows of JSON values as CSV, or as text in aligned columns. */
#pragma once

#include <jansson.h>

#include "api/request.h"

enum table_format { TABLE_JSON, TABLE_CSV, TABLE_TEXT };

struct column {
    const char *heading;
    const char *key; /* leads from a row to its cell, as "bounds.min.0" does; NULL if it is the heading */
    bool optional;   /* left out if the first row lacks it */
};

/* How a JSON document reads as a table. */
struct table {
    const char *rows; /* the member that holds them */
    const struct column *columns;
    size_t column_count;
};

/* Answers with the document or with its table. Takes the document, which is NULL if making it failed. `note`
 * is NULL, or a line to put under a text table. */
bool table_output(struct response *response, enum table_format format, const struct table *table,
                  json_t *document, const char *note, struct error *err);
/* The same for an array of arrays of cells, the headings first, in CSV or text. */
bool table_output_cells(struct response *response, enum table_format format, json_t *cells, const char *note,
                        struct error *err);
