#include "report/comparisons.h"

#include "contract/snapshot.h"
#include "report/figures.h"
#include "store/matrix.h"
#include "store/queue.h"
#include "store/shadow.h"
#include "store/table.h"
#include "telemetry/agreement.h"

/* Only the latest rows are read, so that a long period does not make a report slow. */
enum {
    MOST_SHADOWS = 20000,
    MOST_AUDITS = 5000,
    MOST_NAMES = 512,
};

/* A field, or a reason for skipping. */
typedef struct named_count {
    const char *name;
    int64_t total;
    int64_t agreed;
} named_count;

typedef struct named_counts {
    named_count *items;
    size_t count;
    size_t capacity;
} named_counts;

typedef struct side_tally {
    int64_t requests;
    int64_t valid;
    int64_t priced;
    double cost_usd;
    tenon_latencies latencies;
} side_tally;

/* One model's shadows or audits, in one workflow. */
typedef struct model_tally {
    const tenon_json *workflow;
    const char *model;
    named_count whole;
    named_counts fields;

    side_tally candidate;
    side_tally served;
    int64_t unfinished;
    named_counts skipped;
} model_tally;

typedef struct loaded_contract {
    const char *key;
    tenon_contract *contract; /* NULL if this release cannot load it */
} loaded_contract;

typedef struct comparisons {
    tenon_arena *arena;
    tenon_arena scratch;
    tenon_json *workflows;
    int64_t rows_left; /* -1 once a row past the limit was met */
    model_tally *items;
    size_t count;
    size_t capacity;
    struct {
        loaded_contract *items;
        size_t count;
        size_t capacity;
    } contracts;
} comparisons;

static bool is_for(const tenon_json *entry, const char *workflow, const char *version)
{
    return strcmp(tenon_label(entry, "workflow"), workflow) == 0 &&
           strcmp(tenon_label(entry, "schema_version"), version) == 0;
}

/* NULL if the report does not list the workflow. */
static model_tally *tally_of(comparisons *all, const char *workflow, const char *version,
                             const char *model)
{
    for (model_tally *at = all->items; at && at < all->items + all->count; at++) {
        if (strcmp(at->model, model) == 0 && is_for(at->workflow, workflow, version))
            return at;
    }
    for (size_t i = 0; i < all->workflows->len; i++) {
        if (!is_for(&all->workflows->items[i], workflow, version))
            continue;
        model_tally *added = TENON_PUSH(all->arena, all);
        if (added) {
            added->workflow = &all->workflows->items[i];
            added->model = tenon_arena_strdup(all->arena, model);
        }
        return added;
    }
    return NULL;
}

/* Most rows have their fields in the same order, so the search starts at `hint`. */
static void count_name(named_counts *counts, tenon_arena *arena, tenon_str name, bool agreed,
                       size_t hint)
{
    named_count *found = NULL;
    for (size_t i = 0; !found && i < counts->count; i++) {
        named_count *at = &counts->items[(hint + i) % counts->count];
        found = tenon_str_is(name, at->name) ? at : NULL;
    }
    if (!found) {
        found = counts->count < MOST_NAMES ? TENON_PUSH(arena, counts) : NULL;
        if (!found)
            return;
        found->name = tenon_arena_copy(arena, name).ptr;
    }
    found->total++;
    found->agreed += agreed;
}

static void count_comparison(model_tally *tally, tenon_arena *arena, bool agreed,
                             const tenon_json *fields)
{
    tally->whole.total++;
    tally->whole.agreed += agreed;
    for (size_t i = 0; fields->type == TENON_JSON_OBJECT && i < fields->len; i++)
        count_name(&tally->fields, arena, tenon_json_text(&fields->members[i].key),
                   tenon_json_is_true(&fields->members[i].value), i);
}

static void count_side(side_tally *side, tenon_arena *arena, const char *status, double cost_usd,
                       int64_t latency_ms)
{
    side->requests++;
    side->valid += strcmp(status, tenon_outcome_name(TENON_OUTCOME_OK)) == 0;
    side->priced += cost_usd >= 0;
    side->cost_usd += cost_usd >= 0 ? cost_usd : 0;
    tenon_latencies_add(&side->latencies, arena, latency_ms);
}

static tenon_status finish_row(comparisons *all, tenon_error *err)
{
    all->arena->failed |= all->scratch.failed;
    tenon_arena_reset(&all->scratch);
    return tenon_arena_check(all->arena, err);
}

