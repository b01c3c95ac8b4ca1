#include "request/events.h"

#include "request/redact.h"
#include "json/pointer.h"
#include "json/writer.h"

static void deliver(const tenon_events *events, const char *event)
{
    const tenon_request *request = events->request;
    if (request->on_event)
        request->on_event(event, request->event_data);
}

void tenon_events_value(tenon_events *events, tenon_str path, const tenon_json *value)
{
    tenon_buf event = TENON_BUF_INIT;
    if (!events->request->on_event)
        return;
    tenon_buf_puts(&event, "{\"event\":\"value\",\"path\":");
    tenon_json_write_string(&event, path);
    tenon_buf_puts(&event, ",\"value\":");
    tenon_json_write(&event, value);
    tenon_buf_putc(&event, '}');
    events->values++;
    if (event.status != TENON_OK)
        events->failed = true;
    else if (!events->secrets || !tenon_holds_secret(tenon_buf_str(&event), events->secrets))
        deliver(events, event.data);
    tenon_buf_release(&event);
}

void tenon_events_restart(tenon_events *events)
{
    if (events->begun)
        deliver(events, "{\"event\":\"restart\"}");
    events->begun = false;
    events->values = 0;
}

static void deliver_children(tenon_events *events, tenon_buf *path, const tenon_json *container)
{
    bool is_object = container->type == TENON_JSON_OBJECT;
    size_t start = path->len;
    for (size_t i = 0; i < (is_object ? container->len : tenon_json_count(container)); i++) {
        const tenon_json *child = is_object ? &container->members[i].value : &container->items[i];
        if (is_object)
            tenon_json_pointer_add_key(path, tenon_json_text(&container->members[i].key));
        else
            tenon_json_pointer_add_index(path, i);
        if (is_object && child->type == TENON_JSON_ARRAY)
            deliver_children(events, path, child);
        if (path->status == TENON_OK)
            tenon_events_value(events, tenon_buf_str(path), child);
        tenon_buf_truncate(path, start);
    }
}

void tenon_events_whole(tenon_events *events, const tenon_json *output)
{
    tenon_buf path = TENON_BUF_INIT;
    if (events->request->on_event)
        deliver_children(events, &path, output);
    events->failed |= path.status != TENON_OK;
    tenon_buf_release(&path);
}
