/* What a tenant may read of a failure. The library's messages are written for the person who set
 * tenon up, so they name addresses, variables and files that are only the operator's to know. */
#ifndef TENON_GATEWAY_TENANT_VIEW_H
#define TENON_GATEWAY_TENANT_VIEW_H

#include "client/plan.h"
#include "gateway/exchange.h"

/** Whether a provider's error with this code is about something that the caller sent. */
bool gw_blames_caller(const char *code, bool chose_model);

/* For a caller without a key, who is the operator, the functions below change nothing. */

/** The operator is told what was taken out. */
void gw_hide_in_result(gw_exchange *exchange, tenon_result *result, const tenon_plan *plan,
                       bool chose_model);

/** `shown` is from tenon_queue_case_json(). */
void gw_hide_in_case(gw_exchange *exchange, tenon_json *shown);

/** `message` without the URLs and the providers' variables that it names. */
const char *gw_hide_in_message(gw_exchange *exchange, const char *message);

#endif
