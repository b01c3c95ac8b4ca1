/* Amazon Bedrock's Converse API: its replies, and its table of hooks. */
#include "wire/bedrock.h"

#include "wire/event_stream.h"

/* Bedrock's count of the input leaves out what was read from the cache or written to it. */
static void read_usage(tenon_decoder *decoder, const tenon_json *counts)
{
    tenon_usage *usage = &decoder->reply.usage;
    int64_t fresh = 0;
    if (!counts)
        return;
    tenon_decoder_count(decoder, &fresh, tenon_json_get(counts, "inputTokens"));
    tenon_decoder_count(decoder, &usage->cached_input_tokens,
                        tenon_json_get(counts, "cacheReadInputTokens"));
    tenon_decoder_count(decoder, &usage->cache_write_tokens,
                        tenon_json_get(counts, "cacheWriteInputTokens"));
    tenon_decoder_count(decoder, &usage->output_tokens, tenon_json_get(counts, "outputTokens"));
    usage->input_tokens = fresh + usage->cached_input_tokens + usage->cache_write_tokens;
}

/* Text and reasoning have no opening event, so their first delta opens the block. */
static tenon_block *block_at(tenon_decoder *decoder, tenon_block_kind kind, int64_t index)
{
    tenon_block *block = tenon_decoder_find(decoder, index);
    bool continues = block && block->kind == kind && block->original.type == TENON_JSON_NULL;
    return continues ? block : tenon_decoder_open(decoder, kind, index);
}

/* The last text block that is not blank is the answer. */
static void add_text(tenon_decoder *decoder, tenon_str text, int64_t index)
{
    tenon_block *block = block_at(decoder, TENON_BLOCK_TEXT, index);
    if (!block)
        return;
    tenon_buf_add(&block->content, text);
    if (!decoder->text || tenon_str_trim(text).len > 0)
        tenon_decoder_choose_text(decoder, block);
}

static void add_to_call(tenon_decoder *decoder, const tenon_json *use, int64_t index)
{
    const tenon_json *name = tenon_json_get(use, "name");
    tenon_block *block = name ? tenon_decoder_open(decoder, TENON_BLOCK_CALL, index)
                              : block_at(decoder, TENON_BLOCK_CALL, index);
    decoder->reply.host_parsed_arguments = true;
    tenon_decoder_add_to_call(decoder, block, tenon_json_get(use, "toolUseId"), name,
                              tenon_json_get(use, "input"));
}

static void add_reasoning(tenon_decoder *decoder, const tenon_json *reasoning, int64_t index)
{
    /* Pieces of base64 cannot be joined as text, so each redacted one is a block of its own. */
    bool is_redacted = tenon_json_get(reasoning, "redactedContent");
    tenon_block *block = is_redacted ? tenon_decoder_open(decoder, TENON_BLOCK_OTHER, index)
                                     : block_at(decoder, TENON_BLOCK_OTHER, index);
    if (!block)
        return;
    if (is_redacted)
        tenon_decoder_keep_original(decoder, block, reasoning, false);
    const tenon_json *whole = tenon_json_get(reasoning, "reasoningText");
    const tenon_json *said = whole ? whole : reasoning;
    tenon_buf_add(&block->content, tenon_json_text(tenon_json_get(said, "text")));
    tenon_buf_add(&block->signature, tenon_json_text(tenon_json_get(said, "signature")));
    tenon_decoder_add_reasoning(decoder, tenon_json_get(said, "text"));
}

/* A whole block, the opening of one and a delta all have one member, which names their kind. */
static void read_block(tenon_decoder *decoder, const tenon_json *block, int64_t index)
{
    const tenon_json *text = tenon_json_get(block, "text");
    const tenon_json *use = tenon_json_at_path(block, "toolUse");
    const tenon_json *reasoning = tenon_json_at_path(block, "reasoningContent");
    if (tenon_json_is(text, TENON_JSON_STRING))
        add_text(decoder, tenon_json_text(text), index);
    else if (use)
        add_to_call(decoder, use, index);
    else if (reasoning)
        add_reasoning(decoder, reasoning, index);
}

static void read_stop(tenon_decoder *decoder, const tenon_json *stop)
{
    const tenon_json *reason = tenon_json_get(stop, "stopReason");
    decoder->ended = true;
    tenon_decoder_set_finish(decoder, reason);
    /* A stream brings no input for a call that has no arguments. */
    for (size_t i = 0; tenon_json_is_text(reason, "tool_use") && i < decoder->blocks.count; i++) {
        tenon_block *block = decoder->blocks.items[i];
        if (block->kind == TENON_BLOCK_CALL && block->content.len == 0)
            tenon_buf_puts(&block->content, "{}");
    }
}

static void read_whole(tenon_decoder *decoder, const tenon_json *body)
{
    const tenon_json *content = tenon_json_at_path(body, "output.message.content");
    for (size_t i = 0; i < tenon_json_count(content); i++)
        read_block(decoder, &content->items[i], (int64_t)i);
    read_stop(decoder, body);
    read_usage(decoder, tenon_json_get(body, "usage"));
    decoder->closed = true;
}

