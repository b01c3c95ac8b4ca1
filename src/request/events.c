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

/* Delivers and releases `event`, unless it holds a secret. */
static void deliver_buffer(tenon_events *events, tenon_buf *event)
{
    if (event->status != TENON_OK)
        events->failed = true;
    else if (!events->secrets || !tenon_holds_secret(tenon_buf_str(event), events->secrets))
        deliver(events, event->data);
    tenon_buf_release(event);
}

static void on_part(void *data, const tenon_path *path, const tenon_json *value)
{
    tenon_events *events = data;
    if (events->held)
        return;
    count_part(events, path, value);
    if (events->request->streams_changes || events->request->streamed_list)
        return;
    tenon_buf pointer = TENON_BUF_INIT;
    tenon_buf event = TENON_BUF_INIT;
    tenon_path_write(&pointer, path);
    tenon_buf_puts(&event, "{\"event\":\"value\",\"path\":");
    tenon_json_write_string(&event, tenon_buf_str(&pointer));
    tenon_buf_puts(&event, ",\"value\":");
    tenon_json_write(&event, value);
    tenon_buf_putc(&event, '}');
    events->committed |= events->request->cannot_restart;
    event.status = pointer.status == TENON_OK ? event.status : pointer.status;
    deliver_buffer(events, &event);
    tenon_buf_release(&pointer);
}

static void on_item(void *data, const tenon_path *path, const tenon_json *value)
{
    tenon_buf event = TENON_BUF_INIT;
    tenon_buf_printf(
        &event, "{\"event\":\"item\",\"index\":%zu,\"value\":", path->items[path->count - 1].index);
    tenon_json_write(&event, value);
    tenon_buf_putc(&event, '}');
    deliver_buffer(data, &event);
}

static tenon_buf *begin_change(const tenon_events *events)
{
    tenon_buf *out = events->changes;
    tenon_buf_puts(out, out->len > 0 ? ",{" : "{\"event\":\"changes\",\"changes\":[{");
    return out;
}

static void on_set(void *data, const tenon_path *path, const tenon_json *value, bool done)
{
    tenon_events *events = data;
    const tenon_step *step = path->count > 0 ? &path->items[path->count - 1] : NULL;
    tenon_buf *out = begin_change(events);
    tenon_buf_printf(out, "\"depth\":%zu%s", path->count, step ? ",\"key\":" : "");
    if (step && step->key)
        tenon_json_write(out, step->key);
    else if (step)
        tenon_buf_printf(out, "%zu", step->index);
    tenon_buf_puts(out, ",\"value\":");
    tenon_json_write(out, value);
    tenon_buf_puts(out, done ? ",\"done\":true}" : ",\"done\":false}");
    events->string_sent = 0;
}

static void on_string(void *data, tenon_str text)
{
    tenon_events *events = data;
    size_t sent = events->string_sent;
    size_t end = events->secrets ? tenon_secret_start(text, sent, events->secrets) : text.len;
    if (end <= sent)
        return;
    tenon_buf *out = begin_change(events);
    tenon_buf_puts(out, "\"text\":");
    tenon_json_write_string(out, (tenon_str){text.ptr + sent, end - sent});
    tenon_buf_putc(out, '}');
    events->string_sent = end;
}

tenon_stream_check *tenon_events_new_check(tenon_events *events, tenon_arena *arena,
                                           const tenon_answer_options *options)
{
    const tenon_request *request = events->request;
    tenon_stream_check *check =
        tenon_stream_check_new(arena, options, request->on_event ? on_part : NULL, events);
    if (check && request->on_event)
        tenon_stream_check_listen(check, (tenon_stream_listener){
                                             .on_set = request->streams_changes ? on_set : NULL,
                                             .on_string = on_string,
                                             .on_item = request->streamed_list ? on_item : NULL,
                                             .list = request->streamed_list,
                                         });
    return check;
}

tenon_stream_state tenon_events_read(tenon_events *events, tenon_stream_check *check,
                                     tenon_str answer)
{
    tenon_buf changes = TENON_BUF_INIT;
    events->changes = &changes;
    tenon_stream_state state = tenon_stream_check_read(check, answer);
    events->changes = NULL;
    if (changes.len == 0 && changes.status == TENON_OK)
        return state;
    tenon_buf_puts(&changes, "]}");
    /* Changes build on each other, so none may follow one that is withheld. */
    events->changes_withheld |=
        events->secrets && tenon_holds_secret(tenon_buf_str(&changes), events->secrets);
    if (!events->changes_withheld)
        deliver_buffer(events, &changes);
    tenon_buf_release(&changes);
    return state;
}

void tenon_events_restart(tenon_events *events)
{
    if (events->begun)
        deliver(events, "{\"event\":\"restart\"}");
    events->begun = events->changes_withheld = false;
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
    visit_parts(output, on_part, events);
}
