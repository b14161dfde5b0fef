/* <loop>, wherever it stands. */
#pragma once

#include "server/formats/gdml/reader.h"

typedef void visit_element(struct reader *reader, struct element *element, void *context);

/* Visits the loop's children, loops among them, once a turn, until the reader has failed. */
void loop_run(struct reader *reader, struct element *loop, visit_element *visit, void *context);
/* Visits an element's children, running the loops among them, until the reader has failed. */
void each_child(struct reader *reader, struct element *parent, visit_element *visit, void *context);
/* Warns that Geant4 would not run a loop inside `where`. */
void loop_warn_of_place(struct reader *reader, const struct element *loop, const char *where);
