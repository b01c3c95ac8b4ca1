/* The routes of the human-review queue. Each sees only its caller's tenant and contracts. */
#include "client/queue_case.h"
#include "gateway/fields.h"
#include "gateway/routes.h"
#include "gateway/store_route.h"
#include "gateway/tenant_view.h"
#include "json/builder.h"

/* Without keys there is one user, who sees all that the command line would. A monitor sees only its
 * own tenant's cases. */
static const char *tenant_of(const gw_exchange *exchange)
{
    return exchange->caller->key ? exchange->caller->tenant : NULL;
}

static bool is_visible(const gw_exchange *exchange, const tenon_case_row *row)
{
    return gw_caller_may_see(exchange->caller, exchange->contracts, row->workflow,
                             row->schema_version);
}

typedef struct listing {
    gw_exchange *exchange;
    int64_t wanted;
    int64_t rows_read;
    tenon_json cases;
} listing;

static tenon_status add_case(void *data, const tenon_case_row *row, tenon_error *err)
{
    listing *page = data;
    tenon_arena *arena = &page->exchange->arena;
    page->rows_read++;
    if (page->cases.len < page->wanted && is_visible(page->exchange, row)) {
        tenon_json json = tenon_case_summary_json(arena, row);
        tenon_json_append(arena, &page->cases, tenon_json_copy(arena, &json));
    }
    return tenon_arena_check(arena, err);
}

static tenon_status list(gw_exchange *exchange, tenon_store *store,
                         const tenon_store_filter *filter, tenon_error *err)
{
    tenon_store_filter own = *filter;
    if (exchange->caller->key)
        own.tenant = tenant_of(exchange);
    listing page;
    tenon_status status;
    /* Hidden cases must not shorten the page, so read further until it is full. */
    for (;; own.limit *= 16) {
        page = (listing){exchange, filter->limit, 0, tenon_json_array()};
        status = tenon_queue_each(store, &own, exchange->operand, add_case, &page, err);
        if (status != TENON_OK || page.cases.len == page.wanted || page.rows_read < own.limit)
            break;
    }
    tenon_json json = TENON_OBJECT(&exchange->arena, {"object", tenon_json_literal("list")},
                                   {"data", page.cases});
    gw_reply_json(exchange, &json);
    return status;
}

void gw_serve_queue(gw_exchange *exchange)
{
    const char *state = gw_head_query(exchange->head, &exchange->arena, "state");
    state = state ? state : TENON_CASE_OPEN;
    bool all = strcmp(state, "all") == 0;
    exchange->operand = all ? NULL : state;
    if (all || tenon_case_is_state(state)) {
        gw_store_route_serve(exchange, list);
        return;
    }
    gw_refuse_param(exchange, "invalid_value", "state",
                    "state takes open, resolved, rejected or all");
    gw_exchange_finish(exchange);
}

static tenon_status reply_with(gw_exchange *exchange, const tenon_queue_case *queued,
                               tenon_status status)
{
    if (status == TENON_OK) {
        tenon_json json = tenon_queue_case_json(&exchange->arena, queued);
        gw_hide_in_case(exchange, &json);
        gw_reply_json(exchange, &json);
    } else if (status == TENON_ERR_USAGE && queued->stored.id) {
        gw_refuse(exchange, 409, "already_decided", "this case has been decided already");
    } else if (status == TENON_ERR_USAGE) {
        gw_refuse(exchange, 404, "case_not_found", "you have no case with this id");
    }
    return status == TENON_ERR_USAGE ? TENON_OK : status;
}

static tenon_status find(tenon_queue_case *out, gw_exchange *exchange, tenon_store *store,
                         tenon_error *err)
{
    tenon_status status = tenon_queue_case_find(out, &exchange->arena, store, tenant_of(exchange),
                                                exchange->operand, err);
    if (!out->stored.id || is_visible(exchange, &out->stored))
        return status;
    *out = (tenon_queue_case){0};
    return TENON_ERR_USAGE;
}