static void decode(tenon_decoder *decoder, const tenon_json *event)
{
    const tenon_json *delta = tenon_json_get(event, "contentBlockDelta");
    const tenon_json *start = tenon_json_get(event, "contentBlockStart");
    const tenon_json *stop = tenon_json_get(event, "messageStop");
    int64_t index = tenon_wire_index(delta ? delta : start, "contentBlockIndex", 0);
    if (delta) {
        read_block(decoder, tenon_json_get(delta, "delta"), index);
    } else if (start) {
        read_block(decoder, tenon_json_get(start, "start"), index);
    } else if (stop) {
        read_stop(decoder, stop);
    } else if (tenon_json_get(event, "stopReason") || tenon_json_at_path(event, "output.message")) {
        read_whole(decoder, event);
    } else if (tenon_json_get(event, "metadata")) { /* which follows the stop */
        read_usage(decoder, tenon_json_at_path(event, "metadata.usage"));
        decoder->closed = decoder->ended;
    } else if (!tenon_json_get(event, "messageStart")) {
        return;
    }
    decoder->recognised = true;
    decoder->reply.response_id = decoder->response.aws_request_id;
}

/* Only reasoning that is signed or redacted has to go back. */
static tenon_json state_of(tenon_decoder *decoder, const tenon_block *block)
{
    tenon_arena *arena = decoder->arena;
    tenon_json reasoning = block->original;
    if (!tenon_bedrock_replays_reasoning(decoder->conversation->model))
        return tenon_json_null();
    if (reasoning.type == TENON_JSON_NULL && block->signature.len > 0)
        reasoning = TENON_OBJECT(
            arena, {"reasoningText",
                    TENON_OBJECT(arena, {"text", tenon_decoder_string(&block->content)},
                                 {"signature", tenon_decoder_string(&block->signature)})});
    return reasoning.type == TENON_JSON_NULL ? reasoning
                                             : TENON_OBJECT(arena, {"reasoningContent", reasoning});
}

static tenon_json replay(tenon_decoder *decoder)
{
    tenon_arena *arena = decoder->arena;
    tenon_json blocks = tenon_json_array();
    for (size_t i = 0; i < decoder->blocks.count; i++) {
        const tenon_block *block = decoder->blocks.items[i];
        tenon_str content = tenon_buf_str(&block->content);
        tenon_json whole = state_of(decoder, block);
        if (block->kind == TENON_BLOCK_CALL) {
            /* Converse takes a call back only with its id, and in a request that has tools. */
            if (!block->id || !tenon_wire_offers_tools(decoder->conversation))
                return tenon_json_array();
            whole = tenon_bedrock_call_block(
                arena,
                &(tenon_tool_call){.id = block->id, .name = block->name, .arguments = content});
        } else if (block->kind == TENON_BLOCK_TEXT && tenon_str_trim(content).len > 0) {
            whole = TENON_OBJECT(arena, {"text", tenon_decoder_string(&block->content)});
        }
        if (whole.type != TENON_JSON_NULL)
            tenon_json_append(arena, &blocks, whole);
    }
    return tenon_json_array_of_one(arena, tenon_bedrock_message(arena, "assistant", blocks));
}

static const char *const reserved[] = {
    "/system",
    "/messages",
    "/toolConfig",
    "/inferenceConfig/maxTokens",
    "/outputConfig/textFormat",
    "/additionalModelRequestFields/tool_choice",
    NULL,
};

/* The templates of the test replies, which wire/envelope.h explains. */
#define BEDROCK_USAGE "'usage':{'inputTokens':9,'outputTokens':0,'totalTokens':9}"
#define BEDROCK_CALL(input) "{'toolUse':{'toolUseId':'tooluse_1','name':$N" input "}}"
#define BEDROCK_DELTA(delta) "contentBlockDelta {'contentBlockIndex':0,'delta':" delta "}\n"
#define BEDROCK_STREAM(events)                                                                     \
    "messageStart {'role':'assistant'}\n" events "contentBlockStop {'contentBlockIndex':0}\n"      \
    "messageStop {'stopReason':'$R'}\nmetadata {" BEDROCK_USAGE "}\n"
#define BEDROCK_CALL_EVENTS                                                                        \
    "contentBlockStart {'contentBlockIndex':0,'start':" BEDROCK_CALL("") "}\n" BEDROCK_DELTA(      \
        "{'toolUse':{'input':$1}}") BEDROCK_DELTA("{'toolUse':{'input':$2}}")

static const tenon_envelope test_envelope = {
    .stream_type = TENON_EVENT_STREAM,
    .write_stream = tenon_event_stream_write,
    .whole = "{'output':{'message':{'role':'assistant','content':[$P]}},"
             "'stopReason':'$R'," BEDROCK_USAGE "}",
    .text = {"{'text':$T}",
             BEDROCK_STREAM(BEDROCK_DELTA("{'text':$1}") BEDROCK_DELTA("{'text':$2}"))},
    .call = {BEDROCK_CALL(",'input':$V"), BEDROCK_STREAM(BEDROCK_CALL_EVENTS)},
    .reasons = {"end_turn", "max_tokens", "guardrail_intervened"},
    .call_reason = "tool_use",
};

const tenon_adapter tenon_adapter_bedrock = {
    .name = "bedrock",
    .version = "bedrock/1",
    .operation_name = "chat",
    .modes = TENON_MODE_SCHEMA | TENON_MODE_TOOL | TENON_MODE_PROMPT,
    .named_output_is_tool = true,
    .reserved = reserved,
    .add_user = tenon_bedrock_add_user,
    .add_assistant = tenon_bedrock_add_assistant,
    .add_results = tenon_bedrock_add_results,
    .build = tenon_bedrock_build,
    .call_id_rule = TENON_CALL_ID_WORD,
    .results_hold_files = true,
    .results_flag_errors = true,
    .takes_cache_marks = true,
    .frame = tenon_frame_event_stream,
    .decode = decode,
    .replay = replay,
    .state_of = state_of,
    .test_envelope = &test_envelope,
};
