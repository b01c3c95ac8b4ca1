#include "review/findings.h"

#include <strings.h>

#include "review/defaults.h"
#include "json/builder.h"
#include "json/number.h"
#include "json/writer.h"

enum {
    CACHE_SECONDS = 7 * 24 * 60 * 60,
    MOST_ERRORS_LISTED = 8,
    LONGEST_QUOTE = 200,
};

const char *const review_severity_names[REVIEW_SEVERITIES] = {"critical", "high", "medium", "low",
                                                              "info"};

const char *const review_hiding_names[REVIEW_HIDINGS] = {"shown", "baselined", "suppressed",
                                                         "below --min-severity"};

review_severity review_severity_named(const char *name)
{
    review_severity severity = REVIEW_CRITICAL;
    while (severity < REVIEW_SEVERITIES && strcasecmp(name, review_severity_names[severity]) != 0)
        severity++;
    return severity;
}

tenon_json review_contract_json(tenon_arena *arena, const char *rules, const char *language)
{
    int len = (int)strlen(rules);
    while (len > 0 && strchr(" \t\n", rules[len - 1]))
        len--;
    const char *instructions = tenon_arena_printf(
        arena,
        "You review a change to a codebase, as a careful senior engineer would.\n\n"
        "<project_rules>\n%.*s\n</project_rules>\n\n%s"
        "Write the title, description and suggestion in this language: %s.",
        len, rules, review_default_guide, language);
    tenon_json policy = TENON_OBJECT(arena, {"repair", tenon_json_integer(arena, 1)},
                                     {"on_failure", tenon_json_literal("degrade")},
                                     {"cache_seconds", tenon_json_integer(arena, CACHE_SECONDS)});
    return TENON_OBJECT(
        arena, {"name", tenon_json_literal("report_findings")},
        {"version", tenon_json_literal("1")}, {"instructions", tenon_json_literal(instructions)},
        {"schema", tenon_json_parse_or_null(arena, tenon_str_of(review_default_findings))},
        {"policy", policy});
}

tenon_status review_contract_new(tenon_contract **out, tenon_arena *arena, const char *rules,
                                 const char *language, tenon_error *err)
{
    tenon_json contract = review_contract_json(arena, rules, language);
    tenon_str text = tenon_json_dump(arena, &contract);
    review_check_memory(arena);
    return tenon_contract_parse(out, "report_findings.json", text.ptr, text.len, err);
}

static tenon_str text_at(const tenon_json *finding, const char *key)
{
    return tenon_json_text(tenon_json_get(finding, key));
}

static const char *safe_text(tenon_arena *arena, const tenon_json *finding, const char *key)
{
    tenon_str text = text_at(finding, key);
    while (text.len > 0 && text.ptr[text.len - 1] == '\n')
        text.len -= 1 + (text.len > 1 && text.ptr[text.len - 2] == '\r');
    return review_printable_text(arena, text);
}

/* If both sides have a line's number, prefer the new file's line, unless it is only context. */
static int rank(const review_row *row)
{
    return row->extra ? 0 : row->kind == REVIEW_ROW_REMOVED ? 1 : 2;
}

static void ground_in(review_finding *finding, const review_file *file)
{
    if (!finding->grounded)
        finding->source = file;
    finding->grounded |= file->rows.count == 0 && finding->line <= 1;
    for (size_t i = 0; finding->line > 0 && i < file->rows.count; i++) {
        const review_row *row = &file->rows.items[i];
        if (row->number == finding->line && (!finding->row || rank(row) >= rank(finding->row))) {
            finding->grounded = true;
            finding->source = file;
            finding->row = row;
            finding->nearest_line = row->nearest_line;
            finding->in_context = row->extra;
        }
    }
}

static void ground(review_finding *finding, const review_diff *diff)
{
    /* A series of patches can hold one file several times. */
    for (size_t i = 0; i < diff->count; i++) {
        const review_file *file = &diff->items[i];
        if (strcmp(finding->file, file->name) == 0)
            ground_in(finding, file);
    }
}

