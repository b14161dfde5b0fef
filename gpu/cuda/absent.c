/* Takes the place of the CUDA back end in a build without the toolkit. */
#include "gpu/backend.h"

struct engine *cuda_open(const struct engine_options *options, struct error *err)
{
    (void)options;
    error_set(err, ERROR_DEVICE, "this xrayd was built without the CUDA toolkit");
    return NULL;
}
