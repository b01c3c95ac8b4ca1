#include "review/findings.h"

#include <strings.h>

#include "review/defaults.h"

enum {
    CACHE_SECONDS = 7 * 24 * 60 * 60,
    MOST_OBJECTIONS = 8,
    LONGEST_QUOTE = 200,
};

const char *const review_severity_names[REVIEW_SEVERITIES] = {"critical", "high", "medium", "low",
                                                              "info"};

review_severity review_severity_named(const char *name)
{
    review_severity severity = REVIEW_CRITICAL;
    while (severity < REVIEW_SEVERITIES && strcasecmp(name, review_severity_names[severity]) != 0)
        severity++;
    return severity;
}

tenon_status review_contract_new(tenon_contract **out, review_pool *pool, const char *rules,
                                 const char *language, tenon_error *err)
{
    int len = (int)strlen(rules);
    while (len > 0 && strchr(" \t\n", rules[len - 1]))
        len--;
    const char *instructions =
        review_format(pool,
                      "You review a change to a codebase, as a careful senior engineer would.\n\n"
                      "<project_rules>\n%.*s\n</project_rules>\n\n%s"
                      "Write the title, description and suggestion in this language: %s.",
                      len, rules, review_default_guide, language);
    const char *contract = review_format(
        pool,
        "{\"name\": \"report_findings\", \"version\": \"1\", \"instructions\": %s, \"schema\": %s,"
        " \"policy\": {\"repair\": 1, \"on_failure\": \"degrade\", \"cache_seconds\": %d}}",
        review_quote(pool, instructions), review_default_findings, CACHE_SECONDS);
    return tenon_contract_parse(out, "report_findings.json", contract, strlen(contract), err);
}

static review_text text_at(const tenon_value *finding, const char *pointer)
{
    size_t len;
    const char *text = tenon_value_text(tenon_value_find(finding, pointer), &len);
    return (review_text){text ? text : "", len};
}

static const char *safe_text(review_pool *pool, const tenon_value *finding, const char *pointer)
{
    review_text text = text_at(finding, pointer);
    while (text.len > 0 && text.ptr[text.len - 1] == '\n')
        text.len -= 1 + (text.len > 1 && text.ptr[text.len - 2] == '\r');
    return review_escape(pool, TENON_ESCAPE_TEXT, text);
}

static void ground_in(review_finding *finding, const review_file *file)
{
    if (!finding->grounded)
        finding->source = file;
    finding->grounded |= file->rows.count == 0 && finding->line <= 1;
    for (size_t i = 0; finding->line > 0 && i < file->rows.count; i++) {
        const review_row *row = &file->rows.items[i];
        /* A number that both sides have is taken as the new file's. */
        if (row->number == finding->line &&
            (!finding->grounded || row->kind != REVIEW_ROW_REMOVED)) {
            finding->grounded = true;
            finding->place = row->place;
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

void review_findings_read(review_findings *findings, review_pool *pool, const tenon_value *output,
                          const review_diff *diff)
{
    const tenon_value *list = tenon_value_find(output, "/findings");
    for (size_t i = 0; i < tenon_value_count(list); i++) {
        const tenon_value *item = tenon_value_at(list, i);
        review_finding finding = {
            .severity = review_severity_named(text_at(item, "/severity").ptr),
            .file = review_escape(pool, TENON_ESCAPE_LINE, text_at(item, "/file")),
            .line = (int)tenon_value_number(tenon_value_find(item, "/line"), 0),
            .line_end = (int)tenon_value_number(tenon_value_find(item, "/line_end"), 0),
            .title = review_collapse(pool, safe_text(pool, item, "/title")),
            .description = safe_text(pool, item, "/description"),
            .suggestion = safe_text(pool, item, "/suggestion"),
            .language = review_collapse(pool, safe_text(pool, item, "/language")),
            .snippet = safe_text(pool, item, "/snippet"),
            .exact = item,
        };
        ground(&finding, diff);
        *REVIEW_PUSH(pool, findings) = finding;
    }
}

const char *review_findings_objection(review_pool *pool, const review_findings *findings)
{
    review_draft draft;
    FILE *out = review_draft_open(&draft);
    size_t count = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const review_finding *finding = &findings->items[i];
        const char *file = strlen(finding->file) <= LONGEST_QUOTE ? finding->file : "(too long)";
        if (finding->grounded || ++count > MOST_OBJECTIONS)
            continue;
        if (finding->source)
            fprintf(out, "/findings/%zu: the diff shows no line %d of %s. ", i, finding->line,
                    file);
        else
            fprintf(out, "/findings/%zu: the diff has no file %s. ", i, file);
    }
    if (count > MOST_OBJECTIONS)
        fprintf(out, "So it is with %zu more. ", count - MOST_OBJECTIONS);
    fputs("Copy the path after \"File:\" and the number before \"|\".", out);
    const char *objection = review_draft_close(&draft, pool);
    return count > 0 ? objection : NULL;
}

review_findings review_findings_of(review_pool *pool, const review_findings *findings,
                                   review_severity severity)
{
    review_findings chosen = {0};
    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].severity == severity)
            *REVIEW_PUSH(pool, &chosen) = findings->items[i];
    }
    return chosen;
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

const char *review_finding_lines(review_pool *pool, const review_finding *finding)
{
    if (finding->line == 0)
        return "";
    return finding->line_end > finding->line
               ? review_format(pool, "%d-%d", finding->line, finding->line_end)
               : review_format(pool, "%d", finding->line);
}

const char *review_finding_location(review_pool *pool, const review_finding *finding)
{
    const char *lines = review_finding_lines(pool, finding);
    return review_format(pool, "%s%s%s", finding->file, *lines ? ":" : "", lines);
}
