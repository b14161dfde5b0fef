#include "api/encode/table.h"

#include <stdlib.h>
#include <string.h>

#include "api/encode/jsonx.h"
#include "api/encode/output.h"

enum { CSV_DIGITS = 12, TEXT_DIGITS = 7, MAX_PADDED_WIDTH = 60 };

/* An array is a path. */
static void add_value(struct text_buffer *text, const json_t *value, int digits)
{
    if (json_is_string(value))
        text_add_printable(text, json_string_value(value), json_string_length(value));
    else if (json_is_integer(value))
        text_format(text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        text_add_rounded(text, json_real_value(value), digits);
    else if (json_is_boolean(value))
        text_add(text, json_is_true(value) ? "yes" : "no");
    for (size_t i = 0; i < json_array_size(value); i++) {
        text_add(text, i ? "/" : "");
        add_value(text, json_array_get(value, i), digits);
    }
}

/* Leaves `cell` holding only this value. */
static const char *format_cell(struct text_buffer *cell, const json_t *value, int digits)
{
    cell->bytes.count = 0;
    text_add(cell, "");
    add_value(cell, value, digits);
    return cell->failed ? "" : cell->bytes.items;
}

static void add_csv_field(struct text_buffer *csv, const char *field, bool is_number)
{
    char first = field[strspn(field, " ")];
    bool formula = !is_number && first && strchr("=+-@", first);
    bool quoted = formula || strpbrk(field, ",;\"");
    text_add(csv, formula ? "\"'" : quoted ? "\"" : "");
    for (; *field; field++)
        text_append(csv, *field == '"' ? "\"\"" : field, *field == '"' ? 2 : 1);
    text_add(csv, quoted ? "\"" : "");
}

static void write_csv(struct text_buffer *csv, const json_t *cells, struct text_buffer *cell)
{
    for (size_t r = 0; r < json_array_size(cells); r++) {
        const json_t *row = json_array_get(cells, r);
        for (size_t c = 0; c < json_array_size(row); c++) {
            const json_t *value = json_array_get(row, c);
            text_add(csv, c ? "," : "");
            add_csv_field(csv, format_cell(cell, value, CSV_DIGITS), json_is_number(value));
        }
        text_add(csv, "\r\n");
    }
}

struct layout {
    int width;
    bool to_the_right; /* as numbers are */
};

static void measure_columns(const json_t *cells, struct layout *layouts, struct text_buffer *cell)
{
    for (size_t r = 0; r < json_array_size(cells); r++) {
        const json_t *row = json_array_get(cells, r);
        for (size_t c = 0; c < json_array_size(row); c++) {
            const char *field = format_cell(cell, json_array_get(row, c), TEXT_DIGITS);
            double width = min_of((double)text_utf8_count(field, strlen(field)), MAX_PADDED_WIDTH);
            layouts[c].width = (int)max_of(layouts[c].width, width);
            layouts[c].to_the_right |= json_is_number(json_array_get(row, c));
        }
    }
}

static void write_aligned(struct text_buffer *text, const json_t *cells, struct text_buffer *cell)
{
    size_t columns = json_array_size(json_array_get(cells, 0));
    struct layout *layouts = calloc(columns, sizeof *layouts);
    text->failed |= !layouts;
    if (!layouts)
        return;
    measure_columns(cells, layouts, cell);
    for (size_t r = 0; r < json_array_size(cells); r++)
        for (size_t c = 0; c < columns; c++) {
            const char *field = format_cell(cell, json_array_get(json_array_get(cells, r), c), TEXT_DIGITS);
            bool last = c + 1 == columns;
            int padding = (int)max_of(layouts[c].width - (double)text_utf8_count(field, strlen(field)), 0);
            int before = layouts[c].to_the_right ? padding : 0, after = last ? 0 : padding - before;
            text_format(text, "%*s%s%*s%s", before, "", field, after, "", last ? "\n" : "  ");
        }
    free(layouts);
}

bool table_output_cells(struct response *response, enum table_format format, json_t *cells, const char *note,
                        struct error *err)
{
    if (!cells)
        return error_no_memory(err);
    struct text_buffer body = {0}, cell = {0};
    (format == TABLE_CSV ? write_csv : write_aligned)(&body, cells, &cell);
    if (note && format == TABLE_TEXT)
        text_format(&body, "\n%s\n", note);
    for (size_t i = 0; format == TABLE_TEXT && i < response->warnings.count; i++) {
        const char *message = response->warnings.items[i].message;
        text_add(&body, "Warning: ");
        text_add_printable(&body, message, strlen(message));
        text_add(&body, "\n");
    }
    body.failed |= cell.failed;
    free(cell.bytes.items);
    json_decref(cells);
    return output_text(
        response, format == TABLE_CSV ? "text/csv; charset=utf-8" : "text/plain; charset=utf-8", &body, err);
}

/* NULL if the row has no such cell. */
static json_t *look_up(json_t *row, const struct column *column)
{
    for (const char *key = column->key ? column->key : column->heading; row && *key;) {
        size_t length = strcspn(key, ".");
        row = json_is_array(row) ? json_array_get(row, strtoul(key, NULL, 10))
                                 : json_object_getn(row, key, length);
        key += length + (key[length] == '.');
    }
    return row;
}

/* The headings if `row` is NULL. */
static json_t *cells_of(const struct table *table, json_t *first_row, json_t *row)
{
    json_t *cells = json_array();
    for (const struct column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (column->optional && !look_up(first_row, column))
            continue;
        json_t *cell = row ? json_incref(look_up(row, column)) : json_string(column->heading);
        cells = jsonx_push(cells, cell || !row ? cell : json_null());
    }
    return cells;
}

bool table_output(struct response *response, enum table_format format, const struct table *table,
                  json_t *document, const char *note, struct error *err)
{
    if (format == TABLE_JSON || !document)
        return output_json(response, document, err);
    const json_t *rows = json_object_get(document, table->rows);
    json_t *cells = jsonx_push(json_array(), cells_of(table, json_array_get(rows, 0), NULL));
    for (size_t i = 0; cells && i < json_array_size(rows); i++)
        cells = jsonx_push(cells, cells_of(table, json_array_get(rows, 0), json_array_get(rows, i)));
    json_decref(document);
    return table_output_cells(response, format, cells, note, err);
}
