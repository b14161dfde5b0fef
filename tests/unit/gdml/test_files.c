/* Uploads as people make them: encodings, archives, entities and modules. */
#include <iconv.h>

#include "server/formats/formats.h"
#include "tests/unit/gdml/sample.h"

#define WORLD(name, solids, solid, inside)                                                                   \
    "<gdml><solids>" solids                                                                                  \
    "</solids><structure>" VOLUME(name, solid, inside) "</structure>"                                        \
                                                       "<setup name='Default'><world ref='" name             \
                                                       "'/></setup></gdml>"
#define MODULE(name) WORLD(name, "<orb name='" name "' r='1'/>", name, "")
#define INCLUDING(path) WORLD("W", CUBE, "s", "<physvol><file name='" path "'/></physvol>")
#define WITH_ENTITY(path) "<!DOCTYPE gdml [<!ENTITY e SYSTEM '" path "'>]>\n" WORLD("W", "&e;", "s", "")
#define DECLARE(encoding) "<?xml version='1.0' encoding='" encoding "'?>\r\n"
#define MARK "\xef\xbb\xbf"

enum { MAX_FILES = 6 };

static const struct {
    const char *start, *saved_as;
    bool is_guessed;
} encodings[] = {
    {"", "UTF-8", false},
    {MARK DECLARE("UTF-8"), "UTF-8", false},
    {"\r\n  " DECLARE("UTF-8") "<!-- a > b -->", "UTF-8", false},
    {DECLARE("ASCII"), "UTF-8", false},
    {DECLARE("UTF-16"), "UTF-8", false},
    {MARK DECLARE("UTF-16"), "UTF-16LE", false},
    {MARK DECLARE("UTF-8"), "UTF-16BE", false},
    {DECLARE("UTF-16"), "UTF-16LE", false},
    {MARK, "UTF-32LE", false},
    {DECLARE("latin1"), "ISO-8859-1", false},
    {DECLARE("macintosh"), "MACINTOSH", false},
    {DECLARE("UTF-8"), "ISO-8859-1", true},
    {DECLARE("no-such"), "CP1252", true},
    {"<!DOCTYPE gdml SYSTEM 'gdml.dtd'>", "UTF-8", false},
    {"<!DOCTYPE gdml [<!ATTLIST orb r CDATA #REQUIRED>]>", "UTF-8", false},
};

START_TEST(any_encoding_gives_the_same_names)
{
    char text[512], saved[4 * sizeof text], *in = text, *out = saved;
    size_t left = (size_t)snprintf(text, sizeof text, "%s" MODULE("Café"), encodings[_i].start),
           room = sizeof saved;
    iconv_t converter = iconv_open(encodings[_i].saved_as, "UTF-8");
    ck_assert_uint_eq(iconv(converter, &in, &left, &out, &room), 0);
    iconv_close(converter);
    struct error err;
    struct model *model = read_bytes(saved, sizeof saved - room, NULL, &err);
    ck_assert_msg(model, "%s", err.message);
    ck_assert_str_eq(model->volumes.items[model->world].name, "Café");
    ck_assert(!warning_with(model, "encoding", "Windows-1252") == !encodings[_i].is_guessed);
    model_free(model);
}
END_TEST

START_TEST(namespace_prefixes_are_ignored)
{
    const char *text = "<g:gdml xmlns:g='urn:gdml'><g:solids><g:orb name='s' r='4'/></g:solids><g:structure>"
                       "<g:volume name='W'><g:materialref ref='G4_Fe'/><g:solidref ref='s'/></g:volume>"
                       "</g:structure><g:setup name='x'><g:world ref='W'/></g:setup></g:gdml>";
    struct error err;
    struct model *model = read_bytes(text, strlen(text), NULL, &err);
    ck_assert_msg(model, "%s", err.message);
    ck_assert_double_eq(shape_of(model, volume_named(model, "W"))->sphere.rmax, 4);
    model_free(model);
}
END_TEST

static struct model *read_packed(enum packing packing, const struct packed_file *files, const char *entry,
                                 struct error *err)
{
    struct writing packed = pack_files(packing, files);
    struct model *model = read_bytes(packed.items, packed.count, entry, err);
    free(packed.items);
    return model;
}

#define MEMBER(path, text)                                                                                   \
    {                                                                                                        \
        path, text, NULL                                                                                     \
    }

