#include "report/report.h"

#include <stdlib.h>

#include "report/comparisons.h"
#include "report/name_set.h"
#include "report/traffic.h"
#include "store/api_keys.h"
#include "store/matrix.h"
#include "store/table.h"
#include "json/builder.h"

enum {
    FIELDS_SHOWN = 10
};

static int descending(int64_t a, int64_t b)
{
    return (a < b) - (a > b);
}

static void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 0)
        qsort(items, count, size, compare);
}

static bool is_lower_bound(const tenon_tally *tally)
{
    return tally->unpriced + tally->cancelled > 0;
}

/* A bound of zero would only mislead. */
static double known_cost(const tenon_tally *tally)
{
    return tally->cost > 0 || (tally->requests > 0 && !is_lower_bound(tally))
               ? tally->cost / TENON_PICODOLLARS
               : -1;
}

static void put_counts(tenon_json *object, tenon_arena *arena, const tenon_tally *tally)
{
    const int64_t *outcomes = tally->outcomes;
    int64_t doubted = 0;
    tenon_json doubts = tenon_json_object();
    for (size_t i = 0; i < TENON_DOUBTS; i++) {
        doubted += tally->doubts[i];
        tenon_put_count(arena, &doubts, tenon_doubt_names[i], tally->doubts[i]);
    }
    const struct {
        const char *key;
        int64_t count;
    } rates[] = {
        {"repair_rate", tally->repaired},
        {"invalid_rate", outcomes[TENON_OUTCOME_INVALID] - doubted},
        {"doubt_rate", doubted},
        {"refusal_rate", outcomes[TENON_OUTCOME_REFUSAL]},
        {"truncation_rate", outcomes[TENON_OUTCOME_TRUNCATED]},
        {"provider_error_rate", outcomes[TENON_OUTCOME_PROVIDER_ERROR]},
        {"review_rate", tally->reviewed},
    };
    tenon_put_count(arena, object, "requests", tally->requests);
    int64_t checked = tally->requests - tally->plain_chats;
    int64_t valid = outcomes[TENON_OUTCOME_OK] - tally->plain_chats_ok;
    tenon_put_count(arena, object, "plain_chats", tally->plain_chats);
    tenon_put_count(arena, object, "valid", valid);
    tenon_put_rate(arena, object, "first_pass_valid_rate", tally->first_pass_valid, checked);
    tenon_put_rate(arena, object, "valid_rate", valid, checked);
    for (size_t i = 0; i < TENON_COUNT(rates); i++)
        tenon_put_rate(arena, object, rates[i].key, rates[i].count, tally->requests);
    tenon_json_set(arena, object, "doubts", doubts);
    tenon_put_interval(arena, object, "valid_rate_interval", valid, checked);
    tenon_put_count(arena, object, "cancelled", tally->cancelled);
    tenon_put_dollars(arena, object, "cost_usd", known_cost(tally));
    tenon_json_set(arena, object, "cost_is_lower_bound", tenon_json_boolean(is_lower_bound(tally)));
    tenon_put_count(arena, object, "unpriced", tally->unpriced);
}

static void put_series(tenon_json *object, tenon_arena *arena, const tenon_traffic *traffic,
                       const tenon_series *series, double review_cost)
{
    const tenon_tally *tally = &series->tally;
    put_counts(object, arena, tally);
    tenon_put_dollars(arena, object, "cost_per_valid_usd",
                      tenon_cost_per_valid(known_cost(tally), tally->reviewed, review_cost,
                                           tally->outcomes[TENON_OUTCOME_OK]));
    tenon_put_latencies(arena, object, &series->latencies);
    tenon_json_set(arena, object, "timeline",
                   tenon_timeline_json(arena, &series->timeline, &traffic->periods));
}

static int compare_fields(const void *left, const void *right)
{
    const tenon_fault_count *a = left;
    const tenon_fault_count *b = right;
    int order = descending(a->count, b->count);
    order = order ? order : strcmp(a->path, b->path);
    return order ? order : strcmp(a->code, b->code);
}

