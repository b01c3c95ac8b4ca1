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

typedef struct canvas {
    FILE *out;
    review_pool *pool;
    size_t width;
    bool color;
    const char *accent; /* of the open card; NULL outside one */
} canvas;

static void paint(const canvas *page, const char *style, review_text text)
{
    bool styled = page->color && *style && text.len > 0;
    if (styled)
        fprintf(page->out, "\033[%sm", style);
    fwrite(text.ptr, 1, text.len, page->out);
    if (styled)
        fputs("\033[0m", page->out);
}

static void put(const canvas *page, const char *style, const char *text)
{
    paint(page, style, review_text_of(text));
}

static const char *rule_of(const canvas *page, size_t columns)
{
    review_draft draft;
    FILE *out = review_draft_open(&draft);
    while (columns-- > 0)
        fputs("─", out);
    return review_draft_close(&draft, page->pool);
}

/* How the lines of a block look: what leads the first row and the later ones, equally wide. */
typedef struct block {
    const char *style;
    const char *lead_style;
    const char *lead;
    const char *later_lead;
    bool is_code;
} block;

static void put_line(const canvas *page, block *look, review_text line)
{
    size_t lead_width = review_width(review_text_of(look->lead));
    size_t room = page->width - (page->accent ? FRAME : 0) - lead_width;
    do {
        review_text row = review_take_fitting(&line, room, !look->is_code);
        if (page->accent)
            put(page, page->accent, "│ ");
        put(page, look->lead_style, look->lead);
        paint(page, look->style, row);
        if (page->accent) {
            fprintf(page->out, "%*s", (int)(room - review_width(row)), "");
            put(page, page->accent, " │");
        }
        fputc('\n', page->out);
        look->lead = look->later_lead;
    } while (line.len > 0);
}

static void put_block(const canvas *page, block look, const char *text)
{
    review_text rest = review_text_of(*text ? review_expand_tabs(page->pool, text) : "\n");
    for (review_text line; review_next_line(&line, &rest);)
        put_line(page, &look, line);
}

static void put_prose(const canvas *page, const char *style, const char *text)
{
    put_block(page, (block){style, PLAIN, "", "", false}, text);
}

static void put_snippet(const canvas *page, const char *snippet)
{
    review_text rest = review_text_of(review_expand_tabs(page->pool, snippet));
    for (review_text line; review_next_line(&line, &rest);) {
        block look = {DIM, DIM, "  ", "↪ ", true};
        if (review_take(&line, "+"))
            look = (block){GREEN, GREEN, "+ ", "↪ ", true};
        else if (review_take(&line, "-"))
            look = (block){RED, RED, "- ", "↪ ", true};
        else
            review_take(&line, " ");
        review_take(&line, " ");
        put_line(page, &look, line);
    }
}

/* `place` goes in the border if it fits, and else under it. */
static void open_card(canvas *page, const char *accent, const char *label, const char *place)
{
    size_t used = review_width(review_text_of(label)) + FRAME + 1;
    size_t place_width = *place ? review_width(review_text_of(place)) + 3 : 0;
    bool fits = *place && used + place_width < page->width;
    page->accent = accent;
    put(page, accent, "╭─ ");
    put(page, review_format(page->pool, BOLD ";%s", accent), label);
    if (fits) {
        put(page, accent, " ─ ");
        put(page, PLAIN, place);
        used += place_width;
    }
    put(page, accent, review_format(page->pool, " %s╮", rule_of(page, page->width - used)));
    fputc('\n', page->out);
    if (*place && !fits)
        put_prose(page, PLAIN, place);
}

static void close_card(canvas *page)
{
    put(page, page->accent, review_format(page->pool, "╰%s╯", rule_of(page, page->width - 2)));
    fputs("\n\n", page->out);
    page->accent = NULL;
}

static void put_finding(canvas *page, const review_finding *finding)
{
    const char *accent = accents[finding->severity];
    open_card(page, accent, review_badge(finding->severity),
              review_finding_location(page->pool, finding));
    put_prose(page, BOLD, finding->title);
    if (!finding->grounded)
        put_prose(page, YELLOW,
                  finding->source ? "This line is not in the diff."
                                  : "This file is not in the diff.");
    put_prose(page, PLAIN, finding->description);
    if (*finding->snippet) {
        put_prose(page, PLAIN, "");
        put_snippet(page, finding->snippet);
    }
    put_prose(page, PLAIN, "");
    put_block(page, (block){PLAIN, accent, "→ ", "  ", false}, finding->suggestion);
    close_card(page);
}

