/* The report's figures on how right the models are: shadows against the callers' answers, and
 * audited answers against what a person decided. docs/reference/report.md has the JSON. */
#ifndef TENON_REPORT_COMPARISONS_H
#define TENON_REPORT_COMPARISONS_H

#include "store/store.h"

/** Set `shadows` and `audits` on each of `workflows`, by its `workflow` and `schema_version`. */
tenon_status tenon_report_add_comparisons(tenon_json *workflows, tenon_arena *arena,
                                          tenon_store *store, const tenon_store_filter *filter,
                                          tenon_error *err);

#endif