static int compare_models(const void *left, const void *right)
{
    const tenon_model_traffic *a = left;
    const tenon_model_traffic *b = right;
    int order = descending(a->series.tally.requests, b->series.tally.requests);
    order = order ? order : strcmp(a->provider, b->provider);
    return order ? order : strcmp(a->model, b->model);
}

/* By name, and the version that was last in use first. */
static int compare_workflows(const void *left, const void *right)
{
    const tenon_workflow_traffic *a = *(tenon_workflow_traffic *const *)left;
    const tenon_workflow_traffic *b = *(tenon_workflow_traffic *const *)right;
    int order = strcmp(a->workflow, b->workflow);
    order = order ? order : descending(a->last_ms, b->last_ms);
    return order ? order : strcmp(a->schema_version, b->schema_version);
}

/* What became of the requests that reached no model. */
static void put_unserved(tenon_json *object, tenon_arena *arena, const tenon_tally *tally,
                         tenon_fault_counts *rejections, int64_t cached)
{
    sort(rejections->items, rejections->count, sizeof *rejections->items, compare_fields);
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < rejections->count; i++) {
        const tenon_fault_count *reason = &rejections->items[i];
        tenon_json_append(
            arena, &list,
            TENON_OBJECT(arena, {"code", tenon_json_literal(reason->code)},
                         {"count", tenon_json_integer(arena, reason->count)},
                         {"last", tenon_store_table_time_json(arena, reason->last_ms)}));
    }
    tenon_put_count(arena, object, "cached", cached);
    tenon_put_count(arena, object, "rejected", tally->rejected);
    tenon_json_set(arena, object, "rejections", list);
    tenon_put_rate(arena, object, "overall_valid_rate",
                   tally->outcomes[TENON_OUTCOME_OK] - tally->plain_chats_ok,
                   tally->requests - tally->plain_chats + tally->rejected);
}

static tenon_json model_json(tenon_arena *arena, const tenon_traffic *traffic,
                             tenon_model_traffic *model, double review_cost)
{
    tenon_json object = tenon_json_object();
    tenon_json id =
        tenon_json_literal(tenon_arena_printf(arena, "%s/%s", model->provider, model->model));
    tenon_json_set(arena, &object, "model", id);
    put_series(&object, arena, traffic, &model->series, review_cost);
    tenon_json_set(arena, &object, "drop",
                   tenon_timeline_drop(arena, &model->series.timeline, &traffic->periods));
    sort(model->fields.items, model->fields.count, sizeof *model->fields.items, compare_fields);
    tenon_json fields = tenon_json_array();
    for (size_t i = 0; i < model->fields.count && i < FIELDS_SHOWN; i++) {
        tenon_json field = tenon_json_object();
        tenon_json_set(arena, &field, "model", id);
        tenon_json_set(arena, &field, "path", tenon_json_literal(model->fields.items[i].path));
        tenon_json_set(arena, &field, "code", tenon_json_literal(model->fields.items[i].code));
        tenon_put_count(arena, &field, "count", model->fields.items[i].count);
        tenon_json_append(arena, &fields, field);
    }
    tenon_json_set(arena, &object, "failing_fields", fields);
    return object;
}

/* Each model's list is in order already, so this takes the largest head each time. */
static tenon_json worst_fields(tenon_arena *arena, const tenon_json *models)
{
    tenon_json worst = tenon_json_array();
    size_t *taken = tenon_arena_array(arena, models->len + 1, sizeof *taken);
    while (taken && worst.len < FIELDS_SHOWN && !arena->failed) {
        const tenon_json *best = NULL;
        size_t owner = 0;
        for (size_t i = 0; i < models->len; i++) {
            const tenon_json *head =
                tenon_json_at(tenon_json_get(&models->items[i], "failing_fields"), taken[i]);
            if (tenon_figure(head, "count") > tenon_figure(best, "count")) {
                best = head;
                owner = i;
            }
        }
        if (!best)
            break;
        taken[owner]++;
        tenon_json_append(arena, &worst, *best);
    }
    return worst;
}

