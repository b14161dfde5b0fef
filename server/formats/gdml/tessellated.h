/* <tessellated>, whose facets are streamed, since there may be millions. */
#pragma once

#include "gpu/model/mesh.h"
#include "server/formats/gdml/solids.h"

/* Starts zeroed. Its owner frees the mesh if the reading stops before gdml_tessellated_end(). */
struct gdml_tessellated {
    struct model_solid *solid;
    struct model_mesh mesh;
};

/* False if it has no name. */
bool gdml_tessellated_begin(struct gdml_reader *reader, struct gdml_tessellated *tessellated,
                            struct xml_element *element);
void gdml_tessellated_add(struct gdml_reader *reader, struct gdml_tessellated *tessellated,
                          struct xml_element *facet);
void gdml_tessellated_end(struct gdml_reader *reader, struct gdml_tessellated *tessellated);
