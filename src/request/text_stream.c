#include "request/text_stream.h"

#include "request/redact.h"
#include "json/writer.h"

static void deliver(tenon_events *events, tenon_str piece)
{
    const tenon_request *request = events->request;
    if (piece.len == 0)
        return;
    events->text_sent += piece.len;
    events->committed = true;
    if (request->on_text) {
        request->on_text(piece, request->event_data);
        return;
    }
    tenon_buf event = TENON_BUF_INIT;
    tenon_buf_puts(&event, "{\"event\":\"text\",\"text\":");
    tenon_json_write_string(&event, piece);
    tenon_buf_putc(&event, '}');
    events->failed |= event.status != TENON_OK;
    if (event.status == TENON_OK)
        request->on_event(event.data, request->event_data);
    tenon_buf_release(&event);
}

static bool has_listener(const tenon_events *events)
{
    return events->request->on_text || events->request->on_event;
}

/* `text` from what has been sent to `end`. */
static tenon_str unsent(const tenon_events *events, tenon_str text, size_t end)
{
    size_t sent = events->text_sent;
    return end > sent ? (tenon_str){text.ptr + sent, end - sent} : TENON_STR("");
}

void tenon_text_stream_read(tenon_events *events, tenon_str text)
{
    if (!has_listener(events) || events->text_closed || text.len <= events->text_sent)
        return;
    size_t end = tenon_secret_start(text, events->text_sent, events->secrets);
    deliver(events, unsent(events, text, end));
}

void tenon_text_stream_close(tenon_events *events, tenon_str text)
{
    if (!tenon_holds_secret(text, events->secrets))
        deliver(events, unsent(events, text, text.len));
    events->text_closed = true;
    events->text =
        (tenon_str){text.ptr, events->text_sent < text.len ? events->text_sent : text.len};
}

tenon_str tenon_text_stream_finish(tenon_events *events, tenon_arena *arena, tenon_str content,
                                   bool adds_nothing)
{
    if (!has_listener(events))
        return content;
    if (!events->text_closed) {
        deliver(events, content);
        return content;
    }
    if (adds_nothing || content.len == 0)
        return events->text;
    tenon_buf all = TENON_BUF_INIT;
    if (!tenon_str_equal(tenon_str_clip(content, events->text.len), events->text)) {
        tenon_buf_add(&all, events->text);
        tenon_buf_puts(&all, "\n\n");
    }
    tenon_buf_add(&all, content);
    tenon_str text = tenon_buf_finish(&all, arena);
    deliver(events, unsent(events, text, text.len));
    return text;
}
