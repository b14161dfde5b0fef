/* Any bytes as an upload. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    verify_model(subject_read(data, size));
    return 0;
}
