/* How the models compare, from the request log and the matrix. docs/reference/report.md has the
 * JSON. */
#ifndef TENON_REPORT_REPORT_H
#define TENON_REPORT_REPORT_H

#include "base/buf.h"
#include "report/matrix_status.h"

typedef struct tenon_report_options {
    /* Its tenant, workflow and visibility narrow the log too. Its contracts narrow the matrix
     * alone. */
    tenon_matrix_status_options matrix;
    int64_t since_ms; /* this and the next may be 0 */
    int64_t before_ms;
    int64_t now_ms;
    const double *review_cost_usd; /* NULL for each contract's own */
    /* Add `choices`: the workflows that the tenant has in the period, and the tenants. */
    bool lists_choices;
    bool sees_all_tenants; /* or else `choices` names no tenant but the report's own */
} tenon_report_options;

static inline tenon_store_filter tenon_report_filter(const tenon_report_options *options)
{
    return (tenon_store_filter){options->matrix.tenant, options->matrix.workflow, options->since_ms,
                                options->before_ms, 0};
}

/** It reads every row in the period, so it is for a thread that may block, on a connection that no
 * request waits for. The report lives in `arena`. */
tenon_status tenon_report_build(tenon_json *out, tenon_arena *arena, tenon_store *store,
                                const tenon_report_options *options, tenon_error *err);

/** Append the report as one HTML page, which loads nothing and has no script. */
tenon_status tenon_report_page(tenon_buf *out, const tenon_json *report, tenon_error *err);

/** Append the page's part on traffic, for the console. Its policy forbids style attributes, so they
 * are named data-style. A link to some requests has their search as its data-requests. */
tenon_status tenon_report_fragment(tenon_buf *out, const tenon_json *report, tenon_error *err);

/** Whether a file that begins with `start`, which is 512 bytes or all of it, is such a page. */
bool tenon_report_is_page(tenon_str start);

#endif
