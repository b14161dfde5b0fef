/* The hash for tables of what a file holds. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Keyed anew in each process, so that no file can be made to collide. */
uint32_t hash_bytes(const void *bytes, size_t size);