static void put_gaps(canvas *page, const review_report *report)
{
    if (report->content.len > 0) {
        put_prose(page, PLAIN, review_escape(page->pool, TENON_ESCAPE_TEXT, report->content));
        fputc('\n', page->out);
    }
    open_card(page, report->failed ? RED : YELLOW, report->failed ? "INCOMPLETE" : "NOT VALIDATED",
              "");
    put_prose(page, BOLD, review_report_caveat(page->pool, report));
    for (size_t i = 0; i < report->gaps.count; i++)
        put_block(page, (block){PLAIN, PLAIN, "• ", "  ", false},
                  review_gap_describe(page->pool, &report->gaps.items[i]));
    close_card(page);
}

/* Facts with dots between them, on as many lines as they need. NULL ones are left out. */
static void put_facts(const canvas *page, const char *style, const char *const *facts, size_t count)
{
    const char *line = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!facts[i])
            continue;
        const char *fact = review_escape(page->pool, TENON_ESCAPE_LINE, review_text_of(facts[i]));
        const char *longer = line ? review_format(page->pool, "%s · %s", line, fact) : fact;
        bool fits = !line || review_width(review_text_of(longer)) <= page->width;
        if (!fits)
            put_prose(page, style, line);
        line = fits ? longer : fact;
    }
    put_prose(page, style, line ? line : "");
}

static void put_header(const canvas *page, const review_report *report)
{
    review_pool *pool = page->pool;
    const review_diff *diff = report->diff;
    const char *const who[] = {
        review_format(pool, "tenon %s", tenon_version()),
        review_format(pool, "%s/%s", report->provider, report->model),
        report->cached ? "cache hit" : "cache miss",
    };
    const char *const what[] = {
        review_format(pool, "%zu file%s", diff->count, review_plural(diff->count)),
        review_format(pool, "+%zu -%zu", review_diff_count(diff, REVIEW_ROW_ADDED),
                      review_diff_count(diff, REVIEW_ROW_REMOVED)),
        report->parts > 1 ? review_format(pool, "%zu parts", report->parts) : NULL,
        report->rules_name ? review_format(pool, "rules from %s", report->rules_name)
                           : "built-in rules",
    };
    put_facts(page, BOLD, who, REVIEW_COUNT(who));
    put_facts(page, DIM, what, REVIEW_COUNT(what));
    fputc('\n', page->out);
}

static void put_totals(const canvas *page, const review_report *report)
{
    review_pool *pool = page->pool;
    size_t count = report->findings.count;
    const char *const facts[] = {
        count > 0 || report->gaps.count == 0
            ? review_format(pool, "%zu finding%s", count, review_plural(count))
            : NULL,
        report->cached ? NULL : review_report_latency(pool, report),
        review_format(pool, "%.0f tokens", report->input_tokens + report->output_tokens),
        report->cost_usd > 0
            ? review_format(pool, "$%.4f%s", report->cost_usd, report->cached ? " saved" : "")
            : NULL,
    };
    put_facts(page, DIM, facts, REVIEW_COUNT(facts));
}

void review_write_cards(FILE *out, review_pool *pool, const review_report *report, bool color)
{
    size_t columns = review_columns(out);
    canvas page = {out, pool, columns < WIDEST ? columns : WIDEST, color, NULL};
    page.width = page.width < NARROWEST ? NARROWEST : page.width;
    put_header(&page, report);
    for (review_severity severity = 0; severity < REVIEW_SEVERITIES; severity++) {
        review_findings group = review_findings_of(pool, &report->findings, severity);
        for (size_t i = 0; i < group.count; i++)
            put_finding(&page, &group.items[i]);
    }
    if (report->gaps.count > 0) {
        put_gaps(&page, report);
    } else if (report->findings.count == 0) {
        canvas small = page;
        small.width = NARROWEST;
        open_card(&small, GREEN, "✓ CLEAN", "");
        put_prose(&small, PLAIN, "No findings.");
        close_card(&small);
    }
    put_totals(&page, report);
}
