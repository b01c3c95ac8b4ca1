/* Provisional deltas of a structured answer. They are written from the library's `value` events and
 * not from the model's text, so they have the contract's shape whatever the provider was sent. The
 * closing brace is never among them: no client holds a whole answer before it is known to be valid.
 */
#include "gateway/translation.h"
#include "json/writer.h"

static void add_key(gw_provisional *state, tenon_arena *arena, tenon_str escaped)
{
    char *key = tenon_arena_alloc(arena, escaped.len + 1);
    size_t len = 0;
    for (size_t i = 0; key && i < escaped.len; i++) {
        key[len] = escaped.ptr[i];
        if (key[len] == '~')
            key[len] = escaped.ptr[++i] == '1' ? '/' : '~';
        len++;
    }
    tenon_buf_putc(&state->text, state->text.len == 0 ? '{' : ',');
    tenon_json_write_string(&state->text, (tenon_str){key, len});
    tenon_buf_putc(&state->text, ':');
}

/* `path` is /KEY for a finished member, which comes after /KEY/INDEX for each item of a list. */
static void add_value(gw_provisional *state, tenon_arena *arena, tenon_str path,
                      const tenon_json *value)
{
    tenon_str key = tenon_str_skip(path, 1);
    const char *slash = tenon_str_find(key, TENON_STR("/"));
    bool was_in_list = state->in_list;
    state->in_list = slash != NULL;
    if (was_in_list && !slash) {
        tenon_buf_putc(&state->text, ']');
        return;
    }
    if (!was_in_list)
        add_key(state, arena, (tenon_str){key.ptr, slash ? (size_t)(slash - key.ptr) : key.len});
    if (slash)
        tenon_buf_putc(&state->text, was_in_list ? ',' : '[');
    tenon_json_write(&state->text, value);
}

void gw_provisional_on_event(const char *event, void *data)
{
    gw_translation *t = data;
    gw_provisional *state = &t->provisional;
    size_t sent = state->text.len;
    tenon_json json = tenon_json_parse_or_null(&t->scratch, tenon_str_of(event));
    const tenon_json *kind = tenon_json_get(&json, "event");
    tenon_str path = tenon_json_text(tenon_json_get(&json, "path"));
    state->withdrawn |= sent > 0 && tenon_json_is_text(kind, "restart");
    if (!state->withdrawn && tenon_json_is_text(kind, "value") && path.len > 0)
        add_value(state, &t->scratch, path, tenon_json_get(&json, "value"));
    t->arena->failed |= t->scratch.failed || state->text.status != TENON_OK;
    tenon_arena_reset(&t->scratch);
    if (state->text.len > sent && !t->arena->failed)
        gw_stream_live(t, tenon_str_skip(tenon_buf_str(&state->text), sent));
}
