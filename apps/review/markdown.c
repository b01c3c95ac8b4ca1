/* The report as Markdown, and the footer of --verbose. */
#include "review/report.h"

static void write_safely(FILE *out, review_pool *pool, review_text text)
{
    fputs(review_escape(pool, TENON_ESCAPE_TEXT, text), out);
    if (text.len > 0 && text.ptr[text.len - 1] != '\n')
        fputc('\n', out);
}

void review_write_markdown(FILE *out, review_pool *pool, const review_report *report,
                           const review_template *template)
{
    if (report->gaps.count > 0 && (report->failed || report->parts > 1)) {
        fprintf(out, "> **%s**\n>\n", review_report_caveat(pool, report));
        for (size_t i = 0; i < report->gaps.count; i++)
            fprintf(out, "> - %s\n", review_gap_describe(pool, &report->gaps.items[i]));
        fputc('\n', out);
    }
    /* With nothing to show, a template would call an incomplete review clean. */
    if (report->findings.count > 0 || report->gaps.count == 0) {
        review_draft draft;
        review_template_write(review_draft_open(&draft), pool, template, &report->findings);
        write_safely(out, pool, review_text_of(review_draft_close(&draft, pool)));
        fputs(report->content.len > 0 ? "\n---\n\n" : "", out);
    }
    write_safely(out, pool, report->content);
}

void review_write_footer(FILE *out, review_pool *pool, const review_report *report)
{
    static const char rule[] = "────────────────────────────────────────\n";
    fprintf(out, "\n%sProvider: %s\nModel:    %s\nTokens:   %.0f in, %.0f out", rule,
            review_escape(pool, TENON_ESCAPE_LINE, review_text_of(report->provider)),
            review_escape(pool, TENON_ESCAPE_LINE, review_text_of(report->model)),
            report->input_tokens, report->output_tokens);
    if (report->cached_input_tokens > 0)
        fprintf(out, ", %.0f cached by the provider", report->cached_input_tokens);
    fputs(report->cached ? " (local cache hit)\n" : "\n", out);
    if (report->cost_usd > 0)
        fprintf(out, "%s$%.4f\n", report->cached ? "Saved:    " : "Cost:     ", report->cost_usd);
    if (report->latency_ms > 0)
        fprintf(out, "Latency:  %s\n", review_report_latency(pool, report));
    fputs(rule, out);
}
