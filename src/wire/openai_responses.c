/* OpenAI's Responses API: the adapter, and the decoding of its replies. */
#include "wire/openai_responses.h"

#include "wire/chat.h"

static void add_text(tenon_decoder *decoder, tenon_block *block, const tenon_json *text)
{
    if (block->kind != TENON_BLOCK_TEXT || tenon_json_text(text).len == 0)
        return;
    tenon_decoder_choose_text(decoder, block);
    tenon_buf_add(&block->content, tenon_json_text(text));
}

static tenon_block *read_item(tenon_decoder *decoder, const tenon_json *item, int64_t index)
{
    const tenon_json *type = tenon_json_get(item, "type");
    tenon_block_kind kind = TENON_BLOCK_OTHER;
    if (tenon_json_is_text(type, "function_call"))
        kind = TENON_BLOCK_CALL;
    else if (tenon_json_is_text(type, "message") &&
             (decoder->conversation->plain_text ||
              !tenon_json_is_text(tenon_json_get(item, "phase"), "commentary")))
        kind = TENON_BLOCK_TEXT;
    tenon_block *block = tenon_decoder_open(decoder, kind, index);
    if (kind == TENON_BLOCK_CALL)
        tenon_decoder_add_to_call(decoder, block, tenon_json_get(item, "call_id"),
                                  tenon_json_get(item, "name"), tenon_json_get(item, "arguments"));
    const tenon_json *parts = tenon_json_get(item, "content");
    for (size_t i = 0; block && i < tenon_json_count(parts); i++) {
        const tenon_json *part = tenon_json_at(parts, i);
        const tenon_json *part_type = tenon_json_get(part, "type");
        if (tenon_json_is_text(part_type, "output_text"))
            add_text(decoder, block, tenon_json_get(part, "text"));
        if (tenon_json_is_text(part_type, "reasoning_text"))
            tenon_decoder_add_reasoning(decoder, tenon_json_get(part, "text"));
        if (!tenon_json_is_text(part_type, "refusal"))
            continue;
        tenon_str words = tenon_json_text(tenon_json_get(part, "refusal"));
        tenon_buf_add(&decoder->refusal, words.len ? words : TENON_STR("no reason given"));
    }
    return block;
}

/* Not every host repeats in its final items the tokens that its deltas have listed. */
static void read_tokens(tenon_decoder *decoder, const tenon_json *item)
{
    const tenon_json *parts = tenon_json_get(item, "content");
    for (size_t i = 0; i < tenon_json_count(parts); i++)
        tenon_decoder_add_tokens(decoder, tenon_json_get(tenon_json_at(parts, i), "logprobs"));
}

/* The final list of items replaces what the deltas built, which is usually the same. */
static void read_output(tenon_decoder *decoder, const tenon_json *output)
{
    unsigned revision;
    tenon_str before = tenon_decoder_answer(&revision, decoder);
    bool has_tokens = decoder->tokens.count > 0;
    tenon_decoder_clear(decoder);
    for (size_t i = 0; i < tenon_json_count(output); i++) {
        const tenon_json *item = tenon_json_at(output, i);
        tenon_block *block = read_item(decoder, item, (int64_t)i);
        if (!has_tokens)
            read_tokens(decoder, item);
        /* Nothing is stored, so reasoning that came only as an id cannot be named again. */
        bool only_an_id = tenon_responses_is_reasoning(item) &&
                          !tenon_json_at_path(item, "encrypted_content") &&
                          tenon_json_count(tenon_json_get(item, "content")) == 0;
        if (block && !only_an_id)
            block->original = tenon_json_copy(decoder->arena, item);
    }
    unsigned unused;
    tenon_str after = tenon_decoder_answer(&unused, decoder);
    bool grown = after.len >= before.len && memcmp(after.ptr, before.ptr, before.len) == 0;
    decoder->revision = grown ? revision : revision + 1;
}

static void read_usage(tenon_decoder *decoder, const tenon_json *counts)
{
    tenon_usage *usage = &decoder->reply.usage;
    tenon_decoder_count(decoder, &usage->input_tokens, tenon_json_at_path(counts, "input_tokens"));
    tenon_decoder_count(decoder, &usage->cached_input_tokens,
                        tenon_json_at_path(counts, "input_tokens_details.cached_tokens"));
    tenon_decoder_count(decoder, &usage->cache_write_tokens,
                        tenon_json_at_path(counts, "input_tokens_details.cache_write_tokens"));
    tenon_decoder_count(decoder, &usage->output_tokens,
                        tenon_json_at_path(counts, "output_tokens"));
    tenon_decoder_count(decoder, &usage->reasoning_tokens,
                        tenon_json_at_path(counts, "output_tokens_details.reasoning_tokens"));
    tenon_decoder_read_cost(decoder, counts);
}

static void read_identity(tenon_decoder *decoder, const tenon_json *response)
{
    tenon_decoder_copy_text(decoder, &decoder->reply.response_id, tenon_json_get(response, "id"));
    tenon_decoder_copy_text(decoder, &decoder->reply.response_model,
                            tenon_json_get(response, "model"));
}

