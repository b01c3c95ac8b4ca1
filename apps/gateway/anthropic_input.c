/* The `system` and `messages` of a request to Anthropic's API, as messages of Chat Completions. */
#include "gateway/translation.h"
#include "request/reasoning_state.h"

/* What one of the body's messages holds, apart from the results of tools. */
typedef struct message_parts {
    tenon_json content;
    tenon_json calls;
    tenon_json state;   /* that tenon gave the client */
    tenon_json entries; /* Anthropic's own thinking blocks, as in wire/reasoning_state.h */
} message_parts;

static tenon_json member(const tenon_json *block, const char *path)
{
    return tenon_json_or_null(tenon_json_at_path(block, path));
}

static bool has_type(const tenon_json *block, const char *type)
{
    return tenon_json_is_text(tenon_json_get(block, "type"), type);
}

static void add_label(tenon_arena *arena, tenon_json *parts, const tenon_json *text)
{
    if (tenon_json_text(text).len > 0)
        tenon_json_append(arena, parts,
                          TENON_OBJECT(arena, {"type", GW_WORD("text")}, {"text", *text}));
}

/* A text block has the right shape already, and the library refuses any that it does not know. The
 * model reads a document's title and context too, and other formats have no place for them. */
static void add_parts(tenon_arena *arena, tenon_json *parts, const tenon_json *block)
{
    if (!has_type(block, "image") && !has_type(block, "document")) {
        tenon_json_append(arena, parts, *block);
        return;
    }
    bool is_text = has_type(tenon_json_get(block, "source"), "text");
    add_label(arena, parts, tenon_json_get(block, "title"));
    add_label(arena, parts, tenon_json_get(block, "context"));
    tenon_json_append(arena, parts,
                      TENON_OBJECT(arena, {"type", GW_WORD(is_text ? "text" : "input_file")},
                                   {is_text ? "text" : "file_data", member(block, "source.data")},
                                   {"filename", member(block, "title")},
                                   {"cache_control", member(block, "cache_control")}));
}

static tenon_json result_of(tenon_arena *arena, const tenon_json *block)
{
    const tenon_json *blocks = tenon_json_get(block, "content");
    tenon_json content =
        tenon_json_count(blocks) > 0 ? tenon_json_array() : tenon_json_or_null(blocks);
    for (size_t i = 0; i < tenon_json_count(blocks); i++)
        add_parts(arena, &content, &blocks->items[i]);
    return TENON_OBJECT(arena, {"role", GW_WORD("tool")},
                        {"tool_call_id", member(block, "tool_use_id")}, {"content", content},
                        {"is_error", member(block, "is_error")},
                        {"cache_control", member(block, "cache_control")});
}

static tenon_json call_of(tenon_arena *arena, const tenon_json *block)
{
    return TENON_OBJECT(arena, {"id", member(block, "id")}, {"name", member(block, "name")},
                        {"arguments", member(block, "input")},
                        {"cache_control", member(block, "cache_control")});
}

static void read_block(gw_translation *t, size_t index, message_parts *parts,
                       const tenon_json *block)
{
    tenon_arena *arena = t->arena;
    if (has_type(block, "tool_result")) {
        gw_add_message(t, index, result_of(arena, block));
    } else if (has_type(block, "tool_use")) {
        tenon_json_append(arena, &parts->calls, call_of(arena, block));
        tenon_json_append(arena, &parts->entries,
                          TENON_OBJECT(arena, {"call", member(block, "name")}));
    } else if (!has_type(block, "thinking") && !has_type(block, "redacted_thinking")) {
        add_parts(arena, &parts->content, block);
    } else if (tenon_reasoning_state_read(arena, tenon_json_text(tenon_json_get(block, "data")))
                   .value) {
        parts->state = member(block, "data");
    } else {
        tenon_json_append(arena, &parts->entries, TENON_OBJECT(arena, {"state", *block}));
    }
}

static void read_message(gw_translation *t, size_t index, const tenon_json *message)
{
    const tenon_json *blocks = tenon_json_get(message, "content");
    message_parts parts = {
        .content = tenon_json_array(), .calls = tenon_json_array(), .entries = tenon_json_array()};
    size_t before = t->messages.len;
    if (!tenon_json_is(blocks, TENON_JSON_ARRAY)) {
        gw_add_message(t, index, *message);
        return;
    }
    for (size_t i = 0; i < blocks->len; i++)
        read_block(t, index, &parts, &blocks->items[i]);
    if (parts.entries.len > parts.calls.len && parts.state.type == TENON_JSON_NULL)
        parts.state = tenon_json_borrow(tenon_reasoning_state_write(
            t->arena, &(tenon_reasoning_state){GW_ANTHROPIC, GW_ANTHROPIC, &parts.entries}));
    if (t->messages.len == before || parts.content.len + parts.calls.len > 0)
        gw_add_message(t, index,
                       TENON_OBJECT(t->arena, {"role", member(message, "role")},
                                    {"content", parts.content}, {"tool_calls", parts.calls},
                                    {"reasoning_state", parts.state}));
}

bool gw_anthropic_read_messages(gw_translation *t)
{
    const tenon_json *system = tenon_json_at_path(&t->req->body, "system");
    const tenon_json *messages = tenon_json_get(&t->req->body, "messages");
    if (system && system->type != TENON_JSON_STRING && system->type != TENON_JSON_ARRAY)
        return gw_refuse_param(t->req->exchange, "invalid_type", "system",
                               "system must be text or a list of text blocks");
    if (system)
        gw_add_message(t, 0,
                       TENON_OBJECT(t->arena, {"role", GW_WORD("system")}, {"content", *system}));
    if (!tenon_json_is(messages, TENON_JSON_ARRAY))
        t->messages = tenon_json_null();
    for (size_t i = 0; i < tenon_json_count(messages) && !t->arena->failed; i++)
        read_message(t, i, &messages->items[i]);
    return !t->arena->failed;
}
