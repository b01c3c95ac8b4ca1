/* The routes that describe the gateway: its contracts, health, metrics and report. */
#include "gateway/routes.h"
#include "gateway/store_route.h"
#include "net/clock.h"
#include "report/report.h"
#include "json/builder.h"
#include "json/document.h"

enum {
    REPORTED_MS = 7 * 24 * 3600 * 1000
};

extern const tenon_str tenon_data_openapi;

static tenon_json model_of(tenon_arena *arena, const gw_served *served, const char *id)
{
    const tenon_contract *contract = served->prototype->contract;
    return TENON_OBJECT(
        arena, {"id", tenon_json_literal(id)}, {"object", tenon_json_literal("model")},
        {"created", tenon_json_integer(arena, 0)}, {"owned_by", tenon_json_literal("tenon")},
        {"version", tenon_json_literal(contract->version)},
        {"contract_sha256", tenon_json_literal(contract->sha256.hex)});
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
    tenon_json json = TENON_OBJECT(arena, {"object", tenon_json_literal("list")}, {"data", models});
    gw_reply_json(exchange, &json);
    gw_exchange_finish(exchange);
}

void gw_serve_model(gw_exchange *exchange)
{
    const gw_served *served = gw_contracts_find(exchange->contracts, exchange->operand);
    if (served && gw_caller_may_use(exchange->caller, served)) {
        tenon_json json = model_of(&exchange->arena, served, exchange->operand);
        tenon_json_set(&exchange->arena, &json, "schema",
                       *tenon_json_get(&served->prototype->contract->meaning, "schema"));
        gw_reply_json(exchange, &json);
    } else {
        gw_refuse(exchange, 404, "model_not_found", "that is no contract that you may use");
    }
    gw_exchange_finish(exchange);
}

/* A store that is down is no reason to take a replica out of service: all of them share it. */
void gw_serve_health(gw_exchange *exchange)
{
    const gw_gateway *gateway = exchange->gateway;
    const char *store = gw_keyring_is_current(gateway->keyring) ? "ok" : "unavailable";
    tenon_json json =
        TENON_OBJECT(&exchange->arena, {"status", tenon_json_literal("ok")},
                     {"store", tenon_json_literal(gateway->config->store ? store : "off")});
    gw_reply_json(exchange, &json);
    gw_exchange_finish(exchange);
}

void gw_serve_metrics(gw_exchange *exchange)
{
    gw_gateway *gateway = exchange->gateway;
    const char *tenant = gw_caller_view(exchange->caller);
    const struct {
        const char *name;
        const char *help;
        size_t value;
    } own[] = {
        {"tenon_connections", "Open connections of clients.", gateway->connections},
        {"tenon_open_requests", "Requests being served.", gateway->open_requests - 1},
        {"tenon_store_up", "Whether the store answered the latest reading of the keys.",
         gateway->config->store && gw_keyring_is_current(gateway->keyring)},
        {"tenon_schemas_compiled_total", "Clients' schemas that were not in the cache.",
         gateway->schemas.compiled},
        {"tenon_log_rows_dropped_total", "Log rows that the store did not take.",
         gateway->rows_dropped},
        {"tenon_spans_dropped_total", "Spans that the collector did not take.",
         gateway->spans_dropped},
        {"tenon_reload_failures_total", "Reloads that were refused.", gateway->failed_reloads},
    };
    exchange->type = "text/plain; version=0.0.4; charset=utf-8";
    gw_metrics_write(&exchange->output, gateway->metrics, exchange->caller);
    gw_budget_write_metrics(&exchange->output, gateway->budget, tenant);
    for (size_t i = 0; !tenant && i < TENON_COUNT(own); i++)
        gw_metrics_write_one(&exchange->output, own[i].name, own[i].help, own[i].value);
    gw_exchange_finish(exchange);
}

void gw_serve_openapi(gw_exchange *exchange)
{
    tenon_json document;
    const tenon_source source = {"openapi.yaml", tenon_data_openapi};
    exchange->arena.failed |= tenon_document_read(&document, &exchange->arena, &source,
                                                  &tenon_limits_default, NULL) != TENON_OK;
    if (!exchange->arena.failed)
        gw_reply_json(exchange, &document);
    gw_exchange_finish(exchange);
}

static bool caller_may_see(const void *data, const char *workflow, const char *version)
{
    const gw_exchange *exchange = data;
    return gw_caller_may_see(exchange->caller, exchange->contracts, workflow, version);
}

static tenon_status build_report(tenon_json *out, gw_exchange *exchange, tenon_store *store,
                                 const tenon_store_filter *filter, tenon_error *err)
{
    const gw_contracts *contracts = exchange->contracts;
    const tenon_contract **visible =
        tenon_arena_array(&exchange->arena, contracts->count + 1, sizeof *visible);
    int64_t now_ms = tenon_clock_unix_ms();
    tenon_report_options options = {
        .matrix = {.config = exchange->gateway->config,
                   .contracts = visible,
                   .as_served = true,
                   .workflow = filter->workflow,
                   .tenant = gw_caller_view(exchange->caller)},
        .since_ms = filter->since_ms ? filter->since_ms : now_ms - REPORTED_MS,
        .now_ms = now_ms,
    };
    if (!visible)
        return tenon_fail_nomem(err);
    if (options.matrix.tenant)
        options.matrix.visibility = (tenon_visibility){caller_may_see, exchange};
    for (size_t i = 0; i < contracts->count; i++) {
        if (!options.matrix.tenant || gw_caller_may_use(exchange->caller, &contracts->items[i]))
            visible[options.matrix.contract_count++] = contracts->items[i].prototype->contract;
    }
    return tenon_report_build(out, &exchange->arena, store, &options, err);
}

static tenon_status write_usage(gw_exchange *exchange, tenon_store *store,
                                const tenon_store_filter *filter, tenon_error *err)
{
    tenon_json report;
    tenon_status status = build_report(&report, exchange, store, filter, err);
    if (status == TENON_OK)
        gw_reply_json(exchange, &report);
    return status;
}

void gw_serve_usage(gw_exchange *exchange)
{
    gw_store_route_serve(exchange, write_usage);
}

static tenon_status write_page(gw_exchange *exchange, tenon_store *store,
                               const tenon_store_filter *filter, tenon_error *err)
{
    tenon_json report;
    tenon_status status = build_report(&report, exchange, store, filter, err);
    exchange->type = "text/html; charset=utf-8";
    return status == TENON_OK ? tenon_report_page(&exchange->output, &report, err) : status;
}

void gw_serve_ui(gw_exchange *exchange)
{
    gw_connection_set_header(exchange->connection, "Cache-Control", "no-store");
    gw_connection_set_header(exchange->connection, "Refresh", "60");
    gw_connection_set_header(exchange->connection, "Content-Security-Policy",
                             "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
                             "frame-ancestors 'none'");
    gw_store_route_serve(exchange, write_page);
}
