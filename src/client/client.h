/* An engine on a thread of its own, and the hand-over of tasks to and from that thread. The
 * functions that take it are those of <tenon/tenon.h>. */
#ifndef TENON_CLIENT_CLIENT_H
#define TENON_CLIENT_CLIENT_H

#include <tenon/tenon.h>

#include "client/plan.h"

const tenon_config *tenon_client_config(const tenon_client *client);

/** Call the callback of tenon_client_on_notice(), on this thread. */
void tenon_client_notify(const tenon_client *client, const char *message);

/** What submitting `request` would do, without doing it. As tenon_plan_request(). */
tenon_status tenon_client_plan(tenon_plan *out, tenon_arena *arena, tenon_client *client,
                               const tenon_request *request, tenon_error *err);

/** The same without an input. As tenon_plan_models(). */
tenon_status tenon_client_plan_models(tenon_plan *out, tenon_arena *arena, tenon_client *client,
                                      const tenon_request *request, tenon_error *err);

#endif
