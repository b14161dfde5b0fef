#include "server/formats/disk.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "server/formats/formats.h"
#include "server/formats/gather.h"
#include "server/formats/gdml/encoding.h"
#include "server/formats/gdml/gdml.h"
#include "server/formats/mesh/meshes.h"
#include "server/upload/lookup.h"

enum { HEAD_BYTES = 16 << 10 };

struct packing {
    struct gathering gathering;
    const struct gathered *main;
    size_t root; /* the length of the folders, at the start of the main file's path, that no include leaves */
    bool has_missed, has_failed; /* the latest include is not on disk; one could not be read */
    struct error failure;
    const char *pattern; /* that a mesh's path must match, or NULL */
};

static bool has_ending(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}

static size_t folder_length(const char *path)
{
    return (size_t)(basename(path) - path);
}

static void keep_under_root(struct packing *job, const char *path)
{
    size_t shared = 0;
    for (size_t i = 0; i < job->root && path[i] == job->main->path[i]; i++)
        shared = path[i] == '/' ? i + 1 : shared;
    job->root = shared;
}

/* A path such as "../a/b" needs the folder above, even if it comes back down. */
static void keep_route_under_root(struct packing *job, const char *beside, const char *path)
{
    char step[UPLOAD_MAX_PATH], joined[UPLOAD_MAX_PATH];
    for (size_t length = 0; path[length]; length++)
        if ((path[length] == '/' || path[length] == '\\') &&
            snprintf(step, sizeof step, "%.*s/file", (int)length, path) < (int)sizeof step &&
            upload_path_join(beside, step, joined))
            keep_under_root(job, joined);
}

static bool locate_beside(const char *beside, const char *path, char disk_path[UPLOAD_MAX_PATH])
{
    char joined[UPLOAD_MAX_PATH];
    return upload_path_join(beside, path, joined) && gather_locate(joined, disk_path);
}

/* Geant4 opens a module from its working directory, which is often the top of the repository. */
static bool locate_above(const char *beside, const char *path, char disk_path[UPLOAD_MAX_PATH])
{
    char above[UPLOAD_MAX_PATH];
    snprintf(above, sizeof above, "%s", beside);
    for (char *slash; (slash = strrchr(above, '/'));) {
        *slash = '\0';
        if (locate_beside(above, path, disk_path))
            return true;
    }
    return false;
}

/* Gathers the file under the path at which an archive is searched for it: beside `first`, or beside `second`.
 */
static const struct upload_file *fetch(void *context, const char *first, const char *second, const char *path,
                                       struct error *err)
{
    struct packing *job = context;
    char joined[UPLOAD_MAX_PATH], disk_path[UPLOAD_MAX_PATH];
    const char *beside = first;
    /* A path that was written for another machine is sought by its name. */
    if (upload_path_is_absolute(path) && !locate_beside(NULL, path, disk_path))
        for (const char *slash; (slash = strpbrk(path, "/\\"));)
            path = slash + 1;
    bool found = locate_beside(gather_get(&job->gathering, first)->disk_path + 1, path, disk_path);
    if (!found && locate_beside(gather_get(&job->gathering, second)->disk_path + 1, path, disk_path)) {
        found = true;
        beside = second;
    }
    job->has_missed =
        !(found || locate_above(job->main->path, path, disk_path)) || !upload_path_join(beside, path, joined);
    if (job->has_missed) {
        error_set(err, ERROR_GEOMETRY, "the included file \"%.200s\" is not in /%.*s", path,
                  (int)folder_length(first), first);
        return NULL;
    }
    const struct gathered *gathered = gather_file(&job->gathering, joined, disk_path, 0);
    if (!gathered) {
        job->has_failed = true;
        *err = job->failure = *job->gathering.err;
        return NULL;
    }
    keep_under_root(job, joined);
    keep_route_under_root(job, beside, path);
    return &gathered->file;
}

static bool may_include(const struct upload_file *file)
{
    static const char *const signs[] = {"SYSTEM", "PUBLIC", "<file", ":file"};
    struct gdml_text text;
    struct error not_text;
    if (!formats_starts_like_xml(file) ||
        !gdml_text_decode(file->bytes, file->size, "CP1252", &text, &not_text))
        return false;
    bool may = false;
    for (size_t i = 0; i < COUNT(signs); i++)
        may = may || memmem(text.bytes, text.size, signs[i], strlen(signs[i]));
    gdml_text_free(&text);
    return may;
}

/* Only the reader knows what is included, since loops and entities can make up a path. Any fault but a
 * missing file is left for the reading of the result to report. */
