/* The build sets TRACE_DOUBLE, the instruction set, and KERNEL_SET to the prefix of the names. */
#include "gpu/cpu/batch_kernels.h"

#if TRACE_DOUBLE
#include "gpu/batch/ordered.h"

void KERNEL(batch64)(const struct pass *pass, const struct batch_work *work, uint32_t unit)
{
    batch_trace_unit(pass, work, unit);
}

void KERNEL(batch_geant4)(const struct pass *pass, const struct batch_work *work, uint32_t unit)
{
    batch_navigate_unit(pass, work, unit);
}
#else
#include "gpu/batch/unit.h"

void KERNEL(batch32)(const struct pass *pass, const struct batch_work *work, uint32_t unit)
{
    batch_trace_unit(pass, work, unit);
}
#endif
