#include "review/verdict.h"

#include <stdarg.h>

TENON_PRINTF(2, 3) static void notice(tenon_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    review_notice(arena, tenon_arena_vprintf(arena, format, args));
    va_end(args);
}

bool review_is_in_hook(void)
{
    return *review_getenv("GIT_EXEC_PATH") || *review_getenv("GIT_INDEX_FILE");
}

void review_mention_no_verify(tenon_arena *arena)
{
    notice(arena, "if this stops a commit, `git commit --no-verify` makes it without a review");
}

static size_t count_blocking(const review_findings *findings, int fail_severity)
{
    size_t count = 0;
    for (size_t i = 0; i < findings->count; i++)
        count += (int)findings->items[i].severity <= fail_severity;
    return count;
}

static void print_lines(tenon_arena *arena, review_lines lines)
{
    for (size_t i = 0; i < lines.count; i++)
        review_notice(arena, lines.items[i]);
}

/* The exit code for a reply that was not a valid list, when no finding has decided it. */
static review_exit judge_degraded(tenon_arena *arena, const review_report *report, bool fail_closed,
                                  int fail_severity)
{
    for (int severity = 0; severity <= fail_severity; severity++) {
        if (report->unreadable & 1U << severity) {
            notice(arena, "--fail-on: the reply has a %s finding that is not valid",
                   review_severity_names[severity]);
            return REVIEW_EXIT_VERDICT;
        }
    }
    if (fail_closed) {
        notice(arena, "--fail-closed: a plain-text reply is not a pass");
        return REVIEW_EXIT_VERDICT;
    }
    if (fail_severity >= 0)
        notice(arena, "--fail-on %s; --fail-closed would fail instead",
               report->salvaged ? "saw only the valid findings of an incomplete review"
                                : "is skipped for a plain-text reply");
    return REVIEW_EXIT_PASS;
}

review_exit review_verdict(tenon_arena *arena, const review_report *report,
                           const review_output *output, const review_options *options,
                           int fail_severity)
{
    static const review_exit failures[] = {
        [TENON_OUTCOME_OK] = REVIEW_EXIT_VERDICT, /* over budget */
        [TENON_OUTCOME_INVALID] = REVIEW_EXIT_VERDICT,
        [TENON_OUTCOME_REFUSAL] = REVIEW_EXIT_REFUSAL,
        [TENON_OUTCOME_TRUNCATED] = REVIEW_EXIT_TRUNCATED,
        [TENON_OUTCOME_PROVIDER_ERROR] = REVIEW_EXIT_PROVIDER_ERROR,
    };
    bool is_seen = review_output_shows_with_stderr(output);
    bool has_footer =
        !output->path && (output->form == REVIEW_CARDS || output->form == REVIEW_MARKDOWN);
    bool is_incomplete = report->failed || (report->degraded && report->parts > 1);
    size_t blocking = count_blocking(&report->findings, fail_severity);
    /* Even --quiet says that the gate let something through. */
    if (!is_seen && ((!options->quiet && !has_footer) || report->new_markers.count > 0 ||
                     count_blocking(&report->hidden, fail_severity) > 0))
        print_lines(arena, review_report_notes(arena, report));
    for (size_t i = 0; options->verbose && i < report->hidden.count; i++)
        review_notice(arena, review_finding_describe_hidden(arena, &report->hidden.items[i]));
    if (options->max_cost_usd > 0 && !report->cached && report->cost_usd > options->max_cost_usd)
        notice(arena,
               "the review cost $%.4f, which is over --max-cost, as a call that has begun "
               "is not stopped",
               report->cost_usd);
    if (blocking > 0)
        notice(arena, "--fail-on: %zu finding%s at %s or worse", blocking, tenon_plural(blocking),
               review_severity_names[fail_severity]);
    if (is_incomplete && !is_seen) {
        print_lines(arena, review_report_failures(arena, report));
        review_notice(arena, review_report_incomplete_note(arena, report));
    }
    if (report->failed && blocking == 0 && (review_is_in_hook() || review_is_staged(options)))
        review_mention_no_verify(arena);
    if (is_incomplete)
        return failures[report->outcome];
    if (blocking > 0)
        return REVIEW_EXIT_VERDICT;
    return report->degraded ? judge_degraded(arena, report, options->fail_closed, fail_severity)
                            : REVIEW_EXIT_PASS;
}
