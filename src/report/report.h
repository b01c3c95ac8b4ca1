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
} tenon_report_options;

/** It reads every row in the period, so it is for a thread that may block, on a connection that no
 * request waits for. The report lives in `arena`. */
tenon_status tenon_report_build(tenon_json *out, tenon_arena *arena, tenon_store *store,
                                const tenon_report_options *options, tenon_error *err);

/** Append the report as one HTML page, which loads nothing and has no script. */
tenon_status tenon_report_page(tenon_buf *out, const tenon_json *report, tenon_error *err);

/** Whether a file that begins with `start`, which is 512 bytes or all of it, is such a page. */
bool tenon_report_is_page(tenon_str start);

/** One line about an entry of the report's `workflows`. */
const char *tenon_report_summary(tenon_arena *arena, const tenon_json *workflow);

/** The name of an entry of `failing_fields`. */
const char *tenon_report_field(const tenon_json *field);

/** A figure of a model or a workflow in the report, for the tables that show it. */
typedef struct tenon_report_column {
    const char *key;
    const char *heading;
    const char *(*show)(tenon_arena *arena, double figure);
    bool only_if_any; /* it is left out where it is 0 for every model */
} tenon_report_column;

bool tenon_report_shows(const tenon_report_column *column, const tenon_json *workflow);

/** Ends with a NULL key. */
extern const tenon_report_column tenon_report_columns[];

#endif
