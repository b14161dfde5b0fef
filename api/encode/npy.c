#include "api/encode/npy.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    PREAMBLE_BYTES = MAGIC_BYTES + 4, /* of version 1; later ones have two more for the length */
    LONGEST_HEADER = 4096,
    ZIP_ENTRY_BYTES = 512, /* ample for a member's headers, and for the end of the file */
};

size_t npy_data_bytes(const struct npy_shape *shape)
{
    size_t bytes = shape->item_bytes;
    for (size_t i = 0; i < shape->dimensions; i++)
        bytes *= shape->sizes[i];
    return bytes;
}

/* Version 1.0: a magic string, the version, the length of a Python dict, and that dict, padded to a line. */
void npy_write_header(char header[NPY_HEADER_SIZE], const struct npy_shape *shape)
{
    static const char preamble[PREAMBLE_BYTES] = MAGIC "\x01\x00\x76";
    _Static_assert(NPY_HEADER_SIZE - PREAMBLE_BYTES == 0x76, "the preamble has the dict's length");
    char sizes[NPY_MAX_DIMENSIONS * 16] = "";
    for (size_t i = 0; i < shape->dimensions; i++) {
        size_t used = strlen(sizes);
        snprintf(sizes + used, sizeof sizes - used, "%s%u", i ? ", " : "", (unsigned)shape->sizes[i]);
    }
    memcpy(header, preamble, sizeof preamble);
    char *dict = header + sizeof preamble;
    size_t room = NPY_HEADER_SIZE - sizeof preamble;
    int length = snprintf(dict, room, "{'descr': '%.12s', 'fortran_order': False, 'shape': (%s%s), }",
                          shape->dtype, sizes, shape->dimensions == 1 ? "," : "");
    memset(dict + length, ' ', room - (size_t)length);
    dict[room - 1] = '\n';
}

void *npy_output(struct response *response, const struct npy_shape *shape, struct error *err)
{
    response->content_type = "application/octet-stream";
    response->size = NPY_HEADER_SIZE + npy_data_bytes(shape);
    response->body = calloc(response->size, 1);
    if (!response->body) {
        error_no_memory(err);
        return NULL;
    }
    memory_prefer_huge_pages(response->body, response->size);
    npy_write_header(response->body, shape);
    return (char *)response->body + NPY_HEADER_SIZE;
}

static bool add_member(struct archive *zip, const struct npz_member *members, size_t index,
                       const void *context)
{
    const struct npz_member *member = &members[index];
    size_t size = NPY_HEADER_SIZE + npy_data_bytes(&member->shape);
    char *file = calloc(size, 1);
    struct archive_entry *entry = archive_entry_new();
    bool ok = file && entry;
    if (ok) {
        npy_write_header(file, &member->shape);
        member->fill(context, index, file + NPY_HEADER_SIZE);
        archive_entry_set_pathname(entry, member->name);
        archive_entry_set_mode(entry, AE_IFREG | 0644);
        archive_entry_set_size(entry, (la_int64_t)size);
        ok = archive_write_header(zip, entry) == ARCHIVE_OK &&
             archive_write_data(zip, file, size) == (la_ssize_t)size;
    }
    archive_entry_free(entry);
    free(file);
    return ok;
}

bool npz_output(struct response *response, const struct npz_member *members, size_t count,
                const void *context, struct error *err)
{
    size_t room = ZIP_ENTRY_BYTES;
    for (size_t i = 0; i < count; i++)
        room += ZIP_ENTRY_BYTES + NPY_HEADER_SIZE + npy_data_bytes(&members[i].shape);
    response->content_type = "application/zip";
    response->body = malloc(room);
    struct archive *zip = archive_write_new();
    bool ok = response->body && zip && archive_write_set_format_zip(zip) == ARCHIVE_OK &&
              archive_write_zip_set_compression_store(zip) == ARCHIVE_OK &&
              archive_write_set_bytes_per_block(zip, 0) == ARCHIVE_OK &&
              archive_write_open_memory(zip, response->body, room, &response->size) == ARCHIVE_OK;
    for (size_t i = 0; ok && i < count; i++)
        ok = add_member(zip, members, i, context);
    ok = ok && archive_write_close(zip) == ARCHIVE_OK;
    archive_write_free(zip);
    return ok || error_no_memory(err);
}

