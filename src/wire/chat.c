#include "wire/chat.h"

void tenon_chat_add_system(tenon_encoder *encoder, tenon_str text)
{
    tenon_encoder_add_text(encoder, "system", text);
}

void tenon_chat_add_answer(tenon_encoder *encoder, tenon_str text)
{
    tenon_encoder_add_text(encoder, "assistant", text);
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
        tenon_encoder_add_text(encoder, "user", turn->text);
    else
        tenon_encoder_add_parts(encoder, turn, attachment_part, "text");
}

/* Some hosts give their calls no id, but want one back. */
static tenon_json call_id(tenon_arena *arena, const tenon_tool_call *call, size_t position)
{
    return tenon_json_literal(call->id ? call->id
                                       : tenon_arena_printf(arena, "call%05zu", position));
}

static tenon_json call_item(tenon_arena *arena, const tenon_tool_call *call, size_t position)
{
    tenon_json function = TENON_OBJECT(arena, {"name", tenon_json_literal(call->name)},
                                       {"arguments", tenon_json_string(arena, call->arguments)});
    return TENON_OBJECT(arena, {"id", call_id(arena, call, position)},
                        {"type", tenon_json_literal("function")}, {"function", function});
}

void tenon_chat_add_call(tenon_encoder *encoder, const tenon_tool_call *call)
{
    tenon_arena *arena = encoder->arena;
    tenon_json calls = tenon_json_array_of_one(arena, call_item(arena, call, 0));
    tenon_encoder_add(encoder, TENON_OBJECT(arena, {"role", tenon_json_literal("assistant")},
                                            {"tool_calls", calls}));
}

void tenon_chat_add_results(tenon_encoder *encoder, const tenon_tool_results *results)
{
    tenon_arena *arena = encoder->arena;
    tenon_json text = tenon_json_string(arena, results->text);
    for (size_t i = 0; i < results->count; i++)
        tenon_encoder_add(encoder,
                          TENON_OBJECT(arena, {"role", tenon_json_literal("tool")},
                                       {"tool_call_id", call_id(arena, &results->calls[i], i)},
                                       {"content", text}));
    /* A user turn follows an example, and some hosts reject one directly after a tool result. */
    if (!results->is_error && encoder->quirks->reply_after_tool_result)
        tenon_chat_add_answer(encoder, results->text);
}

tenon_json tenon_chat_tools(const tenon_encoder *encoder, tenon_json strict)
{
    tenon_arena *arena = encoder->arena;
    tenon_json function =
        TENON_OBJECT(arena, {"name", tenon_json_literal(encoder->conversation->name)},
                     {"description", tenon_json_literal(TENON_TOOL_DESCRIPTION)},
                     {"parameters", *encoder->conversation->schema}, {"strict", strict});
    return tenon_json_array_of_one(
        arena,
        TENON_OBJECT(arena, {"type", tenon_json_literal("function")}, {"function", function}));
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

void tenon_chat_read_call(tenon_decoder *decoder, const tenon_json *call, int64_t index)
{
    tenon_block *block = tenon_decoder_find(decoder, index);
    const tenon_json *id = tenon_json_get(call, "id");
    /* Some hosts number every call 0, and only a new id and a name tell that another has begun. */
    bool another = block && block->id && tenon_json_text(id).len > 0 &&
                   !tenon_json_is_text(id, block->id) &&
                   tenon_json_text(tenon_json_at_path(call, "function.name")).len > 0;
    if (!block || another)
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
        if (!item && (item = TENON_PUSH(arena, &joined)))
            *item =
                (joined_item){*fragment, tenon_json_get(fragment, "summary") ? "summary" : "text",
                              TENON_BUF_INIT};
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
            tenon_json value = block->original;
            if (value.len == 0)
                value = tenon_decoder_string(&block->content);
            else if (!decoder->whole)
                value = join_fragments(arena, &block->original);
            tenon_json_set(arena, &message, key, value);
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
