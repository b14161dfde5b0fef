/* Writes small GDML files and archives for the reader's tests, and looks things up in their models. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/formats/gdml/gdml.h"
#include "tests/unit/gdml/promises.h"
#include "tests/unit/suite.h"

/* Each part is on a line of its own. The world is the volume W, a 1 m cube of air. The volume V is made of
 * the solid s and the material m, holds `inside`, and is placed in the world unless `daughters` says what is.
 * By default s is a 100 mm cube and m is iron. */
struct sample {
    const char *define, *materials, *solids, *structure, *inside, *daughters;
};

enum { DEFINE_LINE = 2, MATERIALS_LINE, SOLIDS_LINE, STRUCTURE_LINE, INSIDE_LINE, DAUGHTERS_LINE };

#define CUBE "<box name='s' x='100' y='100' z='100'/>"
#define VOLUME(name, solid, inside)                                                                          \
    "<volume name='" name "'><materialref ref='G4_Pb'/><solidref ref='" solid "'/>" inside "</volume>"
#define PLACE(name, pose) "<physvol><volumeref ref='" name "'/>" pose "</physvol>"

/* The caller frees the text. */
char *sample_text(struct sample sample);
/* A model that is read has been checked against its promises. */
struct model *read_bytes(const void *bytes, size_t size, const char *entry, struct error *err);
struct model *read_sample(struct sample sample, struct error *err);
/* These fail the test unless it loads, or unless it is refused. */
struct model *load_sample(struct sample sample);
struct error refusal_of(struct sample sample);

/* The principal volume, or the material, of this name. Both fail the test if there is none. */
const struct volume *volume_named(const struct model *model, const char *name);
const struct material *material_named(const struct model *model, const char *name);
const struct shape *shape_of(const struct model *model, const struct volume *volume);
const struct placement *daughter_of(const struct model *model, const char *mother, size_t index);
/* The first warning of this kind whose message holds the text, or NULL. */
const struct warning *warning_with(const struct model *model, const char *kind, const char *text);

void assert_holds(const char *text, const char *part);
void assert_point(struct vec3 got, struct vec3 want);

/* A text that grows. Starts zeroed; its owner frees `items`. */
struct writing {
    char *items;
    size_t count, capacity;
};
void write_text(struct writing *writing, const char *format, ...) __attribute__((format(printf, 2, 3)));

struct packed_file {
    const char *path, *text, *link; /* a list ends with one that has no path */
};
enum packing { PACK_TAR, PACK_TAR_GZ, PACK_ZIP, PACK_GZIP /* of one file */ };
struct writing pack_files(enum packing packing, const struct packed_file *files);
