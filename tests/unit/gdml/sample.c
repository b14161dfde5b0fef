#include "tests/unit/gdml/sample.h"
#include "server/formats/formats.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdarg.h>

enum { MAX_UNPACKED = 1 << 28, LINE_BYTES = 256 };

void write_text(struct writing *writing, const char *format, ...)
{
    va_list arguments;
    for (size_t needed = LINE_BYTES;;) {
        if (!ARRAY_RESERVE(*writing, needed + 1))
            abort();
        size_t room = writing->capacity - writing->count;
        va_start(arguments, format);
        needed = (size_t)vsnprintf(writing->items + writing->count, room, format, arguments);
        va_end(arguments);
        if (needed < room) {
            writing->count += needed;
            return;
        }
    }
}

static const char *part_or(const char *part, const char *usual)
{
    return part ? part : usual;
}

char *sample_text(struct sample sample)
{
    struct writing text = {0};
    write_text(&text, "<gdml>\n<define>%s</define>\n", part_or(sample.define, ""));
    write_text(&text, "<materials>%s</materials>\n",
               part_or(sample.materials, "<material name='m' Z='26'><D value='7.8'/></material>"));
    write_text(&text, "<solids><box name='hall' x='1000' y='1000' z='1000'/>%s</solids>\n",
               part_or(sample.solids, CUBE));
    write_text(&text, "<structure>%s\n", part_or(sample.structure, ""));
    write_text(&text, "<volume name='V'><materialref ref='m'/><solidref ref='s'/>%s</volume>\n",
               part_or(sample.inside, ""));
    write_text(&text, "<volume name='W'><materialref ref='G4_AIR'/><solidref ref='hall'/>%s</volume>\n",
               part_or(sample.daughters, PLACE("V", "")));
    write_text(&text, "</structure><setup name='Default'><world ref='W'/></setup></gdml>\n");
    return text.items;
}

struct model *read_bytes(const void *bytes, size_t size, const char *entry, struct error *err)
{
    struct upload *upload = formats_open(bytes, size, entry, MAX_UNPACKED, err);
    struct model *model = upload ? gdml_read(upload, err) : NULL;
    upload_free(upload);
    const char *broken = model ? model_broken_promise(model) : NULL;
    ck_assert_msg(!broken, "the model breaks a promise: %s", broken);
    return model;
}

struct model *read_sample(struct sample sample, struct error *err)
{
    char *text = sample_text(sample);
    struct model *model = read_bytes(text, strlen(text), NULL, err);
    free(text);
    return model;
}

struct model *load_sample(struct sample sample)
{
    struct error err = {0};
    struct model *model = read_sample(sample, &err);
    ck_assert_msg(model, "line %ld: %s", err.line, err.message);
    return model;
}

struct error refusal_of(struct sample sample)
{
    struct error err = {0};
    ck_assert_msg(!read_sample(sample, &err), "it loads");
    return err;
}

const struct volume *volume_named(const struct model *model, const char *name)
{
    for (size_t i = 0; i < model->volumes.count; i++)
        if (strcmp(model->volumes.items[i].name, name) == 0)
            return &model->volumes.items[model->volumes.items[i].principal];
    ck_abort_msg("there is no volume %s", name);
    abort();
}

const struct material *material_named(const struct model *model, const char *name)
{
    for (size_t i = 0; i < model->materials.count; i++)
        if (strcmp(model->materials.items[i].name, name) == 0)
            return &model->materials.items[i];
    ck_abort_msg("there is no material %s", name);
    abort();
}

const struct shape *shape_of(const struct model *model, const struct volume *volume)
{
    return &model->shapes.items[volume->shape];
}

const struct placement *daughter_of(const struct model *model, const char *mother, size_t index)
{
    const struct volume *volume = volume_named(model, mother);
    ck_assert_uint_lt(index, volume->daughter_count);
    return &model->placements.items[volume->first_daughter + index];
}

const struct warning *warning_with(const struct model *model, const char *kind, const char *text)
{
    for (size_t i = 0; i < model->warnings.count; i++)
        if (strcmp(model->warnings.items[i].kind, kind) == 0 &&
            strstr(model->warnings.items[i].message, text))
            return &model->warnings.items[i];
    return NULL;
}

void assert_holds(const char *text, const char *part)
{
    ck_assert_msg(strstr(text, part), "no \"%s\" in: %s", part, text);
}

void assert_point(struct vec3 got, struct vec3 want)
{
    ck_assert_msg(vec3_length(vec3_sub(got, want)) < 1e-9, "(%.12g, %.12g, %.12g), not (%g, %g, %g)", got.x,
                  got.y, got.z, want.x, want.y, want.z);
}

static la_ssize_t take_packed(struct archive *archive, void *context, const void *bytes, size_t size)
{
    (void)archive;
    struct writing *packed = context;
    if (!ARRAY_RESERVE(*packed, size))
        return -1;
    memcpy(packed->items + packed->count, bytes, size);
    packed->count += size;
    return (la_ssize_t)size;
}

static void pack_file(struct archive *archive, const struct packed_file *file)
{
    size_t size = file->text ? strlen(file->text) : 0;
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, file->path);
    archive_entry_set_filetype(entry, file->link ? AE_IFLNK : AE_IFREG);
    archive_entry_set_symlink(entry, file->link);
    archive_entry_set_size(entry, (la_int64_t)size);
    if (archive_write_header(archive, entry) < ARCHIVE_WARN ||
        (size > 0 && archive_write_data(archive, file->text, size) < 0))
        ck_abort_msg("%s", archive_error_string(archive));
    archive_entry_free(entry);
}

struct writing pack_files(enum packing packing, const struct packed_file *files)
{
    struct writing packed = {0};
    struct archive *archive = archive_write_new();
    archive_write_set_format_by_name(archive, packing == PACK_ZIP    ? "zip"
                                              : packing == PACK_GZIP ? "raw"
                                                                     : "gnutar");
    if (packing == PACK_TAR_GZ || packing == PACK_GZIP)
        archive_write_add_filter_gzip(archive);
    archive_write_set_bytes_in_last_block(archive, 1);
    ck_assert_int_eq(archive_write_open(archive, &packed, NULL, take_packed, NULL), ARCHIVE_OK);
    for (; files->path; files++)
        pack_file(archive, files);
    archive_write_free(archive);
    return packed;
}