/* Each version has its own: that of the contract at hand, or else the one that its latest case was
 * logged with, or else that of its test. */
static double review_cost_of(const tenon_report_options *options, const tenon_json *matrix,
                             const tenon_workflow_traffic *workflow)
{
    if (options->review_cost_usd)
        return *options->review_cost_usd;
    const tenon_matrix_status_options *at_hand = &options->matrix;
    for (size_t i = 0; i < at_hand->contract_count; i++) {
        const tenon_contract *contract = at_hand->contracts[i];
        if (tenon_contract_has_workflow(contract, workflow->workflow) &&
            strcmp(contract->version, workflow->schema_version) == 0)
            return at_hand->requests ? at_hand->requests[i]->policy.review_cost_usd
                                     : contract->policy.review_cost_usd;
    }
    if (workflow->review_cost >= 0)
        return (double)workflow->review_cost / TENON_PICODOLLARS;
    for (size_t i = 0; i < matrix->len; i++) {
        const tenon_json *record = &matrix->items[i];
        bool is_fresh = strcmp(tenon_label(record, "freshness"), "fresh") == 0;
        double cost =
            tenon_figure(record, is_fresh ? "current_review_cost_usd" : "review_cost_usd");
        if (cost >= 0 && strcmp(tenon_label(record, "workflow"), workflow->workflow) == 0 &&
            strcmp(tenon_label(record, "schema_version"), workflow->schema_version) == 0)
            return cost;
    }
    return 0;
}

static tenon_json workflow_json(tenon_arena *arena, const tenon_traffic *traffic,
                                tenon_workflow_traffic *workflow, double review_cost)
{
    tenon_json object = tenon_json_object();
    tenon_json_set(arena, &object, "workflow", tenon_json_literal(workflow->workflow));
    tenon_json_set(arena, &object, "schema_version", tenon_json_literal(workflow->schema_version));
    put_series(&object, arena, traffic, &workflow->series, review_cost);
    put_unserved(&object, arena, &workflow->series.tally, &workflow->rejections, workflow->cached);
    tenon_put_dollars(arena, &object, "review_cost_usd", review_cost);
    sort(workflow->models.items, workflow->models.count, sizeof *workflow->models.items,
         compare_models);
    tenon_json models = tenon_json_array();
    for (size_t i = 0; i < workflow->models.count; i++)
        tenon_json_append(arena, &models,
                          model_json(arena, traffic, &workflow->models.items[i], review_cost));
    tenon_json_set(arena, &object, "models", models);
    tenon_json_set(arena, &object, "failing_fields", worst_fields(arena, &models));
    return object;
}

static void put_span(tenon_json *report, tenon_arena *arena, const tenon_traffic *traffic,
                     const tenon_report_options *options)
{
    const struct {
        const char *key;
        int64_t ms;
    } times[] = {{"generated_at", options->now_ms},  {"since", options->since_ms},
                 {"before", options->before_ms},     {"first_request", traffic->first_ms},
                 {"last_request", traffic->last_ms}, {"timeline_start", traffic->periods.start_ms}};
    tenon_json_set(arena, report, "tenant", tenon_json_literal(options->matrix.tenant));
    for (size_t i = 0; i < TENON_COUNT(times); i++)
        tenon_json_set(arena, report, times[i].key,
                       times[i].ms > 0 ? tenon_store_table_time_json(arena, times[i].ms)
                                       : tenon_json_null());
    tenon_put_count(arena, report, "period_seconds", traffic->periods.length_ms / 1000);
    tenon_put_count(arena, report, "periods", traffic->periods.count);
}

