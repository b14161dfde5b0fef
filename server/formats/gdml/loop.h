/* <loop>, wherever it stands. */
#pragma once

#include "server/formats/gdml/reader.h"

typedef void gdml_visit(struct gdml_reader *reader, struct xml_element *element, void *context);

/* Visits the loop's children, loops among them, once a turn, until the reader has failed. */
void gdml_loop_run(struct gdml_reader *reader, struct xml_element *loop, gdml_visit *visit, void *context);
/* Visits an element's children, running the loops among them, until the reader has failed. */
void gdml_each_child(struct gdml_reader *reader, struct xml_element *parent, gdml_visit *visit,
                     void *context);
/* Warns that Geant4 would not run a loop inside `where`. */
void gdml_loop_warn_of_place(struct gdml_reader *reader, const struct xml_element *loop, const char *where);