static void read_response(tenon_decoder *decoder, const tenon_json *response)
{
    tenon_reply *reply = &decoder->reply;
    const tenon_json *status = tenon_json_get(response, "status");
    if (tenon_json_count(tenon_json_get(response, "output")) > 0)
        read_output(decoder, tenon_json_get(response, "output"));
    read_identity(decoder, response);
    read_usage(decoder, tenon_json_get(response, "usage"));
    const tenon_json *cause = tenon_json_at_path(response, "incomplete_details.reason");
    /* An incomplete reply stays one, even when tenon does not know the cause that is given. */
    tenon_decoder_set_upstream_finish(decoder, cause);
    tenon_decoder_set_finish(decoder, status);
    if (!tenon_json_is_text(cause, reply->finish_reason ? reply->finish_reason : ""))
        tenon_decoder_copy_text(decoder, &decoder->detail, cause);
    decoder->recognised = decoder->ended = decoder->closed = true;
    if (tenon_json_at_path(response, "error.message") || tenon_json_at_path(response, "error.code"))
        tenon_decoder_error(decoder, response);

    /* Local servers call a reply completed when it ran into the cap. */
    int64_t cap = tenon_wire_index(response, "max_output_tokens",
                                   tenon_responses_token_cap(decoder->conversation));
    const tenon_usage *usage = &reply->usage;
    if (tenon_json_is_text(status, "completed") && cap > 0 &&
        (usage->output_tokens == cap || usage->output_tokens - usage->reasoning_tokens > cap))
        tenon_decoder_fail(decoder, TENON_FAILURE_TOKEN_LIMIT, NULL);
}

static void read_delta(tenon_decoder *decoder, const tenon_json *event, tenon_block_kind kind)
{
    int64_t index = tenon_wire_index(event, "output_index", 0);
    tenon_block *block = tenon_decoder_find(decoder, index);
    if (!block)
        block = tenon_decoder_open(decoder, kind, index);
    if (!block || block->kind != kind)
        return;
    tenon_decoder_add_tokens(decoder, tenon_json_get(event, "logprobs"));
    if (kind == TENON_BLOCK_TEXT)
        add_text(decoder, block, tenon_json_get(event, "delta"));
    else
        tenon_decoder_add_to_call(decoder, block, NULL, NULL, tenon_json_get(event, "delta"));
}

static void decode(tenon_decoder *decoder, const tenon_json *event)
{
    tenon_str type = tenon_json_text(tenon_json_get(event, "type"));
    decoder->recognised |= tenon_str_starts_with(type, "response.");
    if (tenon_str_is(type, "response.output_text.delta"))
        read_delta(decoder, event, TENON_BLOCK_TEXT);
    else if (tenon_str_is(type, "response.function_call_arguments.delta"))
        read_delta(decoder, event, TENON_BLOCK_CALL);
    else if (tenon_str_is(type, "response.refusal.delta"))
        tenon_buf_add(&decoder->refusal, tenon_json_text(tenon_json_get(event, "delta")));
    else if (tenon_str_is(type, "response.output_item.added"))
        read_item(decoder, tenon_json_get(event, "item"),
                  tenon_wire_index(event, "output_index", 0));
    else if (tenon_str_is(type, "response.created"))
        read_identity(decoder, tenon_json_get(event, "response"));
    else if (tenon_str_is(type, "response.completed") ||
             tenon_str_is(type, "response.incomplete") || tenon_str_is(type, "response.failed"))
        read_response(decoder, tenon_json_get(event, "response"));
    else if (type.len == 0 && (tenon_json_get(event, "output") ||
                               tenon_json_is_text(tenon_json_get(event, "object"), "response")))
        read_response(decoder, event);
}

static tenon_json replay(tenon_decoder *decoder)
{
    tenon_json items = tenon_json_array();
    bool whole = decoder->conversation->model->quirks.takes_output_items;
    for (size_t i = 0; i < decoder->blocks.count; i++) {
        const tenon_block *block = decoder->blocks.items[i];
        if (block->original.type != TENON_JSON_OBJECT)
            continue;
        if (whole) {
            tenon_json_append(decoder->arena, &items, block->original);
        } else if (block->kind == TENON_BLOCK_CALL) {
            static const char *const keys[] = {"type", "call_id", "name", "arguments",
                                               "thought_signature"};
            tenon_json call = tenon_json_object();
            for (size_t k = 0; k < TENON_COUNT(keys); k++)
                if (tenon_json_get(&block->original, keys[k]))
                    tenon_json_set(decoder->arena, &call, keys[k],
                                   *tenon_json_get(&block->original, keys[k]));
            tenon_json_append(decoder->arena, &items, call);
        }
    }
    return items;
}