static tenon_status show(gw_exchange *exchange, tenon_store *store,
                         const tenon_store_filter *unused, tenon_error *err)
{
    (void)unused;
    tenon_queue_case queued;
    return reply_with(exchange, &queued, find(&queued, exchange, store, err));
}

void gw_serve_case(gw_exchange *exchange)
{
    gw_store_route_serve(exchange, show);
}

static bool read_decision(tenon_json *body, const char **note, gw_exchange *exchange,
                          const char *const *fields)
{
    const tenon_json *text;
    *body = tenon_json_object();
    if ((exchange->body_bytes > 0 && !gw_read_body(body, exchange)) ||
        !gw_check_fields(exchange, body, fields) ||
        !gw_read_field(&text, exchange, body, "note", TENON_JSON_STRING))
        return false;
    *note = tenon_json_cstr(text);
    return !text || strlen(text->text) == text->len ||
           gw_refuse_param(exchange, "invalid_value", "note", "a note cannot hold a NUL");
}

static tenon_status resolve(gw_exchange *exchange, tenon_store *store,
                            const tenon_store_filter *unused, tenon_error *err)
{
    static const char *const fields[] = {"output", "note", NULL};
    (void)unused;
    tenon_arena *arena = &exchange->arena;
    tenon_json body;
    const char *note;
    tenon_queue_case queued;
    tenon_validation validation = {0};
    if (!read_decision(&body, &note, exchange, fields))
        return TENON_OK;
    const tenon_json *output = tenon_json_get(&body, "output");
    if (!output) {
        gw_refuse_param(exchange, "invalid_value", "output", "give the answer as `output`");
        return TENON_OK;
    }
    tenon_status status = find(&queued, exchange, store, err);
    if (status == TENON_OK)
        status = tenon_queue_case_load_contract(&queued, arena,
                                                &exchange->contracts->config->limits, err);
    if (status == TENON_OK)
        status = tenon_queue_case_resolve(&validation, &queued, arena, store, output, note, err);
    if (status != TENON_OK || validation.verdict == TENON_VERDICT_VALID)
        return reply_with(exchange, &queued, status);
    const tenon_json more =
        TENON_OBJECT(arena, {"errors", tenon_notes_to_json(arena, &validation.errors)});
    gw_refuse_with(exchange, &(gw_error){422, "invalid_output", "output",
                                         "the answer does not pass the case's contract", &more});
    return TENON_OK;
}

void gw_serve_resolve(gw_exchange *exchange)
{
    gw_store_route_serve(exchange, resolve);
}

static tenon_status close_case(gw_exchange *exchange, tenon_store *store, bool confirmed,
                               tenon_error *err)
{
    static const char *const fields[] = {"note", NULL};
    tenon_json body;
    const char *note;
    tenon_queue_case queued;
    if (!read_decision(&body, &note, exchange, fields))
        return TENON_OK;
    tenon_status status = find(&queued, exchange, store, err);
    if (status == TENON_OK && confirmed && !tenon_case_is_audit(&queued.stored)) {
        gw_refuse(exchange, 409, "not_an_audit",
                  "this case has no answer to confirm; resolve it instead");
        return TENON_OK;
    }
    if (status == TENON_OK)
        status = confirmed ? tenon_queue_case_confirm(&queued, &exchange->arena, store, note, err)
                           : tenon_queue_case_reject(&queued, store, note, err);
    return reply_with(exchange, &queued, status);
}

static tenon_status confirm(gw_exchange *exchange, tenon_store *store,
                            const tenon_store_filter *unused, tenon_error *err)
{
    (void)unused;
    return close_case(exchange, store, true, err);
}

void gw_serve_confirm(gw_exchange *exchange)
{
    gw_store_route_serve(exchange, confirm);
}

static tenon_status reject(gw_exchange *exchange, tenon_store *store,
                           const tenon_store_filter *unused, tenon_error *err)
{
    (void)unused;
    return close_case(exchange, store, false, err);
}

void gw_serve_reject(gw_exchange *exchange)
{
    gw_store_route_serve(exchange, reject);
}
