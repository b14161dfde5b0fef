#include "gpu/control.h"

#include "gpu/scene.h"
#include "gpu/trace/pass.h"

bool control_proceed(struct job_control *control, double done)
{
    const struct progress *progress = &control->progress;
    if (control->halt && !control_check_halt(control->halt, control->err))
        return false;
    if (!progress->proceed || progress->proceed(progress->context, done))
        return true;
    if (control->halt)
        __atomic_store_n(control->halt, HALT_CANCELLED, __ATOMIC_RELAXED);
    return error_set(control->err, ERROR_CANCELLED, "the request was cancelled");
}

bool control_check_halt(const uint32_t *halt, struct error *err)
{
    return __atomic_load_n(halt, __ATOMIC_RELAXED) != HALT_OVERRUN ||
           error_set(err, ERROR_GEOMETRY,
                     "a few neighbouring rays meet more than %d volumes, the limit; "
                     "narrow the range or choose a volume",
                     SCENE_MAX_CROSSINGS);
}
