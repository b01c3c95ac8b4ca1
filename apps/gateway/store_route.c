#include "gateway/store_route.h"

#include <stdlib.h>

#include "store/table.h"

enum {
    LONGEST_LISTING = 1000
};

typedef struct store_query {
    gw_store_handler *work;
    tenon_store_filter filter;
    void *data;
} store_query;

static void run_query(gw_exchange *exchange)
{
    const tenon_config *config = exchange->contracts->config;
    const store_query *query = exchange->data;
    exchange->data = query->data;
    tenon_error error;
    tenon_store *store;
    tenon_status status = tenon_store_open(
        &store, &(tenon_store_options){config->store, config->store_wait_ms}, &error);
    if (status == TENON_OK)
        status = query->work(exchange, store, &query->filter, &error);
    tenon_store_close(store);
    if (status == TENON_OK)
        return;
    gw_warn_operator(exchange, error.message);
    exchange->should_retry = config->store != NULL;
    gw_refuse(exchange, 503, "store_unavailable", "%s",
              exchange->caller->key ? "the gateway's store cannot be reached" : error.message);
}

static bool read_filter(tenon_store_filter *out, gw_exchange *exchange)
{
    const char *since = gw_head_query(exchange->head, &exchange->arena, "since");
    const char *before = gw_head_query(exchange->head, &exchange->arena, "before");
    const char *limit = gw_head_query(exchange->head, &exchange->arena, "limit");
    out->workflow = gw_head_query(exchange->head, &exchange->arena, "workflow");
    if (tenon_str_utf8_prefix(tenon_str_of(out->workflow)) < tenon_str_of(out->workflow).len)
        return gw_refuse_param(exchange, "invalid_value", "workflow", "workflow is not UTF-8");
    const char *own = gw_caller_view(exchange->caller);
    out->tenant = gw_head_query(exchange->head, &exchange->arena, "tenant");
    if (tenon_str_utf8_prefix(tenon_str_of(out->tenant)) < tenon_str_of(out->tenant).len)
        return gw_refuse_param(exchange, "invalid_value", "tenant", "tenant is not UTF-8");
    if (own)
        out->tenant = own;
    if (since && !tenon_store_table_bound_parse(&out->since_ms, since))
        return gw_refuse_param(exchange, "invalid_value", "since",
                               "since takes " TENON_BOUND_FORMS);
    if (before && !tenon_store_table_bound_parse(&out->before_ms, before))
        return gw_refuse_param(exchange, "invalid_value", "before",
                               "before takes " TENON_BOUND_FORMS);
    char *end = NULL;
    out->limit = limit ? strtoll(limit, &end, 10) : LONGEST_LISTING;
    return ((!end || !*end) && out->limit >= 1 && out->limit <= LONGEST_LISTING) ||
           gw_refuse_param(exchange, "invalid_value", "limit",
                           "limit takes a whole number from 1 to %d", LONGEST_LISTING);
}

static void offload(gw_exchange *exchange, store_query wanted, gw_step *then)
{
    wanted.data = exchange->data;
    store_query *query = exchange->data = tenon_arena_alloc(&exchange->arena, sizeof *query);
    if (!query) {
        gw_exchange_finish(exchange);
        return;
    }
    *query = wanted;
    gw_exchange_offload(exchange, exchange->gateway->store_pool, (uintptr_t)query->work, run_query,
                        then);
}

void gw_store_route_serve(gw_exchange *exchange, gw_store_handler *work)
{
    store_query query = {.work = work};
    if (read_filter(&query.filter, exchange))
        offload(exchange, query, gw_exchange_finish);
    else
        gw_exchange_finish(exchange);
}

void gw_store_route_run(gw_exchange *exchange, gw_store_handler *work, gw_step *then)
{
    offload(exchange, (store_query){.work = work}, then);
}
