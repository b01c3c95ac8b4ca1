/* From the body of another vendor's API to the library's request. */
#include <strings.h>

#include "gateway/tools.h"
#include "gateway/translation.h"
#include "json/writer.h"

enum {
    SHOWN_BYTES = 60
};

void gw_add_message(gw_translation *t, size_t origin, tenon_json message)
{
    size_t *slot = TENON_PUSH(t->arena, &t->origins);
    if (slot)
        *slot = origin;
    tenon_json_append(t->arena, &t->messages, message);
}

bool gw_refuse_message(gw_translation *t, size_t index, const char *what, const tenon_json *value)
{
    const char *param = t->api->messages_param;
    return gw_refuse_param(t->req->exchange, "invalid_value", param, "%s[%zu] has %s%s", param,
                           index, what,
                           value ? tenon_json_excerpt(t->arena, value, SHOWN_BYTES) : "");
}

bool gw_read_openai_request(gw_translation *t)
{
    gw_request *req = t->req;
    req->user = tenon_json_cstr(tenon_json_get(&req->body, "user"));
    return gw_read_field(&t->format, req->exchange, &req->body, t->api->format_param,
                         TENON_JSON_OBJECT) &&
           gw_read_openai_tools(req);
}

static bool read_format(gw_translation *t)
{
    gw_request *req = t->req;
    const tenon_json *type = tenon_json_get(t->format, "type");
    const tenon_json *nested = tenon_json_at_path(t->format, "json_schema");
    req->wants_object = tenon_json_is_text(type, "json_object");
    if (tenon_json_is_text(type, "json_schema"))
        return gw_take_schema(req, nested ? nested : t->format, "schema");
    return !t->format || req->wants_object || tenon_json_is_text(type, "text") ||
           gw_refuse_param(req->exchange, "invalid_value", req->schema_param,
                           "the type of %s must be json_schema, json_object or text",
                           req->schema_param);
}

static bool read_target(gw_request *req)
{
    gw_translation *t = req->data;
    const tenon_json *model = tenon_json_get(&req->body, "model");
    t->req = req;
    req->model = tenon_json_cstr(model);
    req->usual_provider = t->api->provider;
    req->schema_param = t->api->format_param;
    req->messages = &t->messages;
    if (!req->model || model->len == 0 || strlen(req->model) != model->len)
        return gw_refuse_param(req->exchange, "invalid_value", "model",
                               "model must be provider/model, or the name of a contract");
    return t->api->read(t) && read_format(t);
}

/* Anthropic's API takes one beside the messages to mean the end of the last. */
static void move_cache_control(gw_translation *t)
{
    const tenon_json *control = tenon_json_at_path(&t->req->body, "cache_control");
    size_t count = tenon_json_count(&t->messages);
    if (control && count > 0 && t->messages.items[count - 1].type == TENON_JSON_OBJECT)
        tenon_json_set(t->arena, &t->messages.items[count - 1], "cache_control", *control);
}

/* Where a function only stands for the answer, an earlier call of it needs no result. It was an
 * answer, which the library takes in the form that came before tool_calls. */
static void mark_earlier_answers(gw_translation *t)
{
    const tenon_contract *contract = t->req->spec.contract;
    if (contract->tool_count > 0 || contract->output == TENON_OUTPUT_TEXT)
        return;
    bool has_result = false;
    for (size_t i = tenon_json_count(&t->messages); i-- > 0;) {
        tenon_json *message = &t->messages.items[i];
        const tenon_json *role = tenon_json_get(message, "role");
        const tenon_json *calls = tenon_json_get(message, "tool_calls");
        if (!tenon_json_is_text(role, "assistant")) {
            has_result = tenon_json_is_text(role, "tool");
        } else if (!has_result && tenon_json_count(calls) == 1) {
            const tenon_json *function = gw_function_of(calls->items);
            if (!tenon_json_is(tenon_json_get(function, "arguments"), TENON_JSON_STRING))
                continue;
            tenon_json_set(t->arena, message, "function_call", *function);
            tenon_json_set(t->arena, message, "tool_calls", tenon_json_null());
        }
    }
}

/* The members of a message, a part or a tool that would change the answer, but reach no model. */
static void warn_of_members(gw_request *req, const tenon_json *list)
{
    static const char *const paths[] = {"detail", "image_url.detail", "citations.enabled",
                                        "input_examples", "defer_loading"};
    for (size_t i = 0; i < tenon_json_count(list); i++) {
        const tenon_json *item = &list->items[i];
        const tenon_json *role = tenon_json_get(item, "role");
        if (role && !tenon_json_is_text(role, "tool") && tenon_json_at_path(item, "name"))
            gw_leave_out(req, "a message's name", GW_NOT_SENT_ON);
        for (size_t k = 0; !role && k < TENON_COUNT(paths); k++) {
            const tenon_json *value = tenon_json_at_path(item, paths[k]);
            if (tenon_json_is_true(value) || tenon_json_count(value) > 0 ||
                (tenon_json_cstr(value) && !tenon_json_is_text(value, "auto")))
                gw_leave_out(req, paths[k], GW_NOT_SENT_ON);
        }
        warn_of_members(req, tenon_json_get(item, "content"));
    }
}

static bool read_request(gw_request *req)
{
    gw_translation *t = req->data;
    const tenon_json *provisional;
    move_cache_control(t);
    mark_earlier_answers(t);
    if (!gw_read_params(req, t->api->params) || !gw_read_common(req) ||
        !gw_read_field(&provisional, req->exchange, &req->body, "provisional",
                       TENON_JSON_BOOLEAN) ||
        !gw_read_messages(req, t->api->messages_param, t->origins.items) || !gw_offer_tools(req))
        return false;
    warn_of_members(req, tenon_json_get(&req->body, t->api->messages_param));
    warn_of_members(req, tenon_json_get(&req->body, "tools"));
    t->wants_provisional = provisional ? tenon_json_is_true(provisional) : t->wants_provisional;
    if (req->stream)
        gw_stream_prepare(t);
    return true;
}

static void write_result(gw_request *req, const tenon_result *result)
{
    gw_translation *t = req->data;
    if (!gw_read_result(t, result))
        return;
    if (req->stream) {
        gw_stream_finish(t);
        return;
    }
    tenon_json json = t->api->write_whole(t);
    gw_reply_json(req->exchange, &json);
}

gw_translation *gw_translation_new(gw_exchange *exchange, const gw_api *api)
{
    const char *provisional = gw_head_header(exchange->head, "x-tenon-provisional");
    gw_translation *t = tenon_arena_zalloc(&exchange->arena, sizeof *t);
    if (!t) {
        gw_exchange_finish(exchange);
        return NULL;
    }
    t->api = api;
    t->arena = &exchange->arena;
    t->messages = tenon_json_array();
    t->wants_provisional = provisional && strcasecmp(provisional, "true") == 0;
    return t;
}

void gw_translation_begin(gw_exchange *exchange, gw_translation *t)
{
    static const gw_format format = {
        .read_target = read_target, .read_request = read_request, .write = write_result};
    if (t)
        gw_request_begin(exchange, &format, t);
}
