/* POST /v1/contracts/{name}/run: tenon's own request and result. */
#include "gateway/fields.h"
#include "gateway/routes.h"
#include "gateway/tools.h"
#include "json/builder.h"
#include "json/writer.h"

static bool read_target(gw_request *req)
{
    req->model = req->exchange->operand;
    req->schema_param = "tools";
    req->messages = tenon_json_at_path(&req->body, "messages");
    req->user = tenon_json_cstr(tenon_json_get(&req->body, "user"));
    return gw_read_openai_tools(req);
}

static bool read_conversation(gw_request *req)
{
    if (tenon_json_at_path(&req->body, "input") || tenon_json_at_path(&req->body, "attachments"))
        return gw_refuse_param(req->exchange, "invalid_value", "messages",
                               "send messages, or input and attachments, but not both");
    return gw_read_messages(req, "messages", NULL);
}

static bool read_input(gw_request *req)
{
    const tenon_json *input = tenon_json_get(&req->body, "input");
    const tenon_json *attachments;
    if (!gw_read_field(&attachments, req->exchange, &req->body, "attachments", TENON_JSON_ARRAY))
        return false;
    bool is_text = !input || input->type == TENON_JSON_NULL || input->type == TENON_JSON_STRING;
    req->spec.input = is_text ? tenon_json_text(input) : tenon_json_dump(req->arena, input);
    for (size_t i = 0; i < tenon_json_count(attachments); i++) {
        const tenon_json *item = &attachments->items[i];
        const tenon_json *data =
            item->type == TENON_JSON_OBJECT ? tenon_json_get(item, "data") : item;
        if (!gw_attach(req, "attachments", tenon_json_get(item, "name"), data))
            return false;
    }
    return true;
}

static void on_event(const char *event, void *data)
{
    const gw_request *req = data;
    tenon_buf_puts(&req->exchange->output, "data: ");
    tenon_buf_puts(&req->exchange->output, event);
    tenon_buf_puts(&req->exchange->output, "\n\n");
    gw_request_flush(req);
}

static bool read_request(gw_request *req)
{
    static const char *const fields[] = {
        "input",   "attachments", "messages", "tools", "tool_choice", "parallel_tool_calls",
        "context", "vars",        "stream",   "user",  NULL};
    if (!gw_check_fields(req->exchange, &req->body, fields) || !gw_read_common(req) ||
        !gw_offer_tools(req))
        return false;
    if (req->stream)
        gw_request_stream(req, on_event, req);
    return req->messages ? read_conversation(req) : read_input(req);
}

static void write_result(gw_request *req, const tenon_result *result)
{
    tenon_json json =
        (req->stream ? tenon_result_to_event : tenon_result_to_json)(req->arena, result);
    if (req->stream)
        gw_add_event(req->exchange, NULL, &json);
    else
        gw_reply_json(req->exchange, &json);
}

void gw_serve_run(gw_exchange *exchange)
{
    static const gw_format format = {.contracts_only = true,
                                     .read_target = read_target,
                                     .read_request = read_request,
                                     .write = write_result};
    gw_request_begin(exchange, &format, NULL);
}
