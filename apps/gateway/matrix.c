/* GET /v1/matrix: each contract's models, in the order in which the gate would try them. */
#include "base/shell.h"
#include "client/model_order.h"
#include "gateway/pages.h"
#include "gateway/routes.h"
#include "gateway/store_route.h"
#include "report/figures.h"
#include "json/builder.h"

static bool has_label(const tenon_json *object, const char *key, const char *text)
{
    return strcmp(tenon_label(object, key), text) == 0;
}

static tenon_json *find_model(const tenon_json *models, const char *id)
{
    for (size_t i = 0; i < models->len; i++) {
        if (has_label(&models->items[i], "model", id))
            return &models->items[i];
    }
    return NULL;
}

static int standing_of(const tenon_json *record)
{
    if (has_label(record, "state", "qualified") || has_label(record, "state", "drifting"))
        return 2;
    return has_label(record, "state", "stale") ? 0 : 1;
}

/* A model has a record for each way in which it was tested, and the best of them decides. */
static const tenon_json *deciding_record(const tenon_json *records, const char *id)
{
    const tenon_json *best = NULL;
    for (size_t i = 0; i < records->len; i++) {
        const tenon_json *record = &records->items[i];
        if (has_label(record, "model", id) && (!best || standing_of(record) > standing_of(best)))
            best = record;
    }
    return best;
}

/* `state` is for a model with no record that the caller may see. */
static void add_model(tenon_json *models, tenon_arena *arena, const tenon_json *records,
                      const char *id, const char *state, tenon_json called)
{
    const tenon_json *record = deciding_record(records, id);
    if (find_model(models, id))
        return;
    tenon_json_append(
        arena, models,
        TENON_OBJECT(
            arena, {"model", tenon_json_literal(id)}, {"called", called},
            {"state", tenon_json_literal(record ? tenon_label(record, "state") : state)},
            {"remark", tenon_json_literal(record ? tenon_matrix_status_remark(arena, record) : "")},
            {"record", tenon_json_or_null(record)}));
}

static void add_tested(tenon_json *models, tenon_arena *arena, const tenon_json *records,
                       tenon_json called)
{
    for (size_t i = 0; i < records->len; i++)
        add_model(models, arena, records, tenon_label(&records->items[i], "model"), NULL, called);
}

static const char *id_at(const tenon_plan *plan, size_t index)
{
    return plan->targets[index].prepared->model->id;
}

/* The models that get through the gate. Those that drift go last, as they do for a request. */
static void add_called(tenon_json *models, tenon_arena *arena, const tenon_json *records,
                       const tenon_plan *plan)
{
    const char *state = plan->setup.request->policy.qualified_only ? "qualified" : "untested";
    for (int drifting = 0; drifting <= 1; drifting++) {
        for (size_t i = 0; i < plan->setup.target_count; i++) {
            const tenon_json *record = deciding_record(records, id_at(plan, i));
            if (drifting || !record || !has_label(record, "state", "drifting"))
                add_model(models, arena, records, id_at(plan, i), state, tenon_json_boolean(true));
        }
    }
}

static void add_refused(tenon_json *models, tenon_arena *arena, const tenon_json *records,
                        const gw_contracts *contracts, const tenon_request *request)
{
    const tenon_config *config = contracts->config;
    tenon_model_list listed =
        tenon_request_models(arena, request, config->catalog, config->default_model);
    for (size_t i = 0; i < listed.count; i++) {
        const char *id = listed.items[i].id;
        const tenon_route_key key = tenon_route_key_of(request, id, request->policy.mode);
        const tenon_route *route;
        bool lacks_access = false;
        add_model(models, arena, records, id, "untested", tenon_json_boolean(false));
        tenon_json *model = find_model(models, id);
        /* That comes first, since without it the model cannot even be tested. */
        if (tenon_router_find(&route, &lacks_access, arena, contracts->readiness_router, &key,
                              NULL) != TENON_OK &&
            lacks_access && model)
            tenon_json_set(arena, model, "state", tenon_json_literal("no_access"));
    }
}

