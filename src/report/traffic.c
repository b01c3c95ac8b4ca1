#include "report/traffic.h"

#include "report/scan.h"

enum {
    MOST_FAULTS = 256 /* of one model; a schema's paths and codes are few */
};

typedef struct reader {
    tenon_traffic *traffic;
    tenon_arena *arena;
    tenon_store_filter filter;
    bool lists_choices;
    tenon_known_versions versions;
} reader;

tenon_known_version *tenon_traffic_version_of(tenon_known_versions *known, const tenon_facts *facts)
{
    if (facts->whole.status == TENON_ROW_UNKNOWN || !tenon_origin_is_traffic(facts->origin))
        return NULL;
    uint32_t hash = tenon_hash_text(tenon_str_of(facts->workflow)) * 31 +
                    tenon_hash_text(tenon_str_of(facts->version));
    for (tenon_hash_index_search search = {.hash = hash};
         tenon_hash_index_next(&known->index, &search);) {
        tenon_known_version *found = &known->items[search.position];
        if (strcmp(found->workflow, facts->workflow) == 0 &&
            strcmp(found->version, facts->version) == 0)
            return found->visible ? found : NULL;
    }
    tenon_known_version *added = TENON_PUSH(known->arena, known);
    if (!added)
        return NULL;
    added->workflow = tenon_arena_strdup(known->arena, facts->workflow);
    added->version = tenon_arena_strdup(known->arena, facts->version);
    /* A request that was rejected before it named a contract gives none away. */
    added->visible =
        !*facts->workflow || tenon_is_visible(known->visibility, facts->workflow, facts->version);
    tenon_hash_index_add(&known->index, known->arena, hash, known->count - 1);
    return added->visible ? added : NULL;
}

static tenon_workflow_traffic *workflow_of(reader *state, tenon_known_version *version)
{
    if (version->traffic)
        return version->traffic;
    tenon_workflow_traffic *added = tenon_arena_zalloc(state->arena, sizeof *added);
    tenon_workflow_traffic **slot = added ? TENON_PUSH(state->arena, state->traffic) : NULL;
    if (!slot)
        return NULL;
    added->workflow = version->workflow;
    added->schema_version = version->version;
    added->review_cost = -1;
    return version->traffic = *slot = added;
}

static tenon_model_traffic *model_of(tenon_arena *arena, tenon_workflow_traffic *workflow,
                                     const tenon_model_turn *turn)
{
    for (size_t i = 0; i < workflow->models.count; i++) {
        tenon_model_traffic *found = &workflow->models.items[i];
        if (strcmp(found->model, turn->model) == 0 && strcmp(found->provider, turn->provider) == 0)
            return found;
    }
    tenon_model_traffic *added = TENON_PUSH(arena, &workflow->models);
    if (added) {
        added->provider = tenon_arena_strdup(arena, turn->provider);
        added->model = tenon_arena_strdup(arena, turn->model);
    }
    return added;
}

static void count_turn(tenon_tally *tally, const tenon_model_turn *turn)
{
    tally->cost += (double)turn->cost;
    tally->rejected += turn->status == TENON_ROW_REJECTED;
    tally->cancelled += turn->status == TENON_ROW_CANCELLED;
    if (turn->status >= TENON_OUTCOMES)
        return;
    tally->requests++;
    tally->outcomes[turn->status]++;
    if (turn->status == TENON_OUTCOME_INVALID && turn->doubt)
        tally->doubts[turn->doubt - 1]++;
    tally->plain_chats += turn->is_plain_chat;
    tally->plain_chats_ok += turn->is_plain_chat && turn->status == TENON_OUTCOME_OK;
    tally->first_pass_valid += turn->first_pass_valid && !turn->is_plain_chat;
    tally->repaired += turn->repaired;
    tally->reviewed += turn->reviewed;
    tally->unpriced += turn->unpriced;
}

static void add_to_series(tenon_series *series, tenon_arena *arena, int64_t time_ms,
                          const tenon_model_turn *turn)
{
    count_turn(&series->tally, turn);
    if (turn->status <= TENON_ROW_REJECTED)
        tenon_timeline_add(&series->timeline, arena, time_ms, turn);
    /* A connection that is refused at once would make a model that is down look fast. */
    if (turn->status < TENON_OUTCOME_PROVIDER_ERROR)
        tenon_latencies_add(&series->latencies, arena, turn->latency_ms);
}

