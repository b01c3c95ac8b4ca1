#include "review/report.h"

#include <time.h>

#include "json/builder.h"
#include "json/pointer.h"
#include "json/writer.h"

static const char *text_at(const tenon_json *value, const char *pointer)
{
    return tenon_json_text(tenon_json_pointer_resolve(value, tenon_str_of(pointer))).ptr;
}

static double number_at(const tenon_json *value, const char *pointer, double absent)
{
    return tenon_json_double_or(tenon_json_pointer_resolve(value, tenon_str_of(pointer)), absent);
}

static bool is_cached(const review_call *call)
{
    return tenon_json_is_true(tenon_json_get(call->result, "cached"));
}

static void add_usage(review_report *report, const tenon_json *spent)
{
    double cost = number_at(spent, "/cost_usd", -1);
    report->input_tokens += number_at(spent, "/usage/input_tokens", 0);
    report->output_tokens += number_at(spent, "/usage/output_tokens", 0);
    report->cached_input_tokens += number_at(spent, "/usage/cached_input_tokens", 0);
    report->cost_known &= cost >= 0;
    report->cost_usd += cost > 0 ? cost : 0;
}

static void add_warnings(review_report *report, tenon_arena *arena, const tenon_json *warnings)
{
    for (size_t i = 0; i < tenon_json_count(warnings); i++) {
        const tenon_json *warning = tenon_json_at(warnings, i);
        const char *message = text_at(warning, "/message");
        /* Skip the grounding rule's warning, since each such finding is marked already. */
        bool known = strcmp(text_at(warning, "/code"), "semantic_rule_failed") == 0;
        for (size_t seen = 0; !known && seen < report->warnings.count; seen++)
            known = strcmp(report->warnings.items[seen], message) == 0;
        if (!known)
            *REVIEW_PUSH(arena, &report->warnings) = message;
    }
}

static void add_failed_part(review_report *report, tenon_arena *arena, const review_call *call,
                            tenon_buf *content)
{
    const tenon_json *result = call->result;
    const char *path = text_at(result, "/errors/0/path");
    review_failed_part failed = {
        .part = review_part_name(arena, call->diff, call->part),
        .status = text_at(result, "/status"),
        .cause = tenon_arena_printf(arena, "%s%s%s [%s]", path, *path ? ": " : "",
                                    text_at(result, "/errors/0/message"),
                                    text_at(result, "/errors/0/code")),
        /* The library also degrades a reply that was cut short, which here is a failure. */
        .degraded = call->outcome == TENON_OUTCOME_INVALID &&
                    tenon_json_is_true(tenon_json_get(result, "degraded")),
    };
    *REVIEW_PUSH(arena, &report->failed_parts) = failed;
    report->failed |= !failed.degraded;
    if (!failed.degraded)
        return;
    tenon_buf_puts(content, report->degraded ? "\n\n" : "");
    tenon_buf_add(content, tenon_json_text(tenon_json_get(result, "first_text")));
    report->degraded = true;
    report->newly_degraded |= !is_cached(call);
}

static void add_unpaid_part(review_report *report, tenon_arena *arena, const review_call *call)
{
    static const char status[] = "over_budget";
    *REVIEW_PUSH(arena, &report->failed_parts) =
        (review_failed_part){.part = review_part_name(arena, call->diff, call->part),
                             .status = status,
                             .cause = "not sent, as it would take the review past --max-cost"};
    report->failed = true;
    report->status = report->outcome == TENON_OUTCOME_OK ? status : report->status;
}

static void add_salvaged(review_report *report, tenon_arena *arena, const review_call *call)
{
    size_t before = report->findings.count;
    tenon_json output = TENON_OBJECT(arena, {"findings", call->salvage.findings});
    review_findings_read(&report->findings, arena, &output, call->diff);
    for (size_t i = before; i < report->findings.count; i++)
        report->salvaged = report->findings.items[i].salvaged = true;
    report->unreadable |= call->salvage.unreadable;
}

static void start_report(review_report *report, tenon_arena *arena, const char *model)
{
    const char *slash = model ? strchr(model, '/') : NULL;
    char stamp[sizeof "2000-01-01T00:00:00Z"] = "";
    time_t now = time(NULL);
    struct tm utc;
    if (gmtime_r(&now, &utc))
        strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", &utc);
    report->timestamp = tenon_arena_printf(arena, "%s", stamp);
    report->provider = slash ? tenon_arena_printf(arena, "%.*s", (int)(slash - model), model) : "";
    report->model = slash ? slash + 1 : "";
    report->status = "ok";
    report->cost_known = true;
}

