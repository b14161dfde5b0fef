/* The rows of POST /rays, from a .npy or from JSON. */
#include <jansson.h>
#include <string.h>

#include "api/encode/npy.h"
#include "api/endpoints/rays.h"

#define TURN_PER_TESLA 0.299792458e-3 /* radians for a mm of arc, at a q/p of 1 e/(GeV/c) */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define ROW_FORM "x, y, z, dx, dy, dz, and perhaps a length and q/p"

enum { FEWEST_COLUMNS = 6, LENGTH_COLUMN = 6, CHARGE_COLUMN = 7, MOST_COLUMNS = 8 };
enum { LONGEST_JSON_ROW = 4096, ROWS_IN_BLOCK = 1 << 12 };

static const char *const column_names[MOST_COLUMNS] = {"x", "y", "z", "dx", "dy", "dz", "length", "q/p"};

static bool check_numbers(const double *numbers, size_t count, size_t row, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (i == LENGTH_COLUMN && numbers[i] < 0)
            return error_set(err, ERROR_PARAMETER, "row %zu has a negative length, %g", row, numbers[i]);
        if (i == LENGTH_COLUMN ? isnan(numbers[i]) : !isfinite(numbers[i]))
            return error_set(err, ERROR_PARAMETER, "row %zu is not finite: its %s is %g", row,
                             column_names[i], numbers[i]);
        if ((i < 3 || i == CHARGE_COLUMN) && fabs(numbers[i]) > MODEL_MAX_LENGTH)
            return error_set(err, ERROR_PARAMETER, "row %zu is out of range: its %s is %g, beyond ±%g", row,
                             column_names[i], numbers[i], MODEL_MAX_LENGTH);
    }
    return true;
}

/* The list has room. */
static bool add_row(struct ray_rows *rows, const double *numbers, size_t count, double field,
                    struct error *err)
{
    size_t row = rows->list.count;
    if (!check_numbers(numbers, count, row, err))
        return false;
    if (field != 0 && count <= CHARGE_COLUMN)
        return error_set(err, ERROR_PARAMETER, "row %zu has no q/p, which field needs as its eighth number",
                         row);
    /* Scaled first, since the square of a tiny length is 0. */
    double largest = max_of(fabs(numbers[3]), max_of(fabs(numbers[4]), fabs(numbers[5])));
    if (largest == 0)
        return error_set(err, ERROR_PARAMETER, "row %zu has no direction: dx, dy and dz are all 0", row);
    rows->list.items[rows->list.count++] = (struct ray_row){
        .p = {numbers[0], numbers[1], numbers[2]},
        .d = vec3_unit((struct vec3){numbers[3] / largest, numbers[4] / largest, numbers[5] / largest}),
        .length = count > LENGTH_COLUMN ? numbers[LENGTH_COLUMN] : INFINITY,
        .turn = field != 0 ? -TURN_PER_TESLA * field * numbers[CHARGE_COLUMN] : 0,
    };
    return true;
}

static bool refuse_count(struct error *err)
{
    return error_set(err, ERROR_TOO_LARGE, "the body has more than %d rows, the limit; send them in parts",
                     RAYS_MAX_ROWS);
}

static bool make_room(const struct request_context *context, struct ray_rows *rows, size_t extra,
                      struct error *err)
{
    const struct progress *progress = &context->progress;
    if (progress->proceed && !progress->proceed(progress->context, 0))
        return error_set(err, ERROR_CANCELLED, "the request was cancelled");
    return endpoint_reserve(context, extra * (sizeof(struct ray_row) + RAYS_WORK_BYTES), err) &&
           (ARRAY_RESERVE(rows->list, extra) || error_no_memory(err));
}

