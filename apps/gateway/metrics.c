#include "gateway/metrics.h"
#include "base/memory.h"

#include <stdlib.h>

#include "gateway/shared.h"

typedef enum family {
    RESPONSES,
    REQUESTS,
    REJECTIONS,
    CALLS,
    DOUBTS,
    REPAIRS,
    CACHE_HITS,
    QUEUED,
    TOKENS,
    COST,
    DURATION,
    FAMILIES,
} family;

enum {
    SLOTS = 1024,
    LABELS = 5,
};

/* The first label of each is the tenant. */
static const struct {
    const char *name;
    const char *help;
    const char *labels[LABELS];
} families[FAMILIES] = {
    [RESPONSES] = {"tenon_http_responses_total", "HTTP responses.", {"tenant", "code"}},
    [REQUESTS] = {"tenon_requests_total",
                  "Requests for an answer, by outcome.",
                  {"tenant", "contract", "status"}},
    [REJECTIONS] = {"tenon_rejections_total",
                    "Requests refused before any model was asked.",
                    {"tenant", "contract", "error"}},
    [CALLS] = {"tenon_calls_total",
               "Calls to models, with retries, repairs and fallbacks.",
               {"tenant", "contract", "provider", "model", "status"}},
    [DOUBTS] = {"tenon_doubts_total",
                "Well-formed answers that were turned down as doubtful.",
                {"tenant", "contract", "provider", "model", "reason"}},
    [REPAIRS] = {"tenon_repairs_total", "Repair turns.", {"tenant", "contract"}},
    [CACHE_HITS] = {"tenon_cache_hits_total", "Answers from the cache.", {"tenant", "contract"}},
    [QUEUED] = {"tenon_queued_cases_total", "Cases sent to human review.", {"tenant", "contract"}},
    [TOKENS] = {"tenon_tokens_total",
                "Tokens that providers reported.",
                {"tenant", "contract", "direction"}},
    [COST] = {"tenon_cost_usd_total",
              "Cost of the calls whose price is known.",
              {"tenant", "contract"}},
    [DURATION] = {"tenon_request_duration_seconds", "Time to a result.", {"tenant", "contract"}},
};

static const double bounds[] = {0.01, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300};

typedef struct series {
    struct series *next_in_slot;
    struct series *next_in_family;
    family family;
    const char *labels[LABELS];
    double sum;
    uint64_t counts[TENON_COUNT(bounds) + 1]; /* of a histogram's buckets */
} series;

struct gw_metrics {
    pthread_mutex_t lock;
    tenon_arena arena;
    series *slots[SLOTS];
    series *lists[FAMILIES];
};

gw_metrics *gw_metrics_new(void)
{
    gw_metrics *metrics = calloc(1, sizeof *metrics);
    if (metrics)
        pthread_mutex_init(&metrics->lock, NULL);
    return metrics;
}

void gw_metrics_free(gw_metrics *metrics)
{
    if (!metrics)
        return;
    pthread_mutex_destroy(&metrics->lock);
    tenon_arena_release(&metrics->arena);
    free(metrics);
}

static bool has_labels(const series *found, const char *const *labels)
{
    for (size_t i = 0; i < LABELS && labels[i]; i++) {
        if (strcmp(found->labels[i], labels[i]) != 0)
            return false;
    }
    return true;
}

static series *new_series(gw_metrics *metrics, series **slot, family kind,
                          const char *const *labels)
{
    series *made = tenon_arena_alloc(&metrics->arena, sizeof *made);
    if (!made)
        return NULL;
    *made = (series){.next_in_slot = *slot, .next_in_family = metrics->lists[kind], .family = kind};
    for (size_t i = 0; i < LABELS && labels[i]; i++)
        made->labels[i] = tenon_arena_strdup(&metrics->arena, labels[i]);
    return *slot = metrics->lists[kind] = made;
}

