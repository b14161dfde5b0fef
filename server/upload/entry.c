/* Finds an archive's main file. The files are only skimmed for what they include, since an included one
 * need not be a whole XML document. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/upload/files.h"
#include "server/upload/text.h"

enum { LISTED_FILES = 8, TAG_BYTES = 2 * UPLOAD_MAX_PATH };

struct role {
    bool included, includes, has_setup, has_structure;
};

struct skim {
    const struct upload *upload;
    struct role *roles;
    size_t index; /* of the file being skimmed */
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
static void mark_included(struct skim *skim, const char *path)
{
    const struct upload_file *files = skim->upload->files.items, *found = NULL;
    char beside[UPLOAD_MAX_PATH];
    snprintf(beside, sizeof beside, "%s", files[skim->index].path);
    for (char *slash = beside; path && slash && !found;) {
        found = path_find(skim->upload, beside, NULL, path);
        slash = strrchr(beside, '/');
        if (slash)
            *slash = '\0';
    }
    skim->roles[skim->index].includes |= path != NULL;
    if (found && found != &files[skim->index])
        skim->roles[found - files].included = true;
}

static void skim_tag(struct skim *skim, char *tag)
{
    if (is_tag(tag, "setup"))
        skim->roles[skim->index].has_setup = true;
    else if (is_tag(tag, "structure"))
        skim->roles[skim->index].has_structure = true;
    else if (is_tag(tag, "file"))
        mark_included(skim, module_path(tag));
    else if (is_tag(tag, "!ENTITY"))
        mark_included(skim, entity_path(tag));
}

static void skim_text(struct skim *skim, const char *at, const char *end)
{
    while (at < end && isspace((unsigned char)*at))
        at++;
    if (at == end || *at != '<')
        return;
    while (at && (at = memchr(at, '<', (size_t)(end - at)))) {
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
        skim_tag(skim, tag);
    }
}

static void skim_files(struct skim *skim)
{
    for (skim->index = 0; skim->index < skim->upload->files.count; skim->index++) {
        const struct upload_file *file = &skim->upload->files.items[skim->index];
        struct text text;
        struct error not_text;
        if (!text_decode(file->bytes, file->size, "CP1252", &text, &not_text))
            continue;
        skim_text(skim, text.bytes, text.bytes + text.size);
        text_free(&text);
    }
}

/* How much a file looks like a main file; 0 for not at all. */
static int rank(const struct upload_file *file, struct role role)
{
    const char *dot = strrchr(file->path, '.');
    bool is_named_gdml = dot && strcasecmp(dot, ".gdml") == 0;
    int likeness = role.has_setup || (role.includes && is_named_gdml)
                       ? 2
                       : role.has_structure || role.includes || is_named_gdml;
    return likeness > 0 && !role.included ? likeness + 2 : likeness;
}

static const struct upload_file *choose(const struct upload *upload, const struct role *roles,
                                        struct error *err)
{
    const struct upload_file *files = upload->files.items, *chosen = NULL;
    int best = 1;
    for (size_t i = 0; i < upload->files.count; i++)
        if (rank(&files[i], roles[i]) > best)
            best = rank(&files[i], roles[i]);
    char list[sizeof err->message] = "";
    size_t count = 0;
    for (size_t i = 0; i < upload->files.count; i++) {
        if (rank(&files[i], roles[i]) != best)
            continue;
        chosen = &files[i];
        if (count++ < LISTED_FILES)
            snprintf(list + strlen(list), sizeof list - strlen(list), "%s\"%.100s\"", count > 1 ? ", " : "",
                     chosen->path);
    }
    if (count == 0)
        error_set(err, ERROR_GEOMETRY, "the archive holds no GDML file");
    else if (count > 1)
        error_set(err, ERROR_GEOMETRY,
                  "%zu files of the archive could be its main file; name one with entry=: %s%s", count, list,
                  count > LISTED_FILES ? ", ..." : "");
    return count == 1 ? chosen : NULL;
}

const struct upload_file *entry_find(const struct upload *upload, struct error *err)
{
    if (upload->files.count == 1)
        return upload->files.items;
    struct skim skim = {.upload = upload, .roles = calloc(upload->files.count, sizeof *skim.roles)};
    if (!skim.roles) {
        error_no_memory(err);
        return NULL;
    }
    skim_files(&skim);
    const struct upload_file *chosen = choose(upload, skim.roles, err);
    free(skim.roles);
    return chosen;
}