void review_findings_read(review_findings *findings, tenon_arena *arena, const tenon_json *output,
                          const review_diff *diff)
{
    const tenon_json *list = tenon_json_get(output, "findings");
    for (size_t i = 0; i < tenon_json_count(list); i++) {
        const tenon_json *item = tenon_json_at(list, i);
        review_finding finding = {
            .severity = review_severity_named(text_at(item, "severity").ptr),
            .file = review_printable_line(arena, text_at(item, "file")),
            .line = (int)tenon_json_double_or(tenon_json_get(item, "line"), 0),
            .line_end = (int)tenon_json_double_or(tenon_json_get(item, "line_end"), 0),
            .title = review_collapse(arena, safe_text(arena, item, "title")),
            .description = safe_text(arena, item, "description"),
            .suggestion = safe_text(arena, item, "suggestion"),
            .language = review_collapse(arena, safe_text(arena, item, "language")),
            .snippet = safe_text(arena, item, "snippet"),
            .exact = item,
        };
        ground(&finding, diff);
        *REVIEW_PUSH(arena, findings) = finding;
    }
}

const char *review_findings_grounding_error(tenon_arena *arena, const review_findings *findings)
{
    tenon_buf out = TENON_BUF_INIT;
    size_t count = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const review_finding *finding = &findings->items[i];
        const char *file = strlen(finding->file) <= LONGEST_QUOTE ? finding->file : "(too long)";
        if (finding->grounded || ++count > MOST_ERRORS_LISTED)
            continue;
        if (finding->source)
            tenon_buf_printf(&out, "/findings/%zu: the diff shows no line %d of %s. ", i,
                             finding->line, file);
        else
            tenon_buf_printf(&out, "/findings/%zu: the diff has no file %s. ", i, file);
    }
    if (count > MOST_ERRORS_LISTED)
        tenon_buf_printf(&out, "So it is with %zu more. ", count - MOST_ERRORS_LISTED);
    tenon_buf_puts(&out, "Copy the path after \"File:\" and the number before \"|\".");
    const char *message = tenon_buf_finish(&out, arena).ptr;
    return count > 0 ? message : NULL;
}

review_findings review_findings_of(tenon_arena *arena, const review_findings *findings,
                                   review_severity severity)
{
    review_findings chosen = {0};
    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].severity == severity)
            *REVIEW_PUSH(arena, &chosen) = findings->items[i];
    }
    return chosen;
}

size_t review_findings_hidden_by(const review_findings *findings, review_hiding hiding)
{
    size_t count = 0;
    for (size_t i = 0; i < findings->count; i++)
        count += findings->items[i].hidden == hiding;
    return count;
}

size_t review_findings_files(const review_findings *findings)
{
    size_t count = 0;
    for (size_t i = 0; i < findings->count; i++) {
        size_t first = 0;
        while (strcmp(findings->items[first].file, findings->items[i].file) != 0)
            first++;
        count += first == i;
    }
    return count;
}

const char *review_finding_lines(tenon_arena *arena, const review_finding *finding)
{
    if (finding->line == 0)
        return "";
    return finding->line_end > finding->line
               ? tenon_arena_printf(arena, "%d-%d", finding->line, finding->line_end)
               : tenon_arena_printf(arena, "%d", finding->line);
}

const char *review_finding_describe_hidden(tenon_arena *arena, const review_finding *finding)
{
    return tenon_arena_printf(arena, "%s: [%s] %s (%s)", review_finding_location(arena, finding),
                              review_severity_names[finding->severity], finding->title,
                              review_hiding_names[finding->hidden]);
}

const char *review_finding_location(tenon_arena *arena, const review_finding *finding)
{
    const char *lines = review_finding_lines(arena, finding);
    return tenon_arena_printf(arena, "%s%s%s", finding->file, *lines ? ":" : "", lines);
}
