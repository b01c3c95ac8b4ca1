#include "client/model_order.h"
#include "base/shell.h"
#include "contract/snapshot.h"

#include <math.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/hash.h"
#include "schema/hash_index.h"
#include "store/basis.h"
#include "store/drift.h"
#include "json/writer.h"

enum {
    LONGEST_REASONS = 500 /* so that the command after them is never cut */
};

typedef struct ranked_model {
    tenon_target target;
    tenon_candidate candidate;
    const tenon_endpoint *endpoint;
    const tenon_matrix_record *record; /* its fresh one, if that meets the policy */
    double rank;                       /* the lowest goes first */
} ranked_model;

static const char *id_at(const tenon_plan *plan, size_t index)
{
    return plan->setup.targets[index].prepared->model->id;
}

static bool is_test_of(const tenon_matrix_record *record, const tenon_plan *plan, size_t index)
{
    return !record->manual && strcmp(record->model, id_at(plan, index)) == 0;
}

static tenon_basis_changes changes_since(const tenon_matrix_record *record, const tenon_plan *plan,
                                         tenon_arena *arena, size_t index)
{
    return tenon_basis_compare(arena, record, plan->candidates[index].basis,
                               plan->setup.targets[index].params, &plan->setup.request->policy);
}

/* The record that decides for the model at `index`, or NULL if all of its records are stale. A
 * change with the name `ignored`, unless that is NULL, makes none stale. */
static const tenon_matrix_record *best_record(const tenon_plan *plan, tenon_arena *arena,
                                              const tenon_matrix *matrix, size_t index,
                                              const char *ignored)
{
    const tenon_matrix_record *best = NULL;
    tenon_basis_changes since_best = {0};
    for (size_t i = 0; i < matrix->count; i++) {
        const tenon_matrix_record *record = &matrix->items[i];
        if (!is_test_of(record, plan, index))
            continue;
        tenon_basis_changes changes = changes_since(record, plan, arena, index);
        bool is_fresh =
            changes.by_user.len == 0 || (ignored && changes.by_user.len == 1 &&
                                         tenon_json_is_text(&changes.by_user.items[0], ignored));
        if (is_fresh && (!best || tenon_basis_prefers(record, &changes, best, &since_best))) {
            best = record;
            since_best = changes;
        }
    }
    return best;
}

const tenon_matrix_record *tenon_model_order_record(const tenon_plan *plan, tenon_arena *arena,
                                                    const tenon_matrix *matrix, size_t index)
{
    const tenon_policy *policy = &plan->setup.request->policy;
    const tenon_matrix_record *record = best_record(plan, arena, matrix, index, NULL);
    /* A mode that is asked for by name is never swapped for the one that the test fell back to. */
    bool in_mode = record && (policy->mode == TENON_MODE_AUTO || policy->mode == record->mode);
    return in_mode && tenon_matrix_record_meets(record, policy) ? record : NULL;
}

bool tenon_model_order_needs_matrix(const tenon_plan *plan)
{
    const tenon_policy *policy = &plan->setup.request->policy;
    return policy->qualified_only ||
           (policy->route != TENON_ROUTING_LISTED && plan->setup.target_count > 1);
}

bool tenon_model_order_is_watched(const tenon_plan *plan)
{
    const tenon_request *request = plan->setup.request;
    return tenon_model_order_needs_matrix(plan) ||
           (request->contract->test_count > 0 && !request->test);
}

/* Without the gate a caller's parameters are sent on, and most SDKs' users set some. Such a request
 * is still live traffic of the tested model. */
static const tenon_matrix_record *record_apart_from_params(const tenon_plan *plan,
                                                           tenon_arena *arena,
                                                           const tenon_matrix *matrix, size_t index)
{
    const tenon_request *request = plan->setup.request;
    const tenon_policy *policy = &request->policy;
    if (request->params.len == 0 && !tenon_policy_overrides_cap(policy, &request->contract->policy))
        return NULL;
    const tenon_matrix_record *record = best_record(plan, arena, matrix, index, "params");
    return record && tenon_matrix_record_meets(record, policy) ? record : NULL;
}

