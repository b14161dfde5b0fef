/* NumPy's .npy files, and the .npz that holds several. */
#pragma once

#include "api/request.h"

enum { NPY_HEADER_SIZE = 128, NPY_MAX_DIMENSIONS = 3 };

struct npy_shape {
    const char *dtype; /* NumPy's name, such as "<f4" */
    size_t item_bytes;
    size_t dimensions, sizes[NPY_MAX_DIMENSIONS];
};

size_t npy_data_bytes(const struct npy_shape *shape);
void npy_write_header(char header[NPY_HEADER_SIZE], const struct npy_shape *shape);
/* Makes the response's body, and returns where its zeroed items go. */
void *npy_output(struct response *response, const struct npy_shape *shape, struct error *err);

struct npz_member {
    const char *name; /* with its ".npy" */
    struct npy_shape shape;
    void (*fill)(const void *context, size_t member, void *items); /* they start zeroed */
};

/* Makes the response's body: a zip file without compression. */
bool npz_output(struct response *response, const struct npz_member *members, size_t count,
                const void *context, struct error *err);

/* A two-dimensional array of floats in a file, which need not be aligned. */
struct npy_matrix {
    const char *data;
    size_t rows, columns;
    size_t item_bytes;
    bool by_columns, big_endian;
};

bool npy_recognise(const void *bytes, size_t size);
/* Any other content is an ERROR_PARAMETER. A one-dimensional array is one row. */
bool npy_read_matrix(const void *bytes, size_t size, struct npy_matrix *matrix, struct error *err);
double npy_matrix_at(const struct npy_matrix *matrix, size_t row, size_t column);
