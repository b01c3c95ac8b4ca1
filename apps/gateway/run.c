/* POST /v1/contracts/{name}/run: tenon's own request and result. */
#include "gateway/fields.h"
#include "gateway/routes.h"
#include "json/writer.h"

static bool read_target(gw_ask *ask)
{
    ask->model = ask->exchange->operand;
    return true;
}

static bool read_request(gw_ask *ask)
{
    static const gw_field fields[] = {{"input", NULL},       {"context", NULL}, {"vars", NULL},
                                      {"attachments", NULL}, {"stream", NULL},  {0}};
    const tenon_json *input = tenon_json_get(&ask->body, "input");
    const tenon_json *attachments;
    if (!gw_check_fields(ask->exchange, &ask->body, fields, NULL) || !gw_read_common(ask) ||
        !gw_read_field(&attachments, ask->exchange, &ask->body, "attachments", TENON_JSON_ARRAY))
        return false;
    bool is_text = !input || input->type == TENON_JSON_NULL || input->type == TENON_JSON_STRING;
    ask->request.input = is_text ? tenon_json_text(input) : tenon_json_dump(ask->arena, input);
    for (size_t i = 0; i < tenon_json_count(attachments); i++) {
        const tenon_json *item = &attachments->items[i];
        const tenon_json *data =
            item->type == TENON_JSON_OBJECT ? tenon_json_get(item, "data") : item;
        if (!gw_attach(ask, "attachments", tenon_json_get(item, "name"), data))
            return false;
    }
    if (ask->stream)
        gw_ask_stream_events(ask);
    return true;
}

static void write_result(gw_ask *ask, const tenon_result *result)
{
    tenon_json json =
        (ask->stream ? tenon_result_to_event : tenon_result_to_json)(ask->arena, result);
    if (ask->stream)
        gw_add_event(ask->exchange, NULL, &json);
    else
        gw_reply_json(ask->exchange, &json);
}

void gw_serve_run(gw_exchange *exchange)
{
    static const gw_format format = {.contracts_only = true,
                                     .read_target = read_target,
                                     .read_request = read_request,
                                     .write = write_result};
    gw_ask_begin(exchange, &format);
}
