#include "report/matrix_status.h"

#include "client/test_target.h"
#include "config/files.h"
#include "report/figures.h"
#include "report/name_set.h"
#include "report/scan.h"
#include "store/drift.h"
#include "store/limitations.h"
#include "store/table.h"
#include "json/builder.h"
#include "json/number.h"

typedef struct entry {
    const tenon_matrix_record *record;
    const tenon_contract *contract; /* that judged it, or NULL */
    const tenon_request *request;   /* a gateway's, of that contract; or NULL */
    const char *unreachable;        /* the state, if that request can never go to the model */
    tenon_basis_changes changes;
    int64_t last_answer_ms;
    const char *last_answer; /* the response model of the latest request since the test */
    struct entry *next_of_workflow;
} entry;

typedef struct listing {
    tenon_arena *arena;
    const tenon_matrix_status_options *options;
    entry *items;
    size_t count;
    size_t capacity;
} listing;

static void apply_overrides(tenon_request *request, const tenon_json *overrides)
{
    const tenon_json *params = tenon_json_get(overrides, "params");
    const tenon_json *mode = tenon_json_get(overrides, "mode");
    const tenon_json *cap = tenon_json_get(overrides, "max_output_tokens");
    if (tenon_json_is(params, TENON_JSON_OBJECT))
        request->params = *params;
    if (mode)
        tenon_policy_set_json(&request->policy, TENON_STR("mode"), mode, NULL);
    if (cap)
        tenon_policy_set_json(&request->policy, TENON_STR("max_output_tokens"), cap, NULL);
}

static tenon_basis_changes no_changes(void)
{
    return (tenon_basis_changes){tenon_json_array(), tenon_json_array()};
}

static tenon_basis_changes changes_by(const listing *list, entry *judged,
                                      const tenon_model_entry *model)
{
    const tenon_matrix_record *record = judged->record;
    const tenon_contract *contract = judged->contract;
    tenon_basis_changes changes = no_changes();
    if (record->manual)
        return changes;
    const tenon_json *overrides =
        list->options->as_served ? NULL : tenon_json_get(&record->json, "overrides");
    tenon_request request = {.contract = (tenon_contract *)contract,
                             .policy = contract->policy,
                             .params = tenon_json_object()};
    apply_overrides(&request, overrides);
    if (judged->request)
        request = *judged->request;
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_test_target target;
    if (tenon_test_target_of(&target, &scratch, list->options->config, &request, model, NULL) ==
        TENON_OK) {
        if (judged->request && !target.endpoint && !judged->unreachable)
            judged->unreachable = "no_access";
        /* With no key here, or a URL that was given for the test, there is nothing to compare. */
        const tenon_json *tested = tenon_json_get(record->basis, "endpoint");
        if (tested && (!target.endpoint || tenon_json_get(overrides, "base_url")))
            tenon_json_set(&scratch, &target.basis.parts, "endpoint", *tested);
        changes =
            tenon_basis_compare(&scratch, record, &target.basis, &target.params, &request.policy);
    } else {
        tenon_json_append(&scratch, &changes.by_user, tenon_json_literal("provider or mode"));
    }
    changes.by_user = tenon_json_copy(list->arena, &changes.by_user);
    changes.by_tenon = tenon_json_copy(list->arena, &changes.by_tenon);
    list->arena->failed |= scratch.failed;
    tenon_arena_release(&scratch);
    return changes;
}

static tenon_basis_changes changes_without_contract(const listing *list,
                                                    const tenon_matrix_record *record)
{
    if (record->manual)
        return no_changes();
    const tenon_provider *provider = tenon_catalog_provider(
        list->options->config->catalog, (tenon_str){record->model, strcspn(record->model, "/")});
    return tenon_basis_compare_versions(list->arena, record,
                                        provider ? tenon_adapter_find(provider->wire) : NULL);
}

static void release_contract(void *contract)
{
    tenon_contract_release(contract);
}

static const tenon_contract *contract_on_disk(const listing *list,
                                              const tenon_matrix_record *record)
{
    const char *path = record->contract_path;
    for (size_t i = 0; path && i < list->count; i++) {
        const tenon_contract *read = list->items[i].contract;
        if (read && strcmp(read->source->name, path) == 0)
            return read;
    }
    tenon_contract *contract;
    const tenon_schema_options reading = {.limits = &list->options->config->limits};
    if (!path || tenon_contract_read_file(&contract, path, &reading, NULL) != TENON_OK)
        return NULL;
    return tenon_arena_defer(list->arena, release_contract, contract) ? contract : NULL;
}