static bool gather_includes(struct packing *job)
{
    struct error *err = job->gathering.err;
    for (;;) {
        size_t known = job->gathering.files.count;
        struct upload *upload = gather_as_upload(&job->gathering, 0);
        if (!upload || !upload_set_main_file(upload, upload_find(upload, NULL, NULL, job->main->path), NULL,
                                             &(struct upload_options){0}, err)) {
            upload_free(upload);
            return false;
        }
        struct error fault = {0};
        upload_set_source(upload, fetch, job);
        struct model *model = gdml_read(upload, &fault);
        bool has_loaded = model != NULL;
        model_free(model);
        upload_free(upload);
        if (job->has_failed) {
            *err = job->failure;
            return false;
        }
        if (!has_loaded && (job->has_missed || fault.kind == ERROR_NO_MEMORY)) {
            const struct gathered *at_fault = gather_get(&job->gathering, fault.file);
            error_set(err, fault.kind, "%s", fault.message);
            return error_locate(err, at_fault ? at_fault->disk_path : NULL, fault.line);
        }
        /* How far entities may grow the text depends on the size of all the files. */
        if (has_loaded || fault.kind != ERROR_TOO_LARGE || job->gathering.files.count == known)
            return true;
    }
}

static bool visit_mesh(void *context, const char *path, const char *disk_path)
{
    struct packing *job = context;
    if (!meshes_format_of_path(path) ||
        (job->pattern && fnmatch(job->pattern, basename(path), FNM_CASEFOLD) != 0))
        return true;
    keep_under_root(job, path);
    return gather_file(&job->gathering, path, disk_path, 0);
}

/* For what the walk of the folder did not take: files outside it, behind a link, or with another ending. */
static bool visit_pattern(void *context, const char *written)
{
    struct packing *job = context;
    char pattern[UPLOAD_MAX_PATH], joined[UPLOAD_MAX_PATH], disk_path[UPLOAD_MAX_PATH];
    snprintf(pattern, sizeof pattern, "%.*s", (int)upload_plain_length(written), written);
    if (!upload_path_join(job->main->path, pattern, joined))
        return true;
    keep_route_under_root(job, job->main->path, pattern);
    if (gather_locate(joined, disk_path)) {
        for (size_t i = 0; i < job->gathering.files.count; i++)
            if (strcmp(job->gathering.files.items[i]->disk_path, disk_path) == 0)
                return true;
        return gather_file(&job->gathering, joined, disk_path, 0);
    }
    size_t folder = folder_length(joined);
    if (folder == 0 || folder_length(pattern) == 0)
        return true;
    joined[folder - 1] = '\0';
    job->pattern = joined + folder;
    bool ok = gather_walk(&job->gathering, joined, visit_mesh, job);
    job->pattern = NULL;
    return ok;
}

/* Every mesh under its folder counts, as in an archive, so that a part that was left out is an error. */
static bool gather_meshes(struct packing *job)
{
    char folder[UPLOAD_MAX_PATH];
    snprintf(folder, sizeof folder, "%.*s", job->root > 0 ? (int)job->root - 1 : 0, job->main->path);
    return gather_walk(&job->gathering, folder, visit_mesh, job) &&
           parts_visit_files(&job->main->file, visit_pattern, job);
}

static bool write_tar(const struct packing *job, struct formats_packed *packed, struct error *err)
{
    struct upload *upload = gather_as_upload(&job->gathering, job->root);
    formats_packed_free(packed);
    packed->bytes = upload ? upload_pack(upload, false, &packed->size, err) : NULL;
    packed->entry = strdup(job->main->path + job->root);
    if (asprintf(&packed->folder, "/%.*s", (int)job->root, job->main->path) < 0)
        packed->folder = NULL;
    upload_free(upload);
    return packed->bytes && ((packed->entry && packed->folder) || error_no_memory(err));
}

/* A link's includes lie beside its target. */
static bool resolve(const char *path, char disk_path[UPLOAD_MAX_PATH], struct error *err)
{
    char *real = realpath(path, NULL);
    if (!real)
        return error_set(err, ERROR_PARAMETER, "cannot read %s: %m", path);
    bool fits = snprintf(disk_path, UPLOAD_MAX_PATH, "%s", real) < UPLOAD_MAX_PATH;
    free(real);
    return fits ||
           error_set(err, ERROR_TOO_LARGE, "the path is past the limit of %d bytes", UPLOAD_MAX_PATH - 1);
}

static bool gather_and_pack(const struct upload_file *file, const char *disk_path, size_t limit,
                            struct formats_packed *packed, struct error *err)
{
    struct packing job = {.gathering = {.limit = limit, .err = err}, .root = folder_length(file->path)};
    bool is_parts = parts_recognise(file);
    if (!is_parts && !may_include(file))
        return true;
    job.main = gather_file(&job.gathering, file->path, disk_path, 0);
    bool ok = job.main && (is_parts ? gather_meshes(&job) : gather_includes(&job)) &&
              ((!is_parts && job.gathering.files.count == 1) || write_tar(&job, packed, err));
    gather_free(&job.gathering);
    if (!ok && *err->file && !packed->folder)
        packed->folder = strdup("");
    return ok;
}

