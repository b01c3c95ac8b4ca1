/* The routes of the console's Traffic screen: the report's charts, and the requests behind them. */
#include <stdlib.h>

#include "gateway/pages.h"
#include "gateway/routes.h"
#include "gateway/store_route.h"
#include "report/requests.h"
#include "store/table.h"
#include "json/builder.h"

enum {
    LISTED_BY_DEFAULT = 50,
    FURTHEST_OFFSET = 100000,
};

static const char *param(gw_exchange *exchange, const char *name)
{
    return gw_head_query(exchange->head, &exchange->arena, name);
}

static tenon_status write_traffic(gw_exchange *exchange, tenon_store *store,
                                  const tenon_store_filter *filter, tenon_error *err)
{
    tenon_arena *arena = &exchange->arena;
    tenon_report_options options;
    if (!gw_report_options(&options, exchange, filter))
        return tenon_fail_nomem(err);
    options.lists_choices = true;
    options.matrix.skips_log = true; /* the screen does not show the matrix */
    options.sees_all_tenants = !gw_caller_view(exchange->caller);
    tenon_json report;
    tenon_buf html = TENON_BUF_INIT;
    tenon_status status = tenon_report_build(&report, arena, store, &options, err);
    if (status == TENON_OK)
        status = tenon_report_fragment(&html, &report, err);
    tenon_json text = tenon_json_literal(tenon_buf_finish(&html, arena).ptr);
    if (status != TENON_OK)
        return status;
    tenon_json json = tenon_json_or_null(tenon_json_get(&report, "choices"));
    tenon_json_set(arena, &json, "html", text);
    gw_reply_json(exchange, &json);
    return TENON_OK;
}

void gw_serve_traffic(gw_exchange *exchange)
{
    gw_store_route_serve(exchange, write_traffic);
}

static bool read_search(tenon_request_search *out, gw_exchange *exchange,
                        const tenon_store_filter *filter)
{
    const char *offset = param(exchange, "offset");
    char *end = NULL;
    *out = (tenon_request_search){
        .version = param(exchange, "version"),
        .model = param(exchange, "model"),
        .status = param(exchange, "status"),
        .path = param(exchange, "path"),
        .code = param(exchange, "code"),
        .offset = offset ? strtoll(offset, &end, 10) : 0,
        .limit = param(exchange, "limit") ? filter->limit : LISTED_BY_DEFAULT,
    };
    if (!tenon_request_search_takes(out->status))
        return gw_refuse_param(exchange, "invalid_value", "status",
                               "status takes ok, invalid, truncated, refusal, provider_error, "
                               "failed, completed, rejected or cancelled");
    return ((!end || !*end) && out->offset >= 0 && out->offset <= FURTHEST_OFFSET) ||
           gw_refuse_param(exchange, "invalid_value", "offset",
                           "offset takes a whole number from 0 to %d", FURTHEST_OFFSET);
}

static tenon_status write_requests(gw_exchange *exchange, tenon_store *store,
                                   const tenon_store_filter *filter, tenon_error *err)
{
    tenon_report_options options;
    tenon_request_search search;
    if (!gw_report_options(&options, exchange, filter))
        return tenon_fail_nomem(err);
    if (!read_search(&search, exchange, filter))
        return TENON_OK;
    tenon_json list;
    tenon_status status =
        tenon_report_requests(&list, &exchange->arena, store, &options, &search, err);
    if (status == TENON_OK)
        gw_reply_json(exchange, &list);
    return status;
}

void gw_serve_requests(gw_exchange *exchange)
{
    gw_store_route_serve(exchange, write_requests);
}

static tenon_status write_request(gw_exchange *exchange, tenon_store *store,
                                  const tenon_store_filter *filter, tenon_error *err)
{
    tenon_report_options options;
    if (!gw_report_options(&options, exchange, filter))
        return tenon_fail_nomem(err);
    options.since_ms = filter->since_ms;
    tenon_str id = tenon_str_of(exchange->operand);
    tenon_str_take_prefix(&id, GW_REQUEST_ID_PREFIX);
    tenon_json row;
    tenon_status status =
        tenon_report_request(&row, &exchange->arena, store, &options, id.ptr, err);
    if (status == TENON_OK && row.type == TENON_JSON_OBJECT)
        gw_reply_json(exchange, &row);
    else if (status == TENON_OK)
        gw_refuse(exchange, 404, "request_not_found", "the log has no such request");
    return status;
}

void gw_serve_logged_request(gw_exchange *exchange)
{
    gw_store_route_serve(exchange, write_request);
}