static tenon_status count_shadow(void *data, const tenon_shadow_row *row, tenon_error *err)
{
    comparisons *all = data;
    if (all->rows_left-- == 0)
        return TENON_OK;
    model_tally *tally = tally_of(all, row->workflow, row->schema_version, row->model);
    tenon_json fields;
    if (!tally)
        return finish_row(all, err);
    if (strcmp(row->status, TENON_SHADOW_SKIPPED) == 0) {
        count_name(&tally->skipped, all->arena, tenon_str_of(row->failure_type), false, 0);
    } else if (strcmp(row->status, TENON_SHADOW_UNFINISHED) == 0) {
        tally->unfinished++;
    } else {
        count_side(&tally->candidate, all->arena, row->status, row->cost_usd, row->latency_ms);
        if (row->served_status)
            count_side(&tally->served, all->arena, row->served_status, row->served_cost_usd,
                       row->served_latency_ms);
    }
    if (row->fields && tenon_store_read_json(&fields, &all->scratch, row->fields, NULL) == TENON_OK)
        count_comparison(tally, all->arena, row->agreed > 0, &fields);
    return finish_row(all, err);
}

static void release_contract(void *contract)
{
    tenon_contract_release(contract);
}

static tenon_contract *contract_of(comparisons *all, const char *key, const char *snapshot_text)
{
    for (size_t i = 0; i < all->contracts.count; i++) {
        if (strcmp(all->contracts.items[i].key, key) == 0)
            return all->contracts.items[i].contract;
    }
    loaded_contract *added = TENON_PUSH(all->arena, &all->contracts);
    tenon_json snapshot;
    tenon_contract *contract;
    if (!added)
        return NULL;
    added->key = tenon_arena_strdup(all->arena, key);
    if (tenon_store_read_json(&snapshot, &all->scratch, snapshot_text, NULL) == TENON_OK &&
        tenon_contract_restore(&contract, &snapshot, &tenon_limits_default, NULL) == TENON_OK &&
        tenon_arena_defer(all->arena, release_contract, contract))
        added->contract = contract;
    return added->contract;
}

/* Each answer is scored by the contract that it was given under. */
static tenon_status count_audit(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    comparisons *all = data;
    tenon_arena *scratch = &all->scratch;
    if (all->rows_left-- == 0)
        return TENON_OK;
    model_tally *tally = tally_of(all, columns[0].text, columns[1].text, columns[2].text);
    const tenon_request request = {
        .contract = tally ? contract_of(all, columns[3].text, columns[4].text) : NULL};
    tenon_json decided;
    tenon_json details;
    tenon_json fields;
    if (request.contract &&
        tenon_store_read_json(&decided, scratch, columns[5].text, NULL) == TENON_OK &&
        tenon_store_read_json(&details, scratch, columns[6].text, NULL) == TENON_OK) {
        bool right = tenon_agreement(&fields, scratch, &request, &decided,
                                     tenon_json_get(&details, "output"));
        count_comparison(tally, all->arena, right, &fields);
    }
    return finish_row(all, err);
}

static tenon_status read_audits(comparisons *all, tenon_store *store, tenon_store_filter filter,
                                tenon_error *err)
{
    tenon_query query = {
        .sql =
            "SELECT workflow, schema_version, model, contract_key, snapshot, resolution, details "
            "FROM queue JOIN contracts ON key = contract_key WHERE" TENON_FILTER_SQL
            "AND state = '" TENON_CASE_RESOLVED "' AND failure_type = '" TENON_CASE_AUDIT "' "
            "AND schema_version IS NOT NULL AND model IS NOT NULL AND resolution IS NOT NULL "
            "ORDER BY time DESC LIMIT ?5",
        .on_row = count_audit,
        .data = all,
    };
    all->rows_left = MOST_AUDITS;
    filter.limit = MOST_AUDITS + 1;
    return tenon_store_table_select(store, &query, &filter, tenon_sql_text(NULL), err);
}

static void put_fields(tenon_arena *arena, tenon_json *object, const named_counts *fields,
                       const char *total_key, const char *rate_key)
{
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < fields->count; i++) {
        const named_count *field = &fields->items[i];
        tenon_json entry = tenon_json_object();
        tenon_json_set(arena, &entry, "path", tenon_json_literal(field->name));
        tenon_put_count(arena, &entry, total_key, field->total);
        tenon_put_rate(arena, &entry, rate_key, field->agreed, field->total);
        tenon_json_append(arena, &list, entry);
    }
    tenon_json_set(arena, object, "fields", list);
}

