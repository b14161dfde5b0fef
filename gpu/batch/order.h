/* Sorts rays so that neighbours in the list meet the same volumes. */
#pragma once

#include "gpu/batch/rays.h"

/* Reorders `count` indices of rows. What matters lies within `radius` of `middle`. False if out of memory. */
bool order_rows(const struct ray_row *rows, uint32_t *indices, size_t count, struct vec3 middle,
                double radius);
