/* The report as Markdown, the file of --summary, and the footer of --verbose. */
#include "review/report.h"

enum {
    MOST_LISTED = 50
};

/* A file's name and a marker's reason are a contributor's text, so they start no link, code or
 * HTML. */
static void write_plain_line(FILE *out, const char *before, const char *text)
{
    fputs(before, out);
    for (; *text; text++) {
        if (strchr("\\<[`~", *text))
            fputc('\\', out);
        fputc(*text, out);
    }
    fputc('\n', out);
}

static void write_safely(FILE *out, tenon_arena *arena, tenon_str text)
{
    fputs(review_printable_text(arena, text), out);
    if (text.len > 0 && text.ptr[text.len - 1] != '\n')
        fputc('\n', out);
}

/* A lone plain-text reply is shown as it came. */
static bool lists_failures(const review_report *report)
{
    return report->failed_parts.count > 0 &&
           (report->failed || report->salvaged || report->parts > 1);
}

void review_write_markdown(FILE *out, tenon_arena *arena, const review_report *report,
                           const review_template *template)
{
    review_lines failures = review_report_failures(arena, report);
    review_lines notes = review_report_notes(arena, report);
    if (lists_failures(report)) {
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
        write_plain_line(out, "\n", notes.items[i]);
}

static void write_list(FILE *out, const char *heading, review_lines lines)
{
    if (lines.count > 0)
        fprintf(out, "\n%s:\n\n", heading);
    for (size_t i = 0; i < lines.count && i < MOST_LISTED; i++)
        write_plain_line(out, "- ", lines.items[i]);
    if (lines.count > MOST_LISTED)
        fprintf(out, "- and %zu more\n", lines.count - MOST_LISTED);
}

void review_write_summary(FILE *out, tenon_arena *arena, const review_report *report,
                          const review_template *template)
{
    review_lines hidden = {0};
    review_lines unread = {0};
    for (size_t i = 0; i < report->hidden.count; i++)
        *REVIEW_PUSH(arena, &hidden) =
            review_finding_describe_hidden(arena, &report->hidden.items[i]);
    for (size_t i = 0; i < report->diff->count; i++) {
        if (report->diff->items[i].binary)
            *REVIEW_PUSH(arena, &unread) =
                tenon_arena_printf(arena, "%s (binary)", report->diff->items[i].name);
    }
    for (size_t i = 0; i < report->ignored.count; i++)
        *REVIEW_PUSH(arena, &unread) =
            tenon_arena_printf(arena, "%s (ignored)", report->ignored.items[i]);

    if (report->degraded && !lists_failures(report))
        fprintf(out, "> **%s**\n\n", review_report_incomplete_note(arena, report));
    if (report->parts == 0 && !report->stopped)
        fputs("There is nothing to review.\n", out);
    else
        review_write_markdown(out, arena, report, template);
    write_list(out, "Hidden", hidden);
    write_list(out, "Not read by the model", unread);
    if (report->input_tokens == 0)
        return;
    fprintf(out, "\n%s%s: %.0f tokens in and %.0f out",
            review_printable_line(arena, tenon_str_of(report->model)),
            report->cached ? ", from the cache" : "", report->input_tokens, report->output_tokens);
    if (report->cost_known && !report->cached)
        fprintf(out, ", $%.4f", report->cost_usd);
    fputs(".\n", out);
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
