/* The GDML reader. It reads nothing but the upload. Safe from several threads at once. */
#pragma once

#include "gpu/base/error.h"
#include "gpu/model/model.h"
#include "server/upload/upload.h"

/* The model does not refer to the upload. */
struct model *gdml_read(const struct upload *upload, struct error *err);