/* In each, the world's first daughter, or the world if it has none, must be of the solid `want`. */
static const struct {
    struct packed_file files[MAX_FILES];
    const char *entry, *want;
} archives[] = {
    {{MEMBER("a/main.gdml", INCLUDING("b/m.gdml")), MEMBER("a/b/m.gdml", MODULE("near")),
      MEMBER("b/m.gdml", MODULE("root"))},
     "a/main.gdml",
     "near"},
    {{MEMBER("a/main.gdml", INCLUDING("b/m.gdml")), MEMBER("b/m.gdml", MODULE("root")),
      MEMBER("spare.gdml", "<structure/>")},
     NULL,
     "root"},
    {{MEMBER("./a/main.gdml", INCLUDING("../m.gdml")), MEMBER("m.gdml", MODULE("above")),
      MEMBER("README", "<b>Hi</b>")},
     NULL,
     "above"},
    {{MEMBER("main.gdml", INCLUDING("Parts\\M.gdml")), MEMBER("parts\\m.gdml", MODULE("windows")),
      MEMBER("Thumbs.db", "")},
     NULL,
     "windows"},
    {{MEMBER("main.gdml", INCLUDING("\u00e9.gdml")), MEMBER("e\u0301.gdml", MODULE("mac")),
      MEMBER("__MACOSX/._main.gdml", MODULE("litter"))},
     NULL,
     "mac"},
    {{MEMBER("main.gdml", INCLUDING("\u00e9.gdml")), MEMBER("\x82.gdml", MODULE("dos"))}, NULL, "dos"},
    {{MEMBER("main.gdml", INCLUDING("Магнит.gdml")), MEMBER("магнит.gdml", MODULE("case")),
      MEMBER("труба.gdml", "")},
     NULL,
     "case"},
    {{MEMBER("main.gdml", INCLUDING("E\u0301.gdml")), MEMBER("\u00e9.gdml", MODULE("both")),
      MEMBER("\u00e8.gdml", "")},
     NULL,
     "both"},
    {{MEMBER("main.gdml", INCLUDING("ось.gdml")), MEMBER("\xae\xe1\xec.gdml", MODULE("cp866"))},
     NULL,
     "cp866"},
    {{MEMBER("main.gdml", INCLUDING("/data/cad/m.gdml")), MEMBER("parts/m.gdml", MODULE("absolute"))},
     NULL,
     "absolute"},
    {{MEMBER("main.gdml", INCLUDING("C:\\cad\\M.gdml")), MEMBER("m.gdml", MODULE("drive"))}, NULL, "drive"},
    {{MEMBER("main.gdml", WITH_ENTITY("https://example.org/v1/s.xml?raw=1")), MEMBER("d/s.xml", CUBE)},
     NULL,
     "s"},
    {{MEMBER("main.gdml", WITH_ENTITY("file:///opt/s.xml")),
      MEMBER("s.xml", "<!-- c -->" DECLARE("UTF-8") CUBE)},
     NULL,
     "s"},
    {{MEMBER("main.gdml", "<!DOCTYPE gdml SYSTEM 'https://example.org/g.dtd'>" WORLD("W", CUBE, "s", "")),
      MEMBER("g.dtd", "<wrong")},
     NULL,
     "s"},
    {{MEMBER("main.gdml", INCLUDING("\u00e9.gdml")), MEMBER("\xe9.gdml", MODULE("latin1"))}, NULL, "latin1"},
    {{MEMBER("main.gdml", INCLUDING("m.gdml")),
      {"m.gdml", NULL, "v2/m.txt"},
      MEMBER("v2/m.txt", MODULE("linked"))},
     "main.gdml",
     "linked"},
    {{MEMBER("main.gdml", INCLUDING("m.gdml")),
      MEMBER("m.gdml", WORLD("W", "<orb name='own' r='1'/>", "own", ""))},
     NULL,
     "own"},
    {{MEMBER("main.gdml", WITH_ENTITY("s.xml")),
      MEMBER("s.xml", "<?xml version='1.0' standalone='no'?>" CUBE)},
     NULL,
     "s"},
    {{MEMBER("d/main.gdml", WITH_ENTITY("s.xml")), MEMBER("d/s.xml", MARK DECLARE("ASCII") CUBE)}, NULL, "s"},
    {{MEMBER("main.gdml",
             "<!DOCTYPE gdml [<!ENTITY % all SYSTEM 'd/all.ent'>%all;]>" WORLD("W", "&e;", "s", "")),
      MEMBER("d/all.ent", "<!ENTITY e SYSTEM 's.xml'>"), MEMBER("d/s.xml", CUBE), MEMBER("s.xml", "<wrong")},
     NULL,
     "s"},
};

