/* The page that Prometheus reads. Safe from any thread. */
#pragma once

#include "server/service.h"

void metrics_page_print(struct service *service, FILE *out);