/* With weights, the order would be drawn anew each time. */
static bool remove_weights(tenon_plan *plan)
{
    bool had_any = false;
    for (size_t i = 0; i < plan->setup.target_count; i++) {
        had_any |= plan->candidates[i].weight > 0 || plan->candidates[i].alias.group;
        plan->candidates[i].weight = 0;
    }
    return had_any;
}

static tenon_json describe_served(gw_exchange *exchange, const tenon_request *request,
                                  const tenon_matrix *matrix, const tenon_json *records)
{
    tenon_arena *arena = &exchange->arena;
    tenon_router *router = exchange->contracts->readiness_router;
    tenon_json models = tenon_json_array();
    tenon_plan plan;
    tenon_error cause;
    bool planned = tenon_plan_models(&plan, arena, router, request, &cause) == TENON_OK;
    bool weighted = planned && remove_weights(&plan);
    /* These name the operator's files, addresses and parameters. */
    bool tells_all = !exchange->caller->key;
    const char *command =
        planned && tells_all ? tenon_model_order_test_command(&plan, arena) : NULL;
    const char *problem = !planned && tells_all ? tenon_arena_strdup(arena, cause.message) : NULL;
    bool usable =
        planned && tenon_model_order_apply(&plan, arena, router, matrix, NULL) == TENON_OK;
    if (usable)
        add_called(&models, arena, records, &plan);
    add_refused(&models, arena, records, exchange->contracts, request);
    add_tested(&models, arena, records, tenon_json_boolean(false));
    tenon_json policy = tenon_policy_changes(arena, &request->policy);
    const char *route = tenon_label(&policy, "route");
    tenon_json gate =
        TENON_OBJECT(arena, {"open", tenon_json_boolean(usable)},
                     {"qualified_only", tenon_json_boolean(request->policy.qualified_only)},
                     {"route", tenon_json_literal(*route ? route : "listed")},
                     {"weighted", tenon_json_boolean(weighted)},
                     {"has_tests", tenon_json_boolean(request->contract->test_count > 0)},
                     {"problem", tenon_json_literal(problem)});
    return TENON_OBJECT(arena, {"workflow", tenon_json_literal(request->contract->workflow)},
                        {"version", tenon_json_literal(request->contract->version)}, {"gate", gate},
                        {"test_command", tenon_json_literal(command)}, {"models", models});
}

static bool is_asked_for(const tenon_contract *contract, const char *workflow)
{
    return !workflow || strcmp(workflow, contract->name) == 0 ||
           tenon_contract_has_workflow(contract, workflow);
}

/* The options with only the `nth` served version of each contract, counting from 0. */
static tenon_matrix_status_options nth_versions(tenon_arena *arena,
                                                const tenon_matrix_status_options *all, size_t nth)
{
    const tenon_contract **contracts =
        tenon_arena_array(arena, all->contract_count + 1, sizeof *contracts);
    const tenon_request **requests =
        tenon_arena_array(arena, all->contract_count + 1, sizeof *requests);
    tenon_matrix_status_options some = *all;
    some.contracts = contracts;
    some.requests = requests;
    some.contract_count = 0;
    for (size_t i = 0; contracts && requests && i < all->contract_count; i++) {
        size_t earlier = 0;
        for (size_t k = 0; k < i; k++)
            earlier += strcmp(all->contracts[k]->name, all->contracts[i]->name) == 0;
        if (earlier != nth || !is_asked_for(all->contracts[i], all->workflow))
            continue;
        contracts[some.contract_count] = all->contracts[i];
        requests[some.contract_count++] = all->requests[i];
    }
    return some;
}

static tenon_status add_served(tenon_json *out, gw_exchange *exchange, tenon_store *store,
                               const tenon_request *request, const tenon_json *listed,
                               tenon_error *err)
{
    tenon_arena *arena = &exchange->arena;
    tenon_json records = tenon_json_array();
    for (size_t i = 0; i < listed->len; i++) {
        if (tenon_contract_has_workflow(request->contract,
                                        tenon_label(&listed->items[i], "workflow")))
            tenon_json_append(arena, &records, listed->items[i]);
    }
    tenon_matrix matrix;
    tenon_status status = tenon_matrix_list(&matrix, arena, store, request->contract->name, err);
    if (status == TENON_OK)
        tenon_json_append(arena, out, describe_served(exchange, request, &matrix, &records));
    return status;
}

