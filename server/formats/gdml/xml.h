/* Streams one XML document of the upload, with its entities. Only the element in hand is held. */
#pragma once

#include "server/formats/gdml/reader.h"

/* An element, and its children, last only for the call. */
struct xml_visitor {
    /* Offered each element that is not inside a collected one. True opens it: its children are offered in
     * turn, and then leave() is called. False has it collected, with all in it, for item(). */
    bool (*enter)(void *context, struct xml_element *element);
    void (*leave)(void *context);
    void (*item)(void *context, struct xml_element *element);
    void *context;
};

/* Any failure stops the reading. */
void gdml_xml_read(struct gdml_reader *reader, const struct upload_file *file,
                   const struct xml_visitor *visitor);
/* Shows a collected element to the visitor as if it were being read. */
void gdml_xml_replay(struct gdml_reader *reader, struct xml_element *element,
                     const struct xml_visitor *visitor);