static bool read_npy(const struct request_context *context, double field, struct ray_rows *rows,
                     struct error *err)
{
    struct npy_matrix matrix;
    if (!npy_read_matrix(context->request->body, context->request->body_size, &matrix, err))
        return false;
    if (matrix.columns < FEWEST_COLUMNS || matrix.columns > MOST_COLUMNS)
        return error_set(err, ERROR_PARAMETER,
                         "the .npy has the shape (%zu, %zu), but a row is 6 to 8 numbers: " ROW_FORM,
                         matrix.rows, matrix.columns);
    if (matrix.rows > RAYS_MAX_ROWS)
        return refuse_count(err);
    if (!make_room(context, rows, matrix.rows + 1, err))
        return false;
    memory_prefer_huge_pages(rows->list.items, matrix.rows * sizeof *rows->list.items);
    for (size_t row = 0; row < matrix.rows; row++) {
        double numbers[MOST_COLUMNS];
        for (size_t column = 0; column < matrix.columns; column++)
            numbers[column] = npy_matrix_at(&matrix, row, column);
        if (!add_row(rows, numbers, matrix.columns, field, err))
            return false;
    }
    return true;
}

/* JSON is parsed a row at a time, so that a fault has its row and the document takes no memory. */
struct json_rows {
    const char *at, *end;
};

/* Passes over white space, and then over the character if it is next. */
static bool accept(struct json_rows *text, char wanted)
{
    while (text->at < text->end && *text->at && strchr(" \t\r\n", *text->at))
        text->at++;
    bool found = text->at < text->end && *text->at == wanted;
    text->at += found;
    return found;
}

static bool read_json_row(struct json_rows *text, double field, struct ray_rows *rows, struct error *err)
{
    size_t left = (size_t)(text->end - text->at), row = rows->list.count;
    json_error_t fault;
    json_t *array = json_loadb(text->at, left < LONGEST_JSON_ROW ? left : LONGEST_JSON_ROW,
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &fault);
    if (!array)
        return error_set(err, ERROR_PARAMETER,
                         "row %zu is not a JSON array of finite numbers (a length without limit is null): %s",
                         row, fault.text);
    text->at += fault.position;
    size_t count = json_array_size(array);
    bool ok = count >= FEWEST_COLUMNS && count <= MOST_COLUMNS;
    double numbers[MOST_COLUMNS] = {0};
    for (size_t i = 0; ok && i < count; i++) {
        json_t *number = json_array_get(array, i);
        numbers[i] = json_is_null(number) ? INFINITY : json_number_value(number);
        ok = json_is_number(number) || (json_is_null(number) && i == LENGTH_COLUMN);
    }
    json_decref(array);
    return ok ? add_row(rows, numbers, count, field, err)
              : error_set(err, ERROR_PARAMETER, "row %zu must be an array of 6 to 8 numbers: " ROW_FORM, row);
}

static bool read_json(const struct request_context *context, double field, struct ray_rows *rows,
                      struct error *err)
{
    const struct request *request = context->request;
    struct json_rows text = {request->body, (const char *)request->body + request->body_size};
    size_t mark = strlen(BYTE_ORDER_MARK);
    text.at += request->body_size >= mark && memcmp(text.at, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    if (!accept(&text, '['))
        return error_set(err, ERROR_PARAMETER,
                         "the body must be a .npy or a JSON array, with rows of " ROW_FORM);
    for (bool more = !accept(&text, ']'); more; more = !accept(&text, ']')) {
        size_t count = rows->list.count;
        if (count && !accept(&text, ','))
            return error_set(err, ERROR_PARAMETER, "the JSON needs a comma or a ] after row %zu", count - 1);
        if (count == RAYS_MAX_ROWS)
            return refuse_count(err);
        if ((count % ROWS_IN_BLOCK == 0 && !make_room(context, rows, ROWS_IN_BLOCK, err)) ||
            !read_json_row(&text, field, rows, err))
            return false;
    }
    return (!accept(&text, '\0') && text.at == text.end) ||
           error_set(err, ERROR_PARAMETER, "the JSON goes on after its array of rows");
}

bool rays_read_body(const struct request_context *context, double field, struct ray_rows *rows,
                    struct error *err)
{
    bool is_npy = npy_recognise(context->request->body, context->request->body_size);
    return (is_npy ? read_npy : read_json)(context, field, rows, err);
}
