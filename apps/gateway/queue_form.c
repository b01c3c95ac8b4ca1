/* The routes that give a screen what it needs to show a case: the schema, and each attachment. */
#include <stdlib.h>

#include "base/base64.h"
#include "base/media_type.h"
#include "gateway/queue.h"
#include "gateway/routes.h"
#include "gateway/store_route.h"
#include "gateway/tenant_view.h"
#include "schema/bundle.h"
#include "json/builder.h"

static tenon_json attachments_without_bytes(tenon_arena *arena, const tenon_json *attachments)
{
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < tenon_json_count(attachments); i++) {
        const tenon_json *file = &attachments->items[i];
        tenon_json_append(
            arena, &list,
            TENON_WHOLE_OBJECT(
                arena, {"name", tenon_json_or_null(tenon_json_get(file, "name"))},
                {"media_type", tenon_json_or_null(tenon_json_get(file, "media_type"))}));
    }
    return list;
}

static void add_rules(tenon_json *rules, tenon_arena *arena, const tenon_contract *contract)
{
    for (size_t i = 0; i < contract->rule_count; i++)
        tenon_json_append(
            arena, rules,
            TENON_WHOLE_OBJECT(arena, {"name", tenon_json_literal(contract->rules[i].name)},
                               {"message", tenon_json_literal(contract->rules[i].message)}));
}

static void add_contract(tenon_json *form, tenon_arena *arena, const tenon_contract *contract)
{
    bool is_text = contract->output == TENON_OUTPUT_TEXT;
    tenon_json tools = tenon_json_array();
    tenon_json rules = tenon_json_array();
    add_rules(&rules, arena, contract);
    for (size_t i = 0; is_text && i < contract->tool_count; i++) {
        const tenon_tool *tool = &contract->tools[i];
        add_rules(&rules, arena, tool->contract);
        tenon_json_append(
            arena, &tools,
            TENON_OBJECT(arena, {"name", tenon_json_literal(tool->contract->name)},
                         {"description", tenon_json_string(arena, tool->description)},
                         {"parameters", tenon_schema_bundle(arena, tool->contract->schema)}));
    }
    tenon_json_set(arena, form, "schema",
                   is_text ? tenon_json_null() : tenon_schema_bundle(arena, contract->schema));
    tenon_json_set(arena, form, "tools", tools);
    tenon_json_set(arena, form, "rules", rules);
}

static tenon_status show_form(gw_exchange *exchange, tenon_store *store,
                              const tenon_store_filter *unused, tenon_error *err)
{
    (void)unused;
    tenon_arena *arena = &exchange->arena;
    tenon_queue_case queued;
    tenon_status status = gw_queue_find(&queued, exchange, store, err);
    if (status != TENON_OK)
        return gw_queue_refuse(exchange, &queued, status);
    tenon_json form = tenon_queue_case_json(arena, &queued);
    gw_hide_in_case(exchange, &form);
    tenon_json_set(arena, &form, "attachments",
                   attachments_without_bytes(arena, tenon_json_get(&form, "attachments")));
    tenon_json_set(arena, &form, "input_with_pdfs",
                   tenon_json_or_null(tenon_json_get(&queued.details, "input_with_pdfs")));
    /* A case whose contract does not load can still be read and rejected. */
    tenon_error error;
    if (tenon_queue_case_load_contract(&queued, arena, &exchange->contracts->config->limits,
                                       &error) == TENON_OK)
        add_contract(&form, arena, queued.contract);
    else
        gw_warn_operator(exchange, error.message);
    gw_reply_json(exchange, &form);
    return TENON_OK;
}

void gw_serve_case_form(gw_exchange *exchange)
{
    gw_store_route_serve(exchange, show_form);
}

static tenon_status send_attachment(gw_exchange *exchange, tenon_store *store,
                                    const tenon_store_filter *unused, tenon_error *err)
{
    (void)unused;
    const size_t *index = exchange->data;
    tenon_queue_case queued;
    tenon_status status = gw_queue_find(&queued, exchange, store, err);
    if (status != TENON_OK)
        return gw_queue_refuse(exchange, &queued, status);
    const tenon_json *file = tenon_json_at(tenon_json_get(&queued.details, "attachments"), *index);
    if (!file) {
        gw_refuse(exchange, 404, "attachment_not_found",
                  "the case has no attachment at this index");
        return TENON_OK;
    }
    tenon_str bytes =
        tenon_base64_decode(&exchange->arena, tenon_json_text(tenon_json_get(file, "base64")));
    /* The type comes from the bytes, and is never one that a browser runs, such as HTML or SVG. */
    const char *type = tenon_media_type(bytes);
    exchange->type = type ? type : "application/octet-stream";
    tenon_buf_add(&exchange->output, bytes);
    return TENON_OK;
}

void gw_serve_case_attachment(gw_exchange *exchange)
{
    const char *text = gw_head_query(exchange->head, &exchange->arena, "index");
    size_t *index = tenon_arena_zalloc(&exchange->arena, sizeof *index);
    if (text && (!*text || text[strspn(text, "0123456789")]))
        gw_refuse_param(exchange, "invalid_value", "index", "index takes a whole number from 0");
    if (!index || exchange->status >= 400) {
        gw_exchange_finish(exchange);
        return;
    }
    *index = text ? strtoul(text, NULL, 10) : 0;
    exchange->data = index;
    exchange->content_policy = "default-src 'none'; frame-ancestors 'self'";
    gw_store_route_serve(exchange, send_attachment);
}
