/* <tessellated>, whose facets are streamed, since there may be millions. */
#pragma once

#include "server/formats/gdml/mesh.h"
#include "server/formats/gdml/solids.h"

/* Starts zeroed. Its owner frees the mesh if the reading stops before tessellated_end(). */
struct tessellated {
    struct solid *solid;
    struct mesh mesh;
};

/* False if it has no name. */
bool tessellated_begin(struct reader *reader, struct tessellated *tessellated, struct element *element);
void tessellated_add(struct reader *reader, struct tessellated *tessellated, struct element *facet);
void tessellated_end(struct reader *reader, struct tessellated *tessellated);