/* A record may be compared with several versions of a contract, or several entries of one model.
 * The one with the fewest changes decides, and then one that can reach the model. */
static void judge_as(entry *judged, const listing *list, entry trial,
                     const tenon_model_entry *model)
{
    trial.changes = changes_by(list, &trial, model);
    size_t changed = trial.changes.by_user.len;
    if (!judged->contract || changed < judged->changes.by_user.len ||
        (changed == judged->changes.by_user.len && judged->unreachable && !trial.unreachable))
        *judged = trial;
}

static void judge(entry *judged, const listing *list, const tenon_contract *contract,
                  const tenon_request *request)
{
    const tenon_matrix_record *record = judged->record;
    if (!contract || !tenon_contract_has_workflow(contract, record->workflow))
        return;
    const tenon_config *config = list->options->config;
    const tenon_catalog *catalog = config->catalog;
    entry trial = {.record = record, .contract = contract, .request = request};
    tenon_model_list models =
        request ? tenon_request_models(list->arena, request, catalog, config->default_model)
                : tenon_contract_models(list->arena, catalog, contract);
    if (!tenon_model_list_find(&models, record->model)) {
        /* It was named for its test, by itself or through an alias. */
        const tenon_alias *alias;
        trial.unreachable = request && models.count > 0 ? "unused" : NULL;
        judge_as(judged, list, trial, &(tenon_model_entry){.id = record->model});
        for (size_t i = 0; (alias = tenon_catalog_alias_at(catalog, i)); i++)
            tenon_model_list_add(&models, list->arena, catalog,
                                 &(tenon_model_entry){.id = alias->name});
    }
    for (size_t i = 0; i < models.count; i++) {
        if (strcmp(models.items[i].id, record->model) == 0)
            judge_as(judged, list, trial, &models.items[i]);
    }
}

static void add_record(listing *list, const tenon_matrix_record *record)
{
    const tenon_matrix_status_options *options = list->options;
    entry added = {.record = record};
    if (!tenon_is_visible(&options->visibility, record->workflow, record->schema_version))
        return;
    for (size_t i = 0; i < options->contract_count; i++)
        judge(&added, list, options->contracts[i], options->requests ? options->requests[i] : NULL);
    if (!added.contract && (options->contract_count > 0 || options->as_served))
        return;
    if (!added.contract)
        judge(&added, list, contract_on_disk(list, record), NULL);
    if (!added.contract)
        added.changes = changes_without_contract(list, record);
    entry *slot = TENON_PUSH(list->arena, list);
    if (slot)
        *slot = added;
}

typedef struct answer_search {
    tenon_arena *arena;
    tenon_name_set workflows;
    entry **first; /* of each workflow */
    tenon_name_set answers;
} answer_search;

static tenon_status note_answer(void *data, const tenon_facts *row, tenon_error *err)
{
    answer_search *search = data;
    if (row->cached || !*row->response_model)
        return TENON_OK;
    entry *at = search->first[tenon_name_set_find(&search->workflows, row->workflow)];
    for (; at; at = at->next_of_workflow) {
        if (row->time <= at->record->time || row->time < at->last_answer_ms ||
            !tenon_model_turn_is(&row->whole, at->record->model))
            continue;
        at->last_answer_ms = row->time;
        if (at->last_answer && strcmp(at->last_answer, row->response_model) == 0)
            continue;
        size_t number = tenon_name_set_add(&search->answers, search->arena, row->response_model);
        if (search->arena->failed)
            return tenon_fail_nomem(err);
        at->last_answer = search->answers.items[number];
    }
    return TENON_OK;
}

static tenon_status read_answers(listing *list, tenon_store *store, tenon_error *err)
{
    tenon_store_filter filter = {list->options->tenant, list->options->workflow, INT64_MAX, 0, 0};
    answer_search search = {
        list->arena, .first = tenon_arena_array(list->arena, list->count + 1, sizeof(entry *))};
    for (entry *at = list->items; search.first && at < list->items + list->count; at++) {
        size_t number = tenon_name_set_add(&search.workflows, list->arena, at->record->workflow);
        at->next_of_workflow = search.first[number];
        search.first[number] = at;
        if (!at->record->manual && at->record->time < filter.since_ms)
            filter.since_ms = at->record->time;
    }
    return list->arena->failed ? tenon_fail_nomem(err)
                               : tenon_log_scan(store, &filter, note_answer, &search, err);
}

static bool is_stale(const entry *listed)
{
    return listed->changes.by_user.len > 0;
}

