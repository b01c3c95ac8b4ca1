/* The matrix as a heat map of workflows by models, and each record's details. */
#include "report/matrix_status.h"
#include "report/page.h"

static bool same(const tenon_json *a, const tenon_json *b, const char *key)
{
    return strcmp(tenon_label(a, key), tenon_label(b, key)) == 0;
}

static bool same_row(const tenon_json *a, const tenon_json *b)
{
    return same(a, b, "workflow") && same(a, b, "schema_version");
}

static bool same_column(const tenon_json *a, const tenon_json *b)
{
    return same(a, b, "model");
}

/* The first record of each row, or of each column. */
static tenon_json firsts(tenon_arena *arena, const tenon_json *matrix,
                         bool (*together)(const tenon_json *, const tenon_json *))
{
    tenon_json found = tenon_json_array();
    for (size_t i = 0; i < matrix->len; i++) {
        size_t at = 0;
        while (at < found.len && !together(&found.items[at], &matrix->items[i]))
            at++;
        if (at == found.len)
            tenon_json_append(arena, &found, matrix->items[i]);
    }
    return found;
}

static const char *heat_of(const tenon_json *record)
{
    const char *state = tenon_label(record, "state");
    double rate = tenon_figure(record, "pass_rate");
    if (strcmp(state, "qualified") == 0)
        return rate >= 0.99 ? "best" : "good";
    if (strcmp(state, "drifting") == 0)
        return "poor";
    if (strcmp(state, "failed") == 0 || strcmp(state, "below_policy") == 0)
        return rate >= 0.8 ? "near" : rate >= 0.5 ? "poor" : "worst";
    return "void";
}

static const char *state_of(const tenon_json *record)
{
    static const char *const words[][2] = {{"below_policy", "below the bar"},
                                           {"other_mode", "other mode"},
                                           {"no_access", "no access"},
                                           {"unused", "not in use"}};
    const char *state = tenon_label(record, "state");
    for (size_t i = 0; i < TENON_COUNT(words); i++) {
        if (strcmp(state, words[i][0]) == 0)
            return words[i][1];
    }
    return state;
}

static void draw_cell(const tenon_page *page, const tenon_json *record)
{
    tenon_arena *arena = page->arena;
    if (!record) {
        tenon_markup(page->out, "<td class=untested>untested</td>");
        return;
    }
    tenon_markup(page->out, "<td class=%s data-title='%s' title='%s'><b>%s</b>%s%s</td>",
                 heat_of(record), tenon_label(record, "model"),
                 tenon_matrix_status_remark(arena, record),
                 tenon_show_rate(arena, tenon_figure(record, "pass_rate")), state_of(record),
                 *tenon_label(record, "answering_as") ? " \xC2\xB7 flagged" : "");
}

static const tenon_json *record_at(const tenon_json *matrix, const tenon_json *row,
                                   const tenon_json *column)
{
    for (size_t i = 0; i < matrix->len; i++) {
        if (same_row(&matrix->items[i], row) && same_column(&matrix->items[i], column))
            return &matrix->items[i];
    }
    return NULL;
}

static void draw_heat_map(const tenon_page *page, const tenon_json *matrix, const tenon_json *rows)
{
    tenon_json columns = firsts(page->arena, matrix, same_column);
    tenon_markup(page->out, "<div class=scroll tabindex=0><table class=heat><tr><td></td>");
    for (size_t i = 0; i < columns.len; i++) {
        const char *id = tenon_label(&columns.items[i], "model");
        size_t len = strcspn(id, "/");
        tenon_markup(page->out, "<th scope=col><small>%s</small>%s</th>",
                     tenon_arena_copy(page->arena, (tenon_str){id, len}).ptr,
                     id + len + (id[len] == '/'));
    }
    for (const tenon_json *row = rows->items; row < rows->items + rows->len; row++) {
        tenon_markup(page->out, "</tr><tr><th scope=row>%s<small>version %s</small></th>",
                     tenon_label(row, "workflow"), tenon_label(row, "schema_version"));
        for (size_t i = 0; i < columns.len; i++)
            draw_cell(page, record_at(matrix, row, &columns.items[i]));
    }
    tenon_markup(page->out, "</tr></table></div><ul class=legend>"
                            "<li><i class='key best'></i><i class='key good'></i>Qualified</li>"
                            "<li><i class='key near'></i><i class='key poor'></i><i class='key "
                            "worst'></i>Failed or drifting</li>"
                            "<li><i class='key void'></i>Stale or unproven</li></ul>");
}

