/* The file's StreamerInfo: the members of each version of each class, in the order in which they are stored.
 */
#pragma once

#include "server/formats/root/stream.h"

enum root_member_kind {
    ROOT_BASE,
    ROOT_NUMBERS,         /* one, or an array of fixed length */
    ROOT_COUNTED_NUMBERS, /* as many as an earlier member says */
    ROOT_STRING,
    ROOT_POINTER,
    ROOT_EMBEDDED, /* an object without a tag */
    ROOT_CONTAINER,
    ROOT_UNKNOWN, /* of a size that is not known, so the rest of its class is passed over */
};

struct root_number_type {
    uint8_t size;
    bool is_signed, is_real;
};

struct root_member {
    struct root_text name, type_name /* as in C++, without a "*" */;
    enum root_member_kind kind;
    struct root_number_type number;
    uint32_t length;  /* of ROOT_NUMBERS */
    uint32_t counter; /* of ROOT_COUNTED_NUMBERS: the index of that member */
};

struct root_class {
    struct root_text name;
    uint32_t version, checksum;
    const struct root_member *members;
    size_t member_count; /* at most ROOT_MAX_MEMBERS */
};

/* Starts zeroed. Its texts lie in its record. */
struct root_classes {
    struct root_record record;
    ARRAY(struct root_class) all; /* sorted */
    struct arena members;
};

/* Free them either way. */
bool root_classes_read(struct root_classes *classes, const struct root_file *file);
void root_classes_free(struct root_classes *classes);

/* By version, or by checksum if that is 0. NULL if it is not described. */
const struct root_class *root_classes_find(const struct root_classes *classes, struct root_text name,
                                           uint32_t version, uint32_t checksum);