static bool supersedes(tenon_arena *scratch, const entry *other, const entry *old)
{
    const tenon_matrix_record *a = other->record;
    const tenon_matrix_record *b = old->record;
    /* A version in another file replaces nothing. */
    bool same_contract = old->contract && other->contract ? old->contract == other->contract
                                                          : strcmp(a->workflow, b->workflow) == 0;
    if (a->manual || !same_contract || strcmp(a->model, b->model) != 0)
        return false;
    if (b->manual)
        return tenon_limitations_include(a->limitations, b->limitations);
    if (is_stale(old))
        return a->time > b->time || !is_stale(other);
    return !is_stale(other) && tenon_basis_is_shared(scratch, a, b) &&
           tenon_basis_prefers(a, &other->changes, b, &old->changes);
}

static bool is_superseded(const listing *list, const entry *old)
{
    for (const entry *other = list->items; other < list->items + list->count; other++) {
        if (other != old && supersedes(list->arena, other, old))
            return true;
    }
    return false;
}

/* The pass rate to reach and the cost of a case come from the contract as it is today. */
static void apply_policy(tenon_json *shown, tenon_arena *arena, const entry *listed)
{
    const tenon_matrix_record *record = listed->record;
    const tenon_policy *policy =
        listed->request ? &listed->request->policy : &listed->contract->policy;
    bool in_mode =
        !listed->request || policy->mode == TENON_MODE_AUTO || policy->mode == record->mode;
    tenon_put_dollars(arena, shown, "current_review_cost_usd", policy->review_cost_usd);
    if (!record->qualified || is_stale(listed))
        return;
    const char *state = !tenon_matrix_record_meets(record, policy) ? "below_policy"
                        : !in_mode                                 ? "other_mode"
                                                                   : listed->unreachable;
    if (state)
        tenon_json_set(arena, shown, "state", tenon_json_literal(state));
}

/* Only a reader who sees every tenant is told for which ones it drifts. */
static void apply_drift(tenon_json *shown, const listing *list, const entry *listed)
{
    tenon_arena *arena = list->arena;
    const tenon_matrix_record *record = listed->record;
    const tenon_drift *drift = record->drift;
    const tenon_policy *policy = listed->request    ? &listed->request->policy
                                 : listed->contract ? &listed->contract->policy
                                                    : &tenon_policy_default;
    tenon_json_set(arena, shown, "drift", tenon_json_null());
    if (!drift || strcmp(tenon_label(shown, "state"), "qualified") != 0)
        return;
    const tenon_drift_flag *flag = tenon_drift_of(record, policy, list->options->tenant);
    if (flag)
        tenon_json_set(arena, shown, "state", tenon_json_literal("drifting"));
    if (drift->answering_as && (!list->options->tenant || (flag && !flag->since)))
        tenon_json_set(arena, shown, "answering_as", tenon_json_literal(drift->answering_as));
    tenon_json tenants = tenon_json_array();
    for (size_t i = 0; !list->options->tenant && i < drift->tenants.count; i++) {
        tenon_json_append(arena, &tenants, tenon_json_literal(drift->tenants.items[i].tenant));
        flag = flag ? flag : &drift->tenants.items[i];
    }
    if (!flag)
        return;
    tenon_json_set(
        arena, shown, "drift",
        TENON_OBJECT(
            arena, {"reason", tenon_json_literal(flag->since ? "valid_rate" : "model_changed")},
            {"description", tenon_json_literal(tenon_drift_reason(arena, record, flag))},
            {"since",
             flag->since ? tenon_store_table_time_json(arena, flag->since) : tenon_json_null()},
            {"valid", tenon_json_integer(arena, flag->evidence.valid)},
            {"answers", tenon_json_integer(arena, flag->evidence.total)}, {"tenants", tenants}));
}

static const char *const added_keys[] = {"state",
                                         "drift",
                                         "freshness",
                                         "changed",
                                         "changed_in_tenon",
                                         "answering_as",
                                         "contract_path",
                                         "current_review_cost_usd"};

static tenon_json without(tenon_arena *arena, const tenon_json *object, const char *const *keys,
                          size_t count)
{
    tenon_json kept = tenon_json_object();
    for (size_t i = 0; i < object->len; i++) {
        size_t at = 0;
        while (at < count && !tenon_json_is_text(&object->members[i].key, keys[at]))
            at++;
        if (at == count)
            tenon_json_add(arena, &kept, object->members[i].key, object->members[i].value);
    }
    return kept;
}

tenon_json tenon_matrix_status_record(tenon_arena *arena, const tenon_json *listed)
{
    return without(arena, listed, added_keys, TENON_COUNT(added_keys));
}

