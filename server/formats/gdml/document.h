/* Reads the main file and its modules, and hands each element to the reader of its section. */
#pragma once

#include "server/formats/gdml/reader.h"

/* NULL if the reading stopped. */
struct gdml_scope *gdml_document_read_main(struct gdml_reader *reader);
/* Reads the module that a <file> names, unless it has been read. NULL if the reader has failed. */
struct gdml_scope *gdml_document_read_module(struct gdml_reader *reader, const struct xml_element *element,
                                             const char *path);