bool npy_recognise(const void *bytes, size_t size)
{
    return size >= MAGIC_BYTES && memcmp(bytes, MAGIC, MAGIC_BYTES) == 0;
}

/* What follows a key of the dict; empty if it is not there. */
static const char *value_of(const char *dict, const char *key)
{
    const char *at = strstr(dict, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool read_shape(const char *text, struct npy_matrix *matrix, struct error *err)
{
    size_t sizes[2] = {0}, count = 0;
    const char *at = text + (*text == '(');
    for (char *end; *at >= '0' && *at <= '9' && count < COUNT(sizes); at = end + strspn(end, "L, "))
        sizes[count++] = strtoull(at, &end, 10);
    if (count == 0 || *at != ')')
        return error_set(err, ERROR_PARAMETER, "the .npy must have two dimensions, not the shape %.*s)",
                         (int)strcspn(text, ")"), text);
    matrix->rows = count == 2 ? sizes[0] : 1;
    matrix->columns = sizes[count - 1];
    return true;
}

bool npy_read_matrix(const void *bytes, size_t size, struct npy_matrix *matrix, struct error *err)
{
    const unsigned char *file = bytes;
    size_t start = PREAMBLE_BYTES + (size > MAGIC_BYTES && file[MAGIC_BYTES] > 1 ? 2 : 0), length = 0;
    for (size_t i = start; size >= start && i-- > MAGIC_BYTES + 2;)
        length = length << 8 | file[i];
    char dict[LONGEST_HEADER] = "";
    if (size < start + length || length >= sizeof dict)
        return error_set(err, ERROR_PARAMETER, "the header of the .npy is cut short or damaged");
    memcpy(dict, file + start, length);
    const char *dtype = value_of(dict, "descr");
    if (strcspn(dtype, "'\"") != 3 || !strchr("<>", dtype[0]) || dtype[1] != 'f' || !strchr("48", dtype[2]))
        return error_set(err, ERROR_PARAMETER, "the .npy must hold float32 or float64, not \"%.*s\"",
                         (int)strcspn(dtype, "'\""), dtype);
    *matrix = (struct npy_matrix){.data = (const char *)file + start + length,
                                  .item_bytes = (size_t)(dtype[2] - '0'),
                                  .by_columns = *value_of(dict, "fortran_order") == 'T',
                                  .big_endian = dtype[0] == '>'};
    if (!read_shape(value_of(dict, "shape"), matrix, err))
        return false;
    double wanted = (double)matrix->rows * (double)matrix->columns * (double)matrix->item_bytes;
    return wanted == (double)(size - start - length) ||
           error_set(err, ERROR_PARAMETER,
                     "the .npy has %zu bytes of data, but its shape (%zu, %zu) takes %.0f",
                     size - start - length, matrix->rows, matrix->columns, wanted);
}

double npy_matrix_at(const struct npy_matrix *matrix, size_t row, size_t column)
{
    size_t index = matrix->by_columns ? column * matrix->rows + row : row * matrix->columns + column;
    const char *item = matrix->data + index * matrix->item_bytes;
    union {
        uint64_t wide;
        uint32_t narrow;
        double f8;
        float f4;
    } number;
    if (matrix->item_bytes == sizeof(float)) {
        memcpy(&number.narrow, item, sizeof number.narrow);
        number.narrow = matrix->big_endian ? __builtin_bswap32(number.narrow) : number.narrow;
        return number.f4;
    }
    memcpy(&number.wide, item, sizeof number.wide);
    number.wide = matrix->big_endian ? __builtin_bswap64(number.wide) : number.wide;
    return number.f8;
}