static void draw_record(const tenon_page *page, const tenon_json *record)
{
    static const char *const abilities[][2] = {
        {"supports_strict_schema", "Strict schema"},
        {"supports_tool_calling", "Tool calling"},
        {"supports_streaming_structured_output", "Streaming"},
        {"refusal_signal_normalized", "Refusal signal"},
    };
    tenon_arena *arena = page->arena;
    const char *remark = tenon_matrix_status_remark(arena, record);
    tenon_markup(page->out,
                 "<div class=record><h4>%s <span class='pill %s'>%s</span></h4><p>%s mode, tested "
                 "%s%s%s</p><dl>"
                 "<dt>Passed, of %s<dd>%s<dt>Without repair<dd>%s<dt>Held under pressure<dd>%s"
                 "<dt>p50, p95<dd>%s, %s<dt>Per valid result<dd>%s",
                 tenon_label(record, "model"), heat_of(record), state_of(record),
                 tenon_label(record, "mode"),
                 tenon_page_time(page, record, "tested_at", TENON_PAGE_DAY), *remark ? "; " : "",
                 remark, tenon_show_count(arena, tenon_figure(record, "samples")),
                 tenon_show_estimate(arena, record, "pass_rate", "pass_rate_interval"),
                 tenon_show_estimate(arena, record, "first_pass_rate", "first_pass_rate_interval"),
                 tenon_show_rate(arena, tenon_figure(record, "pressure_held_rate")),
                 tenon_show_ms(arena, tenon_figure(record, "latency_p50_ms")),
                 tenon_show_ms(arena, tenon_figure(record, "latency_p95_ms")),
                 tenon_show_dollars(arena, tenon_figure(record, "cost_per_valid_usd")));
    for (size_t i = 0; i < TENON_COUNT(abilities); i++)
        tenon_markup(page->out, "<dt>%s<dd>%s <small>(%s)</small>", abilities[i][1],
                     tenon_json_is_true(tenon_json_get(record, abilities[i][0])) ? "yes" : "no",
                     tenon_label(tenon_json_get(record, "ability_sources"), abilities[i][0]));
    tenon_markup(page->out, "</dl><ul>");
    const tenon_json *limits = tenon_json_get(record, "known_limitations");
    for (size_t i = 0; i < tenon_json_count(limits); i++)
        tenon_markup(page->out, "<li>%s</li>", tenon_json_cstr(tenon_json_at(limits, i)));
    tenon_markup(page->out, "</ul></div>");
}

static void draw_details(const tenon_page *page, const tenon_json *matrix, const tenon_json *row,
                         bool open)
{
    tenon_json records = tenon_json_array();
    for (size_t i = 0; i < matrix->len; i++) {
        if (same_row(&matrix->items[i], row))
            tenon_json_append(page->arena, &records, matrix->items[i]);
    }
    tenon_markup(page->out,
                 "<details%s><summary>Test results of %s <small>version %s</small></summary>"
                 "<div class=records><figure><h4>Cost against pass rate</h4>",
                 open ? " open" : "", tenon_label(row, "workflow"),
                 tenon_label(row, "schema_version"));
    tenon_page_cost_plot(page, &records, "pass_rate", "pass_rate_interval");
    tenon_markup(page->out, "</figure>");
    for (size_t i = 0; i < records.len; i++)
        draw_record(page, &records.items[i]);
    tenon_markup(page->out, "</div></details>");
}

void tenon_page_matrix(const tenon_page *page)
{
    const tenon_json *matrix = tenon_json_get(page->report, "matrix");
    tenon_markup(page->out, "<section><h2>Which models are qualified</h2>");
    if (matrix->len == 0) {
        tenon_markup(page->out, "<p class=empty>No model has been tested. Run <code>tenon test "
                                "CONTRACT</code>.</p></section>");
        return;
    }
    tenon_json rows = firsts(page->arena, matrix, same_row);
    bool alone = tenon_json_count(tenon_json_get(page->report, "workflows")) == 0;
    tenon_markup(page->out,
                 "<p class=lead>The share of each contract's own tests that passed.</p>");
    draw_heat_map(page, matrix, &rows);
    for (size_t i = 0; i < rows.len; i++)
        draw_details(page, matrix, &rows.items[i], alone);
    tenon_markup(page->out, "</section>");
}
