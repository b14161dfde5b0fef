#include "server/formats/formats.h"

#include <stdio.h>
#include <string.h>

#include "gpu/base/memory.h"
#include "server/formats/gdml/entry.h"
#include "server/formats/gdml/gdml.h"
#include "server/formats/mesh/meshes.h"
#include "server/formats/root/root.h"
#include "server/formats/unread.h"

enum { HINT_BYTES = 512, NAME_BYTES = 512, LISTED_FILES = 8 };

enum { TAKES_MATERIAL = 1, TAKES_UNIT = 2, TAKES_OBJECT = 4 };

struct format {
    const char *name, *what;
    unsigned options;
    /* An archive without GDML has for its main file the only one of the highest rank. */
    int rank;
    const char *single_path; /* of a file that came without an archive; enters the id */
    /* Whether a file is of this format. The last row that says so reads it. */
    bool (*recognise)(const struct upload_file *file);
    struct model *(*read)(const struct upload *upload, struct error *err);
};

/* XML has no fixed first bytes. The GDML reader gets what no later row takes, and says what is wrong. */
static bool is_anything(const struct upload_file *file)
{
    (void)file;
    return true;
}

static bool is_stl(const struct upload_file *file)
{
    return meshes_format_of(file) == MESHES_STL;
}

static bool is_obj(const struct upload_file *file)
{
    return meshes_format_of(file) == MESHES_OBJ;
}

static bool is_ply(const struct upload_file *file)
{
    return meshes_format_of(file) == MESHES_PLY;
}

static bool is_root(const struct upload_file *file)
{
    return root_recognise(file->bytes, file->size) && !stl_is_whole_binary(file->bytes, file->size);
}

static const struct format formats[] = {
    {"gdml", "GDML", 0, 0, "upload.gdml", is_anything, gdml_read},
    {"parts", "an archive with parts.json", 0, 2, "parts.json", parts_recognise, parts_read},
    {"stl", "an STL file", TAKES_MATERIAL | TAKES_UNIT, 1, "upload.stl", is_stl, meshes_read},
    {"obj", "an OBJ file", TAKES_MATERIAL | TAKES_UNIT, 1, "upload.obj", is_obj, meshes_read},
    {"ply", "a PLY file", TAKES_MATERIAL | TAKES_UNIT, 1, "upload.ply", is_ply, meshes_read},
    {"root", "a ROOT file", TAKES_UNIT | TAKES_OBJECT, 1, "upload.root", is_root, root_read},
};

static const struct format *const gdml = &formats[0];

static const char *const usual_endings[] = {".gdml", ".xml", ".gz",   ".tgz", ".tar", ".zip", ".xz",
                                            ".bz2",  ".zst", ".root", ".stl", ".STL", ".obj", ".ply"};

bool formats_starts_like_xml(const struct upload_file *file)
{
    size_t at = 0;
    while (at < file->size && (!file->bytes[at] || strchr(" \t\r\n\xef\xbb\xbf\xfe\xff", file->bytes[at])))
        at++;
    return at < file->size && file->bytes[at] == '<' && !stl_is_whole_binary(file->bytes, file->size);
}

static const struct format *format_of(const struct upload_file *file)
{
    const struct format *format = formats_starts_like_xml(file) ? gdml : &formats[COUNT(formats) - 1];
    while (!format->recognise(file))
        format--;
    return format;
}

static bool is_only_a_file_name(const struct upload_file *file)
{
    for (size_t i = 0; file->size < NAME_BYTES && i < COUNT(usual_endings); i++) {
        size_t length = strlen(usual_endings[i]);
        if (file->size > length && memcmp(file->bytes + file->size - length, usual_endings[i], length) == 0)
            return !memchr(file->bytes, '<', file->size) && format_of(file) == gdml;
    }
    return false;
}

/* If the file is of a kind that is not read, the error becomes one that says so. Always false. */
static bool name_unread(const struct upload *upload, const struct upload_file *file, struct error *err)
{
    const char *what =
        file && !stl_is_whole_binary(file->bytes, file->size) ? formats_describe_unread(file) : NULL;
    if (!what)
        return false;
    if (!upload_is_archive(upload)) {
        error_set(err, ERROR_GEOMETRY, "the file is %s", what);
        return error_locate(err, gdml->single_path, 1);
    }
    error_set(err, ERROR_GEOMETRY, "\"%.200s\" is %s", file->path, what);
    return error_locate(err, file->path, 1);
}

static bool find_by_rank(const struct upload *upload, const struct upload_file **found, struct error *err)
{
    size_t count, candidates = 0;
    const struct upload_file *files = upload_files(upload, &count);
    char list[sizeof err->message] = "";
    int best = 1;
    for (size_t i = 0; i < count; i++) {
        int rank = format_of(&files[i])->rank;
        if (rank < best)
            continue;
        if (rank > best)
            candidates = 0, list[0] = '\0';
        best = rank;
        *found = &files[i];
        if (candidates++ < LISTED_FILES)
            snprintf(list + strlen(list), sizeof list - strlen(list), "%s\"%.80s\"", *list ? ", " : "",
                     files[i].path);
    }
    if (candidates > 1)
        return error_set(err, ERROR_GEOMETRY,
                         "%zu files could be the main file; %sname one with entry=: %s%s", candidates,
                         format_of(*found)->options & TAKES_MATERIAL
                             ? "add a parts.json that gives each mesh its material, or "
                             : "",
                         list, candidates > LISTED_FILES ? ", ..." : "");
    if (candidates == 1)
        return true;
    error_set(err, ERROR_GEOMETRY, "there is no GDML file, ROOT file or mesh among the files");
    for (size_t i = 0; i < count && !*err->file; i++)
        name_unread(upload, &files[i], err);
    return false;
}