/* Versions are listed apart, because a record that is fresh for one is stale for another. Contracts
 * are listed together, because each listing reads the log. */
static tenon_status list_served(tenon_json *out, gw_exchange *exchange, tenon_store *store,
                                const tenon_matrix_status_options *all, tenon_error *err)
{
    tenon_status status = TENON_OK;
    for (size_t nth = 0; status == TENON_OK; nth++) {
        tenon_matrix_status_options some = nth_versions(&exchange->arena, all, nth);
        tenon_json listed;
        if (some.contract_count == 0)
            break;
        status = tenon_matrix_status_list(&listed, &exchange->arena, store, &some, err);
        for (size_t i = 0; status == TENON_OK && i < some.contract_count; i++)
            status = add_served(out, exchange, store, some.requests[i], &listed, err);
    }
    return status;
}

static bool is_same_contract(const tenon_json *a, const tenon_json *b)
{
    return has_label(a, "workflow", tenon_label(b, "workflow")) &&
           has_label(a, "schema_version", tenon_label(b, "schema_version"));
}

static tenon_json describe_tested(tenon_arena *arena, const tenon_json *records)
{
    tenon_json models = tenon_json_array();
    const char *command = NULL;
    add_tested(&models, arena, records, tenon_json_null());
    for (size_t i = 0; !command && i < records->len; i++) {
        const char *path = tenon_label(&records->items[i], "contract_path");
        if (*path)
            command = tenon_arena_printf(arena, "tenon test %s", tenon_shell_word(arena, path));
    }
    const tenon_json *first = tenon_json_at(records, 0);
    return TENON_OBJECT(arena, {"workflow", tenon_json_literal(tenon_label(first, "workflow"))},
                        {"version", tenon_json_literal(tenon_label(first, "schema_version"))},
                        {"gate", tenon_json_null()}, {"test_command", tenon_json_literal(command)},
                        {"models", models});
}

/* `tenon ui` has no gate, so it lists what `tenon matrix` does. */
static tenon_status list_tested(tenon_json *out, tenon_arena *arena, tenon_store *store,
                                const tenon_matrix_status_options *options, tenon_error *err)
{
    tenon_json all;
    tenon_status status = tenon_matrix_status_list(&all, arena, store, options, err);
    for (size_t i = 0; status == TENON_OK && i < all.len; i++) {
        size_t first = 0;
        while (!is_same_contract(&all.items[first], &all.items[i]))
            first++;
        if (first < i)
            continue;
        tenon_json records = tenon_json_array();
        for (size_t k = i; k < all.len; k++) {
            if (is_same_contract(&all.items[k], &all.items[i]))
                tenon_json_append(arena, &records, all.items[k]);
        }
        status = tenon_arena_check(arena, err);
        if (status == TENON_OK)
            tenon_json_append(arena, out, describe_tested(arena, &records));
    }
    return status;
}

static tenon_status write_matrix(gw_exchange *exchange, tenon_store *store,
                                 const tenon_store_filter *filter, tenon_error *err)
{
    tenon_report_options options;
    tenon_json data = tenon_json_array();
    if (!gw_report_options(&options, exchange, filter))
        return tenon_fail_nomem(err);
    tenon_status status = options.matrix.as_served
                              ? list_served(&data, exchange, store, &options.matrix, err)
                              : list_tested(&data, &exchange->arena, store, &options.matrix, err);
    tenon_json json =
        TENON_OBJECT(&exchange->arena, {"object", tenon_json_literal("list")}, {"data", data});
    gw_reply_json(exchange, &json);
    return status;
}

void gw_serve_matrix(gw_exchange *exchange)
{
    gw_store_route_serve(exchange, write_matrix);
}
