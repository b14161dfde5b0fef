/* Which files of the archive each entry of parts.json means. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/formats/mesh/reader.h"

/* A pattern is tried in each of these ways in turn, until it matches something. */
enum leniency { AS_WRITTEN, IN_ANY_CASE, IN_ANY_FOLDER, LENIENCIES };

struct file_search {
    struct meshes_reader *reader;
    const struct upload *upload;
    const struct upload_file *files;
    size_t count;
    bool *is_mesh, *is_matched; /* for each file */
    meshes_matches *matches;
};

bool parts_pattern_matches(struct meshes_reader *reader, const char *pattern, const char *text, int flags)
{
    return model_count_steps(&reader->builder, 50 + strlen(pattern) * strlen(text) / 4) &&
           meshes_proceed(reader) && fnmatch(pattern, text, flags | FNM_NOESCAPE) == 0;
}

/* SolidWorks writes ".STL". */
static const char *with_lower_ending(const char *path, char copy[UPLOAD_MAX_PATH])
{
    snprintf(copy, UPLOAD_MAX_PATH, "%s", path);
    for (char *at = meshes_format_of_path(copy) ? strrchr(copy, '.') : NULL; at && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

/* The length of the folders that both paths start with. */
static size_t shared_folders(const char *a, const char *b)
{
    size_t length = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        length = a[i] == '/' ? i + 1 : length;
    return length;
}

static bool add_match(struct file_search *search, size_t file, size_t rule)
{
    search->is_matched[file] = true;
    return model_allocated(
        &search->reader->builder,
        ARRAY_PUSH(*search->matches, (struct meshes_match){(uint32_t)file, (uint32_t)rule}));
}

/* The folders of parts.json itself are compared as they are, since their names may hold brackets. */
static void match_pattern(struct file_search *search, size_t rule, const char *joined, enum leniency leniency)
{
    size_t literal = shared_folders(joined, upload_main_file(search->upload)->path);
    char pattern[UPLOAD_MAX_PATH], path[UPLOAD_MAX_PATH];
    with_lower_ending(joined + literal, pattern);
    for (size_t i = 0; i < search->count && model_count_steps(&search->reader->builder, 2); i++) {
        if (!search->is_mesh[i] || strncmp(search->files[i].path, joined, literal) != 0)
            continue;
        const char *text = with_lower_ending(search->files[i].path + literal, path);
        if (parts_pattern_matches(search->reader, pattern, leniency == IN_ANY_FOLDER ? basename(text) : text,
                                  leniency == AS_WRITTEN ? 0 : FNM_CASEFOLD))
            add_match(search, i, rule);
    }
}

static bool match_rule(struct file_search *search, size_t rule)
{
    const char *written = search->reader->rules.items[rule].file,
               *beside = upload_main_file(search->upload)->path;
    char pattern[UPLOAD_MAX_PATH], joined[UPLOAD_MAX_PATH], hint[MESHES_HINT_BYTES];
    const struct upload_file *named = upload_find_member(search->upload, beside, NULL, written);
    if (named)
        return add_match(search, (size_t)(named - search->files), rule);
    size_t before = search->matches->count;
    snprintf(pattern, sizeof pattern, "%.*s", (int)upload_plain_length(written), written);
    if (upload_path_join(beside, pattern, joined))
        for (int leniency = 0; leniency < LENIENCIES && search->matches->count == before; leniency++)
            match_pattern(search, rule, joined, (enum leniency)leniency);
    if (search->reader->builder.stopped)
        return false;
    return search->matches->count > before ||
           MESHES_FAIL(search->reader, "parts[%zu]: no mesh matches \"%.200s\"%s", rule, written,
                       upload_hint(search->upload, written, hint, sizeof hint));
}

static bool check_all_matched(const struct file_search *search)
{
    const char *main_path = upload_main_file(search->upload)->path;
    size_t folder = shared_folders(main_path, main_path);
    for (size_t i = 0; i < search->count; i++)
        if (search->is_mesh[i] && !search->is_matched[i] &&
            strncmp(search->files[i].path, main_path, folder) == 0)
            return MESHES_FAIL(search->reader,
                               "no entry of \"parts\" matches the mesh \"%.200s\", so it has no material",
                               search->files[i].path + folder);
    return true;
}

static int by_file_then_rule(const void *a, const void *b)
{
    const struct meshes_match *left = a, *right = b;
    if (left->file != right->file)
        return left->file < right->file ? -1 : 1;
    return (left->rule > right->rule) - (left->rule < right->rule);
}

bool parts_match_files(struct meshes_reader *reader, const struct upload *upload, meshes_matches *matches)
{
    struct file_search search = {.reader = reader, .upload = upload, .matches = matches};
    search.files = upload_files(upload, &search.count);
    search.is_mesh = model_keep(&reader->builder, NULL, search.count, sizeof(bool));
    search.is_matched = model_keep(&reader->builder, NULL, search.count, sizeof(bool));
    if (!search.is_mesh || !search.is_matched)
        return false;
    for (size_t i = 0; i < search.count; i++)
        search.is_mesh[i] = meshes_format_of(&search.files[i]) != MESHES_NONE;
    for (size_t rule = 0; rule < reader->rules.count; rule++)
        if (!match_rule(&search, rule))
            return false;
    qsort(matches->items, matches->count, sizeof *matches->items, by_file_then_rule);
    return check_all_matched(&search);
}