/* `record` is what tenon_model_order_record() gave for the model at `index`. */
static const tenon_tested *tested_by(tenon_plan *plan, tenon_arena *arena,
                                     const tenon_matrix *matrix, size_t index,
                                     const tenon_matrix_record *record)
{
    const tenon_request *request = plan->setup.request;
    record = record ? record : record_apart_from_params(plan, arena, matrix, index);
    tenon_tested *tested = record ? tenon_arena_alloc(arena, sizeof *tested) : NULL;
    if (!tested)
        return NULL;
    int64_t cap = request->policy.qualified_only ? request->asked_token_cap
                                                 : plan->targets[index].max_output_tokens;
    bool fewer_repairs = request->cannot_restart || request->policy.repair < record->repair;
    *tested = (tenon_tested){
        .workflow = tenon_arena_strdup(arena, record->workflow),
        .time = record->time,
        .rate = {fewer_repairs ? record->passed_without_repair : record->valid, record->samples},
        .response_models = tenon_json_copy(arena, record->response_models),
        .cap_lowered = cap > 0 && cap < record->token_cap,
    };
    const tenon_drift_flag *flag =
        tenon_drift_of(record, &request->policy, request->tenant ? request->tenant : "");
    if (!flag)
        return tested;
    const char *name =
        tenon_arena_printf(arena, "%s %lld %lld %s", record->model, (long long)record->time,
                           (long long)flag->since, flag->tenant ? flag->tenant : "");
    tested->drift_flag = tenon_hash_bytes(tenon_str_of(name)) | 1ULL << 63;
    tested->drift_turns = flag->turns;
    tenon_notes_add(&plan->warnings, arena, TENON_DRIFT_WARNING, TENON_STR(""),
                    "%s is drifting (%s); run `tenon test` again", record->model,
                    tenon_drift_reason(arena, record, flag));
    return tested;
}

void tenon_model_order_watch(tenon_plan *plan, tenon_arena *arena, const tenon_matrix *matrix)
{
    for (size_t i = 0; i < plan->setup.target_count; i++) {
        const tenon_matrix_record *record = tenon_model_order_record(plan, arena, matrix, i);
        plan->candidates[i].tested = tested_by(plan, arena, matrix, i, record);
    }
}

bool tenon_model_order_has_qualified(const tenon_plan *plan, tenon_arena *arena,
                                     const tenon_matrix *matrix)
{
    for (size_t i = 0; i < plan->setup.target_count; i++) {
        if (tenon_model_order_record(plan, arena, matrix, i))
            return true;
    }
    return false;
}

static const char *why_not_passing(tenon_arena *arena, const tenon_matrix_record *record,
                                   const tenon_policy *policy)
{
    if (record->failed)
        return "failed its tests";
    if (!record->qualified)
        return "has too few test results";
    if (tenon_matrix_record_meets(record, policy))
        return tenon_arena_printf(arena, "passed only in %s mode", tenon_mode_name(record->mode));
    return tenon_arena_printf(arena, "passed %lld of %lld, short of min_pass_rate or min_samples",
                              (long long)tenon_matrix_record_passed_under(record, policy),
                              (long long)record->samples);
}

static const char *why_not(const tenon_plan *plan, tenon_arena *arena, const tenon_matrix *matrix,
                           size_t index)
{
    const tenon_matrix_record *record = best_record(plan, arena, matrix, index, NULL);
    if (record)
        return why_not_passing(arena, record, &plan->setup.request->policy);
    for (size_t i = 0; i < matrix->count; i++) {
        if (!is_test_of(&matrix->items[i], plan, index))
            continue;
        tenon_basis_changes changes = changes_since(&matrix->items[i], plan, arena, index);
        return tenon_arena_printf(arena, "has a stale record (%s)",
                                  tenon_basis_why_stale(arena, &changes.by_user));
    }
    return "is untested";
}

