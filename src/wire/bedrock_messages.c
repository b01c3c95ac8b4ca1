/* The messages of a request to Bedrock's Converse API, with their files and cache points. */
#include "wire/bedrock.h"
#include "wire/sections.h"

/* Converse refuses a blank text, so this stands where a text is needed and there is none. */
#define FILLER TENON_STR(".")

tenon_json tenon_bedrock_message(tenon_arena *arena, const char *role, tenon_json blocks)
{
    return TENON_OBJECT(arena, {"role", tenon_json_literal(role)}, {"content", blocks});
}

static tenon_json text_block(tenon_arena *arena, tenon_str text)
{
    return TENON_OBJECT(arena, {"text", tenon_json_borrow(text)});
}

static tenon_json text_message(tenon_arena *arena, const char *role, tenon_str text)
{
    return tenon_bedrock_message(arena, role,
                                 tenon_json_array_of_one(arena, text_block(arena, text)));
}

static const tenon_json *last_of(const tenon_json *list)
{
    return list->len > 0 ? &list->items[list->len - 1] : NULL;
}

static bool holds(const tenon_json *blocks, const char *kind)
{
    for (size_t i = 0; i < tenon_json_count(blocks); i++) {
        if (tenon_json_get(&blocks->items[i], kind))
            return true;
    }
    return false;
}

bool tenon_bedrock_has_block(const tenon_json *message, const char *kind)
{
    return holds(tenon_json_get(message, "content"), kind);
}

static bool caches(const tenon_encoder *encoder, const char *place)
{
    return tenon_json_array_has_text(encoder->quirks->cache_points, place);
}

/* Many parts may have a mark, but the warning is given once. */
static void warn_left_out(const tenon_encoder *encoder, const char *name, const char *why)
{
    tenon_notes warning = {0};
    tenon_wire_warn_left_out(&warning, encoder->arena, encoder->conversation, name, why);
    tenon_notes_merge(encoder->warnings, encoder->arena, &warning);
}

void tenon_bedrock_add_cache_point(tenon_encoder *encoder, tenon_json *blocks,
                                   const tenon_json *cache_control, const char *place)
{
    tenon_arena *arena = encoder->arena;
    if (!cache_control || blocks->len == 0 || tenon_json_get(last_of(blocks), "cachePoint"))
        return;
    if (!caches(encoder, place)) {
        warn_left_out(encoder, "cache_control",
                      tenon_arena_printf(arena, "does not take it on %s", place));
        return;
    }
    const tenon_json *ttl = tenon_json_at_path(cache_control, "ttl");
    if (ttl && !encoder->quirks->cache_ttl) {
        if (!tenon_json_is_text(ttl, "5m"))
            warn_left_out(encoder, "cache_control.ttl", "caches for five minutes only");
        ttl = NULL;
    }
    tenon_json point = TENON_OBJECT(arena, {"type", tenon_json_literal("default")},
                                    {"ttl", tenon_json_or_null(ttl)});
    tenon_json_append(arena, blocks, TENON_OBJECT(arena, {"cachePoint", point}));
}

static void add_text(tenon_encoder *encoder, tenon_json *blocks, tenon_str text,
                     const tenon_cache_marks *marks, const char *place)
{
    tenon_json pieces = tenon_json_array();
    tenon_encoder_add_text_parts(encoder, &pieces, "text", text, marks);
    for (size_t i = 0; i < pieces.len; i++) {
        tenon_str piece = tenon_json_text(tenon_json_get(&pieces.items[i], "text"));
        tenon_json_append(encoder->arena, blocks, text_block(encoder->arena, piece));
        tenon_bedrock_add_cache_point(encoder, blocks,
                                      tenon_json_get(&pieces.items[i], "cache_control"), place);
    }
}

static tenon_json file_block(tenon_encoder *encoder, const tenon_attachment *file)
{
    tenon_arena *arena = encoder->arena;
    bool is_pdf = tenon_attachment_is_pdf(file);
    const char *slash = strchr(file->media_type, '/');
    /* A document's name must be unique and may hold no dot, so the file's own is not used. */
    const char *name =
        is_pdf ? tenon_arena_printf(arena, "Document %zu", ++encoder->document_count) : NULL;
    tenon_json content = TENON_OBJECT(
        arena, {"format", tenon_json_literal(slash ? slash + 1 : file->media_type)},
        {"name", tenon_json_literal(name)},
        {"source", TENON_OBJECT(arena, {"bytes", tenon_encoder_base64(encoder, file)})});
    return TENON_OBJECT(arena, {is_pdf ? "document" : "image", content});
}

