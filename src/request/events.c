#include "request/events.h"

#include "request/redact.h"
#include "json/writer.h"

static void deliver(const tenon_events *events, const char *event)
{
    const tenon_request *request = events->request;
    if (request->on_event)
        request->on_event(event, request->event_data);
}

static void count_part(void *data, const tenon_path *path, const tenon_json *value)
{
    const uint64_t prime = 0x100000001B3;
    tenon_events *events = data;
    for (size_t i = 0; i < path->count; i++) {
        const tenon_step *step = &path->items[i];
        events->hash =
            (events->hash ^ (step->key ? tenon_json_hash(step->key) : step->index)) * prime;
    }
    events->hash = (events->hash ^ tenon_json_hash(value)) * prime;
    events->values++;
}

void tenon_events_part(void *data, const tenon_path *path, const tenon_json *value)
{
    tenon_events *events = data;
    if (events->held)
        return;
    tenon_buf pointer = TENON_BUF_INIT;
    tenon_buf event = TENON_BUF_INIT;
    tenon_path_write(&pointer, path);
    tenon_buf_puts(&event, "{\"event\":\"value\",\"path\":");
    tenon_json_write_string(&event, tenon_buf_str(&pointer));
    tenon_buf_puts(&event, ",\"value\":");
    tenon_json_write(&event, value);
    tenon_buf_putc(&event, '}');
    count_part(events, path, value);
    events->committed |= events->request->cannot_restart;
    if (pointer.status != TENON_OK || event.status != TENON_OK)
        events->failed = true;
    else if (!events->secrets || !tenon_holds_secret(tenon_buf_str(&event), events->secrets))
        deliver(events, event.data);
    tenon_buf_release(&pointer);
    tenon_buf_release(&event);
}

void tenon_events_restart(tenon_events *events)
{
    if (events->begun)
        deliver(events, "{\"event\":\"restart\"}");
    events->begun = false;
    events->values = 0;
    events->hash = 0;
}

/* Visits the same parts, in the same order, as a stream of `output` would report. */
static void visit_parts(const tenon_json *output, tenon_value_callback visit, tenon_events *events)
{
    bool is_object = output->type == TENON_JSON_OBJECT;
    for (size_t i = 0; i < (is_object ? output->len : tenon_json_count(output)); i++) {
        const tenon_json *child = is_object ? &output->members[i].value : &output->items[i];
        tenon_step steps[2] = {{is_object ? &output->members[i].key : NULL, i}};
        bool itemised = is_object && steps[0].key->len <= TENON_LONGEST_ITEMISED_KEY;
        for (; itemised && steps[1].index < tenon_json_count(child); steps[1].index++)
            visit(events, &(tenon_path){steps, 2, 2}, &child->items[steps[1].index]);
        visit(events, &(tenon_path){steps, 1, 2}, child);
    }
}

void tenon_events_whole(tenon_events *events, const tenon_json *output)
{
    if (!events->request->on_event)
        return;
    if (events->values > 0) {
        tenon_events expected = {0};
        visit_parts(output, count_part, &expected);
        if (expected.values == events->values && expected.hash == events->hash)
            return;
        tenon_events_restart(events);
    }
    visit_parts(output, tenon_events_part, events);
}
