/* Anthropic's Messages API: the adapter, and the decoding of its replies. */
#include "wire/anthropic.h"

/* Counts are running totals, and the provider's input count leaves out what was cached. */
static void read_usage(tenon_decoder *decoder, const tenon_json *counts)
{
    tenon_usage *usage = &decoder->reply.usage;
    int64_t fresh = usage->input_tokens - usage->cached_input_tokens - usage->cache_write_tokens;
    tenon_decoder_count(decoder, &fresh, tenon_json_at_path(counts, "input_tokens"));
    tenon_decoder_count(decoder, &usage->cached_input_tokens,
                        tenon_json_at_path(counts, "cache_read_input_tokens"));
    tenon_decoder_count(decoder, &usage->cache_write_tokens,
                        tenon_json_at_path(counts, "cache_creation_input_tokens"));
    tenon_decoder_count(decoder, &usage->output_tokens,
                        tenon_json_at_path(counts, "output_tokens"));
    tenon_decoder_count(decoder, &usage->reasoning_tokens,
                        tenon_json_at_path(counts, "output_tokens_details.thinking_tokens"));
    usage->input_tokens = fresh + usage->cached_input_tokens + usage->cache_write_tokens;
}

static void read_stop(tenon_decoder *decoder, const tenon_json *stop)
{
    tenon_decoder_set_finish(decoder, tenon_json_get(stop, "stop_reason"));
    tenon_decoder_copy_text(decoder, &decoder->reply.stop_sequence,
                            tenon_json_get(stop, "stop_sequence"));
    tenon_decoder_copy_text(decoder, &decoder->detail,
                            tenon_json_at_path(stop, "stop_details.category"));
    tenon_decoder_copy_text(decoder, &decoder->detail,
                            tenon_json_at_path(stop, "stop_details.explanation"));
}

/* A block and a delta have the same members. The last text block that is not blank is the answer.
 */
static void add_to_block(tenon_decoder *decoder, tenon_block *block, const tenon_json *more)
{
    static const char *const contents[] = {"text", "thinking", "partial_json"};
    for (size_t i = 0; i < TENON_COUNT(contents); i++)
        tenon_buf_add(&block->content, tenon_json_text(tenon_json_get(more, contents[i])));
    tenon_buf_add(&block->signature, tenon_json_text(tenon_json_get(more, "signature")));
    tenon_str text = tenon_json_text(tenon_json_get(more, "text"));
    tenon_decoder_add_reasoning(decoder, tenon_json_get(more, "thinking"));
    if (block->kind == TENON_BLOCK_TEXT && (!decoder->text || tenon_str_trim(text).len > 0))
        tenon_decoder_choose_text(decoder, block);
}

static void open_block(tenon_decoder *decoder, const tenon_json *start, int64_t index)
{
    const tenon_json *type = tenon_json_get(start, "type");
    tenon_block_kind kind = TENON_BLOCK_OTHER;
    if (tenon_json_is_text(type, "text"))
        kind = TENON_BLOCK_TEXT;
    else if (tenon_json_is_text(type, "tool_use"))
        kind = TENON_BLOCK_CALL;
    tenon_block *block = type ? tenon_decoder_open(decoder, kind, index) : NULL;
    if (!block)
        return;
    tenon_decoder_keep_original(decoder, block, start, kind == TENON_BLOCK_TEXT);
    decoder->reply.host_parsed_arguments |= kind == TENON_BLOCK_CALL;
    tenon_decoder_add_to_call(decoder, block, tenon_json_get(start, "id"),
                              tenon_json_get(start, "name"), NULL);
    add_to_block(decoder, block, start);
}

static void read_message(tenon_decoder *decoder, const tenon_json *message)
{
    const tenon_json *content = tenon_json_get(message, "content");
    decoder->recognised = true;
    tenon_decoder_copy_text(decoder, &decoder->reply.response_id, tenon_json_get(message, "id"));
    tenon_decoder_copy_text(decoder, &decoder->reply.response_model,
                            tenon_json_get(message, "model"));
    for (size_t i = 0; i < tenon_json_count(content); i++)
        open_block(decoder, tenon_json_at(content, i), (int64_t)i);
    read_stop(decoder, message);
    read_usage(decoder, tenon_json_get(message, "usage"));
}

static void close_message(tenon_decoder *decoder)
{
    decoder->ended = decoder->closed = true;
    /* A call's opening block holds its input, unless deltas brought one. */
    for (size_t i = 0; i < decoder->blocks.count; i++) {
        tenon_block *block = decoder->blocks.items[i];
        if (block->kind == TENON_BLOCK_CALL && block->content.len == 0)
            tenon_decoder_add_to_call(decoder, block, NULL, NULL,
                                      tenon_json_get(&block->original, "input"));
    }
}

static void decode(tenon_decoder *decoder, const tenon_json *event)
{
    tenon_str type = tenon_json_text(tenon_json_get(event, "type"));
    int64_t index = tenon_wire_index(event, "index", 0);
    if (tenon_str_is(type, "content_block_delta")) {
        tenon_block *block = tenon_decoder_find(decoder, index);
        if (block)
            add_to_block(decoder, block, tenon_json_get(event, "delta"));
    } else if (tenon_str_is(type, "content_block_start")) {
        open_block(decoder, tenon_json_get(event, "content_block"), index);
    } else if (tenon_str_is(type, "message_start")) {
        read_message(decoder, tenon_json_get(event, "message"));
    } else if (tenon_str_is(type, "message_delta")) {
        read_stop(decoder, tenon_json_get(event, "delta"));
        read_usage(decoder, tenon_json_get(event, "usage"));
    } else if (tenon_str_is(type, "message_stop")) {
        close_message(decoder);
    } else if (tenon_str_is(type, "message") || tenon_json_get(event, "stop_reason")) {
        read_message(decoder, event);
        close_message(decoder);
    }
}

