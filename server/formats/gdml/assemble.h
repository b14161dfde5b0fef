/* Writes the volumes out as the model's: assemblies dissolved, and each cell a placement of a variant. */
#pragma once

#include "server/formats/gdml/structure.h"

/* A fault under the world stops the reading. Other volumes are left out if they have one. */
bool assemble(struct reader *reader, struct logical *world);