START_TEST(includes_are_found_in_any_kind_of_archive)
{
    for (enum packing packing = PACK_TAR; packing <= PACK_ZIP; packing++) {
        struct error err;
        struct model *model = read_packed(packing, archives[_i].files, archives[_i].entry, &err);
        ck_assert_msg(model, "%s", err.message);
        const struct volume *volume = volume_named(model, "W");
        if (volume->daughter_count > 0)
            volume = &model->volumes.items[daughter_of(model, "W", 0)->volume];
        ck_assert_str_eq(shape_of(model, volume)->name, archives[_i].want);
        model_free(model);
    }
}
END_TEST

START_TEST(an_included_lfs_pointer_gets_a_warning)
{
    struct packed_file files[] = {
        MEMBER("main.gdml", "<!DOCTYPE gdml [<!ENTITY e SYSTEM 's.xml'>]>" WORLD("W", CUBE, "s", "&e;")),
        MEMBER("s.xml", "version https://git-lfs.github.com/spec/v1\n"),
        {0}};
    struct error err;
    struct model *model = read_packed(PACK_TAR, files, NULL, &err);
    ck_assert_msg(model, "%s", err.message);
    ck_assert_ptr_nonnull(warning_with(model, "ignored", "git lfs pull"));
    model_free(model);
}
END_TEST

START_TEST(a_modules_path_is_tried_from_the_entry_before_the_including_file)
{
    struct packed_file files[] = {
        MEMBER("d/main.gdml", INCLUDING("sub/m.gdml")),
        MEMBER("d/sub/m.gdml", WORLD("M", "", "s", "<physvol><file name='x.gdml'/></physvol>")),
        MEMBER("x.gdml", MODULE("root")),
        MEMBER("d/sub/x.gdml", MODULE("beside")),
        MEMBER("d/x.gdml", MODULE("entry")),
        {0}};
    static const char *const wanted[] = {"entry", "beside", "root"};
    for (size_t i = 0; i < COUNT(wanted); i++) {
        struct error err;
        struct model *model = read_packed(PACK_TAR, files, "d/main.gdml", &err);
        ck_assert_msg(model, "%s", err.message);
        ck_assert_str_eq(model->volumes.items[daughter_of(model, "M", 0)->volume].name, wanted[i]);
        model_free(model);
        files[4 - i].path = NULL;
    }
}
END_TEST