/* A streamed block's members arrived in pieces, after its opening. */
static tenon_json whole_block(tenon_decoder *decoder, const tenon_block *block)
{
    tenon_arena *arena = decoder->arena;
    tenon_json whole = block->original;
    if (block->kind == TENON_BLOCK_TEXT) {
        tenon_json_set(arena, &whole, "text", tenon_decoder_string(&block->content));
    } else if (tenon_json_get(&whole, "thinking")) {
        tenon_json_set(arena, &whole, "thinking", tenon_decoder_string(&block->content));
        tenon_json_set(arena, &whole, "signature", tenon_decoder_string(&block->signature));
    } else if (block->content.len > 0) {
        tenon_json_put_unless_null(arena, &whole, "input",
                                   tenon_json_parse_or_null(arena, tenon_buf_str(&block->content)));
    }
    return whole;
}

static tenon_json replay(tenon_decoder *decoder)
{
    tenon_arena *arena = decoder->arena;
    tenon_json blocks = tenon_json_array();
    for (size_t i = 0; i < decoder->blocks.count; i++) {
        const tenon_block *block = decoder->blocks.items[i];
        /* The API writes blank text blocks, but refuses to read them. */
        if (block->kind != TENON_BLOCK_TEXT || tenon_str_trim(tenon_buf_str(&block->content)).len)
            tenon_json_append(arena, &blocks, whole_block(decoder, block));
    }
    return tenon_json_array_of_one(
        arena, TENON_OBJECT(arena, {"role", tenon_json_literal("assistant")}, {"content", blocks}));
}

static tenon_json state_of(tenon_decoder *decoder, const tenon_block *block)
{
    return tenon_anthropic_is_thinking(&block->original) ? whole_block(decoder, block)
                                                         : tenon_json_null();
}

static const char *const reserved[] = {
    "/model",      "/system",      "/messages",      "/stream",
    "/max_tokens", "/tool_choice", "/output_format", "/output_config/format",
    NULL,
};

/* The templates of the test replies, which wire/envelope.h explains. */
#define ANTHROPIC_MESSAGE(content, reason)                                                         \
    "{'id':'msg_1','type':'message','role':'assistant','model':'m','content':[" content "],"       \
    "'stop_reason':" reason ",'usage':{'input_tokens':9,'output_tokens':0}}"
#define ANTHROPIC_CALL(input) "{'type':'tool_use','id':'toolu_1','name':$N,'input':" input "}"
#define ANTHROPIC_STREAM(empty_block, delta)                                                       \
    TENON_SSE_EVENT("message_start", ",'message':" ANTHROPIC_MESSAGE("", "null"))                  \
    TENON_SSE_EVENT("content_block_start", ",'index':0,'content_block':" empty_block)              \
    TENON_SSE_EVENT("content_block_delta", ",'index':0,'delta':{" delta ":$1}")                    \
    TENON_SSE_EVENT("content_block_delta", ",'index':0,'delta':{" delta ":$2}")                    \
    TENON_SSE_EVENT("content_block_stop", ",'index':0")                                            \
    TENON_SSE_EVENT("message_delta", ",'delta':{'stop_reason':'$R'},'usage':{'output_tokens':0}")  \
    TENON_SSE_EVENT("message_stop", "")

static const tenon_envelope test_envelope = {
    .stream_type = TENON_SSE,
    .whole = ANTHROPIC_MESSAGE("$P", "'$R'"),
    .text = {"{'type':'text','text':$T}",
             ANTHROPIC_STREAM("{'type':'text','text':''}", "'type':'text_delta','text'")},
    .call = {ANTHROPIC_CALL("$V"),
             ANTHROPIC_STREAM(ANTHROPIC_CALL("{}"), "'type':'input_json_delta','partial_json'")},
    .reasons = {"end_turn", "max_tokens", "refusal"},
    .call_reason = "tool_use",
};

const tenon_adapter tenon_adapter_anthropic = {
    .name = "anthropic",
    .version = "anthropic/1",
    .operation_name = "chat",
    .modes = TENON_MODE_SCHEMA | TENON_MODE_TOOL | TENON_MODE_PROMPT,
    .named_output_is_tool = true,
    .reserved = reserved,
    .add_user = tenon_anthropic_add_user,
    .add_assistant = tenon_anthropic_add_assistant,
    .add_results = tenon_anthropic_add_results,
    .build = tenon_anthropic_build,
    .call_id_rule = TENON_CALL_ID_WORD,
    .results_hold_files = true,
    .results_flag_errors = true,
    .takes_cache_marks = true,
    .frame = tenon_frame_text,
    .decode = decode,
    .replay = replay,
    .state_of = state_of,
    .listing = {.path = "/v1/models?limit=1000",
                .header = {"anthropic-version", TENON_ANTHROPIC_VERSION},
                .list = "data",
                .name = "id",
                .more = "has_more"},
    .test_envelope = &test_envelope,
};
