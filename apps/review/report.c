#include "review/report.h"

#include <time.h>

static const char *text_at(const tenon_value *value, const char *pointer)
{
    return review_text_of(tenon_value_text(tenon_value_find(value, pointer), NULL)).ptr;
}

static double number_at(const tenon_value *value, const char *pointer, double absent)
{
    return tenon_value_number(tenon_value_find(value, pointer), absent);
}

static bool is_cached(const review_call *call)
{
    return tenon_value_is_true(tenon_value_find(call->result, "/cached"));
}

static void add_spending(review_report *report, const tenon_value *spent)
{
    double cost = number_at(spent, "/cost_usd", -1);
    report->input_tokens += number_at(spent, "/usage/input_tokens", 0);
    report->output_tokens += number_at(spent, "/usage/output_tokens", 0);
    report->cached_input_tokens += number_at(spent, "/usage/cached_input_tokens", 0);
    report->cost_known &= cost >= 0;
    report->cost_usd += cost > 0 ? cost : 0;
}

static void add_warnings(review_report *report, review_pool *pool, const tenon_value *warnings)
{
    for (size_t i = 0; i < tenon_value_count(warnings); i++) {
        const tenon_value *warning = tenon_value_at(warnings, i);
        const char *message = text_at(warning, "/message");
        /* The findings themselves carry what the grounding rule has to say. */
        bool known = strcmp(text_at(warning, "/code"), "semantic_rule_failed") == 0;
        for (size_t seen = 0; !known && seen < report->warnings.count; seen++)
            known = strcmp(report->warnings.items[seen], message) == 0;
        if (!known)
            *REVIEW_PUSH(pool, &report->warnings) = message;
    }
}

static void add_gap(review_report *report, review_pool *pool, const review_call *call,
                    FILE *content)
{
    const tenon_value *result = call->result;
    const char *path = text_at(result, "/errors/0/path");
    review_gap gap = {
        .part = review_part_name(pool, call->diff, call->part),
        .status = text_at(result, "/status"),
        .cause =
            review_format(pool, "%s%s%s [%s]", path, *path ? ": " : "",
                          text_at(result, "/errors/0/message"), text_at(result, "/errors/0/code")),
        /* The library also degrades a reply that was cut short, which here is a failure. */
        .degraded = call->outcome == TENON_OUTCOME_INVALID &&
                    tenon_value_is_true(tenon_value_find(result, "/degraded")),
    };
    *REVIEW_PUSH(pool, &report->gaps) = gap;
    report->failed |= !gap.degraded;
    if (!gap.degraded)
        return;
    size_t len;
    const char *text = tenon_value_text(tenon_value_find(result, "/first_text"), &len);
    fputs(report->degraded ? "\n\n" : "", content);
    fwrite(text ? text : "", 1, len, content);
    report->degraded = true;
    report->newly_degraded |= !is_cached(call);
}

static void start_report(review_report *report, review_pool *pool, const char *model)
{
    const char *slash = model ? strchr(model, '/') : NULL;
    char stamp[sizeof "2000-01-01T00:00:00Z"] = "";
    time_t now = time(NULL);
    struct tm utc;
    if (gmtime_r(&now, &utc))
        strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", &utc);
    report->timestamp = review_format(pool, "%s", stamp);
    report->provider = slash ? review_format(pool, "%.*s", (int)(slash - model), model) : "";
    report->model = slash ? slash + 1 : "";
    report->status = "ok";
    report->cost_known = true;
}

void review_report_gather(review_report *report, review_pool *pool, const review_calls *calls,
                          const char *model)
{
    review_draft draft;
    FILE *content = review_draft_open(&draft);
    start_report(report, pool, model);
    report->cached = calls->first != NULL;
    for (const review_call *call = calls->first; call; call = call->next)
        report->cached &= is_cached(call);
    for (const review_call *call = calls->first; call; call = call->next) {
        const tenon_value *result = call->result;
        const tenon_value *entry = tenon_value_find(result, "/cache_entry");
        if (report->parts++ == 0) {
            report->provider = text_at(result, "/provider");
            report->model = text_at(result, "/model");
            report->timestamp = report->cached ? text_at(entry, "/created") : report->timestamp;
        }
        if (call->outcome > report->outcome) {
            report->outcome = call->outcome;
            report->status = text_at(result, "/status");
        }
        add_spending(report, report->cached ? entry : result);
        add_warnings(report, pool, tenon_value_find(result, "/warnings"));
        review_findings_read(&report->findings, pool, tenon_value_find(result, "/parsed_output"),
                             call->diff);
        if (call->outcome != TENON_OUTCOME_OK)
            add_gap(report, pool, call, content);
    }
    report->latency_ms = report->cached ? 0 : calls->latency_ms;
    report->content.ptr = review_draft_close(&draft, pool);
    report->content.len = draft.len;
}

const char *review_report_caveat(review_pool *pool, const review_report *report)
{
    if (report->gaps.count == 0)
        return NULL;
    if (report->parts > 1)
        return review_format(pool,
                             "The review is incomplete: %zu of %zu parts gave no valid answer.",
                             report->gaps.count, report->parts);
    return report->failed ? "The review is incomplete: no valid answer came."
                          : "The model's reply is not a valid list of findings.";
}

const char *review_gap_describe(review_pool *pool, const review_gap *gap)
{
    const char *line = review_format(pool, "%s: %s: %s", gap->part, gap->status, gap->cause);
    return review_escape(pool, TENON_ESCAPE_LINE, review_text_of(line));
}

const char *review_report_latency(review_pool *pool, const review_report *report)
{
    return report->latency_ms < 1000
               ? review_format(pool, "%lldms", report->latency_ms)
               : review_format(pool, "%.2fs", (double)report->latency_ms / 1000);
}

const char *review_badge(review_severity severity)
{
    static const char *const badges[REVIEW_SEVERITIES] = {"💥 CRITICAL", "🚨 HIGH", "⚡ MEDIUM",
                                                          "📌 LOW", "💡 INFO"};
    return badges[severity];
}

void review_write_indented(FILE *out, review_pool *pool, review_draft *json)
{
    const char *compact = review_draft_close(json, pool);
    tenon_value *value;
    char *text;
    review_must(tenon_value_parse(&value, compact, json->len, NULL) == TENON_OK);
    review_must(tenon_value_json(&text, value, true, NULL) == TENON_OK);
    fprintf(out, "%s\n", text);
    tenon_text_free(text);
    tenon_value_free(value);
}