static void put_side(tenon_arena *arena, tenon_json *object, side_tally *side)
{
    double cost_usd = side->priced > 0 ? side->cost_usd : -1;
    tenon_put_count(arena, object, "requests", side->requests);
    tenon_put_count(arena, object, "valid", side->valid);
    tenon_put_rate(arena, object, "valid_rate", side->valid, side->requests);
    tenon_put_interval(arena, object, "valid_rate_interval", side->valid, side->requests);
    tenon_put_dollars(arena, object, "cost_usd", cost_usd);
    tenon_put_count(arena, object, "unpriced", side->requests - side->priced);
    tenon_put_dollars(arena, object, "cost_per_valid_usd",
                      tenon_cost_per_valid(cost_usd, 0, 0, side->valid));
    tenon_put_latencies(arena, object, &side->latencies);
}

static void put_shadow(tenon_arena *arena, tenon_json *object, model_tally *tally)
{
    tenon_json served = tenon_json_object();
    const named_count *commonest = NULL;
    int64_t skipped = 0;
    for (size_t i = 0; i < tally->skipped.count; i++) {
        const named_count *reason = &tally->skipped.items[i];
        skipped += reason->total;
        commonest = !commonest || reason->total > commonest->total ? reason : commonest;
    }
    put_side(arena, object, &tally->candidate);
    put_side(arena, &served, &tally->served);
    tenon_json_set(arena, object, "served", served);
    tenon_put_count(arena, object, "skipped", skipped);
    tenon_json_set(arena, object, "skip_reason",
                   tenon_json_literal(commonest ? commonest->name : NULL));
    tenon_put_count(arena, object, "unfinished", tally->unfinished);
    tenon_put_count(arena, object, "compared", tally->whole.total);
    tenon_put_count(arena, object, "agreed", tally->whole.agreed);
    tenon_put_rate(arena, object, "agreement_rate", tally->whole.agreed, tally->whole.total);
    put_fields(arena, object, &tally->fields, "compared", "agreement_rate");
}

static void put_audit(tenon_arena *arena, tenon_json *object, model_tally *tally)
{
    tenon_put_count(arena, object, "audited", tally->whole.total);
    tenon_put_count(arena, object, "right", tally->whole.agreed);
    tenon_put_rate(arena, object, "accuracy", tally->whole.agreed, tally->whole.total);
    tenon_put_interval(arena, object, "accuracy_interval", tally->whole.agreed, tally->whole.total);
    put_fields(arena, object, &tally->fields, "audited", "accuracy");
}

/* Move the tallies into their workflows. */
static void put_tallies(comparisons *all, const char *key,
                        void (*put)(tenon_arena *, tenon_json *, model_tally *))
{
    for (size_t at = 0; at < all->workflows->len; at++) {
        tenon_json *workflow = &all->workflows->items[at];
        tenon_json list = tenon_json_array();
        for (size_t i = 0; i < all->count; i++) {
            tenon_json entry = tenon_json_object();
            if (all->items[i].workflow != workflow)
                continue;
            tenon_json_set(all->arena, &entry, "model", tenon_json_literal(all->items[i].model));
            put(all->arena, &entry, &all->items[i]);
            tenon_json_set(all->arena, &entry, "only_latest",
                           tenon_json_boolean(all->rows_left < 0));
            tenon_json_append(all->arena, &list, entry);
        }
        tenon_json_set(all->arena, workflow, key, list);
    }
    all->count = 0;
}

tenon_status tenon_report_add_comparisons(tenon_json *workflows, tenon_arena *arena,
                                          tenon_store *store, const tenon_store_filter *filter,
                                          tenon_error *err)
{
    comparisons all = {.arena = arena, .workflows = workflows, .rows_left = MOST_SHADOWS};
    tenon_store_filter latest = *filter;
    latest.limit = MOST_SHADOWS + 1;
    tenon_status status = tenon_shadow_each(store, &latest, count_shadow, &all, err);
    put_tallies(&all, "shadows", put_shadow);
    if (status == TENON_OK)
        status = read_audits(&all, store, *filter, err);
    put_tallies(&all, "audits", put_audit);
    tenon_arena_release(&all.scratch);
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}
