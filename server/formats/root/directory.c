#include "server/formats/root/directory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/formats/root/limits.h"

enum { LEAST_KEY_BYTES = 29, LIST_BYTES = 600, LISTED = 6 };

struct directory_entry {
    const char *path; /* a directory's ends with "/", and the top's is empty */
    struct root_key key;
    uint64_t record_at; /* of a directory */
    size_t parent, depth;
};

/* The first few of many things, for a message. */
struct short_list {
    char text[LIST_BYTES];
    size_t count;
};

struct directory_search {
    const struct root_file *file;
    struct model_builder *builder;
    struct arena paths;
    ARRAY(struct directory_entry) directories, geometries; /* breadth first */
    struct short_list others;
    size_t listed_bytes;
    bool has_extract; /* for an event display */
};

static void list_key(struct short_list *list, struct root_text name, struct root_text class_name)
{
    size_t used = strlen(list->text);
    if (list->count < LISTED)
        snprintf(list->text + used, LIST_BYTES - used, "%s\"%.*s\" (%.*s)", used ? ", " : "",
                 ROOT_SHOWN(name), ROOT_SHOWN(class_name));
    else if (list->count == LISTED)
        snprintf(list->text + used, LIST_BYTES - used, " and more");
    list->count++;
}

static bool is_manager(const struct root_key *key)
{
    return root_text_is(key->class_name, "TGeoManager");
}

static bool is_geometry(const struct root_key *key)
{
    return is_manager(key) || root_text_is(key->class_name, "TGeoVolume") ||
           root_text_is(key->class_name, "TGeoVolumeAssembly");
}

static bool is_directory(const struct root_key *key)
{
    return root_text_is(key->class_name, "TDirectory") || root_text_is(key->class_name, "TDirectoryFile");
}

static bool add_directory(struct directory_search *search, struct directory_entry entry)
{
    const struct directory_entry *all = search->directories.items;
    entry.record_at = root_key_data(search->file, &entry.key).at;
    for (size_t i = entry.parent, level = 0; level < entry.depth; i = all[i].parent, level++)
        if (all[i].record_at == entry.record_at)
            return root_damaged(&search->file->bytes, entry.record_at,
                                "the directory \"%.200s\" contains itself", entry.path);
    if (entry.depth > ROOT_MAX_DIRECTORY_DEPTH)
        return model_stop(search->builder, ERROR_TOO_LARGE, search->builder->at,
                          "at \"%.200s\", directories nest deeper than the limit of %d", entry.path,
                          ROOT_MAX_DIRECTORY_DEPTH);
    return model_allocated(search->builder, ARRAY_PUSH(search->directories, entry));
}

static bool add_key(struct directory_search *search, size_t parent, struct root_key key)
{
    struct model_builder *builder = search->builder;
    if (!is_geometry(&key) && !is_directory(&key)) {
        list_key(&search->others, key.name, key.class_name);
        search->has_extract |= root_text_is(key.class_name, "TEveGeoShapeExtract") ||
                               root_text_is(key.class_name, "ROOT::Experimental::REveGeoShapeExtract");
        return model_may_go_on(builder);
    }
    if (search->directories.count + search->geometries.count > ROOT_MAX_KEYS)
        return model_stop(builder, ERROR_TOO_LARGE, builder->at,
                          "the ROOT file has more than the limit of %d directories and geometries",
                          ROOT_MAX_KEYS);
    const struct directory_entry *above = &search->directories.items[parent];
    if (strlen(above->path) + key.name.length >= ROOT_MAX_NAME_BYTES)
        return model_stop(builder, ERROR_TOO_LARGE, builder->at,
                          "the path of \"%.*s\" is longer than the limit of %d bytes", ROOT_SHOWN(key.name),
                          ROOT_MAX_NAME_BYTES);
    char path[ROOT_MAX_NAME_BYTES + 1];
    snprintf(path, sizeof path, "%s%.*s%s", above->path, (int)key.name.length, key.name.start,
             is_directory(&key) ? "/" : "");
    struct directory_entry entry = {arena_string(&search->paths, path), key, 0, parent, above->depth + 1};
    if (!entry.path)
        return model_allocated(builder, false);
    return is_directory(&key) ? add_directory(search, entry)
                              : model_allocated(builder, ARRAY_PUSH(search->geometries, entry));
}

