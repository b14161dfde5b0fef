#include "gpu/model/names.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/base/hash.h"

enum { FIRST_SLOT_COUNT = 16 };

struct name_slot {
    uint32_t hash;
    uint32_t position; /* in `all`, from 1; 0 in a free slot */
};

size_t model_stem_length(const char *name)
{
    const char *suffix = strstr(name, "0x");
    return suffix ? (size_t)(suffix - name) : strlen(name);
}

static size_t key_length(const struct model_names *names, const char *name)
{
    return names->cuts_suffix ? model_stem_length(name) : strlen(name);
}

/* The slot that holds this key, or the free one where it belongs. */
static struct name_slot *slot_for(const struct model_names *names, const char *key, size_t length,
                                  uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct name_slot *slot = &names->slots[at & (names->slot_count - 1)];
        if (slot->position == 0)
            return slot;
        if (slot->hash != hash)
            continue;
        const char *name = names->all.items[slot->position - 1]->name;
        if (key_length(names, name) == length && memcmp(name, key, length) == 0)
            return slot;
    }
}

void *model_names_get_span(const struct model_names *names, const char *name, size_t length)
{
    if (names->slot_count == 0)
        return NULL;
    uint32_t position = slot_for(names, name, length, hash_bytes(name, length))->position;
    return position ? names->all.items[position - 1] : NULL;
}

void *model_names_get(const struct model_names *names, const char *name)
{
    return model_names_get_span(names, name, key_length(names, name));
}

static bool grow(struct model_names *names)
{
    size_t count = names->slot_count ? 2 * names->slot_count : FIRST_SLOT_COUNT;
    struct name_slot *slots = calloc(count, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < names->slot_count; i++) {
        if (names->slots[i].position == 0)
            continue;
        size_t at = names->slots[i].hash;
        while (slots[at & (count - 1)].position != 0)
            at++;
        slots[at & (count - 1)] = names->slots[i];
    }
    free(names->slots);
    names->slots = slots;
    names->slot_count = count;
    return true;
}

bool model_names_put(struct model_names *names, struct model_definition *definition)
{
    if (2 * names->all.count >= names->slot_count && !grow(names))
        return false;
    size_t length = key_length(names, definition->name);
    uint32_t hash = hash_bytes(definition->name, length);
    struct name_slot *slot = slot_for(names, definition->name, length, hash);
    if (slot->position != 0) {
        names->all.items[slot->position - 1] = definition;
        return true;
    }
    if (!ARRAY_PUSH(names->all, definition))
        return false;
    *slot = (struct name_slot){hash, (uint32_t)names->all.count};
    return true;
}

void model_names_free(struct model_names *names)
{
    free(names->all.items);
    free(names->slots);
    *names = (struct model_names){0};
}
