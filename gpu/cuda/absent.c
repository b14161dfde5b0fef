/* Takes the place of the CUDA back end in a build without the toolkit. */
#include "gpu/batch/batch.h"

struct engine *cuda_open(const struct engine_options *options, struct error *err)
{
    (void)options;
    error_set(err, ERROR_DEVICE, "this xrayd was built without the CUDA toolkit");
    return NULL;
}

bool cuda_batch(struct batch_run *run, const struct batch_piece *piece)
{
    (void)piece;
    return error_set(run->control.err, ERROR_INTERNAL, "this xrayd was built without the CUDA toolkit");
}
