/* What xml.c, which handles elements, shares with entities.c. */
#pragma once

#define XML_DTD /* declares the guard against entity growth */
#include <expat.h>

#include "server/formats/gdml/xml.h"

/* The document, or a file that an entity brings into it. */
struct xml_input {
    XML_Parser parser;
    const char *path;  /* in the model's arena */
    const char *bytes; /* as given to the parser */
    size_t size;
    long skipped_lines; /* before those bytes */
    struct xml_input *outer;
};

struct xml_level {
    struct xml_element *element, **next_child; /* both NULL if the element is open rather than collected */
};

struct xml_stream {
    struct gdml_reader *reader;
    const struct xml_visitor *visitor;
    struct xml_input *input;
    struct xml_level levels[GDML_MAX_ELEMENT_DEPTH];
    int depth;
    struct arena scratch; /* the collected elements */
    ARRAY(char) text;

    XML_Parser root;
    const char *dtd_path; /* as the DOCTYPE gives it, or NULL */
    struct model_names entities;
    size_t declarations, nested_declarations, attribute_declarations;
    size_t text_bytes;      /* of the document and all that it has included */
    bool may_skip_entities; /* expat would drop an undeclared one from an attribute in silence */
};

struct source gdml_xml_source(const struct xml_stream *stream);
/* Ends the parsing if the reading has stopped. */
void gdml_xml_check(struct xml_stream *stream);
/* Gives a whole file to a parser, and frees the parser. */
void gdml_xml_parse_file(struct xml_stream *stream, XML_Parser parser, const struct upload_file *file);

/* Has the stream's root parser resolve entities, inside the upload only. */
void gdml_entities_install(struct xml_stream *stream);
/* Counts a file against the limit on growth, and raises expat's guard to allow for it. */
bool gdml_entities_allow(struct xml_stream *stream, const struct upload_file *file);
/* Stops the reading if the start tag in hand uses an undeclared entity. */
void gdml_entities_check_tag(struct xml_stream *stream);
