/* The compressed blocks of a record: zlib, raw deflate, xz, Zstandard or LZ4. */
#pragma once

#include "server/formats/root/cursor.h"

/* Unpacks them to exactly `size` bytes, which the caller frees. NULL if the build has stopped. */
unsigned char *root_blocks_unpack(struct root_cursor blocks, size_t size);
