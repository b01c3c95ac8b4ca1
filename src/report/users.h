/* What each user of each tenant has used, from the request log, for chargeback. */
#ifndef TENON_REPORT_USERS_H
#define TENON_REPORT_USERS_H

#include "report/report.h"

/** An array in `arena`, by tenant and user. Requests that named no user have a null one. */
tenon_status tenon_report_users(tenon_json *out, tenon_arena *arena, tenon_store *store,
                                const tenon_report_options *options, tenon_error *err);

#endif
