/* A solid as pieces, each with a box and a program of its own. */
#pragma once

#include "gpu/builder/built.h"

/* Splits a volume's polycone, polyhedra, xtru, or union whose operands overlap little. It does so once, and
 * keeps the result in the solid. */
void pieces_split(struct scene *scene, uint32_t volume);
