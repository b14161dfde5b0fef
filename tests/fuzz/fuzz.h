/* What libFuzzer calls and offers, and what the targets share. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/describe.h"
#include "api/endpoints/endpoint.h"

/* NOLINTBEGIN(readability-identifier-naming) */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
/* NOLINTEND(readability-identifier-naming) */

/* A finding that no sanitizer would see. */
static inline void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "finding: %s\n", what);
    abort();
}

/* A refusal must blame the input, and say why. */
static inline void require_refusal(const struct error *err)
{
    require(err->message[0] && (err->kind == ERROR_PARAMETER || err->kind == ERROR_GEOMETRY ||
                                err->kind == ERROR_TOO_LARGE || err->kind == ERROR_CANCELLED),
            err->message);
}

/* subject.c */

/* NULL if the bytes are refused. */
struct model *subject_read(const void *bytes, size_t size);
/* Takes the model and makes it ready for requests, on the CPU. False if it is refused. */
bool subject_open(struct model *model, struct geometry *geometry);
void subject_close(struct geometry *geometry);
/* Splits the query in place. False if it is refused; the response is to be freed either way. */
bool subject_request(const struct geometry *geometry, const struct endpoint *endpoint, char *query,
                     struct response *response);

/* verify.c: takes the model, which may be NULL. */
void verify_model(struct model *model);
