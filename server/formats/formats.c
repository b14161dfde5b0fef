#include "server/formats/formats.h"

#include <string.h>

#include "gpu/base/memory.h"
#include "server/formats/gdml/entry.h"
#include "server/formats/gdml/gdml.h"
#include "server/formats/root/root.h"

enum { HINT_BYTES = 512, NAME_BYTES = 512 };

enum { TAKES_MATERIAL = 1, TAKES_UNIT = 2, TAKES_OBJECT = 4 };

struct format {
    const char *name;
    unsigned options;
    const char *single_path; /* of a file that came without an archive; enters the id */
    /* Whether a main file is of this format. The last row that says so reads it. */
    bool (*recognise)(const char *bytes, size_t size);
    /* Sets `found` to an archive's main file, or to NULL if it has none of this format. The first row that
     * finds one decides, so a new row changes the id of no archive that loaded before. */
    bool (*find_entry)(const struct upload *upload, const struct upload_file **found, struct error *err);
    struct model *(*read)(const struct upload *upload, struct error *err);
};

/* XML has no fixed first bytes. The GDML reader gets what no later row takes, and says what is wrong. */
static bool recognise_anything(const char *bytes, size_t size)
{
    (void)bytes;
    (void)size;
    return true;
}

/* A new format goes last. */
static const struct format formats[] = {
    {"gdml", 0, "upload.gdml", recognise_anything, gdml_find_entry, gdml_read},
    {"root", TAKES_UNIT | TAKES_OBJECT, "upload.root", root_recognise, NULL, root_read},
};

/* What people send that no row reads. */
static const struct {
    const char *start, *what;
} unsupported[] = {
    {"BZh", "compressed with bzip2"},
    {"\xfd\x37zXZ", "compressed with xz"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd"},
    {"\x1f\x8b", "gzipped more than twice"},
    {"7z\xbc\xaf", "a 7z archive"},
    {"Rar!", "a RAR archive"},
    {"ISO-10303", "a STEP file"},
};

static const char *const usual_endings[] = {".gdml", ".xml", ".gz", ".tgz", ".tar", ".zip"};

static const struct format *format_of(const struct upload_file *file)
{
    const struct format *format = &formats[COUNT(formats) - 1];
    while (!format->recognise(file->bytes, file->size))
        format--;
    return format;
}

static bool is_only_a_file_name(const struct upload_file *file)
{
    for (size_t i = 0; file->size < NAME_BYTES && i < COUNT(usual_endings); i++) {
        size_t length = strlen(usual_endings[i]);
        if (file->size > length && memcmp(file->bytes + file->size - length, usual_endings[i], length) == 0)
            return !memchr(file->bytes, '<', file->size);
    }
    return false;
}

static bool check_single_file(const struct upload_file *file, struct error *err)
{
    if (is_only_a_file_name(file))
        return error_set(err, ERROR_GEOMETRY,
                         "the upload is a file's name, not its content; with curl, write @%.*s",
                         (int)file->size, file->bytes);
    for (size_t i = 0; i < COUNT(unsupported); i++) {
        size_t length = strlen(unsupported[i].start);
        if (file->size >= length && memcmp(file->bytes, unsupported[i].start, length) == 0)
            return error_set(err, ERROR_GEOMETRY,
                             "the upload is %s; send GDML, gzipped GDML, or a zip, tar or tar.gz",
                             unsupported[i].what);
    }
    return true;
}

static const struct upload_file *find_main_file(const struct upload *upload, const char *entry,
                                                struct error *err)
{
    size_t count;
    const struct upload_file *files = upload_files(upload, &count), *found = NULL;
    if (!upload_is_archive(upload))
        return check_single_file(files, err) ? files : NULL;
    if (entry) {
        char hint[HINT_BYTES];
        found = upload_find(upload, NULL, NULL, entry);
        if (!found)
            error_set(err, ERROR_GEOMETRY, "entry: the archive has no file \"%.200s\"%s", entry,
                      upload_hint(upload, entry, hint, sizeof hint));
        return found;
    }
    if (count == 1)
        return files;
    for (size_t i = 0; !found && i < COUNT(formats); i++)
        if (formats[i].find_entry && !formats[i].find_entry(upload, &found, err))
            return NULL;
    if (!found)
        error_set(err, ERROR_GEOMETRY, "the archive holds no GDML file");
    return found;
}

static bool check_option(const struct format *format, unsigned option, const char *name, const char *value,
                         struct error *err)
{
    return !value || format->options & option ||
           error_set(err, ERROR_PARAMETER, "%s: the format %s takes no such option", name, format->name);
}

static bool check_options(const struct format *format, const struct upload_options *options,
                          struct error *err)
{
    return check_option(format, TAKES_MATERIAL, "material", options->material, err) &&
           check_option(format, TAKES_UNIT, "unit", options->unit, err) &&
           check_option(format, TAKES_OBJECT, "object", options->object, err);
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
    const struct upload_file *file = upload ? find_main_file(upload, options->entry, err) : NULL;
    if (file && check_options(format_of(file), options, err) &&
        upload_set_main_file(upload, file, format_of(file)->single_path, options, err))
        return upload;
    if (err->kind == ERROR_GEOMETRY && !*err->file) /* clients may count on a place */
        error_locate(err, upload && upload_is_archive(upload) ? "upload" : formats[0].single_path, 1);
    upload_free(upload);
    return NULL;
}

struct model *formats_read(const struct upload *upload, struct error *err)
{
    return format_of(upload_main_file(upload))->read(upload, err);
}

const char *formats_name(const struct upload *upload)
{
    return format_of(upload_main_file(upload))->name;
}

bool formats_fits_version_1(const struct upload *upload)
{
    return format_of(upload_main_file(upload)) == &formats[0];
}
