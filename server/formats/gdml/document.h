/* Reads the main file and its modules, and hands each element to the reader of its section. */
#pragma once

#include "server/formats/gdml/reader.h"

/* NULL if the reading stopped. */
struct scope *document_read_main(struct reader *reader);
/* Reads the module that a <file> names, unless it has been read. NULL if the reader has failed. */
struct scope *document_read_module(struct reader *reader, const struct element *element, const char *path);
