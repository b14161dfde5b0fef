#include "server/formats/root/blocks.h"

#define ZLIB_CONST
#include <lz4.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "server/formats/root/limits.h"

enum { HEADER_BYTES = 9, LZ4_CHECKSUM_BYTES = 8 };

enum block_outcome { BLOCK_UNPACKED, BLOCK_DAMAGED, BLOCK_NO_MEMORY };

struct block {
    const struct block_codec *codec;
    const unsigned char *packed;
    size_t packed_size, size; /* both less than 16 MiB */
};

struct block_codec {
    const char *letters, *name;
    enum block_outcome (*unpack)(const struct block *block, unsigned char *out);
};

static enum block_outcome outcome_of(bool is_whole, bool lacks_memory)
{
    return is_whole ? BLOCK_UNPACKED : lacks_memory ? BLOCK_NO_MEMORY : BLOCK_DAMAGED;
}

static enum block_outcome inflate_with(const struct block *block, unsigned char *out, int window_bits)
{
    z_stream stream = {.next_in = block->packed,
                       .avail_in = (uInt)block->packed_size,
                       .next_out = out,
                       .avail_out = (uInt)block->size};
    if (inflateInit2(&stream, window_bits) != Z_OK)
        return BLOCK_NO_MEMORY;
    int status = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    return outcome_of(status == Z_STREAM_END && stream.avail_out == 0, status == Z_MEM_ERROR);
}

static enum block_outcome unpack_zlib(const struct block *block, unsigned char *out)
{
    return inflate_with(block, out, MAX_WBITS);
}

static enum block_outcome unpack_deflate(const struct block *block, unsigned char *out)
{
    return inflate_with(block, out, -MAX_WBITS);
}

static enum block_outcome unpack_xz(const struct block *block, unsigned char *out)
{
    uint64_t memory = MIB(ROOT_MAX_XZ_MIB);
    size_t read = 0, written = 0;
    lzma_ret status = lzma_stream_buffer_decode(&memory, 0, NULL, block->packed, &read, block->packed_size,
                                                out, &written, block->size);
    return outcome_of(status == LZMA_OK && written == block->size, status == LZMA_MEM_ERROR);
}

static enum block_outcome unpack_zstd(const struct block *block, unsigned char *out)
{
    size_t written = ZSTD_decompress(out, block->size, block->packed, block->packed_size);
    return outcome_of(written == block->size, ZSTD_getErrorCode(written) == ZSTD_error_memory_allocation);
}

static enum block_outcome unpack_lz4(const struct block *block, unsigned char *out)
{
    if (block->packed_size < LZ4_CHECKSUM_BYTES)
        return BLOCK_DAMAGED;
    const char *packed = (const char *)block->packed + LZ4_CHECKSUM_BYTES;
    size_t size = block->packed_size - LZ4_CHECKSUM_BYTES;
    return outcome_of(XXH64(packed, size, 0) == root_big_endian(block->packed, LZ4_CHECKSUM_BYTES) &&
                          LZ4_decompress_safe(packed, (char *)out, (int)size, (int)block->size) ==
                              (int)block->size,
                      false);
}

static const struct block_codec codecs[] = {
    {"ZL", "zlib", unpack_zlib},      {"CS", "deflate", unpack_deflate}, {"XZ", "xz", unpack_xz},
    {"ZS", "Zstandard", unpack_zstd}, {"L4", "LZ4", unpack_lz4},
};

static size_t three_bytes(const unsigned char *low)
{
    return low[0] | (size_t)low[1] << 8 | (size_t)low[2] << 16;
}

static bool take_block(struct root_cursor *blocks, struct block *block)
{
    size_t at = root_cursor_split(blocks, HEADER_BYTES, "the header of a compressed block").at;
    if (!root_cursor_ok(blocks))
        return false;
    const unsigned char *header = blocks->bytes->data + at;
    *block = (struct block){NULL, header + HEADER_BYTES, three_bytes(header + 3), three_bytes(header + 6)};
    for (size_t i = 0; i < COUNT(codecs); i++)
        if (memcmp(header, codecs[i].letters, 2) == 0)
            block->codec = &codecs[i];
    if (!block->codec) {
        root_damaged(blocks->bytes, at, "a block starts with 0x%02x%02x, which names no compression",
                     header[0], header[1]);
        return false;
    }
    root_cursor_split(blocks, block->packed_size, "a compressed block");
    return root_cursor_ok(blocks);
}

/* Before any memory is taken on the key's word. */
static bool sizes_add_up(struct root_cursor blocks, size_t size)
{
    size_t start = blocks.at, total = 0;
    struct block block;
    while (blocks.at < blocks.end && total < size && take_block(&blocks, &block))
        total += block.size;
    return total == size ||
           root_damaged(blocks.bytes, start, "the blocks there unpack to %zu bytes, but their key says %zu",
                        total, size);
}

unsigned char *root_blocks_unpack(struct root_cursor blocks, size_t size)
{
    struct model_builder *builder = blocks.bytes->builder;
    if (!sizes_add_up(blocks, size))
        return NULL;
    unsigned char *data = malloc(size);
    if (!data) {
        model_allocated(builder, false);
        return NULL;
    }
    struct block block;
    for (size_t done = 0, at = blocks.at; done < size && take_block(&blocks, &block); at = blocks.at) {
        enum block_outcome outcome = block.codec->unpack(&block, data + done);
        if (outcome == BLOCK_DAMAGED)
            root_damaged(blocks.bytes, at,
                         "the %s block there does not unpack to its %zu bytes, or fails its checksum",
                         block.codec->name, block.size);
        model_allocated(builder, outcome != BLOCK_NO_MEMORY);
        model_may_go_on(builder);
        done += block.size;
    }
    if (!builder->stopped)
        return data;
    free(data);
    return NULL;
}
