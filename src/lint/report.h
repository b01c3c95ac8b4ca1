/* Findings for programs to read. */
#ifndef TENON_LINT_REPORT_H
#define TENON_LINT_REPORT_H

#include "lint/lint.h"

/* Both trees live in `arena` and borrow from `findings`; check the arena after. */

/** What `tenon lint --format json` prints. */
tenon_json tenon_findings_json(tenon_arena *arena, const tenon_findings *findings);

/** A SARIF 2.1.0 log. */
tenon_json tenon_findings_sarif(tenon_arena *arena, const tenon_findings *findings);

/** Append the path, the message and the providers, unescaped. */
void tenon_finding_describe(tenon_buf *out, const tenon_finding *finding);

/** Append one GitHub Actions workflow command, without its newline. */
void tenon_finding_github(tenon_buf *out, const tenon_finding *finding);

#endif
