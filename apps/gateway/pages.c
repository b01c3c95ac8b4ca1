/* The routes that describe the gateway: its contracts and its report. */
#include "gateway/pages.h"

#include "gateway/routes.h"
#include "gateway/store_route.h"
#include "gateway/usage.h"
#include "net/clock.h"
#include "json/builder.h"

enum {
    REPORTED_MS = 7 * 24 * 3600 * 1000
};

/* Anthropic's SDK asks at the same path, and reads other members. */
static tenon_json for_client(gw_exchange *exchange, tenon_json model)
{
    if (exchange->error_style != GW_ERRORS_ANTHROPIC)
        return model;
    tenon_json more =
        TENON_OBJECT(&exchange->arena, {"type", tenon_json_literal("model")},
                     {"display_name", tenon_json_or_null(tenon_json_get(&model, "id"))},
                     {"created_at", tenon_json_literal("1970-01-01T00:00:00Z")},
                     {"lifecycle", tenon_json_literal("active")});
    return tenon_json_merge(&exchange->arena, &model, &more);
}

static tenon_json model_of(tenon_arena *arena, const gw_served *served, const char *id)
{
    const tenon_contract *contract = served->prototype->contract;
    return TENON_OBJECT(
        arena, {"id", tenon_json_literal(id)}, {"object", tenon_json_literal("model")},
        {"created", tenon_json_integer(arena, 0)}, {"owned_by", tenon_json_literal("tenon")},
        {"version", tenon_json_literal(contract->version)},
        {"contract_sha256", tenon_json_literal(contract->sha256.hex)});
}

/* Its deployments are not shown, since they are the operator's business. */
static tenon_json alias_of(tenon_arena *arena, const char *name)
{
    return TENON_OBJECT(
        arena, {"id", tenon_json_literal(name)}, {"object", tenon_json_literal("model")},
        {"created", tenon_json_integer(arena, 0)}, {"owned_by", tenon_json_literal("tenon")},
        {"alias", tenon_json_boolean(true)});
}

/* A contract of the same name comes first. */
static bool may_call_alias(const gw_exchange *exchange, const char *name)
{
    const gw_served *served = gw_contracts_find(exchange->contracts, name);
    return tenon_catalog_alias(exchange->contracts->config->catalog, name) &&
           gw_caller_may_call(exchange->caller, name) &&
           !(served && gw_caller_may_use(exchange->caller, served));
}

void gw_serve_models(gw_exchange *exchange)
{
    tenon_arena *arena = &exchange->arena;
    tenon_json models = tenon_json_array();
    for (size_t i = 0; i < exchange->contracts->count; i++) {
        const gw_served *served = &exchange->contracts->items[i];
        if (!gw_caller_may_use(exchange->caller, served))
            continue;
        if (served->is_default)
            tenon_json_append(arena, &models,
                              model_of(arena, served, served->prototype->contract->name));
        tenon_json_append(arena, &models, model_of(arena, served, served->id));
    }
    const tenon_alias *alias;
    for (size_t i = 0; (alias = tenon_catalog_alias_at(exchange->contracts->config->catalog, i));
         i++) {
        if (may_call_alias(exchange, alias->name))
            tenon_json_append(arena, &models, alias_of(arena, alias->name));
    }
    for (size_t i = 0; i < models.len; i++)
        models.items[i] = for_client(exchange, models.items[i]);
    tenon_json json = TENON_OBJECT(arena, {"object", tenon_json_literal("list")}, {"data", models},
                                   {"has_more", tenon_json_boolean(false)});
    gw_reply_json(exchange, &json);
    gw_exchange_finish(exchange);
}

void gw_serve_model(gw_exchange *exchange)
{
    const gw_served *served = gw_contracts_find(exchange->contracts, exchange->operand);
    if (served && gw_caller_may_use(exchange->caller, served)) {
        tenon_json json =
            for_client(exchange, model_of(&exchange->arena, served, exchange->operand));
        tenon_json_set(&exchange->arena, &json, "schema", served->schema);
        gw_reply_json(exchange, &json);
    } else if (may_call_alias(exchange, exchange->operand)) {
        tenon_json json = for_client(exchange, alias_of(&exchange->arena, exchange->operand));
        gw_reply_json(exchange, &json);
    } else {
        gw_refuse(exchange, 404, "model_not_found", "that is no contract that you may use");
    }
    gw_exchange_finish(exchange);
}

