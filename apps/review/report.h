/* What a review found, over all of its parts, and the forms in which it is written. */
#ifndef TENON_REVIEW_REPORT_H
#define TENON_REVIEW_REPORT_H

#include "review/calls.h"
#include "review/template.h"

/** A part that has no findings to show for itself. */
typedef struct review_gap {
    const char *part;
    const char *status;
    const char *cause;
    bool degraded; /* the model's text is in the report's content */
} review_gap;

typedef struct review_report {
    const review_diff *diff;
    size_t files_left_out;
    const char *rules_name; /* NULL for the built-in rules */
    const char *language;

    review_findings findings;
    review_text content;   /* as the model wrote it, so not yet safe to print */
    tenon_outcome outcome; /* the worst of the parts' */
    const char *status;    /* its name */
    size_t parts;
    struct {
        review_gap *items;
        size_t count;
        size_t capacity;
    } gaps;
    bool degraded;       /* some part is shown as text */
    bool newly_degraded; /* by a call of this run, rather than from the cache */
    bool failed;         /* some part has neither findings nor text */
    struct {
        const char **items;
        size_t count;
        size_t capacity;
    } warnings;

    const char *provider;
    const char *model;
    bool cached; /* every part was; the tokens and cost are then those saved */
    double input_tokens;
    double output_tokens;
    double cached_input_tokens;
    double cost_usd;
    bool cost_known;
    long long latency_ms;
    const char *timestamp;
} review_report;

/** Fill in all but the first four members. The report borrows from `calls`. `model` is named if
 * there are none. */
void review_report_gather(review_report *report, review_pool *pool, const review_calls *calls,
                          const char *model);

/** One safe line on why the findings are not the whole story; NULL if they are. */
const char *review_report_caveat(review_pool *pool, const review_report *report);

/** One safe line. */
const char *review_gap_describe(review_pool *pool, const review_gap *gap);

const char *review_report_latency(review_pool *pool, const review_report *report);

void review_write_envelope(FILE *out, review_pool *pool, const review_report *report);
void review_write_sarif(FILE *out, review_pool *pool, const review_report *report);
void review_write_github(FILE *out, review_pool *pool, const review_report *report);
void review_write_markdown(FILE *out, review_pool *pool, const review_report *report,
                           const review_template *template);
void review_write_cards(FILE *out, review_pool *pool, const review_report *report, bool color);

/** The ruled block of --verbose. */
void review_write_footer(FILE *out, review_pool *pool, const review_report *report);

/** Offer the findings to the terminal's clipboard, and to the desktop's. True if that took them. */
bool review_copy_findings(review_pool *pool, const review_findings *findings);

/** An emoji and the severity in capitals. */
const char *review_badge(review_severity severity);

/** Close a draft of JSON, and write it indented. */
void review_write_indented(FILE *out, review_pool *pool, review_draft *json);

#endif
