/* The report as Markdown, and the footer of --verbose. */
#include "review/report.h"

static void write_safely(FILE *out, tenon_arena *arena, tenon_str text)
{
    fputs(review_printable_text(arena, text), out);
    if (text.len > 0 && text.ptr[text.len - 1] != '\n')
        fputc('\n', out);
}

void review_write_markdown(FILE *out, tenon_arena *arena, const review_report *report,
                           const review_template *template)
{
    review_lines failures = review_report_failures(arena, report);
    review_lines notes = review_report_notes(arena, report);
    if (failures.count > 0 && (report->failed || report->salvaged || report->parts > 1)) {
        fprintf(out, "> **%s**\n>\n", review_report_incomplete_note(arena, report));
        for (size_t i = 0; i < failures.count; i++)
            fprintf(out, "> - %s\n", failures.items[i]);
        for (size_t i = 0; i < report->secrets.count; i++)
            fprintf(out, "> - %s\n",
                    review_printable_line(arena, tenon_str_of(report->secrets.items[i].message)));
        fputc('\n', out);
    }
    /* With nothing to show, a template would call an incomplete review clean. */
    if (report->findings.count > 0 || report->failed_parts.count == 0) {
        const char *text = review_template_render(arena, template, &report->findings);
        write_safely(out, arena, tenon_str_of(text));
        fputs(report->content.len > 0 ? "\n---\n\n" : "", out);
    }
    write_safely(out, arena, report->content);
    for (size_t i = 0; i < notes.count; i++)
        fprintf(out, "\n%s\n", notes.items[i]);
}

void review_write_footer(FILE *out, tenon_arena *arena, const review_report *report)
{
    static const char rule[] = "────────────────────────────────────────\n";
    fprintf(out, "\n%sProvider: %s\nModel:    %s\nTokens:   %.0f in, %.0f out", rule,
            review_printable_line(arena, tenon_str_of(report->provider)),
            review_printable_line(arena, tenon_str_of(report->model)), report->input_tokens,
            report->output_tokens);
    if (report->cached_input_tokens > 0)
        fprintf(out, ", %.0f cached by the provider", report->cached_input_tokens);
    fputs(report->cached ? " (local cache hit)\n" : "\n", out);
    if (report->cost_usd > 0)
        fprintf(out, "%s$%.4f\n", report->cached ? "Saved:    " : "Cost:     ", report->cost_usd);
    if (report->latency_ms > 0)
        fprintf(out, "Latency:  %s\n", review_report_latency(arena, report));
    fputs(rule, out);
}
