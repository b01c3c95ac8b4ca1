/* The schema v1 envelope. Keys may be added, but never renamed, reordered, retyped or removed. */
#include "review/report.h"

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static void put_exact(FILE *json, review_pool *pool, const review_finding *finding, const char *key)
{
    review_text text;
    text.ptr = tenon_value_text(tenon_value_find(finding->exact, review_format(pool, "/%s", key)),
                                &text.len);
    if (text.len > 0)
        fprintf(json, ",\"%s\":%s", key, review_escape(pool, TENON_ESCAPE_JSON, text));
}

static void put_finding(FILE *json, review_pool *pool, const review_finding *finding)
{
    static const char *const texts[] = {"title", "description", "suggestion", "language",
                                        "snippet"};
    fprintf(json, "{\"severity\":\"%s\"", review_severity_names[finding->severity]);
    put_exact(json, pool, finding, "file");
    fprintf(json, ",\"line\":%d", finding->line);
    if (finding->line_end != 0)
        fprintf(json, ",\"line_end\":%d", finding->line_end);
    for (size_t i = 0; i < REVIEW_COUNT(texts); i++)
        put_exact(json, pool, finding, texts[i]);
    fputs(finding->grounded ? "}" : ",\"grounded\":false}", json);
}

static void put_summary(FILE *json, review_pool *pool, const review_findings *findings)
{
    fprintf(json, "\"summary\":{\"total\":%zu,\"files\":%zu", findings->count,
            review_findings_files(findings));
    for (review_severity severity = 0; severity < REVIEW_SEVERITIES; severity++)
        fprintf(json, ",\"%s\":%zu", review_severity_names[severity],
                review_findings_of(pool, findings, severity).count);
    fputc('}', json);
}

static const char *dollars(review_pool *pool, double amount)
{
    char *text = review_format(pool, "%.10f", amount);
    size_t len = strlen(text);
    while (text[len - 1] == '0')
        len--;
    text[len - (text[len - 1] == '.')] = '\0';
    return text;
}

static void put_meta(FILE *json, review_pool *pool, const review_report *report)
{
    fprintf(json, "\"meta\":{\"provider\":%s,\"model\":%s,\"lang\":%s,",
            review_quote(pool, report->provider), review_quote(pool, report->model),
            review_quote(pool, report->language));
    fprintf(
        json,
        "\"usage\":{\"input_tokens\":%.0f,\"output_tokens\":%.0f,\"cached_input_tokens\":%.0f},",
        report->input_tokens, report->output_tokens, report->cached_input_tokens);
    fprintf(json, "\"cost_usd\":%s,\"latency_ms\":%lld,\"cached\":%s,\"timestamp\":%s,",
            dollars(pool, report->cost_usd), report->latency_ms, truth(report->cached),
            review_quote(pool, report->timestamp));
    fprintf(json, "\"status\":\"%s\",\"complete\":%s,\"degraded\":%s,\"cost_known\":%s,",
            report->status, truth(report->gaps.count == 0), truth(report->degraded),
            truth(report->cost_known));
    fprintf(json, "\"files_reviewed\":%zu,\"files_left_out\":%zu,\"parts\":%zu,\"failed_parts\":[",
            report->diff->count, report->files_left_out, report->parts);
    for (size_t i = 0; i < report->gaps.count; i++) {
        const review_gap *gap = &report->gaps.items[i];
        fprintf(json, "%s{\"part\":%s,\"status\":\"%s\",\"message\":%s}", i > 0 ? "," : "",
                review_quote(pool, gap->part), gap->status, review_quote(pool, gap->cause));
    }
    fputs("]}", json);
}

void review_write_envelope(FILE *out, review_pool *pool, const review_report *report)
{
    review_draft draft;
    FILE *json = review_draft_open(&draft);
    fprintf(json, "{\"schema\":1,\"content\":%s,\"findings\":[",
            review_escape(pool, TENON_ESCAPE_JSON, report->content));
    for (size_t i = 0; i < report->findings.count; i++) {
        fputs(i > 0 ? "," : "", json);
        put_finding(json, pool, &report->findings.items[i]);
    }
    fputs("],", json);
    put_summary(json, pool, &report->findings);
    fputc(',', json);
    put_meta(json, pool, report);
    fputc('}', json);
    review_write_indented(out, pool, &draft);
}