static tenon_json show(const listing *list, const entry *listed, bool superseded)
{
    static const char *const private_keys[] = {"basis", "params", "user_settings", "overrides",
                                               "contract_path"};
    tenon_arena *arena = list->arena;
    const tenon_matrix_record *record = listed->record;
    bool stale = is_stale(listed);
    const char *verdict = record->qualified ? "qualified" : record->failed ? "failed" : "unproven";
    bool renamed = listed->last_answer &&
                   !tenon_response_model_is_known(record->response_models, listed->last_answer);
    tenon_json shown = tenon_matrix_status_record(arena, &record->json);
    tenon_json_set(arena, &shown, "state",
                   tenon_json_literal(superseded ? "superseded"
                                      : stale    ? "stale"
                                                 : verdict));
    tenon_json_set(arena, &shown, "freshness",
                   tenon_json_literal(stale              ? "stale"
                                      : listed->contract ? "fresh"
                                                         : "unchecked"));
    tenon_json_set(arena, &shown, "changed", listed->changes.by_user);
    tenon_json_set(arena, &shown, "changed_in_tenon", listed->changes.by_tenon);
    tenon_json_set(arena, &shown, "answering_as",
                   tenon_json_literal(renamed ? listed->last_answer : NULL));
    tenon_json_set(arena, &shown, "contract_path", tenon_json_literal(record->contract_path));
    if (listed->contract)
        apply_policy(&shown, arena, listed);
    apply_drift(&shown, list, listed);
    return list->options->as_served
               ? without(arena, &shown, private_keys, TENON_COUNT(private_keys))
               : shown;
}

tenon_status tenon_matrix_status_list(tenon_json *out, tenon_arena *arena, tenon_store *store,
                                      const tenon_matrix_status_options *options, tenon_error *err)
{
    listing list = {.arena = arena, .options = options};
    tenon_matrix matrix;
    *out = tenon_json_array();
    tenon_status status = tenon_matrix_list(&matrix, arena, store, options->workflow, err);
    for (size_t i = 0; status == TENON_OK && i < matrix.count; i++)
        add_record(&list, &matrix.items[i]);
    if (status == TENON_OK && list.count > 0 && !options->skips_log)
        status = read_answers(&list, store, err);
    for (size_t i = 0; status == TENON_OK && i < list.count; i++) {
        bool superseded = is_superseded(&list, &list.items[i]);
        if (!superseded || options->superseded)
            tenon_json_append(arena, out, show(&list, &list.items[i], superseded));
    }
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}

static const char *drifting_tenants(tenon_arena *arena, const tenon_json *tenants)
{
    if (tenants->len > 1)
        return tenon_arena_printf(arena, "drifting for %zu tenants only", (size_t)tenants->len);
    const char *name = tenon_json_text(tenon_json_at(tenants, 0)).ptr;
    return *name ? tenon_arena_printf(arena, "drifting for the tenant %s only", name)
                 : "drifting for requests without a tenant only";
}

const char *tenon_matrix_status_remark(tenon_arena *arena, const tenon_json *listed)
{
    const tenon_json *changed = tenon_json_get(listed, "changed");
    const char *state = tenon_label(listed, "state");
    if (tenon_json_count(changed) > 0)
        return tenon_basis_why_stale(arena, changed);
    const tenon_json *drift = tenon_json_get(listed, "drift");
    if (strcmp(state, "drifting") == 0)
        return tenon_label(drift, "description");
    if (tenon_json_is(drift, TENON_JSON_OBJECT))
        return drifting_tenants(arena, tenon_json_get(drift, "tenants"));
    if (*tenon_label(listed, "answering_as"))
        return tenon_arena_printf(arena, "now answers as %s", tenon_label(listed, "answering_as"));
    if (strcmp(state, "superseded") == 0)
        return "another test has replaced it";
    if (strcmp(state, "below_policy") == 0)
        return "short of the contract's min_pass_rate or min_samples";
    if (strcmp(state, "other_mode") == 0)
        return "it passed only in another mode than the one that is asked for";
    if (strcmp(state, "unused") == 0)
        return "the gateway does not use it for this contract";
    if (strcmp(state, "no_access") == 0)
        return "the gateway has no key or address for its provider";
    if (strcmp(state, "qualified") != 0)
        return tenon_label(listed, "reason");
    const tenon_json *in_tenon = tenon_json_get(listed, "changed_in_tenon");
    if (tenon_json_count(in_tenon) > 0)
        return tenon_arena_printf(arena, "changed in tenon: %s; run `tenon test` again",
                                  tenon_names_joined(arena, in_tenon));
    return strcmp(tenon_label(listed, "freshness"), "unchecked") == 0
               ? "its contract is not at hand, so it may be stale"
               : "";
}