static bool pack_file(const char *path, size_t limit, struct formats_packed *packed, struct error *err)
{
    char disk_path[UPLOAD_MAX_PATH], plain[UPLOAD_MAX_PATH];
    struct stat status;
    packed->bytes = gather_read(path, limit, 0, &packed->size, err);
    if (!packed->bytes)
        return false;
    struct error left_for_later;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !resolve(path, disk_path, &left_for_later))
        return true;
    snprintf(plain, sizeof plain, "%.*s", (int)upload_plain_length(disk_path + 1), disk_path + 1);
    struct upload_file file = {.path = plain, .bytes = packed->bytes, .size = packed->size};
    if (upload_is_compressed(file.bytes, file.size)) {
        packed->inflated = upload_decompress(file.bytes, &file.size, limit, &left_for_later);
        if (!packed->inflated)
            return true;
        file.bytes = packed->inflated;
        packed->inflated_size = file.size;
    }
    return upload_archive_recognise(file.bytes, file.size) ||
           gather_and_pack(&file, disk_path, limit, packed, err);
}

/* Choosing the main file takes the text of GDML, but only the first bytes of the rest. */
static bool visit_candidate(void *context, const char *path, const char *disk_path)
{
    static const char *const endings[] = {".root", ".xml", ".step", ".stp", ".iges", ".igs", ".db", ".gmx"};
    struct gathering *gathering = context;
    bool is_gdml = has_ending(path, ".gdml");
    bool is_wanted = is_gdml || meshes_format_of_path(path) || strcasecmp(basename(path), "parts.json") == 0;
    for (size_t i = 0; i < COUNT(endings); i++)
        is_wanted |= has_ending(path, endings[i]);
    /* Thousands of other files must not keep the GDML from being found. */
    if (!is_wanted ||
        (!is_gdml && gathering->files.count >= UPLOAD_MAX_FILES / 2 && !has_ending(path, ".json")))
        return true;
    const struct gathered *gathered = gather_file(gathering, path, disk_path, is_gdml ? 0 : HEAD_BYTES);
    return gathered || (!is_gdml && gathering->err->kind == ERROR_PARAMETER);
}

static bool find_in_folder(const char *folder, size_t limit, char main_path[UPLOAD_MAX_PATH],
                           struct error *err)
{
    struct gathering gathering = {.limit = limit, .err = err};
    size_t skipped = *folder ? strlen(folder) + 1 : 0;
    bool ok = gather_walk(&gathering, folder, visit_candidate, &gathering) &&
              (gathering.files.count > 0 ||
               error_set(err, ERROR_GEOMETRY, "the folder has no GDML file, ROOT file or mesh"));
    struct upload *upload = ok ? gather_as_upload(&gathering, skipped) : NULL;
    const struct upload_file *file = upload ? formats_find_main_file(upload, NULL, err) : NULL;
    if (file)
        snprintf(main_path, UPLOAD_MAX_PATH, "%s", gather_get(&gathering, file->path - skipped)->disk_path);
    upload_free(upload);
    gather_free(&gathering);
    return file;
}

static bool pack_folder(const char *path, const char *entry, size_t limit, struct formats_packed *packed,
                        struct error *err)
{
    char folder[UPLOAD_MAX_PATH], beside[UPLOAD_MAX_PATH + sizeof "/file"], main_path[UPLOAD_MAX_PATH];
    if (!resolve(path, folder, err))
        return false;
    snprintf(beside, sizeof beside, "%s/file", folder + 1);
    if (entry && !locate_beside(beside, entry, main_path))
        return error_set(err, ERROR_GEOMETRY, "entry: the folder has no file \"%.200s\"", entry);
    return (entry || find_in_folder(folder + 1, limit, main_path, err)) &&
           pack_file(main_path, limit, packed, err);
}

bool formats_pack(const char *path, const char *entry, size_t limit, struct formats_packed *packed,
                  struct error *err)
{
    struct stat status;
    *packed = (struct formats_packed){0};
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return pack_folder(path, entry, limit, packed, err);
    packed->entry = entry ? strdup(entry) : NULL;
    return (packed->entry || !entry || error_no_memory(err)) && pack_file(path, limit, packed, err);
}

void formats_packed_free(struct formats_packed *packed)
{
    free(packed->bytes);
    free(packed->inflated);
    free(packed->entry);
    free(packed->folder);
    *packed = (struct formats_packed){0};
}
