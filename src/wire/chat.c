#include "wire/chat.h"

/* A string, unless it has cache marks, which only the parts of a list can hold. */
static tenon_json content_of(const tenon_encoder *encoder, tenon_str text,
                             const tenon_cache_marks *marks)
{
    tenon_json parts = tenon_json_array();
    if (marks->count > 0 && encoder->takes_cache_marks)
        tenon_encoder_add_text_parts(encoder, &parts, "text", text, marks);
    return parts.len > 0 ? parts : tenon_json_borrow(text);
}

static void add_text(tenon_encoder *encoder, const char *role, tenon_str text,
                     const tenon_cache_marks *marks)
{
    tenon_encoder_add(encoder, TENON_OBJECT(encoder->arena, {"role", tenon_json_literal(role)},
                                            {"content", content_of(encoder, text, marks)}));
}

void tenon_chat_add_system(tenon_encoder *encoder, tenon_str text)
{
    add_text(encoder, "system", text, &encoder->conversation->system_marks);
}

static tenon_json attachment_part(const tenon_encoder *encoder, const tenon_attachment *attachment)
{
    tenon_arena *arena = encoder->arena;
    tenon_json content = tenon_encoder_data_url(encoder, attachment);
    const char *type = encoder->quirks->pdf_part ? encoder->quirks->pdf_part : "file";
    if (!tenon_attachment_is_pdf(attachment)) {
        type = "image_url";
        content = TENON_OBJECT(arena, {"url", content});
    } else if (strcmp(type, "file") == 0) {
        content = TENON_OBJECT(arena, {"filename", tenon_encoder_file_name(attachment)},
                               {"file_data", content});
    }
    return TENON_OBJECT(arena, {"type", tenon_json_literal(type)}, {type, content});
}

void tenon_chat_add_user(tenon_encoder *encoder, const tenon_turn *turn)
{
    if (turn->attachment_count == 0)
        add_text(encoder, "user", turn->text, &turn->marks);
    else
        tenon_encoder_add_parts(encoder, turn, attachment_part, "text");
}

/* Some hosts give their calls no id, but want one back. */
static tenon_json call_id(tenon_arena *arena, const char *id, size_t position)
{
    return tenon_json_literal(id ? id : tenon_arena_printf(arena, "call%05zu", position));
}

static tenon_json call_item(tenon_arena *arena, const tenon_tool_call *call, size_t position)
{
    tenon_json function = TENON_OBJECT(arena, {"name", tenon_json_literal(call->name)},
                                       {"arguments", tenon_json_string(arena, call->arguments)});
    return TENON_OBJECT(arena, {"id", call_id(arena, call->id, position)},
                        {"type", tenon_json_literal("function")}, {"function", function});
}

static void put_reasoning(const tenon_encoder *encoder, tenon_json *message,
                          const tenon_json *state)
{
    const tenon_json *fields = encoder->quirks->replay_fields;
    tenon_reasoning_state_copy(encoder->arena, message, state,
                               (const char *const[]){encoder->adapter->reasoning_field, NULL});
    for (size_t i = 0; i < tenon_json_count(fields); i++)
        tenon_reasoning_state_copy(encoder->arena, message, state,
                                   (const char *const[]){fields->items[i].text, NULL});
}

tenon_json tenon_chat_message(const tenon_encoder *encoder, const tenon_turn_parts *parts)
{
    tenon_arena *arena = encoder->arena;
    tenon_json message = TENON_OBJECT(arena, {"role", tenon_json_literal("assistant")});
    tenon_str text = {0};
    tenon_cache_marks marks = {0};
    bool has_calls = false;
    for (size_t i = 0; i < parts->count; i++) {
        const tenon_turn_part *part = &parts->items[i];
        has_calls |= part->kind == TENON_BLOCK_CALL;
        marks = part->marks.count > 0 ? part->marks : marks;
        if (part->kind == TENON_BLOCK_OTHER)
            put_reasoning(encoder, &message, part->state);
        else if (part->kind == TENON_BLOCK_TEXT) /* the parts lie side by side in one text */
            text = (tenon_str){text.ptr ? text.ptr : part->text.ptr, text.len + part->text.len};
    }
    if (text.len > 0 || !has_calls)
        tenon_json_set(arena, &message, "content", content_of(encoder, text, &marks));
    return message;
}