static series *series_of(gw_metrics *metrics, family kind, const char *const *labels)
{
    uint64_t hash = tenon_hash_bytes(tenon_str_of(labels[0])) * 31 +
                    tenon_hash_bytes(tenon_str_of(labels[1])) + kind;
    series **slot = &metrics->slots[hash % SLOTS];
    series *found = *slot;
    while (found && !(found->family == kind && has_labels(found, labels)))
        found = found->next_in_slot;
    if (found)
        return found;
    /* A series outlives the request that first counts it, so it is not charged to that request. */
    tenon_memory_account *previous = tenon_memory_enter(NULL);
    found = new_series(metrics, slot, kind, labels);
    tenon_memory_leave(previous);
    return found;
}

#define ADD(metrics, kind, amount, ...)                                                            \
    add((metrics), (kind), (double)(amount), (const char *const[LABELS]){__VA_ARGS__})

static void add(gw_metrics *metrics, family kind, double amount, const char *const *labels)
{
    series *found = amount > 0 || kind == DURATION ? series_of(metrics, kind, labels) : NULL;
    size_t bucket = 0;
    if (!found)
        return;
    while (bucket < TENON_COUNT(bounds) && amount > bounds[bucket])
        bucket++;
    found->sum += amount;
    found->counts[bucket]++;
}

void gw_metrics_count_response(gw_metrics *metrics, const char *tenant, int status)
{
    const char code[] = {(char)('0' + status / 100), (char)('0' + status / 10 % 10),
                         (char)('0' + status % 10), '\0'};
    pthread_mutex_lock(&metrics->lock);
    ADD(metrics, RESPONSES, 1, tenant, code);
    pthread_mutex_unlock(&metrics->lock);
}

static void count_result(gw_metrics *metrics, gw_labels of, const tenon_result *result)
{
    tenon_totals totals = tenon_result_totals(result);
    for (size_t i = 0; i < result->attempts.count; i++) {
        const tenon_attempt *call = &result->attempts.items[i];
        ADD(metrics, CALLS, 1, of.tenant, of.contract, call->provider,
            *of.contract ? call->model : "", tenon_outcome_name(call->outcome));
        if (call->doubt)
            ADD(metrics, DOUBTS, 1, of.tenant, of.contract, call->provider,
                *of.contract ? call->model : "", call->doubt);
    }
    ADD(metrics, REPAIRS, result->cached ? 0 : result->repair_count, of.tenant, of.contract);
    ADD(metrics, CACHE_HITS, result->cached, of.tenant, of.contract);
    ADD(metrics, QUEUED, result->review_id != NULL, of.tenant, of.contract);
    ADD(metrics, TOKENS, totals.usage.input_tokens, of.tenant, of.contract, "input");
    ADD(metrics, TOKENS, totals.usage.output_tokens, of.tenant, of.contract, "output");
    ADD(metrics, COST, totals.cost_usd, of.tenant, of.contract);
    ADD(metrics, DURATION, (double)result->latency_ms / 1000, of.tenant, of.contract);
}

void gw_metrics_count_request(gw_metrics *metrics, gw_labels labels, const tenon_result *result)
{
    pthread_mutex_lock(&metrics->lock);
    ADD(metrics, REQUESTS, 1, labels.tenant, labels.contract,
        result ? tenon_outcome_name(result->answer->outcome) : "cancelled");
    if (result)
        count_result(metrics, labels, result);
    pthread_mutex_unlock(&metrics->lock);
}

void gw_metrics_count_rejection(gw_metrics *metrics, gw_labels labels, const char *code)
{
    pthread_mutex_lock(&metrics->lock);
    ADD(metrics, REQUESTS, 1, labels.tenant, labels.contract, TENON_REJECTED);
    ADD(metrics, REJECTIONS, 1, labels.tenant, labels.contract, code);
    pthread_mutex_unlock(&metrics->lock);
}

static void write_head(tenon_buf *out, const char *name, const char *help, const char *other_type)
{
    bool counts = tenon_str_ends_with(tenon_str_of(name), "_total");
    tenon_buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                     counts ? "counter" : other_type);
}