const char *tenon_model_order_test_command(const tenon_plan *plan, tenon_arena *arena)
{
    const tenon_request *request = plan->setup.request;
    const tenon_contract *contract = request->contract;
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_printf(&text, "tenon test %s", tenon_shell_word(arena, contract->source->name));
    /* An alias is named as it was given, since its deployments may have parameters. */
    for (size_t i = 0; i < request->models.count; i++)
        tenon_buf_printf(&text, " --model %s", tenon_shell_word(arena, request->models.items[i]));
    const char *usual = tenon_router_config(plan->router)->default_model;
    if (tenon_request_model_count(request) == 0)
        tenon_buf_printf(&text, " --model %s",
                         tenon_shell_word(arena, usual ? usual : id_at(plan, 0)));
    if (request->base_url)
        tenon_buf_printf(&text, " --base-url %s",
                         tenon_shell_word(arena, plan->endpoints[0]->shown_url));
    for (size_t i = 0; i < request->params.len; i++) {
        const tenon_json_member *param = &request->params.members[i];
        tenon_buf_printf(&text, " --param %s=%s", param->key.text,
                         tenon_shell_word(arena, tenon_json_dump(arena, &param->value).ptr));
    }
    if (request->policy.mode != contract->policy.mode)
        tenon_buf_printf(&text, " --mode %s", tenon_mode_name(request->policy.mode));
    if (tenon_policy_overrides_cap(&request->policy, &contract->policy))
        tenon_buf_printf(&text, " --max-output-tokens %lld",
                         (long long)request->policy.max_output_tokens);
    if (request->policy.min_samples > contract->policy.min_samples)
        tenon_buf_printf(&text, " --min-samples %lld", (long long)request->policy.min_samples);
    return tenon_buf_finish(&text, arena).ptr;
}

static tenon_status refuse(const tenon_plan *plan, tenon_arena *arena, tenon_error *err)
{
    const tenon_contract *contract = plan->setup.request->contract;
    tenon_buf text = TENON_BUF_INIT;
    for (size_t i = 0; i < plan->warnings.count; i++) {
        const tenon_note *warning = &plan->warnings.items[i];
        if (tenon_str_starts_with(tenon_str_of(warning->code), "model_"))
            tenon_buf_printf(&text, "%s%s", text.len > 0 ? "; " : "", warning->message);
    }
    tenon_str reasons = tenon_str_clip(tenon_buf_finish(&text, arena), LONGEST_REASONS);
    if (tenon_contract_is_in_memory(contract))
        return tenon_fail(err, TENON_ERR_UNQUALIFIED,
                          "no model is qualified for %s: %.*s. %s tenon.test(contract) with the "
                          "same model and options (tenon_client_test() in C)",
                          contract->workflow, TENON_STR_ARG(reasons),
                          contract->test_count > 0 ? "Call"
                                                   : "Give the contract `tests`, then call");
    return tenon_fail(err, TENON_ERR_UNQUALIFIED, "no model is qualified for %s: %.*s. %s: %s",
                      contract->workflow, TENON_STR_ARG(reasons),
                      contract->test_count > 0 ? "Run" : "Give the contract `tests`, then run",
                      tenon_model_order_test_command(plan, arena));
}

static double rank_of(const tenon_matrix_record *record, const tenon_policy *policy)
{
    if (policy->route == TENON_ROUTING_LISTED)
        return 0;
    if (!record)
        return INFINITY;
    double figure = policy->route == TENON_ROUTING_FASTEST
                        ? (double)record->latency_p50_ms
                        : tenon_cost_per_valid(record->cost_usd, record->unusable,
                                               policy->review_cost_usd, record->valid);
    return figure >= 0 ? figure : 1e300; /* unknown is not free */
}

/* The sort is stable, so models of equal rank keep their listed order. */
static void insert_by_rank(ranked_model *ranked, size_t count, const ranked_model *added)
{
    for (; count > 0 && ranked[count - 1].rank > added->rank; count--)
        ranked[count] = ranked[count - 1];
    ranked[count] = *added;
}

/* The first number of a process is random. Later ones step by the golden ratio or the root of 2,
 * which spreads them evenly, so that even a short run of requests is split as the weights say. The
 * two draws of a request take different steps, or one would decide the other. */
double tenon_next_fraction(tenon_draw draw, uint64_t seed)
{
    static const uint32_t steps[] = {0x9E3779B9U, 0x6A09E667U};
    static _Atomic uint32_t positions[TENON_COUNT(steps)];
    _Atomic uint32_t *position = &positions[draw];
    uint32_t unset = 0;
    /* With the process id, since each run of the command line starts from much the same seed. */
    uint64_t mixed = (seed ^ (uint64_t)getpid() << 20) * 0xD6E8FEB86659FD93U;
    atomic_compare_exchange_strong(position, &unset, tenon_hash_word(mixed));
    return atomic_fetch_add(position, steps[draw]) / ((double)UINT32_MAX + 1);
}

static bool share_alias(const ranked_model *one, const ranked_model *other)
{
    return one->candidate.alias.group && one->candidate.alias.group == other->candidate.alias.group;
}

/* The weight of an alias counts once, with its first deployment. */
static double weight_at(const ranked_model *ranked, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (share_alias(&ranked[i], &ranked[index]))
            return 0;
    }
    return ranked[index].candidate.weight;
}

