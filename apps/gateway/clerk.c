#include "gateway/clerk.h"

#include "cli/store_options.h"

enum {
    LONGEST_LISTING = 1000
};

typedef struct errand {
    gw_clerk_work *work;
    tenon_store_filter filter;
} errand;

static void run_errand(gw_exchange *exchange)
{
    const tenon_config *config = exchange->gateway->config;
    const errand *asked = exchange->data;
    tenon_error error;
    tenon_store *store;
    tenon_status status = tenon_store_open(
        &store, &(tenon_store_options){config->store, config->store_wait_ms}, &error);
    if (status == TENON_OK)
        status = asked->work(exchange, store, &asked->filter, &error);
    tenon_store_close(store);
    if (status == TENON_OK)
        return;
    gw_complain(exchange, error.message);
    exchange->should_retry = config->store != NULL;
    gw_refuse(exchange, 503, "store_unavailable", "%s",
              exchange->caller->key ? "the gateway's store cannot be reached" : error.message);
}

static bool read_filter(tenon_store_filter *out, gw_exchange *exchange)
{
    const char *since = gw_client_query(exchange->client, &exchange->arena, "since");
    const char *limit = gw_client_query(exchange->client, &exchange->arena, "limit");
    long long count = LONGEST_LISTING;
    cli_session reader = {0};
    out->workflow = gw_client_query(exchange->client, &exchange->arena, "workflow");
    if (tenon_str_utf8_prefix(tenon_str_of(out->workflow)) < tenon_str_of(out->workflow).len)
        return gw_refuse_param(exchange, "invalid_value", "workflow", "workflow is not UTF-8");
    bool read =
        (!since || cli_time(&out->since_ms, &reader, "since", since) == TENON_OK) &&
        (!limit || cli_integer(&count, &reader, "limit", limit, 1, LONGEST_LISTING) == TENON_OK);
    out->limit = count;
    /* The message names an option. */
    return read || gw_refuse(exchange, 400, "invalid_value", "%s",
                             reader.err.message + strspn(reader.err.message, "-"));
}

void gw_clerk_serve(gw_exchange *exchange, gw_clerk_work *work)
{
    errand *asked = tenon_arena_zalloc(&exchange->arena, sizeof *asked);
    if (!asked || !read_filter(&asked->filter, exchange)) {
        gw_exchange_finish(exchange);
        return;
    }
    asked->work = work;
    exchange->data = asked;
    gw_exchange_send_away(exchange, exchange->gateway->clerks, (uintptr_t)work, run_errand,
                          gw_exchange_finish);
}