static void read_directory(struct directory_search *search, size_t index)
{
    const struct root_bytes *bytes = &search->file->bytes;
    struct root_cursor record =
        root_cursor_at(bytes, search->directories.items[index].record_at, "a directory");
    size_t offset_size = root_offset_size(root_take_unsigned(&record, 2));
    root_cursor_split(&record, 16 + 2 * offset_size,
                      "a directory"); /* dates, sizes, its place and its parent's */
    uint64_t keys_at = root_take_unsigned(&record, offset_size);
    if (keys_at == 0)
        return;
    struct root_cursor keys = root_cursor_at(bytes, keys_at, "a list of keys");
    root_take_key(&keys);
    size_t count = root_take_count(&keys, LEAST_KEY_BYTES, "keys");
    for (size_t i = 0; i < count && root_cursor_ok(&keys); i++)
        add_key(search, index, root_take_key(&keys));
    /* Directories that share their lists could multiply without a cycle. */
    search->listed_bytes += keys.at - keys_at;
    if (search->listed_bytes > bytes->size)
        root_damaged(bytes, keys_at, "the list of keys there belongs to more than one directory");
}

static bool is_called(const char *name, uint16_t cycle, const char *wanted)
{
    char ending[8];
    size_t length = strlen(name);
    snprintf(ending, sizeof ending, ";%u", cycle);
    return strncmp(name, wanted, length) == 0 && (!wanted[length] || strcmp(wanted + length, ending) == 0);
}

/* How well it answers the wish; 0 is not at all. */
static int rank_of(const struct directory_entry *entry, const char *wanted)
{
    if (!wanted)
        return is_manager(&entry->key) ? 2 : 1;
    const char *slash = strrchr(entry->path, '/');
    if (is_called(entry->path, entry->key.cycle, wanted + (*wanted == '/')))
        return 2;
    return slash && is_called(slash + 1, entry->key.cycle, wanted);
}

static bool choose(struct directory_search *search, const char *wanted, struct root_key *key)
{
    struct model_builder *builder = search->builder;
    const struct directory_entry *best = NULL;
    struct short_list choices = {0};
    int best_rank = 0;
    size_t matches = 0;
    for (size_t i = 0; i < search->geometries.count; i++) {
        const struct directory_entry *entry = &search->geometries.items[i];
        int rank = rank_of(entry, wanted);
        bool is_newer = best && strcmp(entry->path, best->path) == 0 && entry->key.cycle > best->key.cycle;
        if (rank > best_rank || (rank == best_rank && is_newer)) {
            best = entry;
            best_rank = rank;
        }
        if (i == 0 || strcmp(entry->path, entry[-1].path) != 0) { /* not another cycle */
            list_key(&choices, (struct root_text){entry->path, strlen(entry->path)}, entry->key.class_name);
            matches += rank > 0;
        }
    }
    if (choices.count == 0)
        return model_stop(
            builder, ERROR_GEOMETRY, builder->at,
            "the ROOT file holds no geometry, that is no TGeoManager or TGeoVolume; it holds %s%s",
            search->others.count ? search->others.text : "nothing, or was never closed",
            search->has_extract
                ? ". An extract for an event display has no materials; send the file that it was made from"
                : "");
    if (!best)
        return model_stop(builder, ERROR_GEOMETRY, builder->at,
                          "object: the ROOT file has no geometry \"%.200s\"; it has %s", wanted,
                          choices.text);
    if (matches > 1 && (!wanted || best_rank == 1))
        model_warn_about(builder, WARNING_ASSUMED, "object", builder->at,
                         "of the file's %zu geometries, \"%.200s\" is read; object= chooses among %s",
                         choices.count, best->path, choices.text);
    *key = best->key;
    return !builder->stopped;
}

bool root_directory_find(const struct root_file *file, const char *wanted, struct root_key *key)
{
    struct directory_search search = {.file = file, .builder = file->bytes.builder};
    struct directory_entry top = {.path = "", .record_at = file->directory_at};
    model_allocated(search.builder, ARRAY_PUSH(search.directories, top));
    for (size_t i = 0; i < search.directories.count && !search.builder->stopped; i++)
        read_directory(&search, i);
    bool found = !search.builder->stopped && choose(&search, wanted, key);
    free(search.directories.items);
    free(search.geometries.items);
    arena_free(&search.paths);
    return found;
}
