#include "server/formats/unread.h"

#include <ctype.h>
#include <string.h>

#include "gpu/base/memory.h"

enum { SAMPLED_BYTES = 16 << 10, IGES_SECTION_AT = 72 };

#define POINTER_START "version https://git-lfs"
#define MESH_IT "; mesh it in a CAD program, such as FreeCAD or Gmsh, and send STL, OBJ or PLY"
#define GEOMODEL "; convert it to GDML with GeoModel's gm2gdml"
#define REPACK "; unpack it, and send a zip or a tar"
#define WEB_PAGE                                                                                             \
    "an HTML page, not the geometry itself; download it again by its raw link, logged in if need be"

struct sign {
    const char *start, *what;
};

static const struct sign first_bytes[] = {
    {POINTER_START, "a Git LFS pointer, not the file that it stands for; fetch that with \"git lfs pull\""},
    {"ISO-10303", "a STEP file" MESH_IT},
    {"SQLite format 3", "an SQLite database, as GeoModel writes" GEOMODEL},
    {"glTF", "a glTF scene; export it as STL, OBJ or PLY"},
    {"7z\xbc\xaf", "a 7z archive" REPACK},
    {"Rar!", "a RAR archive" REPACK},
    {"\x04\x22\x4d\x18", "compressed with lz4; use gzip, xz, bzip2 or zstd"},
    {"PK\3\4", "a zip inside an archive; send the inner one"},
};

static const struct sign root_elements[] = {
    {"lccdd",
     "DD4hep compact XML, which only DD4hep's plugins can build; run \"geoConverter -compact2tgeo -input "
     "compact.xml -output detector.root\" and send that"},
    {"DDDefinition",
     "CMS's DDD XML, which only CMSSW can build; dump the geometry there as a ROOT file or GDML"},
    {"geomodel", "GeoModel XML" GEOMODEL},
    {"html", WEB_PAGE},
    {"!DOCTYPE html", WEB_PAGE},
};

static bool starts_with(const char *at, const char *end, const char *start)
{
    return (size_t)(end - at) >= strlen(start) && strncasecmp(at, start, strlen(start)) == 0;
}

static const char *describe_markup(const char *at, const char *end)
{
    while (at && (at = memchr(at, '<', (size_t)(end - at)))) {
        at++;
        for (size_t i = 0; i < COUNT(root_elements); i++) {
            size_t length = strlen(root_elements[i].start);
            if (starts_with(at, end, root_elements[i].start) && at + length < end &&
                (at[length] == '>' || isspace((unsigned char)at[length])))
                return root_elements[i].what;
        }
        if (starts_with(at, end, "!--"))
            at = memmem(at, (size_t)(end - at), "-->", 3);
        else if (!starts_with(at, end, "!") && !starts_with(at, end, "?"))
            break;
    }
    return NULL;
}

static bool is_utf16_without_markup(const char *at, const char *end)
{
    if (!starts_with(at, end, "\xff\xfe") && !starts_with(at, end, "\xfe\xff"))
        return false;
    for (at += 2; at < end && (unsigned char)*at <= ' ';)
        at++;
    return at < end && *at != '<' && *at != '&';
}

const char *formats_describe_unread(const struct upload_file *file)
{
    const char *at = file->bytes, *end = at + (file->size < SAMPLED_BYTES ? file->size : SAMPLED_BYTES);
    if (upload_is_compressed(at, file->size))
        return "compressed more than twice, or an archive inside an archive; unpack the outer one";
    if (is_utf16_without_markup(at, end))
        return "UTF-16 text that is not XML; save it as UTF-8";
    if (file->size > IGES_SECTION_AT && starts_with(at + IGES_SECTION_AT, end, "S") && end - at > 80 &&
        at[79] == '1' && (at[78] == ' ' || at[78] == '0') && (at[80] == '\r' || at[80] == '\n'))
        return "an IGES file" MESH_IT;
    at += starts_with(at, end, "\xef\xbb\xbf") ? 3 : 0;
    while (at < end && isspace((unsigned char)*at))
        at++;
    for (size_t i = 0; i < COUNT(first_bytes); i++)
        if (starts_with(at, end, first_bytes[i].start))
            return first_bytes[i].what;
    return starts_with(at, end, "<") ? describe_markup(at, end) : NULL;
}

bool formats_is_pointer(const struct upload_file *file)
{
    return starts_with(file->bytes, file->bytes + file->size, POINTER_START);
}
