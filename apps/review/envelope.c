/* The schema v1 envelope. Keys may be added, but never renamed, reordered, retyped or removed. */
#include "review/report.h"
#include "json/builder.h"
#include "json/number.h"

enum {
    COST_DECIMALS = 10
};

/* The text as the model wrote it. An empty one gives null, which leaves its key out. */
static tenon_json exact_text(const review_finding *finding, const char *key)
{
    const tenon_json *text = tenon_json_get(finding->exact, key);
    return tenon_json_text(text).len > 0 ? *text : tenon_json_null();
}

static tenon_json finding_json(tenon_arena *arena, const review_finding *finding)
{
    static const char *const texts[] = {"title", "description", "suggestion", "language",
                                        "snippet"};
    tenon_json json = TENON_OBJECT(
        arena, {"severity", tenon_json_literal(review_severity_names[finding->severity])},
        {"file", exact_text(finding, "file")}, {"line", tenon_json_integer(arena, finding->line)});
    if (finding->line_end != 0)
        tenon_json_set(arena, &json, "line_end", tenon_json_integer(arena, finding->line_end));
    for (size_t i = 0; i < TENON_COUNT(texts); i++)
        tenon_json_put_unless_null(arena, &json, texts[i], exact_text(finding, texts[i]));
    if (!finding->grounded)
        tenon_json_set(arena, &json, "grounded", tenon_json_boolean(false));
    if (finding->in_context)
        tenon_json_set(arena, &json, "in_context", tenon_json_boolean(true));
    if (finding->salvaged)
        tenon_json_set(arena, &json, "incomplete", tenon_json_boolean(true));
    return json;
}

static tenon_json summary_json(tenon_arena *arena, const review_findings *findings)
{
    tenon_json summary =
        TENON_OBJECT(arena, {"total", tenon_json_size(arena, findings->count)},
                     {"files", tenon_json_size(arena, review_findings_files(findings))});
    for (review_severity severity = 0; severity < REVIEW_SEVERITIES; severity++)
        tenon_json_set(arena, &summary, review_severity_names[severity],
                       tenon_json_size(arena, review_findings_of(arena, findings, severity).count));
    return summary;
}

/* The keys that are left out when they have nothing to say. */
static void add_extras(tenon_json *meta, tenon_arena *arena, const review_report *report)
{
    static const char *const keys[REVIEW_HIDINGS] = {
        [REVIEW_BASELINED] = "baselined",
        [REVIEW_SUPPRESSED] = "suppressed",
        [REVIEW_BELOW_MIN_SEVERITY] = "below_min_severity",
    };
    tenon_json markers = tenon_json_array();
    tenon_json secrets = tenon_json_array();
    for (review_hiding hiding = REVIEW_BASELINED; hiding < REVIEW_HIDINGS; hiding++) {
        size_t count = review_findings_hidden_by(&report->hidden, hiding);
        if (count > 0)
            tenon_json_set(arena, meta, keys[hiding], tenon_json_size(arena, count));
    }
    for (size_t i = 0; i < report->new_markers.count; i++) {
        const review_marker *marker = &report->new_markers.items[i];
        tenon_json_append(
            arena, &markers,
            TENON_OBJECT(arena, {"file", tenon_json_literal(marker->file->name)},
                         {"line", tenon_json_integer(arena, marker->row->number)},
                         {"reason", tenon_json_literal(marker->reason)},
                         {"trusted", tenon_json_boolean(report->trusts_new_markers)}));
    }
    for (size_t i = 0; i < report->secrets.count; i++)
        tenon_json_append(arena, &secrets, tenon_json_literal(report->secrets.items[i].message));
    if (markers.len > 0)
        tenon_json_set(arena, meta, "new_markers", markers);
    if (secrets.len > 0)
        tenon_json_set(arena, meta, "secrets", secrets);
}

static tenon_json meta_json(tenon_arena *arena, const review_report *report)
{
    tenon_json failures = tenon_json_array();
    for (size_t i = 0; i < report->failed_parts.count; i++) {
        const review_failed_part *failed = &report->failed_parts.items[i];
        tenon_json_append(arena, &failures,
                          TENON_OBJECT(arena, {"part", tenon_json_literal(failed->part)},
                                       {"status", tenon_json_literal(failed->status)},
                                       {"message", tenon_json_literal(failed->cause)}));
    }
    tenon_json usage = TENON_OBJECT(
        arena, {"input_tokens", tenon_json_decimal(arena, report->input_tokens, 0)},
        {"output_tokens", tenon_json_decimal(arena, report->output_tokens, 0)},
        {"cached_input_tokens", tenon_json_decimal(arena, report->cached_input_tokens, 0)});
    return TENON_OBJECT(arena, {"provider", tenon_json_literal(report->provider)},
                        {"model", tenon_json_literal(report->model)},
                        {"lang", tenon_json_literal(report->language)}, {"usage", usage},
                        {"cost_usd", tenon_json_decimal(arena, report->cost_usd, COST_DECIMALS)},
                        {"latency_ms", tenon_json_integer(arena, report->latency_ms)},
                        {"cached", tenon_json_boolean(report->cached)},
                        {"timestamp", tenon_json_literal(report->timestamp)},
                        {"status", tenon_json_literal(report->status)},
                        {"complete", tenon_json_boolean(report->failed_parts.count == 0)},
                        {"degraded", tenon_json_boolean(report->degraded)},
                        {"cost_known", tenon_json_boolean(report->cost_known)},
                        {"files_reviewed", tenon_json_size(arena, report->diff->count)},
                        {"files_left_out", tenon_json_size(arena, report->files_left_out)},
                        {"parts", tenon_json_size(arena, report->parts)},
                        {"failed_parts", failures});
}

void review_write_envelope(FILE *out, tenon_arena *arena, const review_report *report)
{
    tenon_json findings = tenon_json_array();
    for (size_t i = 0; i < report->findings.count; i++)
        tenon_json_append(arena, &findings, finding_json(arena, &report->findings.items[i]));
    tenon_json meta = meta_json(arena, report);
    add_extras(&meta, arena, report);
    tenon_json envelope =
        TENON_OBJECT(arena, {"schema", tenon_json_integer(arena, 1)},
                     {"content", tenon_json_string(arena, report->content)}, {"findings", findings},
                     {"summary", summary_json(arena, &report->findings)}, {"meta", meta});
    review_write_json(out, arena, &envelope);
}
