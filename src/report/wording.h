/* How the report's figures are put for people, alike in the terminal and on the page. */
#ifndef TENON_REPORT_WORDING_H
#define TENON_REPORT_WORDING_H

#include "json/value.h"

/** A figure of a model or a workflow in the report, for the tables that show it. */
typedef struct tenon_report_column {
    const char *key;
    const char *heading;
    const char *(*show)(tenon_arena *arena, double figure);
    const char *status;   /* of the requests that it counts, for a link to them; "" for any */
    const char *interval; /* the key of a rate's interval, to show beside it */
    bool only_if_any;     /* it is left out where it is 0 for every model */
    bool last_in_text;    /* so that scripts find the released columns where they were */
} tenon_report_column;

/** Of the report's models, of its shadows and of its audits. Each ends with a NULL key. */
extern const tenon_report_column tenon_report_columns[];
extern const tenon_report_column tenon_shadow_columns[];
extern const tenon_report_column tenon_audit_columns[];

bool tenon_report_shows(const tenon_report_column *column, const tenon_json *rows);

/** A cost that is only a lower bound is marked. */
const char *tenon_report_cell(tenon_arena *arena, const tenon_report_column *column,
                              const tenon_json *row);

/** One line about an entry of the report's `workflows`. */
const char *tenon_report_summary(tenon_arena *arena, const tenon_json *workflow);

/** A sentence that names the workflow's cheapest model and what that counts; or "". */
const char *tenon_report_cheapest(tenon_arena *arena, const tenon_json *workflow);

/** A sentence on the `drop` of a model, or "" if it has none. */
const char *tenon_report_drop(tenon_arena *arena, const tenon_json *model);

/** Why the requests of an entry of `rejections` were refused. */
const char *tenon_report_rejection(const tenon_json *rejection);

/** A sentence on the copies that an entry of `shadows` did not get, of which there are some. */
const char *tenon_report_skipped(tenon_arena *arena, const tenon_json *shadow);

/** A sentence for an entry of `shadows` or `audits` that covers only part of the period; or "". */
const char *tenon_report_coverage(const tenon_json *entry);

/** The name of an entry of `failing_fields`. */
const char *tenon_report_field(const tenon_json *field);

/** "Jan 31 09:30" from an RFC 3339 time, or only the day. */
const char *tenon_report_time(tenon_arena *arena, const char *time, bool with_hour);

#endif
