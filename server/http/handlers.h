/* The handlers that the table in routes.c names. */
#pragma once

#include "server/http/request.h"

/* geometries.c */
bool admit_upload(struct request *request, struct error *err);
bool handle_upload(struct request *request, struct error *err);
bool handle_list(struct request *request, struct error *err);
bool handle_describe(struct request *request, struct error *err);
bool handle_delete(struct request *request, struct error *err);

/* questions.c */
bool handle_question(struct request *request, struct error *err);

/* pages.c */
bool handle_health(struct request *request, struct error *err);
bool handle_readiness(struct request *request, struct error *err);
bool handle_metrics(struct request *request, struct error *err);
bool handle_asset(struct request *request, struct error *err);
