/* The routes that say how this replica is: /healthz, /readyz and /metrics. */
#include "gateway/routes.h"
#include "net/clock.h"
#include "json/builder.h"

enum {
    WRITE_FAILURE_SHOWN_MS = 10000
};

static const char *store_state(const gw_gateway *gateway)
{
    if (!gateway->first_config->store)
        return "off";
    tenon_status status = gw_keyring_store_status(gateway->keyring);
    if (status != TENON_OK)
        return status == TENON_ERR_STORE_TOO_NEW ? "too_new" : "unavailable";
    /* A store that is full or locked can still be read. */
    int64_t failed_ms = gateway->write_failed_ms;
    bool failed_lately = failed_ms && tenon_clock_steady_ms() - failed_ms < WRITE_FAILURE_SHOWN_MS;
    return failed_lately ? "failing_writes" : "ok";
}

/* NULL when it is ready. An outage of the store is no reason: every replica has the same one. But
 * a store that is too new has a newer replica, which can keep the cases that this one would lose.
 */
static const char *why_not_ready(const gw_exchange *exchange)
{
    if (exchange->gateway->draining)
        return "draining";
    if (gw_keyring_store_status(exchange->gateway->keyring) == TENON_ERR_STORE_TOO_NEW)
        return "store_too_new";
    for (size_t i = 0; i < exchange->contracts->count; i++) {
        if (!exchange->contracts->items[i].usable)
            return "no_usable_model";
    }
    return NULL;
}

/* It is always 200, because a restart cures none of what it reports. */
void gw_serve_health(gw_exchange *exchange)
{
    tenon_json json = TENON_OBJECT(&exchange->arena, {"status", tenon_json_literal("ok")},
                                   {"store", tenon_json_literal(store_state(exchange->gateway))});
    gw_reply_json(exchange, &json);
    gw_exchange_finish(exchange);
}

/* It needs no key, so it names no contract. */
void gw_serve_readiness(gw_exchange *exchange)
{
    const char *reason = why_not_ready(exchange);
    tenon_json json = TENON_OBJECT(&exchange->arena, {"status", tenon_json_literal("ready")});
    if (reason)
        gw_refuse(exchange, 503, reason,
                  "this replica should get no traffic; its messages and /metrics say why");
    else
        gw_reply_json(exchange, &json);
    gw_exchange_finish(exchange);
}

static void write_contract_metrics(gw_exchange *exchange)
{
    static const char name[] = "tenon_contract_ready";
    gw_metrics_write_head(&exchange->output, name, "Whether the contract has a usable model.");
    for (size_t i = 0; i < exchange->contracts->count; i++) {
        const gw_served *served = &exchange->contracts->items[i];
        if (!gw_caller_view(exchange->caller) || gw_caller_may_use(exchange->caller, served))
            gw_metrics_write_labelled(&exchange->output, name, "contract", served->id,
                                      served->usable);
    }
}

static void write_drift_metric(gw_exchange *exchange, bool of_tenants)
{
    const char *name = of_tenants ? "tenon_model_drifting_tenants" : "tenon_model_drifting";
    gw_metrics_write_head(&exchange->output, name,
                          of_tenants ? "Tenants on whose own traffic the model is drifting."
                                     : "Whether the model is drifting for every tenant.");
    for (size_t i = 0; i < exchange->contracts->count; i++) {
        const gw_served *served = &exchange->contracts->items[i];
        if (gw_caller_view(exchange->caller) && !gw_caller_may_use(exchange->caller, served))
            continue;
        for (const gw_model_drift *at = served->models; at && at->model; at++)
            gw_metrics_write_of_model(&exchange->output, name, served->id, at->model,
                                      of_tenants ? at->tenants : at->drifting);
    }
}

static void write_process_metrics(gw_exchange *exchange)
{
    const gw_gateway *gateway = exchange->gateway;
    const char *store = store_state(gateway);
    const struct {
        const char *name;
        const char *help;
        size_t value;
    } own[] = {
        {"tenon_ready", "Whether /readyz gives 200.", !why_not_ready(exchange)},
        {"tenon_connections", "Open connections of clients.", gateway->connections.open},
        {"tenon_open_requests", "Requests being served.", gateway->open_requests - 1},
        {"tenon_store_up", "Whether the store can be read and written.", strcmp(store, "ok") == 0},
        {"tenon_store_too_new", "Whether a newer release has closed the store to this one.",
         strcmp(store, "too_new") == 0},
        {"tenon_schemas_compiled_total", "Clients' schemas that were not in the cache.",
         gateway->schemas.compiled},
        {"tenon_log_rows_dropped_total", "Log rows that the store did not take.",
         gateway->rows_dropped},
        {"tenon_cases_dropped_total", "Cases for human review that could not be queued.",
         gateway->cases_dropped},
        {"tenon_spans_dropped_total", "Spans that the collector did not take.",
         gateway->spans_dropped},
        {"tenon_access_lines_dropped_total", "Lines that the access log did not take.",
         gw_access_log_dropped(gateway->access_log)},
        {"tenon_reloads_total", "Reloads that took effect.", gateway->reloads},
        {"tenon_reload_failures_total", "Reloads that were refused.", gateway->failed_reloads},
        {"tenon_last_reload_failed", "Whether the latest reload was refused.",
         gateway->last_reload_failed},
    };
    for (size_t i = 0; i < TENON_COUNT(own); i++)
        gw_metrics_write_one(&exchange->output, own[i].name, own[i].help, own[i].value);
}

#define BREAKER_STATE "tenon_breaker_state"
#define BREAKER_OPENINGS "tenon_breaker_openings_total"

static void write_breaker_state(void *output, const tenon_breaker_view *view)
{
    gw_metrics_write_labelled(output, BREAKER_STATE, "deployment", view->model, view->state);
}

static void write_breaker_openings(void *output, const tenon_breaker_view *view)
{
    gw_metrics_write_labelled(output, BREAKER_OPENINGS, "deployment", view->model, view->openings);
}

static void write_breaker_metrics(tenon_buf *output, tenon_breakers *breakers)
{
    int64_t now_ms = tenon_clock_steady_ms();
    gw_metrics_write_head(output, BREAKER_STATE,
                          "0 is closed, 1 is due for a probe, and 2 is open.");
    tenon_breakers_each(breakers, now_ms, write_breaker_state, output);
    gw_metrics_write_head(output, BREAKER_OPENINGS,
                          "Times that it opened, or that a probe failed.");
    tenon_breakers_each(breakers, now_ms, write_breaker_openings, output);
}

void gw_serve_metrics(gw_exchange *exchange)
{
    const char *tenant = gw_caller_view(exchange->caller);
    exchange->type = "text/plain; version=0.0.4; charset=utf-8";
    gw_metrics_write(&exchange->output, exchange->gateway->metrics, exchange->caller);
    gw_budget_write_metrics(&exchange->output, exchange->gateway->budget, tenant);
    write_contract_metrics(exchange);
    write_drift_metric(exchange, false);
    if (!tenant) {
        write_drift_metric(exchange, true);
        write_process_metrics(exchange);
        write_breaker_metrics(&exchange->output, exchange->gateway->breakers);
    }
    gw_exchange_finish(exchange);
}