void tenon_chat_add_assistant(tenon_encoder *encoder, const tenon_turn_parts *parts)
{
    static const char *const signature[] = {"extra_content", NULL};
    tenon_arena *arena = encoder->arena;
    tenon_json message = tenon_chat_message(encoder, parts);
    tenon_json calls = tenon_json_array();
    for (size_t i = 0; i < parts->count; i++) {
        if (parts->items[i].kind != TENON_BLOCK_CALL)
            continue;
        tenon_json item = call_item(arena, parts->items[i].call, calls.len);
        tenon_reasoning_state_copy(arena, &item, parts->items[i].state, signature);
        if (parts->items[i].call->cache_control && encoder->takes_cache_marks)
            tenon_wire_warn_left_out(encoder->warnings, arena, encoder->conversation,
                                     "cache_control", "does not take it on a tool call");
        tenon_json_append(arena, &calls, item);
    }
    if (calls.len > 0)
        tenon_json_set(arena, &message, "tool_calls", calls);
    tenon_encoder_add(encoder, message);
}

void tenon_chat_add_results(tenon_encoder *encoder, const tenon_tool_result *results, size_t count)
{
    tenon_arena *arena = encoder->arena;
    for (size_t i = 0; i < count; i++) {
        tenon_cache_mark mark = {results[i].text.len, results[i].cache_control};
        const tenon_cache_marks marks = {.items = &mark, .count = mark.cache_control != NULL};
        tenon_encoder_add(encoder,
                          TENON_OBJECT(arena, {"role", tenon_json_literal("tool")},
                                       {"tool_call_id", call_id(arena, results[i].call_id, i)},
                                       {"content", content_of(encoder, results[i].text, &marks)}));
    }
}

tenon_json tenon_chat_tools(const tenon_encoder *encoder, bool with_strict)
{
    tenon_arena *arena = encoder->arena;
    tenon_json tools = tenon_json_array();
    for (size_t i = 0; i < encoder->tool_count; i++) {
        const tenon_offered_tool *tool = &encoder->tools[i];
        /* `strict` is left out unless it is true, since a host without it may reject it. */
        bool strict = with_strict && tool->strict;
        tenon_json function = TENON_OBJECT(
            arena, {"name", tenon_json_literal(tool->name)},
            {"description", tenon_encoder_description(tool)}, {"parameters", *tool->schema},
            {"strict", strict ? tenon_json_boolean(true) : tenon_json_null()});
        tenon_json item =
            TENON_OBJECT(arena, {"type", tenon_json_literal("function")}, {"function", function});
        tenon_encoder_mark(encoder, &item, tool->cache_control);
        tenon_json_append(arena, &tools, item);
    }
    return tools;
}

tenon_json tenon_chat_choice_word(tenon_tool_choice_kind kind)
{
    if (kind == TENON_CHOICE_AUTO)
        return tenon_json_literal("auto");
    return tenon_json_literal(kind == TENON_CHOICE_NONE ? "none" : "required");
}

void tenon_chat_put_single_call(tenon_encoder *encoder)
{
    if (tenon_wire_switches_off_parallel_calls(encoder->conversation))
        tenon_encoder_put(encoder, "parallel_tool_calls", tenon_json_boolean(false));
}

void tenon_chat_read_content(tenon_decoder *decoder, const tenon_json *content)
{
    tenon_decoder_add_text(decoder, content);
    for (size_t i = 0; i < tenon_json_count(content); i++) {
        const tenon_json *part = tenon_json_at(content, i);
        if (tenon_json_is_text(tenon_json_get(part, "type"), "text"))
            tenon_decoder_add_text(decoder, tenon_json_get(part, "text"));
        /* Reasoning is a string for Cohere, and a list of text parts for Mistral. */
        const tenon_json *thinking = tenon_json_get(part, "thinking");
        tenon_decoder_add_reasoning(decoder, thinking);
        for (size_t j = 0; j < tenon_json_count(thinking); j++)
            tenon_decoder_add_reasoning(decoder,
                                        tenon_json_get(tenon_json_at(thinking, j), "text"));
        tenon_buf_add(&decoder->refusal, tenon_json_text(tenon_json_get(part, "refusal")));
    }
}

