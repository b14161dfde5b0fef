/* The build sets TRACE_DOUBLE, the instruction set, and KERNEL_SET to the prefix of the names. */
#include "gpu/cpu/batch_kernels.h"

#include "gpu/batch/unit.h"

#if TRACE_DOUBLE
void KERNEL(batch64)(const struct pass *pass, const struct batch_work *work, uint32_t unit)
#else
void KERNEL(batch32)(const struct pass *pass, const struct batch_work *work, uint32_t unit)
#endif
{
    batch_trace_unit(pass, work, unit);
}
