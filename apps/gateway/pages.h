/* What the routes that report on traffic and models have in common. */
#ifndef TENON_GATEWAY_PAGES_H
#define TENON_GATEWAY_PAGES_H

#include "gateway/exchange.h"
#include "report/report.h"

/** The options of a report on what the caller may see, judged as this gateway serves it. They live
 * as long as the exchange. False when memory has run out. */
bool gw_report_options(tenon_report_options *out, gw_exchange *exchange,
                       const tenon_store_filter *filter);

#endif