static void count_fault(tenon_fault_counts *counts, tenon_arena *arena, int64_t time_ms,
                        tenon_field_fault fault)
{
    for (size_t i = 0; i < counts->count; i++) {
        tenon_fault_count *known = &counts->items[i];
        if (strcmp(known->path, fault.path) == 0 && strcmp(known->code, fault.code) == 0) {
            known->count++;
            known->last_ms = time_ms > known->last_ms ? time_ms : known->last_ms;
            return;
        }
    }
    tenon_fault_count *added = counts->count < MOST_FAULTS ? TENON_PUSH(arena, counts) : NULL;
    if (added)
        *added = (tenon_fault_count){tenon_arena_strdup(arena, fault.path),
                                     tenon_arena_strdup(arena, fault.code), 1, time_ms};
}

static void count_in_workflow(tenon_workflow_traffic *workflow, tenon_arena *arena,
                              const tenon_facts *facts)
{
    workflow->last_ms = facts->time > workflow->last_ms ? facts->time : workflow->last_ms;
    workflow->cached += facts->cached;
    if (facts->cached)
        return;
    if (facts->review_cost >= 0 && facts->time >= workflow->review_cost_ms) {
        workflow->review_cost = facts->review_cost;
        workflow->review_cost_ms = facts->time;
    }
    if (facts->whole.status == TENON_ROW_REJECTED)
        count_fault(&workflow->rejections, arena, facts->time,
                    (tenon_field_fault){"", facts->rejection});
    add_to_series(&workflow->series, arena, facts->time, &facts->whole);
    for (size_t i = 0; i < facts->turn_count; i++) {
        const tenon_model_turn *turn = &facts->turns[i];
        tenon_model_traffic *model = model_of(arena, workflow, turn);
        if (!model)
            return;
        add_to_series(&model->series, arena, facts->time, turn);
        for (size_t j = 0; j < turn->fault_count; j++)
            count_fault(&model->fields, arena, facts->time, turn->faults[j]);
    }
}

static void count_request(reader *state, tenon_known_version *version, const tenon_facts *facts)
{
    tenon_traffic *traffic = state->traffic;
    if (traffic->first_ms == 0 || facts->time < traffic->first_ms)
        traffic->first_ms = facts->time;
    if (facts->time > traffic->last_ms)
        traffic->last_ms = facts->time;
    if (facts->cached)
        traffic->cached++;
    else
        count_turn(&traffic->tally, &facts->whole);
    if (facts->whole.status == TENON_ROW_REJECTED)
        count_fault(&traffic->rejections, state->arena, facts->time,
                    (tenon_field_fault){"", facts->rejection});
    tenon_workflow_traffic *workflow = *facts->workflow ? workflow_of(state, version) : NULL;
    if (workflow)
        count_in_workflow(workflow, state->arena, facts);
}

static void note_choices(reader *state, tenon_known_version *version, const tenon_facts *facts)
{
    const char *tenant = state->filter.tenant;
    tenon_name_set_add(&state->traffic->tenant_names, state->arena, facts->tenant);
    if (version->is_choice || !*facts->workflow || (tenant && strcmp(tenant, facts->tenant) != 0))
        return;
    version->is_choice = true;
    tenon_name_set_add(&state->traffic->workflow_names, state->arena, facts->workflow);
}

static tenon_status count_row(void *data, const tenon_facts *facts, tenon_error *err)
{
    reader *state = data;
    tenon_known_version *version = tenon_traffic_version_of(&state->versions, facts);
    if (version && state->lists_choices)
        note_choices(state, version, facts);
    if (version && (!state->lists_choices || tenon_facts_match(facts, &state->filter)))
        count_request(state, version, facts);
    return state->arena->failed ? tenon_fail_nomem(err) : TENON_OK;
}

tenon_status tenon_traffic_read(tenon_traffic *out, tenon_arena *arena, tenon_store *store,
                                const tenon_report_options *options, tenon_error *err)
{
    *out = (tenon_traffic){0};
    reader state = {.traffic = out,
                    .arena = arena,
                    .filter = tenon_report_filter(options),
                    .lists_choices = options->lists_choices,
                    .versions = {.arena = arena, .visibility = &options->matrix.visibility}};
    tenon_store_filter scanned = state.filter;
    if (options->lists_choices) {
        scanned.workflow = NULL;
        scanned.tenant = options->sees_all_tenants ? NULL : scanned.tenant;
    }
    tenon_status status = tenon_log_scan(store, &scanned, count_row, &state, err);
    out->periods = tenon_periods_covering(out->first_ms, out->last_ms);
    return status;
}