static bool caller_may_see(const void *data, const char *workflow, const char *version)
{
    const gw_exchange *exchange = data;
    return gw_caller_may_see(exchange->caller, exchange->contracts, workflow, version);
}

bool gw_report_options(tenon_report_options *out, gw_exchange *exchange,
                       const tenon_store_filter *filter)
{
    const gw_contracts *served = exchange->contracts;
    const tenon_contract **contracts =
        tenon_arena_array(&exchange->arena, served->count + 1, sizeof *contracts);
    const tenon_request **requests =
        tenon_arena_array(&exchange->arena, served->count + 1, sizeof *requests);
    bool sees_all = !gw_caller_view(exchange->caller);
    int64_t now_ms = tenon_clock_unix_ms();
    int64_t end_ms = filter->before_ms ? filter->before_ms : now_ms;
    *out = (tenon_report_options){
        .matrix = {.config = served->config,
                   .contracts = contracts,
                   .requests = requests,
                   .as_served = !exchange->gateway->console_only,
                   .workflow = filter->workflow,
                   .tenant = filter->tenant},
        .since_ms = filter->since_ms ? filter->since_ms : end_ms - REPORTED_MS,
        .before_ms = filter->before_ms,
        .now_ms = now_ms,
    };
    if (!contracts || !requests)
        return false;
    if (!sees_all)
        out->matrix.visibility = (tenon_visibility){caller_may_see, exchange};
    for (const gw_served *at = served->items; at && at < served->items + served->count; at++) {
        if (!sees_all && !gw_caller_may_use(exchange->caller, at))
            continue;
        requests[out->matrix.contract_count] = at->prototype;
        contracts[out->matrix.contract_count++] = at->prototype->contract;
    }
    return true;
}

static tenon_status build_report(tenon_json *out, gw_exchange *exchange, tenon_store *store,
                                 const tenon_store_filter *filter, bool with_spending,
                                 tenon_error *err)
{
    tenon_report_options options;
    if (!gw_report_options(&options, exchange, filter))
        return tenon_fail_nomem(err);
    tenon_status status = tenon_report_build(out, &exchange->arena, store, &options, err);
    return status == TENON_OK && with_spending
               ? gw_usage_add_spending(out, exchange, store, &options, err)
               : status;
}

static tenon_status write_usage(gw_exchange *exchange, tenon_store *store,
                                const tenon_store_filter *filter, tenon_error *err)
{
    tenon_json report;
    tenon_status status = build_report(&report, exchange, store, filter, true, err);
    if (status == TENON_OK)
        gw_reply_json(exchange, &report);
    return status;
}

void gw_serve_usage(gw_exchange *exchange)
{
    const char *by = gw_head_query(exchange->head, &exchange->arena, "by");
    if (!by || strcmp(by, "user") == 0) {
        gw_store_route_serve(exchange, write_usage);
        return;
    }
    gw_refuse_param(exchange, "invalid_value", "by", "by takes only user");
    gw_exchange_finish(exchange);
}

static tenon_status write_page(gw_exchange *exchange, tenon_store *store,
                               const tenon_store_filter *filter, tenon_error *err)
{
    tenon_json report;
    tenon_status status = build_report(&report, exchange, store, filter, false, err);
    exchange->type = GW_HTML;
    return status == TENON_OK ? tenon_report_page(&exchange->output, &report, err) : status;
}

void gw_serve_ui(gw_exchange *exchange)
{
    /* Only on request, since a reload closes what a reader has opened. */
    if (gw_head_query(exchange->head, &exchange->arena, "refresh"))
        gw_connection_set_header(exchange->connection, "Refresh", "60");
    exchange->content_policy = GW_STILL_PAGE_POLICY;
    gw_store_route_serve(exchange, write_page);
}
