/* The daemon from its start to its exit. */
#pragma once

#include "config/config.h"

/* Serves until SIGTERM or SIGINT, or until the GPU fails. Returns the exit status. Call it on the only
 * thread. */
int daemon_run(const struct config *config);
