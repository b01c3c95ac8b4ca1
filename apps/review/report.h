/* What a review found, over all of its parts, and the forms in which it is written. */
#ifndef TENON_REVIEW_REPORT_H
#define TENON_REVIEW_REPORT_H

#include "review/calls.h"
#include "review/markers.h"
#include "review/secrets.h"
#include "review/template.h"

/** A part of the diff for which no valid answer came. */
typedef struct review_failed_part {
    const char *part;
    const char *status;
    const char *cause;
    bool degraded; /* the model's text is in the report's content */
} review_failed_part;

typedef struct review_lines {
    const char **items;
    size_t count;
    size_t capacity;
} review_lines;

typedef struct review_report {
    const review_diff *diff;
    size_t files_left_out;
    review_string_list ignored; /* the names of those that the patterns left out */
    const char *rules_name;     /* NULL for the built-in rules */
    const char *language;

    review_findings findings; /* those that are shown */
    review_findings hidden;
    review_markers new_markers; /* those that the change adds, under --base */
    bool trusts_new_markers;
    review_secret_list secrets; /* those that stopped the review */
    bool stopped;               /* nothing was reviewed, and the one failed part says why */
    bool salvaged;              /* some finding was */
    unsigned unreadable;        /* as in review_salvage */
    tenon_str content;          /* as the model wrote it, so not yet safe to print */
    tenon_outcome outcome;      /* the worst of the parts' */
    const char *status;         /* its name */
    size_t parts;
    struct {
        review_failed_part *items;
        size_t count;
        size_t capacity;
    } failed_parts;
    bool degraded;       /* some part is shown as text */
    bool newly_degraded; /* by a call of this run, rather than from the cache */
    bool failed;         /* some part has neither findings nor text */
    review_lines warnings;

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

/** Fill in what the calls tell. The report borrows from `calls`. `model` is named if
 * there are none. */
void review_report_gather(review_report *report, tenon_arena *arena, const review_calls *calls,
                          const char *model);

/** One printable line that says why the review is incomplete, or NULL if it is complete. */
const char *review_report_incomplete_note(tenon_arena *arena, const review_report *report);

/** A printable line for each different failure, however many parts had it. */
review_lines review_report_failures(tenon_arena *arena, const review_report *report);

/** Printable lines for a footer: the count of hidden findings, and each new marker. */
review_lines review_report_notes(tenon_arena *arena, const review_report *report);

/** One printable line. */
const char *review_failed_part_describe(tenon_arena *arena, const review_failed_part *failed);

const char *review_report_latency(tenon_arena *arena, const review_report *report);

void review_write_envelope(FILE *out, tenon_arena *arena, const review_report *report);
void review_write_sarif(FILE *out, tenon_arena *arena, const review_report *report);
void review_write_github(FILE *out, tenon_arena *arena, const review_report *report);
void review_write_gitlab(FILE *out, tenon_arena *arena, const review_report *report);
void review_write_rdjson(FILE *out, tenon_arena *arena, const review_report *report);
void review_write_markdown(FILE *out, tenon_arena *arena, const review_report *report,
                           const review_template *template);
/** Markdown for a page that is read without the log, so it also says what stderr would. */
void review_write_summary(FILE *out, tenon_arena *arena, const review_report *report,
                          const review_template *template);
void review_write_cards(FILE *out, tenon_arena *arena, const review_report *report, bool color);

/** The tokens, cost and time that --verbose adds. */
void review_write_footer(FILE *out, tenon_arena *arena, const review_report *report);

/** Send the findings to the terminal's clipboard and the desktop's. True if the desktop's took
 * them; a terminal does not say. */
bool review_copy_findings(tenon_arena *arena, const review_findings *findings);

/** An emoji and the severity in capitals. */
const char *review_badge(review_severity severity);

/** Indented, and with a final newline. */
void review_write_json(FILE *out, tenon_arena *arena, const tenon_json *document);

#endif
