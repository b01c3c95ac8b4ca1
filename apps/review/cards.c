/* The report for a person at a terminal. */
#include "review/report.h"
#include "review/wrap.h"

/* Parameters of SGR sequences. Only accents have a colour, so that any background will do. */
#define PLAIN ""
#define BOLD "1"
#define DIM "2"
#define RED "31"
#define GREEN "32"
#define YELLOW "33"

enum {
    NARROWEST = 24,
    WIDEST = 110, /* longer lines are hard to read */
    FRAME = 4,    /* a border and a space on each side */
};

static const char *const accents[REVIEW_SEVERITIES] = {"38;5;197", "38;5;208", "38;5;178",
                                                       "38;5;33", "38;5;37"};

typedef struct card_writer {
    FILE *out;
    tenon_arena *arena;
    size_t width;
    bool color;
    const char *accent; /* of the open card; NULL outside one */
} card_writer;

static void put_styled(const card_writer *writer, const char *style, tenon_str text)
{
    bool styled = writer->color && *style && text.len > 0;
    if (styled)
        fprintf(writer->out, "\033[%sm", style);
    fwrite(text.ptr, 1, text.len, writer->out);
    if (styled)
        fputs("\033[0m", writer->out);
}

static void put(const card_writer *writer, const char *style, const char *text)
{
    put_styled(writer, style, tenon_str_of(text));
}

static const char *horizontal_line(const card_writer *writer, size_t columns)
{
    tenon_buf out = TENON_BUF_INIT;
    while (columns-- > 0)
        tenon_buf_puts(&out, "─");
    return tenon_buf_finish(&out, writer->arena).ptr;
}

/* The style of a block of text. `lead` starts its first row, and `later_lead`, which is equally
 * wide, starts the others. */
typedef struct block {
    const char *style;
    const char *lead_style;
    const char *lead;
    const char *later_lead;
    bool is_code;
} block;

static void put_line(const card_writer *writer, block *layout, tenon_str line)
{
    size_t lead_width = review_width(tenon_str_of(layout->lead));
    size_t room = writer->width - (writer->accent ? FRAME : 0) - lead_width;
    do {
        tenon_str row = review_take_fitting(&line, room, !layout->is_code);
        if (writer->accent)
            put(writer, writer->accent, "│ ");
        put(writer, layout->lead_style, layout->lead);
        put_styled(writer, layout->style, row);
        if (writer->accent) {
            fprintf(writer->out, "%*s", (int)(room - review_width(row)), "");
            put(writer, writer->accent, " │");
        }
        fputc('\n', writer->out);
        layout->lead = layout->later_lead;
    } while (line.len > 0);
}

static void put_block(const card_writer *writer, block layout, const char *text)
{
    tenon_str rest = tenon_str_of(*text ? review_expand_tabs(writer->arena, text) : "\n");
    for (tenon_str line; tenon_str_take_line(&line, &rest);)
        put_line(writer, &layout, line);
}

static void put_prose(const card_writer *writer, const char *style, const char *text)
{
    put_block(writer, (block){style, PLAIN, "", "", false}, text);
}

static void put_snippet(const card_writer *writer, const char *snippet)
{
    tenon_str rest = tenon_str_of(review_expand_tabs(writer->arena, snippet));
    for (tenon_str line; tenon_str_take_line(&line, &rest);) {
        block layout = {DIM, DIM, "  ", "↪ ", true};
        if (tenon_str_take_prefix(&line, "+"))
            layout = (block){GREEN, GREEN, "+ ", "↪ ", true};
        else if (tenon_str_take_prefix(&line, "-"))
            layout = (block){RED, RED, "- ", "↪ ", true};
        else
            tenon_str_take_prefix(&line, " ");
        tenon_str_take_prefix(&line, " ");
        put_line(writer, &layout, line);
    }
}

/* `location` goes in the border if it fits, and else under it. */
static void open_card(card_writer *writer, const char *accent, const char *label,
                      const char *location)
{
    size_t used = review_width(tenon_str_of(label)) + FRAME + 1;
    size_t location_width = *location ? review_width(tenon_str_of(location)) + 3 : 0;
    bool fits = *location && used + location_width < writer->width;
    writer->accent = accent;
    put(writer, accent, "╭─ ");
    put(writer, tenon_arena_printf(writer->arena, BOLD ";%s", accent), label);
    if (fits) {
        put(writer, accent, " ─ ");
        put(writer, PLAIN, location);
        used += location_width;
    }
    put(writer, accent,
        tenon_arena_printf(writer->arena, " %s╮", horizontal_line(writer, writer->width - used)));
    fputc('\n', writer->out);
    if (*location && !fits)
        put_prose(writer, PLAIN, location);
}

static void close_card(card_writer *writer)
{
    put(writer, writer->accent,
        tenon_arena_printf(writer->arena, "╰%s╯", horizontal_line(writer, writer->width - 2)));
    fputs("\n\n", writer->out);
    writer->accent = NULL;
}