static bool has_reasoning(const tenon_decoder *decoder)
{
    for (size_t i = 0; i < decoder->blocks.count; i++) {
        if (tenon_responses_is_reasoning(&decoder->blocks.items[i]->original))
            return true;
    }
    return false;
}

static tenon_json state_of(tenon_decoder *decoder, const tenon_block *block)
{
    tenon_arena *arena = decoder->arena;
    const tenon_json *item = &block->original;
    tenon_json state = tenon_json_object();
    tenon_reasoning_state_copy(arena, &state, item,
                               (const char *const[]){"thought_signature", NULL});
    if (!decoder->conversation->model->quirks.takes_output_items)
        return state;
    if (tenon_responses_is_reasoning(item)) {
        tenon_reasoning_state_copy(arena, &state, item, tenon_responses_reasoning_keys);
        const tenon_block *next = tenon_decoder_find(decoder, block->index + 1);
        if (next)
            tenon_json_put_unless_null(arena, &state, "next",
                                       tenon_json_or_null(tenon_json_get(&next->original, "id")));
        return state;
    }
    if (block->kind == TENON_BLOCK_OTHER) {
        /* Commentary beside a structured answer never reaches the caller, so it travels here. */
        const tenon_json *part = tenon_json_at(tenon_json_get(item, "content"), 0);
        if (!tenon_json_get(item, "phase") || !tenon_json_get(part, "text"))
            return tenon_json_null();
        tenon_json_set(arena, &state, "commentary", *tenon_json_get(part, "text"));
    }
    tenon_reasoning_state_copy(
        arena, &state, item,
        (const char *const[]){"phase", has_reasoning(decoder) ? "id" : NULL, NULL});
    return state;
}

static const char *const reserved[] = {
    "/model",       "/input",       "/stream", "/background", "/max_output_tokens",
    "/text/format", "/tool_choice", NULL,
};

/* The templates of the test replies, which wire/envelope.h explains. */
#define RESPONSE                                                                                   \
    "{'id':'resp_1','object':'response','model':'m','status':'$S','incomplete_details':$R,"        \
    "'error':null,'output':[$P],'usage':{'input_tokens':9,'output_tokens':0}}"
#define RESPONSE_ITEM(rest) "{'id':'item_1','status':'$S'," rest "}"
#define RESPONSE_MESSAGE(content)                                                                  \
    RESPONSE_ITEM("'type':'message','role':'assistant','content':[" content "]")
#define RESPONSE_CALL(arguments)                                                                   \
    RESPONSE_ITEM("'type':'function_call','call_id':'call_1','name':$N,'arguments':" arguments)
#define RESPONSE_DELTA(kind, half)                                                                 \
    TENON_SSE_EVENT("response." kind ".delta",                                                     \
                    ",'item_id':'item_1','output_index':0,'content_index':0,'delta':" half)
#define RESPONSE_STREAM(empty_item, kind)                                                          \
    TENON_SSE_EVENT("response.output_item.added", ",'output_index':0,'item':" empty_item)          \
    RESPONSE_DELTA(kind, "$1")                                                                     \
    RESPONSE_DELTA(kind, "$2")                                                                     \
    TENON_SSE_EVENT("response.output_item.done", ",'output_index':0,'item':$P")                    \
    TENON_SSE_EVENT("response.$S", ",'response':" RESPONSE)

static const tenon_envelope test_envelope = {
    .stream_type = TENON_SSE,
    .whole = RESPONSE,
    .text = {RESPONSE_MESSAGE("{'type':'output_text','text':$T,'annotations':[]}"),
             RESPONSE_STREAM(RESPONSE_MESSAGE(""), "output_text")},
    .call = {RESPONSE_CALL("$T"), RESPONSE_STREAM(RESPONSE_CALL("''"), "function_call_arguments")},
    .refusal = {RESPONSE_MESSAGE("{'type':'refusal','refusal':$T}"),
                RESPONSE_STREAM(RESPONSE_MESSAGE(""), "refusal")},
    .reasons = {"null", "{'reason':'max_output_tokens'}", "null"},
    .call_reason = "null",
    .statuses = {"completed", "incomplete", "completed"},
};

const tenon_adapter tenon_adapter_openai_responses = {
    .name = "openai-responses",
    .version = "openai-responses/1",
    .operation_name = "chat",
    .modes = TENON_MODES_ALL,
    .reserved = reserved,
    /* Not `instructions`: JSON mode looks for the word JSON in `input` alone. */
    .add_system = tenon_chat_add_system,
    .add_user = tenon_responses_add_user,
    .add_assistant = tenon_responses_add_assistant,
    .add_results = tenon_responses_add_results,
    .build = tenon_responses_build,
    .gives_logprobs = true,
    .call_id_rule = TENON_CALL_ID_WORD,
    .results_hold_files = true,
    .frame = tenon_frame_text,
    .decode = decode,
    .replay = replay,
    .state_of = state_of,
    .listing = {.path = "/models", .list = "data", .name = "id", .more = "has_more"},
    .test_envelope = &test_envelope,
};