void review_report_gather(review_report *report, tenon_arena *arena, const review_calls *calls,
                          const char *model)
{
    tenon_buf content = TENON_BUF_INIT;
    start_report(report, arena, model);
    report->cached = calls->first && tenon_json_count(&calls->cut_results) == 0;
    for (size_t i = 0; i < tenon_json_count(&calls->cut_results); i++)
        add_usage(report, tenon_json_at(&calls->cut_results, i));
    for (const review_call *call = calls->first; call; call = call->next)
        report->cached &= is_cached(call);
    for (const review_call *call = calls->first; call; call = call->next) {
        const tenon_json *result = call->result;
        const tenon_json *entry = tenon_json_get(result, "cache_entry");
        report->parts++;
        if (!result) {
            add_unpaid_part(report, arena, call);
            continue;
        }
        if (call == calls->first) {
            report->provider = text_at(result, "/provider");
            report->model = text_at(result, "/model");
            report->timestamp = report->cached ? text_at(entry, "/created") : report->timestamp;
        }
        if (call->outcome > report->outcome) {
            report->outcome = call->outcome;
            report->status = text_at(result, "/status");
        }
        add_usage(report, report->cached ? entry : result);
        add_warnings(report, arena, tenon_json_get(result, "warnings"));
        review_findings_read(&report->findings, arena, tenon_json_get(result, "parsed_output"),
                             call->diff);
        add_salvaged(report, arena, call);
        if (call->outcome != TENON_OUTCOME_OK)
            add_failed_part(report, arena, call, &content);
    }
    report->latency_ms = report->cached ? 0 : calls->latency_ms;
    report->content = tenon_buf_finish(&content, arena);
}

const char *review_report_incomplete_note(tenon_arena *arena, const review_report *report)
{
    if (report->failed_parts.count == 0)
        return NULL;
    if (report->stopped)
        return "Nothing was reviewed.";
    if (report->parts > 1)
        return tenon_arena_printf(
            arena, "The review is incomplete: %zu of %zu parts gave no valid answer.",
            report->failed_parts.count, report->parts);
    if (report->salvaged)
        return "The review is incomplete: only some findings of the reply are valid.";
    return report->failed ? "The review is incomplete: no valid answer came."
                          : "The model's reply is not a valid list of findings.";
}

const char *review_failed_part_describe(tenon_arena *arena, const review_failed_part *failed)
{
    const char *line =
        tenon_arena_printf(arena, "%s: %s: %s", failed->part, failed->status, failed->cause);
    return review_printable_line(arena, tenon_str_of(line));
}

static bool is_same_failure(const review_failed_part *a, const review_failed_part *b)
{
    return strcmp(a->status, b->status) == 0 && strcmp(a->cause, b->cause) == 0;
}

review_lines review_report_failures(tenon_arena *arena, const review_report *report)
{
    const review_failed_part *all = report->failed_parts.items;
    review_lines lines = {0};
    for (size_t i = 0; i < report->failed_parts.count; i++) {
        size_t first = 0;
        size_t others = 0;
        while (!is_same_failure(&all[first], &all[i]))
            first++;
        if (first < i)
            continue;
        for (size_t later = i + 1; later < report->failed_parts.count; later++)
            others += is_same_failure(&all[later], &all[i]);
        review_failed_part failed = all[i];
        if (others > 0)
            failed.part = tenon_arena_printf(arena, "%s, and %zu more part%s", failed.part, others,
                                             tenon_plural(others));
        *REVIEW_PUSH(arena, &lines) = review_failed_part_describe(arena, &failed);
    }
    return lines;
}

review_lines review_report_notes(tenon_arena *arena, const review_report *report)
{
    review_lines lines = {0};
    const char *counts = "";
    for (review_hiding hiding = REVIEW_BASELINED; hiding < REVIEW_HIDINGS; hiding++) {
        size_t count = review_findings_hidden_by(&report->hidden, hiding);
        if (count > 0)
            counts = tenon_arena_printf(arena, "%s%s%zu %s", counts, *counts ? ", " : "", count,
                                        review_hiding_names[hiding]);
    }
    if (*counts)
        *REVIEW_PUSH(arena, &lines) =
            tenon_arena_printf(arena, "%zu hidden finding%s: %s.", report->hidden.count,
                               tenon_plural(report->hidden.count), counts);
    for (size_t i = 0; i < report->new_markers.count; i++) {
        const review_marker *marker = &report->new_markers.items[i];
        *REVIEW_PUSH(arena, &lines) = tenon_arena_printf(
            arena, "%s:%d: the change adds a marker, which counts %s --trust-markers: %s",
            marker->file->name, marker->row->number,
            report->trusts_new_markers ? "under" : "only with", marker->reason);
    }
    return lines;
}

const char *review_report_latency(tenon_arena *arena, const review_report *report)
{
    return report->latency_ms < 1000
               ? tenon_arena_printf(arena, "%lldms", report->latency_ms)
               : tenon_arena_printf(arena, "%.2fs", (double)report->latency_ms / 1000);
}

const char *review_badge(review_severity severity)
{
    static const char *const badges[REVIEW_SEVERITIES] = {"💥 CRITICAL", "🚨 HIGH", "⚡ MEDIUM",
                                                          "📌 LOW", "💡 INFO"};
    return badges[severity];
}

void review_write_json(FILE *out, tenon_arena *arena, const tenon_json *document)
{
    tenon_buf text = TENON_BUF_INIT;
    tenon_json_write_pretty(&text, document);
    tenon_str whole = tenon_buf_finish(&text, arena);
    review_check_memory(arena);
    fprintf(out, "%s\n", whole.ptr);
}