static void fill_call(tenon_decoder *decoder, tenon_block *block, const tenon_json *call)
{
    tenon_decoder_add_to_call(decoder, block, tenon_json_get(call, "id"),
                              tenon_json_at_path(call, "function.name"),
                              tenon_json_at_path(call, "function.arguments"));
    /* Where Google's compatible route keeps the thought signature. */
    const tenon_json *extra = tenon_json_at_path(call, "extra_content");
    if (block && extra)
        block->original = tenon_json_copy(decoder->arena, extra);
}

/* Some hosts number every call 0, and give no ids or always the same one. Others repeat the name in
 * each fragment of one call. */
static bool begins_another_call(const tenon_block *block, const tenon_json *call)
{
    const tenon_json *id = tenon_json_get(call, "id");
    const tenon_json *name = tenon_json_at_path(call, "function.name");
    const tenon_json *arguments = tenon_json_at_path(call, "function.arguments");
    if (tenon_json_text(name).len == 0)
        return false;
    if (block->name && !tenon_json_is_text(name, block->name))
        return true;
    if (block->id)
        return tenon_json_text(id).len > 0 && !tenon_json_is_text(id, block->id);
    return tenon_str_ends_with(tenon_str_trim(tenon_buf_str(&block->content)), "}") &&
           (tenon_json_is(arguments, TENON_JSON_OBJECT) ||
            tenon_str_starts_with(tenon_json_text(arguments), "{\""));
}

void tenon_chat_read_call(tenon_decoder *decoder, const tenon_json *call, int64_t index)
{
    tenon_block *block = tenon_decoder_find(decoder, index);
    if (!block || begins_another_call(block, call))
        block = tenon_decoder_open(decoder, TENON_BLOCK_CALL, index);
    fill_call(decoder, block, call);
}

void tenon_chat_read_calls(tenon_decoder *decoder, const tenon_json *calls, bool whole)
{
    for (size_t i = 0; i < tenon_json_count(calls); i++) {
        const tenon_json *call = tenon_json_at(calls, i);
        if (whole)
            fill_call(decoder, tenon_decoder_open(decoder, TENON_BLOCK_CALL, (int64_t)i), call);
        else
            tenon_chat_read_call(decoder, call, tenon_wire_index(call, "index", (int64_t)i));
    }
}

static bool same_member(tenon_arena *arena, const tenon_json *a, const tenon_json *b,
                        const char *key)
{
    const tenon_json *first = tenon_json_at_path(a, key);
    const tenon_json *second = tenon_json_at_path(b, key);
    return !first || !second || tenon_json_equal(first, second, arena);
}

/* Whether `next` is more of `item`, which has its index. Some hosts number every item 0, so a new
 * type or id also starts another, as does more text after a signature. Encrypted items always come
 * whole. */
static bool continues(tenon_arena *arena, const tenon_json *item, const tenon_json *next)
{
    bool follows_signature = tenon_json_text(tenon_json_get(item, "signature")).len > 0 &&
                             tenon_json_text(tenon_json_get(next, "text")).len > 0;
    return item->type == TENON_JSON_OBJECT && next->type == TENON_JSON_OBJECT &&
           !follows_signature && !tenon_json_get(next, "data") &&
           same_member(arena, item, next, "type") && same_member(arena, item, next, "id");
}

typedef struct joined_item {
    tenon_json json;
    const char *key; /* of its text */
    tenon_buf text;
} joined_item;

typedef struct joined_items {
    joined_item *items;
    size_t count;
    size_t capacity;
} joined_items;

/* The latest item with the fragment's index, if the fragment is more of it. */
static joined_item *item_continued_by(tenon_arena *arena, const joined_items *joined,
                                      const tenon_json *fragment)
{
    const size_t most_interleaved = 16; /* keeps the search short, whatever a host sends */
    for (size_t back = 1; back <= joined->count && back <= most_interleaved; back++) {
        joined_item *item = &joined->items[joined->count - back];
        if (same_member(arena, &item->json, fragment, "index"))
            return continues(arena, &item->json, fragment) ? item : NULL;
    }
    return NULL;
}

