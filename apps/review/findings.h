/* The findings contract, and what a model reported through it. */
#ifndef TENON_REVIEW_FINDINGS_H
#define TENON_REVIEW_FINDINGS_H

#include "review/diff.h"
#include "json/value.h"

typedef enum review_severity {
    REVIEW_CRITICAL,
    REVIEW_HIGH,
    REVIEW_MEDIUM,
    REVIEW_LOW,
    REVIEW_INFO,
    REVIEW_SEVERITIES,
} review_severity;

extern const char *const review_severity_names[REVIEW_SEVERITIES];

/** In any letter case; REVIEW_SEVERITIES if `name` is none. */
review_severity review_severity_named(const char *name);

/** Why a finding is left out of the report. */
typedef enum review_hiding {
    REVIEW_SHOWN,
    REVIEW_BASELINED,
    REVIEW_SUPPRESSED, /* by a marker */
    REVIEW_BELOW_MIN_SEVERITY,
    REVIEW_HIDINGS,
} review_hiding;

extern const char *const review_hiding_names[REVIEW_HIDINGS];

/** Its strings are safe to print, and empty when absent. */
typedef struct review_finding {
    review_severity severity;
    const char *file; /* this, the title and the language are one line each */
    int line;
    int line_end; /* 0 when absent */
    const char *title;
    const char *description;
    const char *suggestion;
    const char *language;
    const char *snippet;

    bool grounded;             /* the diff has its file and line */
    const review_file *source; /* NULL if the diff has no such file */
    const review_row *row;     /* NULL if it has no such line */
    int nearest_line;          /* the nearest line of the new file, or 0 */
    const tenon_json *exact;   /* as the model wrote it */
    bool in_context;           /* its line is one of the function around the change */
    bool salvaged;             /* from a reply that was not valid as a whole */
    review_hiding hidden;
} review_finding;

typedef struct review_findings {
    review_finding *items;
    size_t count;
    size_t capacity;
} review_findings;

/** The contract, with `rules` and `language` in its system prompt. */
tenon_json review_contract_json(tenon_arena *arena, const char *rules, const char *language);
tenon_status review_contract_new(tenon_contract **out, tenon_arena *arena, const char *rules,
                                 const char *language, tenon_error *err);

/** Add the findings of a valid `output`. They borrow from it. */
void review_findings_read(review_findings *findings, tenon_arena *arena, const tenon_json *output,
                          const review_diff *diff);

/** The repair message for findings whose file or line is not in the diff; NULL if there are none.
 */
const char *review_findings_grounding_error(tenon_arena *arena, const review_findings *findings);

review_findings review_findings_of(tenon_arena *arena, const review_findings *findings,
                                   review_severity severity);

size_t review_findings_hidden_by(const review_findings *findings, review_hiding hiding);

/** How many different files they name. */
size_t review_findings_files(const review_findings *findings);

/** "12", "12-15", or "" without a line. */
const char *review_finding_lines(tenon_arena *arena, const review_finding *finding);

/** "file:12-15", or the bare file. */
const char *review_finding_location(tenon_arena *arena, const review_finding *finding);

/** One line with its place, severity and title, and what hid it. */
const char *review_finding_describe_hidden(tenon_arena *arena, const review_finding *finding);

#endif
