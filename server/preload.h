/* What the daemon does with geometries before it listens. */
#pragma once

#include "server/service.h"

/* Logs what is damaged, and loads what the settings ask for. */
bool preload_geometries(struct service *service, struct deadline *deadline, struct error *err);
