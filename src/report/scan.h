/* Reading the facts of the log's rows: from segments where there are any, and else from the rows.
 * Both ways give the same facts. */
#ifndef TENON_REPORT_SCAN_H
#define TENON_REPORT_SCAN_H

#include "report/facts.h"

/** `facts` is borrowed for the call, which must not use the store. A failure ends the scan. */
typedef tenon_status (*tenon_facts_visitor)(void *data, const tenon_facts *facts, tenon_error *err);

/** Visit each row that `filter` has, whatever its origin, about in the order of the log. Rows that
 * arrive meanwhile are left out. It writes nothing. */
tenon_status tenon_log_scan(tenon_store *store, const tenon_store_filter *filter,
                            tenon_facts_visitor visit, void *data, tenon_error *err);

/** Pack up to `most` of the segments that are missing, outside any transaction. */
tenon_status tenon_log_pack(int64_t *packed, tenon_store *store, int64_t most, tenon_error *err);

#endif
