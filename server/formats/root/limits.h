/* What the ROOT reader refuses, so that its time, memory and stack stay bounded. docs/formats.md states them.
 */
#pragma once

enum {
    ROOT_MAX_RECORD_MIB = 1024, /* unpacked; the format's byte counts have 30 bits */
    ROOT_MAX_STREAMER_INFO_MIB = 64,
    ROOT_MAX_XZ_MIB = 128, /* for the decoder; the strongest preset needs 65 */
    ROOT_MAX_DIRECTORY_DEPTH = 64,
    ROOT_MAX_KEYS = 100000, /* of directories and geometries */
    ROOT_MAX_OBJECTS = 1 << 24,
    ROOT_MAX_MEMBERS = 128, /* of an object, with its base classes and theirs */
    ROOT_MAX_NAME_BYTES = 4096,
    ROOT_MAX_UNBOUNDED_DEPTH = 256,      /* of Booleans that half-spaces leave without an end */
    ROOT_MAX_HALF_SPACE_SHAPES = 250000, /* those Booleans and the half-spaces, counting each use */
};
