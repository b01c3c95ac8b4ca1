/* The requests behind a figure of the report. */
#ifndef TENON_REPORT_REQUESTS_H
#define TENON_REPORT_REQUESTS_H

#include "report/report.h"

/** What is NULL does not narrow the list. docs/reference/report.md describes each. */
typedef struct tenon_request_search {
    const char *version;
    const char *model; /* with it, the next three are about this model's part in the request */
    const char *status;
    const char *path;
    const char *code;
    int64_t offset;
    int64_t limit;
} tenon_request_search;

/** Whether a search's `status` may be this. */
bool tenon_request_search_takes(const char *status);

/** {total, data}, in which `data` is a page of log rows, newest first. */
tenon_status tenon_report_requests(tenon_json *out, tenon_arena *arena, tenon_store *store,
                                   const tenon_report_options *options,
                                   const tenon_request_search *search, tenon_error *err);

/** The log row with this id, or null if the report would not have it. */
tenon_status tenon_report_request(tenon_json *out, tenon_arena *arena, tenon_store *store,
                                  const tenon_report_options *options, const char *id,
                                  tenon_error *err);

#endif