static const struct {
    struct packed_file files[MAX_FILES];
    const char *entry, *file;
    long line;
    const char *why;
} bad_archives[] = {
    {{MEMBER("a.gdml", MODULE("A")), MEMBER("b.gdml", "<!-- <file name='a.gdml'/> -->" MODULE("B"))},
     NULL,
     "upload",
     1,
     "entry=: \"a.gdml\", \"b.gdml\""},
    {{MEMBER("d/main.gdml", MODULE("A"))}, "main.gdml", "upload", 1, "did you mean \"d/main.gdml\""},
    {{MEMBER("a.gdml", WITH_ENTITY("/opt/s.xml")), MEMBER("v1/s.xml", CUBE), MEMBER("v2/s.xml", CUBE)},
     NULL,
     "a.gdml",
     2,
     "did you mean \"v1/s.xml\" or \"v2/s.xml\""},
    {{MEMBER("a.gdml", WITH_ENTITY("v2/s.xml")), MEMBER("v1/s.xml", CUBE)}, NULL, "a.gdml", 2, "is missing"},
    {{MEMBER("a.gdml", WITH_ENTITY("/opt/a.gdml"))}, NULL, "a.gdml", 2, "is missing"},
    {{MEMBER("a.txt", "a"), MEMBER("b.txt", "b")}, NULL, "upload", 1, "no GDML file"},
    {{MEMBER("a.gdml", INCLUDING("m.gdml"))}, NULL, "a.gdml", 1, "\"m.gdml\" is missing: upload an archive"},
    {{MEMBER("a.gdml", WITH_ENTITY("магнит.xml")), MEMBER("труба.xml", CUBE)},
     NULL,
     "a.gdml",
     2,
     "\"магнит.xml\" is missing"},
    {{MEMBER("a.gdml", WITH_ENTITY("магнит.xml")), MEMBER("\xae\xe1\xec.xml", CUBE)},
     NULL,
     "a.gdml",
     2,
     "\"магнит.xml\" is missing"},
    {{MEMBER("a.gdml", WITH_ENTITY("é.xml")), MEMBER("è.xml", CUBE)},
     NULL,
     "a.gdml",
     2,
     "\"é.xml\" is missing"},
    {{MEMBER("a.gdml", WITH_ENTITY("maße.xml")), MEMBER("masse.xml", CUBE)},
     NULL,
     "a.gdml",
     2,
     "\"maße.xml\" is missing"},
    {{MEMBER("a.gdml", WITH_ENTITY("ab.xml")), MEMBER("Ab.xml", CUBE), MEMBER("aB.xml", CUBE)},
     NULL,
     "a.gdml",
     2,
     "\"ab.xml\" is missing"},
    {{MEMBER("a.gdml", WITH_ENTITY("../s.xml")), MEMBER("../s.xml", CUBE)},
     NULL,
     "a.gdml",
     2,
     "\"../s.xml\" is missing"},
    {{MEMBER("a.gdml", WITH_ENTITY("s.xml")), MEMBER("s.xml", "\n\n<orb name='s' r='?'/>")},
     NULL,
     "s.xml",
     3,
     "orb \"s\""},
    {{MEMBER("a.gdml", WITH_ENTITY("s.xml")), MEMBER("s.xml", "\n<orb name=>")},
     NULL,
     "s.xml",
     2,
     "broken XML"},
    {{MEMBER("a.gdml", WITH_ENTITY("s.xml")), MEMBER("s.xml", "&e;")}, NULL, "s.xml", 1, "recursive entity"},
    {{MEMBER("a.gdml", INCLUDING("m.gdml")), MEMBER("m.gdml", "\n" INCLUDING("a.gdml"))},
     "a.gdml",
     "m.gdml",
     2,
     "includes itself"},
    {{MEMBER("a.gdml", "<!DOCTYPE gdml SYSTEM 'x.dtd'>" WORLD("W", "<orb name='s' r='1&r;'/>", "s", ""))},
     NULL,
     "a.gdml",
     1,
     "\"r\" is not declared"},
};

START_TEST(a_fault_in_an_archive_names_its_file)
{
    struct error err;
    ck_assert_ptr_null(read_packed(PACK_ZIP, bad_archives[_i].files, bad_archives[_i].entry, &err));
    assert_holds(err.message, bad_archives[_i].why);
    ck_assert_int_eq(err.kind, ERROR_GEOMETRY);
    ck_assert_str_eq(err.file, bad_archives[_i].file);
    ck_assert_int_eq(err.line, bad_archives[_i].line);
}
END_TEST

START_TEST(a_file_on_the_disk_is_never_included)
{
    char path[] = "/tmp/xrayd-test-XXXXXX", text[512];
    int descriptor = mkstemp(path);
    ck_assert_int_gt(dprintf(descriptor, CUBE), 0);
    snprintf(text, sizeof text, WITH_ENTITY("%s"), path);
    struct error alone, packed, linked;
    bool any_loads =
        read_bytes(text, strlen(text), NULL, &alone) ||
        read_packed(PACK_TAR, (struct packed_file[]){MEMBER("a.gdml", text), {0}}, NULL, &packed) ||
        read_packed(PACK_TAR,
                    (struct packed_file[]){MEMBER("a.gdml", WITH_ENTITY("s")), {"s", NULL, path}, {0}}, NULL,
                    &linked);
    remove(path);
    ck_assert(!any_loads);
    assert_holds(alone.message, "upload an archive");
    assert_holds(packed.message, "is missing");
    assert_holds(linked.message, "is missing");
}
END_TEST

START_TEST(whatever_is_cut_short_is_refused)
{
    for (enum packing packing = PACK_TAR_GZ; packing <= PACK_GZIP; packing++) {
        struct writing packed =
            pack_files(packing, (struct packed_file[]){MEMBER("a.gdml", MODULE("W")), {0}});
        /* A zip that lacks only its directory still has all its files. */
        for (size_t size = 1; size < (packing == PACK_ZIP ? packed.count / 2 : packed.count); size++) {
            struct error err;
            ck_assert_msg(!read_bytes(packed.items, size, NULL, &err), "%zu of %zu bytes load", size,
                          packed.count);
            ck_assert_int_eq(err.kind, ERROR_GEOMETRY);
        }
        free(packed.items);
    }
}
END_TEST

