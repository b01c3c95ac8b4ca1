/* The parts of /v1/usage that are about money. */
#ifndef TENON_GATEWAY_USAGE_H
#define TENON_GATEWAY_USAGE_H

#include "gateway/exchange.h"
#include "report/report.h"

/** Add `budgets` to `report`, and `users` if the query asks for them. */
tenon_status gw_usage_add_spending(tenon_json *report, gw_exchange *exchange, tenon_store *store,
                                   const tenon_report_options *options, tenon_error *err);

#endif
