/* The files are only skimmed for what they include, since an included one need not be a whole XML document.
 * The choice enters the id, so an archive that has a main file by these rules must keep it. */
#include "server/formats/gdml/entry.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/base/load_budget.h"
#include "server/formats/gdml/encoding.h"
#include "server/upload/lookup.h"

enum { LISTED_FILES = 8, TAG_BYTES = 2 * UPLOAD_MAX_PATH };

struct entry_clues {
    bool included, included_by_name, includes, has_setup, has_structure;
};

struct entry_search {
    const struct upload *upload;
    const struct upload_file *files;
    size_t count;
    struct entry_clues *clues; /* one for each file */
    size_t index;              /* of the file being skimmed */
};

/* Whether the tag has this name, after any namespace prefix. */
static bool is_tag(const char *tag, const char *name)
{
    size_t length = strcspn(tag, " \t\r\n/"), wanted = strlen(name);
    return length >= wanted && memcmp(tag + length - wanted, name, wanted) == 0 &&
           (length == wanted || tag[length - wanted - 1] == ':');
}

/* Ends the next quoted string in place and returns it; NULL if there is none. */
static char *cut_quoted(char *text)
{
    char *open = strpbrk(text, "\"'");
    char *close = open ? strchr(open + 1, *open) : NULL;
    if (!close)
        return NULL;
    *close = '\0';
    return open + 1;
}

static char *module_path(char *tag)
{
    for (char *at = strstr(tag, "name"); at; at = strstr(at + 1, "name"))
        if (isspace((unsigned char)at[-1]))
            return cut_quoted(at);
    return NULL;
}

static char *entity_path(char *tag)
{
    char *quoted = cut_quoted(tag), *keyword = strstr(tag, "SYSTEM");
    if (quoted && keyword && keyword < quoted)
        return quoted;
    keyword = strstr(tag, "PUBLIC");
    return quoted && keyword && keyword < quoted ? cut_quoted(quoted + strlen(quoted) + 1) : NULL;
}

/* The main file's folder is not known yet, so each folder above the including file stands in for it. */
static void mark_included(struct entry_search *search, const char *path)
{
    const struct upload_file *files = search->files, *found = NULL;
    char beside[UPLOAD_MAX_PATH];
    snprintf(beside, sizeof beside, "%s", files[search->index].path);
    for (char *slash = beside; path && slash && !found;) {
        found = upload_find(search->upload, beside, NULL, path);
        slash = strrchr(beside, '/');
        if (slash)
            *slash = '\0';
    }
    search->clues[search->index].includes |= path != NULL;
    if (found && found != &files[search->index])
        search->clues[found - files].included = true;
    const struct upload_file *named =
        path && !found && upload_path_is_absolute(path) ? upload_find_by_name(search->upload, path) : NULL;
    if (named && named != &files[search->index])
        search->clues[named - files].included_by_name = true;
}

static void skim_tag(struct entry_search *search, char *tag)
{
    if (is_tag(tag, "setup"))
        search->clues[search->index].has_setup = true;
    else if (is_tag(tag, "structure"))
        search->clues[search->index].has_structure = true;
    else if (is_tag(tag, "file"))
        mark_included(search, module_path(tag));
    else if (is_tag(tag, "!ENTITY"))
        mark_included(search, entity_path(tag));
}

static void skim_text(struct entry_search *search, const char *at, const char *end)
{
    while (at < end && isspace((unsigned char)*at))
        at++;
    if (at == end || *at != '<')
        return;
    while (at && load_budget_poll() && (at = memchr(at, '<', (size_t)(end - at)))) {
        at++;
        if (end - at >= 3 && memcmp(at, "!--", 3) == 0) {
            at = memmem(at, (size_t)(end - at), "-->", 3);
            continue;
        }
        char tag[TAG_BYTES];
        size_t length = 0;
        while (at < end && *at != '<' && *at != '>' && length + 1 < sizeof tag)
            tag[length++] = *at++;
        tag[length] = '\0';
        skim_tag(search, tag);
    }
}

static void skim_files(struct entry_search *search)
{
    for (search->index = 0; search->index < search->count; search->index++) {
        const struct upload_file *file = &search->files[search->index];
        struct gdml_text text;
        struct error not_text;
        if (!gdml_text_decode(file->bytes, file->size, "CP1252", &text, &not_text))
            continue;
        skim_text(search, text.bytes, text.bytes + text.size);
        gdml_text_free(&text);
    }
}

/* How much a file looks like a main file; 0 for not at all. */
static int rank(const struct upload_file *file, struct entry_clues clues)
{
    const char *dot = strrchr(file->path, '.');
    bool is_named_gdml = dot && strcasecmp(dot, ".gdml") == 0;
    int likeness = clues.has_setup || (clues.includes && is_named_gdml)
                       ? 2
                       : clues.has_structure || clues.includes || is_named_gdml;
    if (likeness == 0)
        return 0;
    /* An include by name only breaks ties. */
    return 2 * (clues.included ? likeness : likeness + 2) + !clues.included_by_name;
}

static bool choose(const struct entry_search *search, const struct upload_file **found, struct error *err)
{
    const struct upload_file *files = search->files, *chosen = NULL;
    const struct entry_clues *clues = search->clues;
    int best = 1;
    for (size_t i = 0; i < search->count; i++)
        if (rank(&files[i], clues[i]) > best)
            best = rank(&files[i], clues[i]);
    char list[sizeof err->message] = "";
    size_t count = 0;
    for (size_t i = 0; i < search->count; i++) {
        if (rank(&files[i], clues[i]) != best)
            continue;
        chosen = &files[i];
        if (count++ < LISTED_FILES)
            snprintf(list + strlen(list), sizeof list - strlen(list), "%s\"%.100s\"", count > 1 ? ", " : "",
                     chosen->path);
    }
    if (count > 1)
        return error_set(err, ERROR_GEOMETRY,
                         "%zu files of the archive could be its main file; name one with entry=: %s%s", count,
                         list, count > LISTED_FILES ? ", ..." : "");
    *found = chosen;
    return true;
}

bool gdml_find_entry(const struct upload *upload, const struct upload_file **found, struct error *err)
{
    struct entry_search search = {.upload = upload};
    search.files = upload_files(upload, &search.count);
    search.clues = calloc(search.count, sizeof *search.clues);
    if (!search.clues)
        return error_no_memory(err);
    skim_files(&search);
    bool ok = load_budget_poll() ? choose(&search, found, err) : error_no_memory(err);
    free(search.clues);
    return ok;
}