/* A stream sends each item of OpenRouter's reasoning_details in fragments. The model's host checks
 * a signature against the whole text, so they must go back joined. */
static tenon_json join_fragments(tenon_arena *arena, const tenon_json *fragments)
{
    joined_items joined = {0};
    for (size_t i = 0; i < fragments->len; i++) {
        const tenon_json *fragment = &fragments->items[i];
        joined_item *item = item_continued_by(arena, &joined, fragment);
        for (size_t j = 0; item && j < fragment->len; j++) {
            const tenon_json_member *member = &fragment->members[j];
            if (member->value.len > 0)
                tenon_json_set(arena, &item->json, member->key.text, member->value);
        }
        if (!item && (item = TENON_PUSH(arena, &joined))) {
            *item =
                (joined_item){*fragment, tenon_json_get(fragment, "summary") ? "summary" : "text",
                              TENON_BUF_INIT};
            item->json.capacity = 0; /* so that the fragment itself is never changed */
        }
        if (item)
            tenon_buf_add(&item->text, tenon_json_text(tenon_json_get(fragment, item->key)));
    }
    tenon_json items = tenon_json_array();
    for (size_t i = 0; i < joined.count; i++) {
        joined_item *item = &joined.items[i];
        tenon_str text = tenon_buf_finish(&item->text, arena);
        if (text.len > 0)
            tenon_json_set(arena, &item->json, item->key, tenon_json_string(arena, text));
        tenon_json_append(arena, &items, item->json);
    }
    return items;
}

/* A member of the message that came as text or as a list, whole or in pieces. */
static tenon_json whole_value(tenon_decoder *decoder, const tenon_block *block)
{
    if (block->original.len == 0)
        return tenon_decoder_string(&block->content);
    return decoder->whole ? block->original : join_fragments(decoder->arena, &block->original);
}

tenon_json tenon_chat_state_of(tenon_decoder *decoder, const tenon_block *block)
{
    if (block->kind == TENON_BLOCK_OTHER)
        return TENON_OBJECT(decoder->arena, {block->name, whole_value(decoder, block)});
    if (block->original.type == TENON_JSON_NULL)
        return tenon_json_null();
    return TENON_OBJECT(decoder->arena, {"extra_content", block->original});
}

tenon_json tenon_chat_replay(tenon_decoder *decoder)
{
    tenon_arena *arena = decoder->arena;
    tenon_json message = TENON_OBJECT(arena, {"role", tenon_json_literal("assistant")});
    tenon_json calls = tenon_json_array();
    for (size_t i = 0; i < decoder->blocks.count; i++) {
        const tenon_block *block = decoder->blocks.items[i];
        if (block->kind == TENON_BLOCK_CALL) {
            tenon_json item = call_item(arena, &decoder->reply.tool_calls[calls.len], calls.len);
            tenon_json_put_unless_null(arena, &item, "extra_content", block->original);
            tenon_json_append(arena, &calls, item);
        } else {
            const char *key = block->kind == TENON_BLOCK_TEXT ? "content" : block->name;
            tenon_json_set(arena, &message, key, whole_value(decoder, block));
        }
    }
    if (calls.len > 0)
        tenon_json_set(arena, &message, "tool_calls", calls);
    return tenon_json_array_of_one(arena, message);
}

void tenon_chat_save_field(tenon_decoder *decoder, const char *name, size_t slot,
                           const tenon_json *value)
{
    if (!value || value->len == 0)
        return;
    int64_t index = -2 - (int64_t)slot; /* the text has -1, and calls count from 0 */
    tenon_block *block = tenon_decoder_find(decoder, index);
    if (!block)
        block = tenon_decoder_open(decoder, TENON_BLOCK_OTHER, index);
    if (!block)
        return;
    block->name = name;
    tenon_buf_add(&block->content, tenon_json_text(value));
    if (block->original.type == TENON_JSON_NULL)
        block->original = tenon_json_array();
    for (size_t i = 0; i < tenon_json_count(value); i++)
        tenon_json_append(decoder->arena, &block->original,
                          tenon_json_copy(decoder->arena, tenon_json_at(value, i)));
}
