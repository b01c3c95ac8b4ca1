#include "report/report.h"

#include <stdlib.h>

#include "report/comparisons.h"
#include "report/traffic.h"
#include "store/api_keys.h"
#include "store/matrix.h"
#include "store/table.h"

enum {
    FIELDS_SHOWN = 10
};

const tenon_report_column tenon_report_columns[] = {
    {"requests", "Requests", tenon_show_count, false},
    {"first_pass_valid_rate", "First pass", tenon_show_rate, false},
    {"valid_rate", "Valid", tenon_show_rate, false},
    {"repair_rate", "Repair", tenon_show_rate, false},
    {"doubt_rate", "Doubt", tenon_show_rate, true},
    {"refusal_rate", "Refusal", tenon_show_rate, false},
    {"truncation_rate", "Cut", tenon_show_rate, false},
    {"provider_error_rate", "Error", tenon_show_rate, false},
    {"review_rate", "Review", tenon_show_rate, false},
    {"latency_p50_ms", "p50", tenon_show_ms, false},
    {"latency_p95_ms", "p95", tenon_show_ms, false},
    {"cost_per_valid_usd", "Per valid", tenon_show_dollars, false},
    {0},
};

bool tenon_report_shows(const tenon_report_column *column, const tenon_json *workflow)
{
    const tenon_json *models = tenon_json_get(workflow, "models");
    bool shown = !column->only_if_any;
    for (size_t i = 0; !shown && i < tenon_json_count(models); i++)
        shown = tenon_figure(&models->items[i], column->key) > 0;
    return shown;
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
    tenon_put_dollars(arena, object, "cost_usd", tally->priced > 0 ? tally->cost_usd : -1);
    tenon_put_count(arena, object, "unpriced", tally->requests - tally->priced);
}

static void put_tally(tenon_json *object, tenon_arena *arena, tenon_tally *tally,
                      double review_cost)
{
    put_counts(object, arena, tally);
    tenon_put_dollars(arena, object, "cost_per_valid_usd",
                      tenon_cost_per_valid(tally->cost_usd, tally->priced_reviewed, review_cost,
                                           tally->priced_valid));
    tenon_put_latencies(arena, object, &tally->latencies);
}

static int descending(int64_t a, int64_t b)
{
    return (a < b) - (a > b);
}

static int compare_fields(const void *left, const void *right)
{
    const tenon_field_failures *a = left;
    const tenon_field_failures *b = right;
    int order = descending(a->count, b->count);
    order = order ? order : strcmp(a->path, b->path);
    return order ? order : strcmp(a->code, b->code);
}

static int compare_models(const void *left, const void *right)
{
    const tenon_model_traffic *a = left;
    const tenon_model_traffic *b = right;
    int order = descending(a->tally.requests, b->tally.requests);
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

static void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 0)
        qsort(items, count, size, compare);
}

