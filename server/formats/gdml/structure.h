/* The <structure> section: volumes and assemblies. */
#pragma once

#include "gpu/model/volumes.h"
#include "server/formats/gdml/reader.h"

struct gdml_logical {
    struct model_logical logical;
    struct gdml_scope *scope;
    bool is_open; /* still being read */
};

struct gdml_setup {
    const char *name, *world;
    struct source source;
};

static inline const struct gdml_logical *gdml_logical_of(const struct model_logical *logical)
{
    return (const struct gdml_logical *)logical;
}

/* False if it has no name. */
bool gdml_logical_begin(struct gdml_reader *reader, struct model_open_volume *open,
                        struct xml_element *element);
void gdml_logical_add(struct gdml_reader *reader, struct model_open_volume *open, struct xml_element *child);
void gdml_logical_end(struct gdml_reader *reader, struct model_open_volume *open);
/* What a <volumeref> in this scope means, or NULL. */
struct model_logical *gdml_logical_find(const struct gdml_reader *reader, const struct gdml_scope *scope,
                                        const char *name);

/* What the readers of daughters share. */
bool gdml_take_volumeref(struct gdml_reader *reader, struct xml_element *child,
                         struct model_reference *reference);
void gdml_add_daughter(struct gdml_reader *reader, struct model_open_volume *open,
                       const struct xml_element *element, struct model_daughter daughter);

/* repeats.c */
void gdml_replicavol_read(struct gdml_reader *reader, struct model_open_volume *open,
                          struct xml_element *element);
void gdml_divisionvol_read(struct gdml_reader *reader, struct model_open_volume *open,
                           struct xml_element *element);
void gdml_paramvol_read(struct gdml_reader *reader, struct model_open_volume *open,
                        struct xml_element *element);

/* setup.c */
void gdml_setup_read(struct gdml_reader *reader, struct xml_element *element);
/* The world of a file that has been read. NULL, with a fault pending, if it has none. */
struct model_logical *gdml_setup_world(struct gdml_reader *reader, struct gdml_scope *scope);

/* resolve.c: forward references, for the builder. The context is the reader. */
bool gdml_resolve_volume(void *context, struct model_logical *volume);
bool gdml_resolve_daughter(void *context, const struct model_logical *mother,
                           struct model_daughter *daughter);