static void put_finding(card_writer *writer, const review_finding *finding)
{
    const char *accent = accents[finding->severity];
    open_card(writer, accent, review_badge(finding->severity),
              review_finding_location(writer->arena, finding));
    put_prose(writer, BOLD, finding->title);
    if (!finding->grounded)
        put_prose(writer, YELLOW,
                  finding->source ? "This line is not in the diff."
                                  : "This file is not in the diff.");
    if (finding->in_context)
        put_prose(writer, YELLOW, "The change does not touch this line.");
    if (finding->salvaged)
        put_prose(writer, YELLOW, "This is from an incomplete review.");
    put_prose(writer, PLAIN, finding->description);
    if (*finding->snippet) {
        put_prose(writer, PLAIN, "");
        put_snippet(writer, finding->snippet);
    }
    put_prose(writer, PLAIN, "");
    put_block(writer, (block){PLAIN, accent, "→ ", "  ", false}, finding->suggestion);
    close_card(writer);
}

static void put_failed_parts(card_writer *writer, const review_report *report)
{
    if (report->content.len > 0) {
        put_prose(writer, PLAIN, review_printable_text(writer->arena, report->content));
        fputc('\n', writer->out);
    }
    open_card(writer, report->failed ? RED : YELLOW,
              report->failed ? "INCOMPLETE" : "NOT VALIDATED", "");
    put_prose(writer, BOLD, review_report_incomplete_note(writer->arena, report));
    review_lines failures = review_report_failures(writer->arena, report);
    for (size_t i = 0; i < failures.count; i++)
        put_block(writer, (block){PLAIN, PLAIN, "• ", "  ", false}, failures.items[i]);
    close_card(writer);
}

/* Facts with dots between them, on as many lines as they need. NULL ones are left out. */
static void put_facts(const card_writer *writer, const char *style, const char *const *facts,
                      size_t count)
{
    const char *line = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!facts[i])
            continue;
        const char *fact = review_printable_line(writer->arena, tenon_str_of(facts[i]));
        const char *longer = line ? tenon_arena_printf(writer->arena, "%s · %s", line, fact) : fact;
        bool fits = !line || review_width(tenon_str_of(longer)) <= writer->width;
        if (!fits)
            put_prose(writer, style, line);
        line = fits ? longer : fact;
    }
    put_prose(writer, style, line ? line : "");
}

static void put_header(const card_writer *writer, const review_report *report)
{
    tenon_arena *arena = writer->arena;
    const review_diff *diff = report->diff;
    const char *const run_facts[] = {
        tenon_arena_printf(arena, "tenon %s", tenon_version()),
        tenon_arena_printf(arena, "%s/%s", report->provider, report->model),
        report->cached ? "cache hit" : "cache miss",
    };
    const char *const diff_facts[] = {
        tenon_arena_printf(arena, "%zu file%s", diff->count, tenon_plural(diff->count)),
        tenon_arena_printf(arena, "+%zu -%zu", review_diff_count(diff, REVIEW_ROW_ADDED),
                           review_diff_count(diff, REVIEW_ROW_REMOVED)),
        report->parts > 1 ? tenon_arena_printf(arena, "%zu parts", report->parts) : NULL,
        report->rules_name ? tenon_arena_printf(arena, "rules from %s", report->rules_name)
                           : "built-in rules",
    };
    put_facts(writer, BOLD, run_facts, TENON_COUNT(run_facts));
    put_facts(writer, DIM, diff_facts, TENON_COUNT(diff_facts));
    fputc('\n', writer->out);
}

static void put_totals(const card_writer *writer, const review_report *report)
{
    tenon_arena *arena = writer->arena;
    size_t count = report->findings.count;
    const char *const facts[] = {
        count > 0 || report->failed_parts.count == 0
            ? tenon_arena_printf(arena, "%zu finding%s", count, tenon_plural(count))
            : NULL,
        report->cached ? NULL : review_report_latency(arena, report),
        tenon_arena_printf(arena, "%.0f tokens", report->input_tokens + report->output_tokens),
        report->cost_usd > 0
            ? tenon_arena_printf(arena, "$%.4f%s", report->cost_usd, report->cached ? " saved" : "")
            : NULL,
    };
    put_facts(writer, DIM, facts, TENON_COUNT(facts));
    review_lines notes = review_report_notes(arena, report);
    for (size_t i = 0; i < notes.count; i++)
        put_prose(writer, YELLOW, notes.items[i]);
}

void review_write_cards(FILE *out, tenon_arena *arena, const review_report *report, bool color)
{
    size_t columns = review_columns(out);
    card_writer writer = {out, arena, columns < WIDEST ? columns : WIDEST, color, NULL};
    writer.width = writer.width < NARROWEST ? NARROWEST : writer.width;
    put_header(&writer, report);
    for (review_severity severity = 0; severity < REVIEW_SEVERITIES; severity++) {
        review_findings group = review_findings_of(arena, &report->findings, severity);
        for (size_t i = 0; i < group.count; i++)
            put_finding(&writer, &group.items[i]);
    }
    if (report->failed_parts.count > 0) {
        put_failed_parts(&writer, report);
    } else if (report->findings.count == 0) {
        card_writer small = writer;
        small.width = NARROWEST;
        open_card(&small, GREEN, "✓ CLEAN", "");
        put_prose(&small, PLAIN, "No findings.");
        close_card(&small);
    }
    put_totals(&writer, report);
}
