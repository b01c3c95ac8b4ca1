/* The routes that show a case, check an answer to it, and decide it. */
#include "gateway/queue.h"

#include "client/queue_decision.h"
#include "gateway/fields.h"
#include "gateway/routes.h"
#include "gateway/store_route.h"
#include "gateway/tenant_view.h"
#include "json/builder.h"

enum {
    LONGEST_NAME = 200
};

/* Without keys there is one user, who sees all that the command line would. A monitor sees only its
 * own tenant's cases. */
const char *gw_queue_tenant(const gw_exchange *exchange)
{
    return exchange->caller->key ? exchange->caller->tenant : NULL;
}

bool gw_queue_may_see(const gw_exchange *exchange, const tenon_case_row *row)
{
    return gw_caller_may_see(exchange->caller, exchange->contracts, row->workflow,
                             row->schema_version);
}

tenon_status gw_queue_find(tenon_queue_case *out, gw_exchange *exchange, tenon_store *store,
                           tenon_error *err)
{
    tenon_status status = tenon_queue_case_find(out, &exchange->arena, store,
                                                gw_queue_tenant(exchange), exchange->operand, err);
    if (!out->stored.id || gw_queue_may_see(exchange, &out->stored))
        return status;
    *out = (tenon_queue_case){0};
    return TENON_ERR_USAGE;
}

tenon_status gw_queue_refuse(gw_exchange *exchange, const tenon_queue_case *queued,
                             tenon_status status)
{
    tenon_arena *arena = &exchange->arena;
    if (status != TENON_ERR_USAGE)
        return status;
    if (!queued->stored.id) {
        gw_refuse(exchange, 404, "case_not_found", "you have no case with this id");
        return TENON_OK;
    }
    const char *by = queued->stored.decided_by;
    const tenon_json more =
        TENON_OBJECT(arena, {"case", tenon_case_summary_json(arena, &queued->stored)});
    const char *message = tenon_arena_printf(arena, "this case has been decided already%s%s",
                                             by ? ", by " : "", by ? by : "");
    gw_refuse_with(exchange, &(gw_error){409, "already_decided", NULL, message, &more});
    return TENON_OK;
}

static tenon_status reply_with(gw_exchange *exchange, const tenon_queue_case *queued,
                               tenon_status status)
{
    if (status != TENON_OK)
        return gw_queue_refuse(exchange, queued, status);
    tenon_json json = tenon_queue_case_json(&exchange->arena, queued);
    gw_hide_in_case(exchange, &json);
    gw_reply_json(exchange, &json);
    return TENON_OK;
}

static tenon_status show(gw_exchange *exchange, tenon_store *store,
                         const tenon_store_filter *unused, tenon_error *err)
{
    (void)unused;
    tenon_queue_case queued;
    return reply_with(exchange, &queued, gw_queue_find(&queued, exchange, store, err));
}

void gw_serve_case(gw_exchange *exchange)
{
    gw_store_route_serve(exchange, show);
}

static bool read_text(const char **out, gw_exchange *exchange, const tenon_json *body,
                      const char *field)
{
    const tenon_json *text;
    if (!gw_read_field(&text, exchange, body, field, TENON_JSON_STRING))
        return false;
    *out = tenon_json_cstr(text);
    return !text || strlen(text->text) == text->len ||
           gw_refuse_param(exchange, "invalid_value", field, "a %s cannot hold a NUL",
                           strcmp(field, "by") == 0 ? "name" : field);
}

/* A name that the caller gives never replaces the key, so nobody can pass for another key. */
static const char *reviewer_of(gw_exchange *exchange, const char *name)
{
    const tenon_api_key *key = exchange->caller->key;
    tenon_arena *arena = &exchange->arena;
    if (!key)
        return name ? name : tenon_decision_local_user(arena);
    if (name && key->name)
        return tenon_arena_printf(arena, "%s (key %s of %s)", name, key->id, key->name);
    if (!name)
        name = key->name ? key->name : key->tenant;
    return tenon_arena_printf(arena, "%s (key %s)", name, key->id);
}