static tenon_json sorted_names(tenon_arena *arena, tenon_name_set *names)
{
    sort((void *)names->items, names->count, sizeof *names->items, tenon_compare_names);
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < names->count; i++)
        tenon_json_append(arena, &list, tenon_json_literal(names->items[i]));
    return list;
}

typedef struct tenant_contracts {
    bool has_keys;
    tenon_json patterns; /* of its live keys */
    const tenon_traffic *traffic;
} tenant_contracts;

/* A tenant without keys exists only as `--tenant`, so its requests say which contracts it uses. */
static bool tenant_may_use(const void *data, const char *workflow, const char *version)
{
    const tenant_contracts *tenant = data;
    for (size_t i = 0; !tenant->has_keys && i < tenant->traffic->count; i++) {
        const tenon_workflow_traffic *used = tenant->traffic->items[i];
        if (strcmp(used->workflow, workflow) == 0 && strcmp(used->schema_version, version) == 0)
            return true;
    }
    return tenon_api_key_patterns_allow(&tenant->patterns, workflow, version);
}

/* A report for one tenant has only the test records of the contracts that it may use. */
static tenon_status list_matrix(tenon_json *out, tenon_arena *arena, tenon_store *store,
                                tenon_matrix_status_options options, const tenon_traffic *traffic,
                                tenon_error *err)
{
    if (!options.tenant || !*options.tenant || options.visibility.shows)
        return tenon_matrix_status_list(out, arena, store, &options, err);
    tenon_api_keys keys;
    tenon_status status = tenon_api_keys_read(&keys, arena, store, options.tenant, err);
    tenant_contracts tenant = {keys.count > 0, tenon_json_array(), traffic};
    for (size_t i = 0; status == TENON_OK && i < keys.count; i++) {
        tenon_json patterns;
        status = tenon_store_read_json(&patterns, arena, keys.items[i].contracts, err);
        for (size_t j = 0;
             status == TENON_OK && !keys.items[i].revoked && j < tenon_json_count(&patterns); j++)
            tenon_json_append(arena, &tenant.patterns, patterns.items[j]);
    }
    options.visibility = (tenon_visibility){tenant_may_use, &tenant};
    return status == TENON_OK ? tenon_matrix_status_list(out, arena, store, &options, err) : status;
}

tenon_status tenon_report_build(tenon_json *out, tenon_arena *arena, tenon_store *store,
                                const tenon_report_options *options, tenon_error *err)
{
    tenon_traffic traffic;
    tenon_json matrix;
    tenon_status status = tenon_traffic_read(&traffic, arena, store, options, err);
    if (status == TENON_OK)
        status = list_matrix(&matrix, arena, store, options->matrix, &traffic, err);
    if (status != TENON_OK)
        return status;
    sort(traffic.items, traffic.count, sizeof(tenon_workflow_traffic *), compare_workflows);
    tenon_json workflows = tenon_json_array();
    for (size_t i = 0; i < traffic.count; i++) {
        double review_cost = review_cost_of(options, &matrix, traffic.items[i]);
        tenon_json_append(arena, &workflows,
                          workflow_json(arena, &traffic, traffic.items[i], review_cost));
    }
    const tenon_store_filter filter = tenon_report_filter(options);
    status = tenon_report_add_comparisons(&workflows, arena, store, &filter, err);
    if (status != TENON_OK)
        return status;
    *out = tenon_json_object();
    put_span(out, arena, &traffic, options);
    put_counts(out, arena, &traffic.tally);
    put_unserved(out, arena, &traffic.tally, &traffic.rejections, traffic.cached);
    if (options->lists_choices)
        tenon_json_set(arena, out, "choices",
                       TENON_OBJECT(arena,
                                    {"workflows", sorted_names(arena, &traffic.workflow_names)},
                                    {"tenants", sorted_names(arena, &traffic.tenant_names)}));
    tenon_json_set(arena, out, "workflows", workflows);
    tenon_json_set(arena, out, "matrix", matrix);
    return tenon_arena_check(arena, err);
}
