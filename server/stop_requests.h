/* What tells the daemon to stop: SIGTERM, SIGINT, and the end of its parent. There is one watcher in a
 * process. */
#pragma once

#include <stdatomic.h>

#include "gpu/base/error.h"

/* Call on the only thread. From now on the signals wait to be read. */
void stop_requests_block_signals(void);
/* The end of the parent counts as two requests, like a second signal. */
bool stop_requests_watch(bool with_parent, struct error *err);
/* True for good from the first request on. */
const atomic_bool *stop_requests_flag(void);
/* Takes one request, and waits at most so long for it. False if none came. */
bool stop_requests_take(double seconds);