static void add_section(tenon_encoder *encoder, tenon_json *blocks, const tenon_turn *section)
{
    for (size_t i = 0; i < section->attachment_count; i++) {
        const tenon_attachment *file = &section->attachments[i];
        tenon_json_append(encoder->arena, blocks, file_block(encoder, file));
        tenon_bedrock_add_cache_point(encoder, blocks, file->cache_control,
                                      tenon_attachment_is_pdf(file) ? "documents" : "messages");
    }
    add_text(encoder, blocks, section->text, &section->marks, "messages");
}

void tenon_bedrock_add_user(tenon_encoder *encoder, const tenon_turn *turn)
{
    tenon_arena *arena = encoder->arena;
    tenon_json blocks = tenon_json_array();
    for (tenon_sections each = {.turn = turn}; tenon_sections_next(&each, arena);)
        add_section(encoder, &blocks, &each.current);
    /* A document needs a text beside it, and may not share a message with a tool's result. */
    bool has_document = holds(&blocks, "document");
    bool follows_results = tenon_bedrock_has_block(last_of(&encoder->messages), "toolResult");
    if (blocks.len == 0 && follows_results)
        return;
    if (blocks.len == 0 || (has_document && !holds(&blocks, "text")))
        tenon_json_append(arena, &blocks, text_block(arena, FILLER));
    if (has_document && follows_results)
        tenon_encoder_add(encoder, text_message(arena, "assistant", TENON_STR("ok")));
    tenon_encoder_add(encoder, tenon_bedrock_message(arena, "user", blocks));
}

tenon_json tenon_bedrock_call_block(tenon_arena *arena, const tenon_tool_call *call)
{
    tenon_json use = TENON_OBJECT(arena, {"toolUseId", tenon_json_literal(call->id)},
                                  {"name", tenon_json_literal(call->name)},
                                  {"input", tenon_json_parse_or_null(arena, call->arguments)});
    return TENON_OBJECT(arena, {"toolUse", use});
}

bool tenon_bedrock_replays_reasoning(const tenon_model *model)
{
    return tenon_json_array_has_text(model->quirks.replay_fields, "reasoningContent");
}

void tenon_bedrock_add_assistant(tenon_encoder *encoder, const tenon_turn_parts *parts)
{
    tenon_arena *arena = encoder->arena;
    tenon_json blocks = tenon_json_array();
    for (size_t i = 0; i < parts->count; i++) {
        const tenon_turn_part *part = &parts->items[i];
        const tenon_json *reasoning = tenon_json_get(part->state, "reasoningContent");
        if (part->kind == TENON_BLOCK_TEXT) {
            add_text(encoder, &blocks, part->text, &part->marks, "messages");
        } else if (part->kind == TENON_BLOCK_CALL) {
            tenon_json_append(arena, &blocks, tenon_bedrock_call_block(arena, part->call));
            tenon_bedrock_add_cache_point(encoder, &blocks, part->call->cache_control, "tools");
        } else if (reasoning && tenon_bedrock_replays_reasoning(encoder->conversation->model)) {
            tenon_json_append(arena, &blocks,
                              TENON_OBJECT(arena, {"reasoningContent", *reasoning}));
        }
    }
    /* A turn may not be empty, or end with reasoning. */
    while (tenon_json_get(last_of(&blocks), "reasoningContent"))
        blocks.len--;
    if (blocks.len > 0)
        tenon_encoder_add(encoder, tenon_bedrock_message(arena, "assistant", blocks));
}

