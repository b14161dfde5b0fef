/* Makes the nodes of plans, and lists their children as further plans. */
#pragma once

#include "gpu/builder/plans.h"

/* Expands the plans from `first` on, and those that this adds. */
void expansion_run(struct plans *plans, uint32_t first);
