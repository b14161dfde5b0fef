/* Names the files that people send and no reader takes. */
#pragma once

#include "server/upload/upload.h"

/* What it is and what to do, as "a STEP file; ...", or NULL. Only the first few kilobytes count. */
const char *formats_describe_unread(const struct upload_file *file);
/* Of Git LFS. */
bool formats_is_pointer(const struct upload_file *file);