static tenon_json result_block(tenon_encoder *encoder, const tenon_tool_result *result)
{
    tenon_arena *arena = encoder->arena;
    tenon_json content = tenon_json_array();
    size_t file_count = encoder->quirks->text_only_results ? 0 : result->attachment_count;
    for (size_t i = 0; i < file_count; i++)
        tenon_json_append(arena, &content, file_block(encoder, &result->attachments[i]));
    if (tenon_str_trim(result->text).len > 0)
        tenon_json_append(arena, &content, text_block(arena, result->text));
    else if (content.len == 0 || holds(&content, "document"))
        tenon_json_append(arena, &content,
                          text_block(arena, tenon_str_of(result->is_error ? "Error" : "(empty)")));
    const char *status = result->is_error ? "error" : "success";
    return TENON_OBJECT(
        arena, {"toolUseId", tenon_json_literal(result->call_id)}, {"content", content},
        {"status", tenon_json_literal(encoder->quirks->results_without_status ? NULL : status)});
}

void tenon_bedrock_add_results(tenon_encoder *encoder, const tenon_tool_result *results,
                               size_t count)
{
    tenon_arena *arena = encoder->arena;
    tenon_json blocks = tenon_json_array();
    for (size_t i = 0; i < count; i++) {
        const tenon_tool_result *result = &results[i];
        const tenon_json *cache_control = result->cache_control;
        for (size_t j = 0; !cache_control && j < result->attachment_count; j++)
            cache_control = result->attachments[j].cache_control;
        tenon_json_append(arena, &blocks,
                          TENON_OBJECT(arena, {"toolResult", result_block(encoder, result)}));
        tenon_bedrock_add_cache_point(encoder, &blocks, cache_control, "tools");
    }
    tenon_encoder_add(encoder, tenon_bedrock_message(arena, "user", blocks));
}

/* Marks what all of a contract's requests share: the system text and the examples. */
static void mark_prefix(tenon_encoder *encoder, tenon_json *system)
{
    static const tenon_json for_five_minutes = {.type = TENON_JSON_OBJECT};
    const tenon_conversation *conversation = encoder->conversation;
    const tenon_price *price = &conversation->model->price;
    /* With no price for writing to the cache, the cost of the call would become unknown. */
    if (price->known && price->cache_write < 0)
        return;
    /* A request takes only four cache points, so a caller who sets any gets no others. */
    if (conversation->plain_text || tenon_wire_has_cache_marks(conversation))
        return;
    if (caches(encoder, "system"))
        tenon_bedrock_add_cache_point(encoder, system, &for_five_minutes, "system");
    if (encoder->example_messages == 0)
        return;
    tenon_json *last = &encoder->messages.items[encoder->example_messages - 1];
    const char *place = tenon_bedrock_has_block(last, "toolResult") ? "tools" : "messages";
    tenon_json blocks = *tenon_json_get(last, "content");
    if (caches(encoder, place))
        tenon_bedrock_add_cache_point(encoder, &blocks, &for_five_minutes, place);
    tenon_json_set(encoder->arena, last, "content", blocks);
}

static const char *role_of(const tenon_json *message)
{
    return tenon_json_is_text(tenon_json_get(message, "role"), "user") ? "user" : "assistant";
}

/* Joins each run of messages that have one role. */
static tenon_json alternating(tenon_arena *arena, const tenon_json *messages)
{
    tenon_json joined = tenon_json_array();
    if (strcmp(role_of(tenon_json_at(messages, 0)), "user") != 0)
        tenon_json_append(arena, &joined, text_message(arena, "user", FILLER));
    for (size_t at = 0; at < messages->len;) {
        const char *role = role_of(&messages->items[at]);
        tenon_json blocks = tenon_json_array();
        for (; at < messages->len && strcmp(role_of(&messages->items[at]), role) == 0; at++) {
            const tenon_json *content = tenon_json_get(&messages->items[at], "content");
            for (size_t i = 0; i < tenon_json_count(content); i++)
                tenon_json_append(arena, &blocks, content->items[i]);
        }
        tenon_json_append(arena, &joined, tenon_bedrock_message(arena, role, blocks));
    }
    return joined;
}

void tenon_bedrock_put_prompt(tenon_encoder *encoder)
{
    tenon_json system = tenon_json_array();
    add_text(encoder, &system, encoder->system, &encoder->conversation->system_marks, "system");
    mark_prefix(encoder, &system);
    if (system.len > 0)
        tenon_encoder_put(encoder, "system", system);
    encoder->messages = alternating(encoder->arena, &encoder->messages);
    tenon_encoder_put(encoder, "messages", encoder->messages);
}
