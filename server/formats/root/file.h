/* The container: a ROOT file's header, its keys, and the records that they lead to. */
#pragma once

#include "server/formats/root/cursor.h"

struct root_key {
    struct root_text class_name, name;
    uint64_t at;
    uint32_t stored_size /* with the key */, unpacked_size;
    uint16_t key_size, cycle;
};

struct root_file {
    struct root_bytes bytes;
    uint64_t directory_at;
    struct root_key streamer_info;
};

/* One key's object, unpacked. */
struct root_record {
    struct root_bytes bytes;
    struct root_text class_name;
    size_t key_size;
    unsigned char *owned; /* the bytes, unless they lie in the file */
};

/* `file->bytes` is set beforehand. */
bool root_file_open(struct root_file *file);
struct root_key root_take_key(struct root_cursor *cursor);
/* What follows a key, as it is stored. The key may be a directory's copy, and must match the one in place. */
struct root_cursor root_key_data(const struct root_file *file, const struct root_key *key);

/* `label` must last as long as the record. Free it either way. */
bool root_record_open(struct root_record *record, const struct root_file *file, const struct root_key *key,
                      const char *label, size_t max_size);
void root_record_free(struct root_record *record);

/* Keys and directories of a version above 1000 have 64-bit offsets. */
static inline size_t root_offset_size(uint64_t version)
{
    return version > 1000 ? 8 : 4;
}