static tenon_json model_json(tenon_arena *arena, tenon_model_traffic *model, double review_cost)
{
    tenon_json object = tenon_json_object();
    tenon_json id =
        tenon_json_literal(tenon_arena_printf(arena, "%s/%s", model->provider, model->model));
    tenon_json_set(arena, &object, "model", id);
    put_tally(&object, arena, &model->tally, review_cost);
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

static tenon_json timeline_json(tenon_arena *arena, const tenon_traffic *traffic,
                                const tenon_workflow_traffic *workflow)
{
    tenon_json periods = tenon_json_array();
    for (int64_t i = 0; i < TENON_MOST_PERIODS; i++) {
        int64_t requests = 0;
        for (int outcome = 0; outcome < TENON_OUTCOMES; outcome++)
            requests += workflow->periods[i][outcome];
        if (requests == 0)
            continue;
        tenon_json period = tenon_json_object();
        tenon_put_count(arena, &period, "period", i);
        tenon_json_set(
            arena, &period, "start",
            tenon_store_table_time_json(arena, traffic->start_ms + i * traffic->period_ms));
        tenon_put_count(arena, &period, "requests", requests);
        for (int outcome = 0; outcome < TENON_OUTCOMES; outcome++)
            tenon_put_count(arena, &period, tenon_outcome_name((tenon_outcome)outcome),
                            workflow->periods[i][outcome]);
        tenon_json_append(arena, &periods, period);
    }
    return periods;
}

static double review_cost_of(const tenon_report_options *options, const tenon_json *matrix,
                             const char *workflow)
{
    if (options->review_cost_usd)
        return *options->review_cost_usd;
    for (size_t i = 0; i < options->matrix.contract_count; i++) {
        if (tenon_contract_has_workflow(options->matrix.contracts[i], workflow))
            return options->matrix.contracts[i]->policy.review_cost_usd;
    }
    for (size_t i = 0; i < matrix->len; i++) {
        const tenon_json *record = &matrix->items[i];
        double current = tenon_figure(record, "current_review_cost_usd");
        double cost = current >= 0 ? current : tenon_figure(record, "review_cost_usd");
        if (cost >= 0 && strcmp(tenon_label(record, "workflow"), workflow) == 0)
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
    put_tally(&object, arena, &workflow->tally, review_cost);
    tenon_put_count(arena, &object, "cached", workflow->cached);
    tenon_put_dollars(arena, &object, "review_cost_usd", review_cost);
    sort(workflow->models.items, workflow->models.count, sizeof *workflow->models.items,
         compare_models);
    tenon_json models = tenon_json_array();
    for (size_t i = 0; i < workflow->models.count; i++)
        tenon_json_append(arena, &models,
                          model_json(arena, &workflow->models.items[i], review_cost));
    tenon_json_set(arena, &object, "models", models);
    tenon_json_set(arena, &object, "failing_fields", worst_fields(arena, &models));
    tenon_json_set(arena, &object, "timeline", timeline_json(arena, traffic, workflow));
    return object;
}

static void put_totals(tenon_json *report, tenon_arena *arena, const tenon_traffic *traffic)
{
    tenon_tally all = {0};
    int64_t cached = 0;
    for (size_t i = 0; i < traffic->count; i++) {
        const tenon_tally *part = &traffic->items[i]->tally;
        cached += traffic->items[i]->cached;
        all.requests += part->requests;
        all.first_pass_valid += part->first_pass_valid;
        all.plain_chats += part->plain_chats;
        all.plain_chats_ok += part->plain_chats_ok;
        all.repaired += part->repaired;
        all.reviewed += part->reviewed;
        all.priced += part->priced;
        all.cost_usd += part->cost_usd;
        for (size_t doubt = 0; doubt < TENON_DOUBTS; doubt++)
            all.doubts[doubt] += part->doubts[doubt];
        for (int outcome = 0; outcome < TENON_OUTCOMES; outcome++)
            all.outcomes[outcome] += part->outcomes[outcome];
    }
    put_counts(report, arena, &all);
    tenon_put_count(arena, report, "cached", cached);
}

static void put_span(tenon_json *report, tenon_arena *arena, const tenon_traffic *traffic,
                     const tenon_report_options *options)
{
    const struct {
        const char *key;
        int64_t ms;
    } times[] = {{"generated_at", options->now_ms},
                 {"first_request", traffic->first_ms},
                 {"last_request", traffic->last_ms},
                 {"timeline_start", traffic->start_ms}};
    tenon_json_set(arena, report, "tenant", tenon_json_literal(options->matrix.tenant));
    for (size_t i = 0; i < TENON_COUNT(times); i++)
        tenon_json_set(arena, report, times[i].key,
                       times[i].ms > 0 ? tenon_store_table_time_json(arena, times[i].ms)
                                       : tenon_json_null());
    tenon_put_count(arena, report, "period_seconds", traffic->period_ms / 1000);
    tenon_put_count(arena, report, "periods",
                    (traffic->last_ms - traffic->start_ms) / traffic->period_ms + 1);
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
    const tenon_store_filter filter = {options->matrix.tenant, options->matrix.workflow,
                                       options->since_ms, options->before_ms, 0};
    tenon_traffic traffic;
    tenon_json matrix;
    tenon_status status =
        tenon_traffic_read(&traffic, arena, store, &filter, &options->matrix.visibility, err);
    if (status == TENON_OK)
        status = list_matrix(&matrix, arena, store, options->matrix, &traffic, err);
    if (status != TENON_OK)
        return status;
    sort(traffic.items, traffic.count, sizeof(tenon_workflow_traffic *), compare_workflows);
    tenon_json workflows = tenon_json_array();
    for (size_t i = 0; i < traffic.count; i++) {
        double review_cost = review_cost_of(options, &matrix, traffic.items[i]->workflow);
        tenon_json_append(arena, &workflows,
                          workflow_json(arena, &traffic, traffic.items[i], review_cost));
    }
    status = tenon_report_add_comparisons(&workflows, arena, store, &filter, err);
    if (status != TENON_OK)
        return status;
    *out = tenon_json_object();
    put_span(out, arena, &traffic, options);
    put_totals(out, arena, &traffic);
    tenon_json_set(arena, out, "workflows", workflows);
    tenon_json_set(arena, out, "matrix", matrix);
    return tenon_arena_check(arena, err);
}

const char *tenon_report_summary(tenon_arena *arena, const tenon_json *workflow)
{
    double requests = tenon_figure(workflow, "requests");
    double cached = tenon_figure(workflow, "cached");
    double cost = tenon_figure(workflow, "cost_usd");
    double review_cost = tenon_figure(workflow, "review_cost_usd");
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_printf(&text, "%s request%s", tenon_show_count(arena, requests),
                     requests == 1 ? "" : "s");
    if (tenon_figure(workflow, "valid_rate") >= 0)
        tenon_buf_printf(&text, ", %s valid",
                         tenon_show_rate(arena, tenon_figure(workflow, "valid_rate")));
    if (cost >= 0)
        tenon_buf_printf(&text, ", %s%s spent",
                         tenon_figure(workflow, "unpriced") > 0 ? "at least " : "",
                         tenon_show_dollars(arena, cost));
    if (cached > 0)
        tenon_buf_printf(&text, "; %s more from the cache", tenon_show_count(arena, cached));
    if (review_cost > 0)
        tenon_buf_printf(&text, "; a review counts as %s", tenon_show_dollars(arena, review_cost));
    return tenon_buf_finish(&text, arena).ptr;
}

const char *tenon_report_field(const tenon_json *field)
{
    const char *path = tenon_label(field, "path");
    return *path ? path : "(the whole answer)";
}
