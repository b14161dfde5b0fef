#include "server/formats/root/file.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/formats/root/blocks.h"

enum { WIDE_FILE_VERSION = 1000000 };

bool root_file_open(struct root_file *file)
{
    struct model_builder *builder = file->bytes.builder;
    struct root_cursor header = root_cursor_at(&file->bytes, 4, "the version");
    size_t offset_size = root_take_unsigned(&header, 4) >= WIDE_FILE_VERSION ? 8 : 4;
    uint64_t begin = root_take_unsigned(&header, 4);
    uint64_t end = root_take_unsigned(&header, offset_size);
    root_cursor_split(&header, offset_size + 8, "the header"); /* the list of free space */
    file->directory_at = begin + root_take_unsigned(&header, 4);
    root_cursor_split(&header, 5, "the header"); /* the compression setting: each block has its own */
    uint64_t info_at = root_take_unsigned(&header, offset_size);
    if (end > file->bytes.size)
        return model_stop(builder, ERROR_GEOMETRY, builder->at,
                          "the ROOT file is cut off at byte %zu: its header says that it has %" PRIu64
                          " bytes",
                          file->bytes.size, end);
    if (info_at == 0)
        return model_stop(builder, ERROR_GEOMETRY, builder->at,
                          "the ROOT file has no StreamerInfo, so it holds no geometry or was never closed; "
                          "write it again, and call TFile::Close");
    struct root_cursor info = root_cursor_at(&file->bytes, info_at, "the StreamerInfo");
    file->streamer_info = root_take_key(&info);
    return !builder->stopped;
}

struct root_key root_take_key(struct root_cursor *cursor)
{
    struct root_key key;
    size_t start = cursor->at;
    key.stored_size = (uint32_t)root_take_unsigned(cursor, 4);
    size_t offset_size = root_offset_size(root_take_unsigned(cursor, 2));
    key.unpacked_size = (uint32_t)root_take_unsigned(cursor, 4);
    root_take_unsigned(cursor, 4); /* the date */
    key.key_size = (uint16_t)root_take_unsigned(cursor, 2);
    key.cycle = (uint16_t)root_take_unsigned(cursor, 2);
    key.at = root_take_unsigned(cursor, offset_size);
    root_take_unsigned(cursor, offset_size); /* its directory */
    key.class_name = root_take_string(cursor);
    key.name = root_take_string(cursor);
    root_take_string(cursor); /* the title */
    if (key.key_size == 0 || key.key_size > key.stored_size)
        root_damaged(cursor->bytes, start, "a key says that it takes %u bytes of a record of %" PRIu32,
                     key.key_size, key.stored_size);
    return key;
}

struct root_cursor root_key_data(const struct root_file *file, const struct root_key *key)
{
    struct root_cursor rest = root_cursor_at(&file->bytes, key->at, "a key");
    struct root_cursor data = root_cursor_split(&rest, key->stored_size, "a record");
    struct root_cursor head = data;
    struct root_key own = root_take_key(&head);
    if (own.stored_size != key->stored_size || own.unpacked_size != key->unpacked_size ||
        own.key_size != key->key_size)
        root_damaged(&file->bytes, data.at, "the key there does not have the sizes listed for \"%.*s\"",
                     ROOT_SHOWN(key->name));
    root_cursor_split(&data, key->key_size, "a key");
    return data;
}

bool root_record_open(struct root_record *record, const struct root_file *file, const struct root_key *key,
                      const char *label, size_t max_size)
{
    struct model_builder *builder = file->bytes.builder;
    struct root_cursor data = root_key_data(file, key);
    *record = (struct root_record){{builder, label, file->bytes.data + data.at, data.end - data.at},
                                   key->class_name,
                                   key->key_size,
                                   NULL};
    if (key->unpacked_size > max_size)
        return model_stop(builder, ERROR_TOO_LARGE, builder->at,
                          "%s, at byte %" PRIu64 ", unpacks to %" PRIu32 " bytes, past the limit of %zu",
                          label, key->at, key->unpacked_size, max_size);
    if (!builder->stopped && record->bytes.size < key->unpacked_size)
        record->bytes.data = record->owned = root_blocks_unpack(data, key->unpacked_size);
    record->bytes.size = key->unpacked_size;
    return !builder->stopped;
}

void root_record_free(struct root_record *record)
{
    free(record->owned);
}
