/* Reads a TGeoManager or a TGeoVolume from a ROOT file, by the file's own StreamerInfo.
 *
 *   cursor, blocks, file, directory   the container, down to the unpacked record of one key
 *   stream, classes, object           the objects in a record, with their members by name
 *   reader.h and its files            TGeo objects as a model */
#pragma once

#include "gpu/model/model.h"
#include "server/upload/upload.h"

bool root_recognise(const char *bytes, size_t size);
/* Takes the options `unit` and `object`. The model does not refer to the upload. */
struct model *root_read(const struct upload *upload, struct error *err);