START_TEST(damaged_gzip_data_is_refused)
{
    enum { CRC_FROM_END = 8 };
    struct writing packed = pack_files(PACK_GZIP, (struct packed_file[]){MEMBER("a.gdml", MODULE("W")), {0}});
    packed.items[packed.count - CRC_FROM_END] ^= 1;
    struct error err;
    ck_assert_ptr_null(read_bytes(packed.items, packed.count, NULL, &err));
    assert_holds(err.message, "gzip data is damaged");
    free(packed.items);
}
END_TEST

static bool is_archive(const char *bytes, size_t size)
{
    struct error err;
    struct upload *upload = upload_unpack(bytes, size, size, &err);
    ck_assert_msg(upload, "%s", err.message);
    bool result = upload_is_archive(upload);
    upload_free(upload);
    return result;
}

START_TEST(a_tar_without_a_magic_is_told_from_zeros_by_its_checksum)
{
    enum { BLOCK = 512, CHECKSUM_AT = 148, CHECKSUM_BYTES = 8 };
    char bytes[4 * BLOCK] = "";
    ck_assert(!is_archive(bytes, sizeof bytes));
    bytes[0] = 'a';
    ck_assert(!is_archive(bytes, sizeof bytes));
    snprintf(bytes + CHECKSUM_AT, CHECKSUM_BYTES, "%06o", 'a' + CHECKSUM_BYTES * ' ');
    ck_assert(is_archive(bytes, sizeof bytes));
}
END_TEST

static void assert_id(struct writing packed, const char *entry, const char *want)
{
    struct error err;
    struct upload *upload = formats_open(packed.items, packed.count, entry, 1000, &err);
    ck_assert_msg(upload, "%s", err.message);
    ck_assert_str_eq(upload_id(upload), want);
    upload_free(upload);
    free(packed.items);
}

/* The values follow from the method in docs/gdml.md. They name stored geometries, and must never change. */
START_TEST(the_id_depends_on_the_files_and_the_entry_alone)
{
    struct writing plain = {0},
                   halves = pack_files(PACK_GZIP, (struct packed_file[]){MEMBER("x", "<gd"), {0}});
    struct writing rest = pack_files(PACK_GZIP, (struct packed_file[]){MEMBER("x", "ml/>"), {0}});
    for (size_t i = 0; i < rest.count; i++)
        write_text(&halves, "%c", rest.items[i]);
    free(rest.items);
    write_text(&plain, "<gdml/>");
    assert_id(plain, NULL, "2d8376df69282791f6930f87d974551a");
    assert_id(halves, NULL, "2d8376df69282791f6930f87d974551a");
    const struct packed_file files[] = {MEMBER("a", "1"), MEMBER("d/b", "2"), {0}};
    const struct packed_file again[] = {
        MEMBER("./d/b", "2"), MEMBER("a", "old"), MEMBER("a", "1"), MEMBER(".DS_Store", ""), {0}};
    assert_id(pack_files(PACK_ZIP, files), "a", "e335fec25b159d6404a68f3491947968");
    assert_id(pack_files(PACK_TAR_GZ, again), "./a", "e335fec25b159d6404a68f3491947968");
    assert_id(pack_files(PACK_TAR, files), "d/b", "41d5fcdfbe7f6453c552b0f21496e396");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("files");
    TCase *tests = tcase_create("files");
    tcase_add_loop_test(tests, any_encoding_gives_the_same_names, 0, COUNT(encodings));
    tcase_add_test(tests, namespace_prefixes_are_ignored);
    tcase_add_loop_test(tests, includes_are_found_in_any_kind_of_archive, 0, COUNT(archives));
    tcase_add_test(tests, an_included_lfs_pointer_gets_a_warning);
    tcase_add_test(tests, a_modules_path_is_tried_from_the_entry_before_the_including_file);
    tcase_add_loop_test(tests, a_fault_in_an_archive_names_its_file, 0, COUNT(bad_archives));
    tcase_add_test(tests, a_file_on_the_disk_is_never_included);
    tcase_add_test(tests, whatever_is_cut_short_is_refused);
    tcase_add_test(tests, damaged_gzip_data_is_refused);
    tcase_add_test(tests, a_tar_without_a_magic_is_told_from_zeros_by_its_checksum);
    tcase_add_test(tests, the_id_depends_on_the_files_and_the_entry_alone);
    suite_add_tcase(suite, tests);
    return suite;
}