static void draw_first(ranked_model *ranked, size_t count, uint64_t seed)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += weight_at(ranked, i);
    if (total <= 0)
        return;
    double point = total * tenon_next_fraction(TENON_DRAW_MODEL, seed);
    size_t drawn = 0;
    while (drawn + 1 < count && (point -= weight_at(ranked, drawn)) >= 0)
        drawn++;
    for (size_t i = drawn, placed = 0; i < count; i++) {
        ranked_model moved = ranked[i];
        if (placed > 0 && !share_alias(&moved, &ranked[0]))
            continue;
        memmove(ranked + placed + 1, ranked + placed, (i - placed) * sizeof *ranked);
        ranked[placed++] = moved;
    }
}

static tenon_status keep_tested_settings(ranked_model *entry, tenon_arena *arena,
                                         tenon_router *router, const tenon_request *request,
                                         tenon_error *err)
{
    const tenon_prepared *prepared = entry->target.prepared;
    if (request->policy.qualified_only) {
        int64_t asked = request->asked_token_cap;
        int64_t tested = entry->record->token_cap;
        entry->target.max_output_tokens = asked > 0 && asked < tested ? asked : tested;
        entry->target.pinned = true;
    }
    if (entry->record->mode == prepared->compiled->mode)
        return TENON_OK;
    const tenon_route_key key =
        tenon_route_key_of(request, prepared->model->id, entry->record->mode);
    const tenon_route *route;
    bool lacks_access;
    tenon_status status = tenon_router_find(&route, &lacks_access, arena, router, &key, err);
    if (status == TENON_OK)
        entry->target.prepared = route->prepared;
    return status;
}

tenon_status tenon_model_order_apply(tenon_plan *plan, tenon_arena *arena, tenon_router *router,
                                     const tenon_matrix *matrix, tenon_error *err)
{
    const tenon_request *request = plan->setup.request;
    const tenon_policy *policy = &request->policy;
    if (!policy->qualified_only && plan->setup.target_count == 1)
        return TENON_OK;
    ranked_model *ranked = tenon_arena_array(arena, plan->setup.target_count, sizeof *ranked);
    if (!ranked)
        return tenon_fail_nomem(err);
    size_t count = 0;
    for (size_t i = 0; i < plan->setup.target_count; i++) {
        ranked_model entry = {plan->targets[i], plan->candidates[i], plan->endpoints[i],
                              tenon_model_order_record(plan, arena, matrix, i), 0};
        if (!entry.record && policy->qualified_only) {
            tenon_notes_add(&plan->warnings, arena, "model_not_qualified", TENON_STR(""), "%s %s",
                            id_at(plan, i), why_not(plan, arena, matrix, i));
            continue;
        }
        tenon_status status =
            entry.record ? keep_tested_settings(&entry, arena, router, request, err) : TENON_OK;
        if (status != TENON_OK)
            return status;
        entry.candidate.tested = tested_by(plan, arena, matrix, i, entry.record);
        entry.rank = rank_of(entry.record, policy);
        insert_by_rank(ranked, count++, &entry);
    }
    if (count == 0)
        return arena->failed ? tenon_fail_nomem(err) : refuse(plan, arena, err);
    if (ranked[0].rank == INFINITY)
        tenon_notes_add(
            &plan->warnings, arena, "route_unranked", TENON_STR(""),
            "no model has passed `tenon test`, so `route` has nothing to order them by");
    draw_first(ranked, count, plan->setup.seed);
    plan->setup.target_count = count;
    for (size_t i = 0; i < count; i++) {
        plan->targets[i] = ranked[i].target;
        plan->candidates[i] = ranked[i].candidate;
        plan->endpoints[i] = ranked[i].endpoint;
    }
    return tenon_arena_check(arena, err);
}

void tenon_model_order_check_answer(const tenon_plan *plan, tenon_result *result)
{
    const tenon_attempt *answer = result->answer;
    const tenon_tested *tested = answer ? plan->candidates[answer->target].tested : NULL;
    if (!tested || !answer->response_model || result->cached ||
        tenon_response_model_is_known(&tested->response_models, answer->response_model))
        return;
    tenon_notes_add(&result->warnings, &result->arena, "response_model_changed", TENON_STR(""),
                    "%s now answers as %s, which is not the model that was tested; run `tenon "
                    "test` again",
                    id_at(plan, answer->target), answer->response_model);
}
