/* The order of a stream's events. Plain text goes out as it comes. All else waits until it is known
 * to be valid, unless the client has asked for provisional deltas. */
#include "gateway/translation.h"

static void begin_item(gw_translation *t, const gw_item *item)
{
    t->deltas_sent = 0;
    if (t->api->begin_item)
        t->api->begin_item(t, item);
}

static void add_delta(gw_translation *t, const gw_item *item, tenon_str text)
{
    t->api->add_delta(t, item, text);
    t->deltas_sent++;
}

static void end_item(gw_translation *t, const gw_item *item)
{
    if (t->api->end_item)
        t->api->end_item(t, item);
    t->items_sent++;
    t->calls_sent += item->kind == GW_ITEM_CALL;
}

static void begin_stream(gw_translation *t)
{
    if (t->api->begin_stream)
        t->api->begin_stream(t);
}

static void begin_live(gw_translation *t)
{
    gw_request *req = t->req;
    gw_name_answer(t, tenon_job_model(req->job));
    t->is_live = true;
    if (req->function)
        t->live = (gw_item){
            .kind = GW_ITEM_CALL, .id = gw_answer_id(t, "call_").text, .name = req->function};
    begin_stream(t);
    begin_item(t, &t->live);
}

void gw_stream_live(gw_translation *t, tenon_str text)
{
    if (!t->is_live)
        begin_live(t);
    t->arena = &t->scratch;
    add_delta(t, &t->live, text);
    t->arena = t->req->arena;
    t->arena->failed |= t->scratch.failed;
    t->live_bytes += text.len;
    tenon_arena_reset(&t->scratch);
    gw_request_flush(t->req);
}

static void on_text(tenon_str text, void *data)
{
    gw_stream_live(data, text);
}

static void release_buffers(void *data)
{
    gw_translation *t = data;
    tenon_arena_release(&t->scratch);
    tenon_buf_release(&t->provisional.text);
}

/* The events give an item of a list and a member named "0" the same path. */
static bool answers_with_object(const tenon_contract *contract)
{
    const tenon_json *type = tenon_json_get(contract->schema->root->json, "type");
    return tenon_json_is_text(type, "object");
}

void gw_stream_prepare(gw_translation *t)
{
    gw_request *req = t->req;
    const tenon_contract *contract = req->spec.contract;
    t->provisional.text = TENON_BUF_INIT;
    if (contract->output == TENON_OUTPUT_TEXT) {
        gw_request_stream(req, NULL, t);
        req->spec.on_text = on_text;
    } else if (t->wants_provisional && contract->tool_count > 0) {
        gw_leave_out(req, "provisional", "with tools on offer, an answer comes whole");
    } else if (t->wants_provisional && answers_with_object(contract)) {
        gw_request_stream(req, gw_provisional_on_event, t);
        req->spec.cannot_restart = true;
    } else if (t->wants_provisional) {
        gw_leave_out(req, "provisional", "the schema's `type` is not \"object\"");
    }
    if (req->spec.stream)
        tenon_arena_defer(t->arena, release_buffers, t);
}

static bool continues_provisional(const gw_translation *t)
{
    tenon_str sent = tenon_buf_str(&t->provisional.text);
    const gw_item *first = t->items.items;
    return t->result->output && first->text.len >= sent.len &&
           memcmp(first->text.ptr, sent.ptr, sent.len) == 0;
}

void gw_stream_finish(gw_translation *t)
{
    if (t->provisional.text.len > 0 && !continues_provisional(t)) {
        gw_refuse(t->req->exchange, 422, "answer_withdrawn",
                  "the final answer does not begin with the provisional deltas that were sent; ask "
                  "again, or without provisional deltas");
        return;
    }
    if (!t->is_live)
        begin_stream(t);
    for (size_t i = 0; i < t->items.count; i++) {
        const gw_item *item = &t->items.items[i];
        bool has_begun = i == 0 && t->is_live;
        if (!has_begun)
            begin_item(t, item);
        if (!has_begun || item->text.len > t->live_bytes)
            add_delta(t, item, tenon_str_skip(item->text, has_begun ? t->live_bytes : 0));
        end_item(t, item);
    }
    t->api->end_stream(t);
}