static void write_label_value(tenon_buf *out, const char *value)
{
    for (const char *at = value; *at; at++) {
        if (strchr("\\\"\n", *at))
            tenon_buf_putc(out, '\\');
        tenon_buf_putc(out, (char)(*at == '\n' ? 'n' : *at));
    }
}

/* The brace is left open, for a bucket's bound. */
static void write_name(tenon_buf *out, const series *shown, const char *suffix)
{
    tenon_buf_printf(out, "%s%s", families[shown->family].name, suffix);
    for (size_t i = 0; i < LABELS && shown->labels[i]; i++) {
        tenon_buf_printf(out, "%c%s=\"", i == 0 ? '{' : ',', families[shown->family].labels[i]);
        write_label_value(out, shown->labels[i]);
        tenon_buf_putc(out, '"');
    }
}

static void write_buckets(tenon_buf *out, const series *shown)
{
    unsigned long long count = 0;
    for (size_t i = 0; i <= TENON_COUNT(bounds); i++) {
        count += shown->counts[i];
        write_name(out, shown, "_bucket");
        if (i < TENON_COUNT(bounds))
            tenon_buf_printf(out, ",le=\"%g\"} %llu\n", bounds[i], count);
        else
            tenon_buf_printf(out, ",le=\"+Inf\"} %llu\n", count);
    }
    write_name(out, shown, "_count");
    tenon_buf_printf(out, "} %llu\n", count);
}

static bool is_visible(const series *shown, const gw_caller *caller)
{
    const char *tenant = gw_caller_view(caller);
    const char *second = families[shown->family].labels[1];
    bool has_contract = second && strcmp(second, "contract") == 0;
    bool is_rejection =
        shown->family == REJECTIONS ||
        (shown->family == REQUESTS && strcmp(shown->labels[2], TENON_REJECTED) == 0);
    if (is_rejection && !*shown->labels[1])
        has_contract = false; /* it was refused before its contract was known */
    return !tenant || (strcmp(shown->labels[0], tenant) == 0 &&
                       (!has_contract || gw_caller_may_see_series(caller, shown->labels[1])));
}

void gw_metrics_write(tenon_buf *out, gw_metrics *metrics, const gw_caller *caller)
{
    pthread_mutex_lock(&metrics->lock);
    for (family kind = 0; kind < FAMILIES; kind++) {
        write_head(out, families[kind].name, families[kind].help, "histogram");
        for (const series *shown = metrics->lists[kind]; shown; shown = shown->next_in_family) {
            if (!is_visible(shown, caller))
                continue;
            if (kind == DURATION)
                write_buckets(out, shown);
            write_name(out, shown, kind == DURATION ? "_sum" : "");
            tenon_buf_printf(out, "} %.15g\n", shown->sum);
        }
    }
    pthread_mutex_unlock(&metrics->lock);
}

void gw_metrics_write_head(tenon_buf *out, const char *name, const char *help)
{
    write_head(out, name, help, "gauge");
}

void gw_metrics_write_labelled(tenon_buf *out, const char *name, const char *label,
                               const char *text, size_t value)
{
    tenon_buf_printf(out, "%s{%s=\"", name, label);
    write_label_value(out, text);
    tenon_buf_printf(out, "\"} %zu\n", value);
}

void gw_metrics_write_of_model(tenon_buf *out, const char *name, const char *contract,
                               const char *model, size_t value)
{
    tenon_buf_printf(out, "%s{contract=\"", name);
    write_label_value(out, contract);
    tenon_buf_puts(out, "\",model=\"");
    write_label_value(out, model);
    tenon_buf_printf(out, "\"} %zu\n", value);
}

void gw_metrics_write_one(tenon_buf *out, const char *name, const char *help, size_t value)
{
    write_head(out, name, help, "gauge");
    tenon_buf_printf(out, "%s %zu\n", name, value);
}