static bool read_decision(tenon_decision *out, tenon_json *body, gw_exchange *exchange,
                          const char *const *fields)
{
    const char *name;
    *body = tenon_json_object();
    if ((exchange->body_bytes > 0 && !gw_read_body(body, exchange)) ||
        !gw_check_fields(exchange, body, fields) ||
        !read_text(&out->note, exchange, body, "note") || !read_text(&name, exchange, body, "by"))
        return false;
    if (name && (tenon_str_trim(tenon_str_of(name)).len == 0 || strlen(name) > LONGEST_NAME))
        return gw_refuse_param(exchange, "invalid_value", "by", "by takes a name of up to %d bytes",
                               LONGEST_NAME);
    out->by = reviewer_of(exchange, name);
    return true;
}

static const tenon_json *read_output(gw_exchange *exchange, const tenon_json *body)
{
    const tenon_json *output = tenon_json_get(body, "output");
    if (!output)
        gw_refuse_param(exchange, "invalid_value", "output", "give the answer as `output`");
    return output;
}

static tenon_status find_with_contract(tenon_queue_case *out, gw_exchange *exchange,
                                       tenon_store *store, tenon_error *err)
{
    tenon_status status = gw_queue_find(out, exchange, store, err);
    return status == TENON_OK
               ? tenon_queue_case_load_contract(out, &exchange->arena,
                                                &exchange->contracts->config->limits, err)
               : status;
}

static tenon_status check(gw_exchange *exchange, tenon_store *store,
                          const tenon_store_filter *unused, tenon_error *err)
{
    static const char *const fields[] = {"output", NULL};
    (void)unused;
    tenon_arena *arena = &exchange->arena;
    tenon_json body;
    tenon_queue_case queued;
    tenon_validation found;
    if (!gw_read_body(&body, exchange) || !gw_check_fields(exchange, &body, fields))
        return TENON_OK;
    const tenon_json *output = read_output(exchange, &body);
    if (!output)
        return TENON_OK;
    tenon_status status = find_with_contract(&queued, exchange, store, err);
    if (status != TENON_OK)
        return gw_queue_refuse(exchange, &queued, status);
    tenon_queue_case_check(&found, arena, &queued, output);
    tenon_notes_merge(&found.advice, arena, &found.silent_advice);
    const tenon_json json = TENON_OBJECT(
        arena, {"valid", tenon_json_boolean(found.verdict == TENON_VERDICT_VALID)},
        {"errors", tenon_notes_to_json(arena, &found.errors)},
        {"warnings", tenon_notes_to_json(arena, &found.advice)},
        {"evidence", found.evidence.type == TENON_JSON_ARRAY ? found.evidence : tenon_json_array()},
        {"case", tenon_case_summary_json(arena, &queued.stored)});
    gw_reply_json(exchange, &json);
    return TENON_OK;
}

void gw_serve_case_check(gw_exchange *exchange)
{
    gw_store_route_serve(exchange, check);
}

static tenon_status resolve(gw_exchange *exchange, tenon_store *store,
                            const tenon_store_filter *unused, tenon_error *err)
{
    static const char *const fields[] = {"output", "note", "by", NULL};
    (void)unused;
    tenon_arena *arena = &exchange->arena;
    tenon_json body;
    tenon_decision decision;
    tenon_queue_case queued;
    tenon_validation validation = {0};
    if (!read_decision(&decision, &body, exchange, fields))
        return TENON_OK;
    const tenon_json *output = read_output(exchange, &body);
    if (!output)
        return TENON_OK;
    tenon_status status = find_with_contract(&queued, exchange, store, err);
    if (status == TENON_OK)
        status =
            tenon_queue_case_resolve(&validation, &queued, arena, store, output, &decision, err);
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
    static const char *const fields[] = {"note", "by", NULL};
    tenon_arena *arena = &exchange->arena;
    tenon_json body;
    tenon_decision decision;
    tenon_queue_case queued;
    if (!read_decision(&decision, &body, exchange, fields))
        return TENON_OK;
    tenon_status status = gw_queue_find(&queued, exchange, store, err);
    if (status == TENON_OK && confirmed && !tenon_case_is_audit(&queued.stored)) {
        gw_refuse(exchange, 409, "not_an_audit",
                  "this case has no answer to confirm; resolve it instead");
        return TENON_OK;
    }
    if (status == TENON_OK)
        status = confirmed ? tenon_queue_case_confirm(&queued, arena, store, &decision, err)
                           : tenon_queue_case_reject(&queued, arena, store, &decision, err);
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