const struct upload_file *formats_find_main_file(const struct upload *upload, const char *entry,
                                                 struct error *err)
{
    size_t count;
    const struct upload_file *files = upload_files(upload, &count), *found = NULL;
    if (!upload_is_archive(upload) && is_only_a_file_name(files)) {
        error_set(err, ERROR_GEOMETRY, "the upload is a file's name, not its content; with curl, write @%.*s",
                  (int)files->size, files->bytes);
        return NULL;
    }
    if (upload_is_archive(upload) && entry) {
        char hint[HINT_BYTES];
        found = upload_find_member(upload, NULL, NULL, entry);
        if (!found)
            error_set(err, ERROR_GEOMETRY, "entry: the archive has no file \"%.200s\"%s", entry,
                      upload_hint(upload, entry, hint, sizeof hint));
        return found;
    }
    if (count == 1)
        return files;
    /* GDML comes first, so that no other format changes the id of an archive of GDML. */
    return gdml_find_entry(upload, &found, err) && (found || find_by_rank(upload, &found, err)) ? found
                                                                                                : NULL;
}

static bool check_option(const struct format *format, bool is_taken, const char *name, const char *value,
                         struct error *err)
{
    return !value || is_taken ||
           error_set(err, ERROR_PARAMETER, "%s: %s takes no such option", name, format->what);
}

static bool choose_main_file(struct upload *upload, const struct upload_options *options, struct error *err)
{
    const struct upload_file *file = formats_find_main_file(upload, options->entry, err);
    if (!file)
        return false;
    const struct format *format = format_of(file);
    /* With a single GDML file, `entry` has always been ignored. */
    if (!check_option(format, upload_is_archive(upload) || format == gdml, "entry", options->entry, err) ||
        !check_option(format, format->options & TAKES_MATERIAL, "material", options->material, err) ||
        !check_option(format, format->options & TAKES_UNIT, "unit", options->unit, err) ||
        !check_option(format, format->options & TAKES_OBJECT, "object", options->object, err)) {
        if (format == gdml && !formats_starts_like_xml(file))
            error_set(
                err, ERROR_GEOMETRY,
                "the file does not start as GDML, ROOT, STL, OBJ or PLY do; is it damaged or cut short?");
        return name_unread(upload, file, err);
    }
    return upload_set_main_file(upload, file, format->single_path, options, err);
}

/* An archive whose GDML loads without its compressed members keeps them as they are, and so the id and the
 * meaning that it has in stores of version 1. Only reading it can tell. */
static bool open_with_compressed_members(struct upload *upload, const struct upload_options *options,
                                         size_t max_unpacked, struct error *err)
{
    struct error plain = {0};
    bool is_gdml = choose_main_file(upload, options, &plain) && format_of(upload_main_file(upload)) == gdml;
    struct model *model = is_gdml ? gdml_read(upload, &plain) : NULL;
    if (model) {
        model_free(model);
        return true;
    }
    if (plain.kind == ERROR_NO_MEMORY)
        return error_no_memory(err);
    return upload_expand_members(upload, max_unpacked, err) && choose_main_file(upload, options, err);
}

struct upload *formats_open(const void *bytes, size_t size, const char *entry, size_t max_unpacked,
                            struct error *err)
{
    return formats_open_with(bytes, size, &(struct upload_options){.entry = entry}, max_unpacked, err);
}

struct upload *formats_open_with(const void *bytes, size_t size, const struct upload_options *options,
                                 size_t max_unpacked, struct error *err)
{
    struct upload *upload = upload_unpack(bytes, size, max_unpacked, err);
    if (upload && (upload_has_compressed_members(upload)
                       ? open_with_compressed_members(upload, options, max_unpacked, err)
                       : choose_main_file(upload, options, err)))
        return upload;
    if (err->kind == ERROR_GEOMETRY && !*err->file) /* clients may count on a place */
        error_locate(err, upload && upload_is_archive(upload) ? "upload" : gdml->single_path, 1);
    upload_free(upload);
    return NULL;
}

/* As an entity, a pointer is harmless text, and the error comes later, from what it should have defined. */
static void mention_pointer(const struct upload *upload, struct error *err)
{
    size_t count, used = strlen(err->message);
    const struct upload_file *files = upload_files(upload, &count);
    for (size_t i = 0; i < count && !strstr(err->message, "Git LFS"); i++)
        if (formats_is_pointer(&files[i]))
            snprintf(err->message + used, sizeof err->message - used, " (\"%.200s\" is %s)", files[i].path,
                     formats_describe_unread(&files[i]));
}

struct model *formats_read(const struct upload *upload, struct error *err)
{
    const struct upload_file *file = upload_main_file(upload);
    struct model *model = format_of(file)->read(upload, err);
    if (!model && err->kind == ERROR_GEOMETRY) {
        const struct upload_file *at_fault = upload_find(upload, NULL, NULL, err->file);
        name_unread(upload, at_fault, err);
        name_unread(upload, file, err);
        mention_pointer(upload, err);
    }
    return model;
}

const char *formats_name(const struct upload *upload)
{
    return format_of(upload_main_file(upload))->name;
}

bool formats_fits_version_1(const struct upload *upload)
{
    return format_of(upload_main_file(upload)) == gdml && !upload_needs_more_than_gzip(upload);
}
