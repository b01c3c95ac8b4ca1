/* Decoding a scripted response, for the wire tests and fuzz/fuzz_stream.c. A script is a line
 * "MODEL MODE STATUS", such as "anthropic/m tool 200", and then the body. */
#ifndef TENON_TESTS_DECODING_H
#define TENON_TESTS_DECODING_H

#include <stdio.h>
#include <stdlib.h>

#include "wire/wire.h"
#include "json/builder.h"
#include "json/writer.h"

typedef struct script {
    tenon_conversation conversation;
    const tenon_adapter *adapter;
    tenon_http_head head;
    tenon_limits limits;
    tenon_str body;
} script;

/** False when the first line is not as it should be, or the arena has failed. */
static inline bool script_read(script *out, tenon_arena *arena, const tenon_catalog *catalog,
                               tenon_str text)
{
    static const tenon_turn question = {.text = {"Which?", 6}};
    const char *end = tenon_str_find(text, TENON_STR("\n"));
    if (!end)
        return false;
    tenon_str line = tenon_arena_copy(arena, (tenon_str){text.ptr, (size_t)(end - text.ptr)});
    char model[64];
    char mode[8];
    char status[4];
    *out = (script){.conversation = {.name = "answer",
                                     .turns = &question,
                                     .turn_count = 1,
                                     .max_output_tokens = 4096},
                    .limits = tenon_limits_default,
                    .body = tenon_str_skip(text, line.len + 1)};
    tenon_conversation *conversation = &out->conversation;
    if (sscanf(line.ptr, "%63s %7s %3[0-9]", model, mode, status) != 3 ||
        !tenon_mode_parse(&conversation->mode, tenon_str_of(mode)) ||
        tenon_catalog_model(&conversation->model, arena, catalog, model, NULL) != TENON_OK)
        return false;
    static const tenon_json any_object = {.type = TENON_JSON_OBJECT};
    conversation->schema = &any_object;
    conversation->dialect = conversation->model->schema_dialect;
    out->adapter = tenon_adapter_find(conversation->model->provider->wire);
    out->head.status = (int)strtol(status, NULL, 10);
    return true;
}

/** Feed `first` bytes and then `piece` at a time. NULL if the arena fails. Aborts if the answer so
 * far ever changes, other than by growing, within a revision. */
static inline const tenon_reply *script_decode(tenon_arena *arena, const script *s, size_t first,
                                               size_t piece)
{
    tenon_decoder *decoder =
        tenon_decoder_new(arena, s->adapter, &s->conversation, &s->head, &s->limits);
    tenon_str seen = TENON_STR("");
    unsigned seen_revision = 0;
    tenon_str rest = s->body;
    for (size_t len = first; decoder && rest.len > 0 && !arena->failed; len = piece) {
        len = len < rest.len ? len : rest.len;
        tenon_decoder_feed(decoder, (tenon_str){rest.ptr, len});
        rest = tenon_str_skip(rest, len);
        unsigned revision;
        tenon_str answer = tenon_decoder_answer(&revision, decoder);
        bool grown = answer.len >= seen.len && memcmp(answer.ptr, seen.ptr, seen.len) == 0;
        if (revision == seen_revision && !grown && !arena->failed)
            abort();
        if (!grown || answer.len > seen.len)
            seen = tenon_arena_copy(arena, answer);
        seen_revision = revision;
    }
    const tenon_reply *reply = decoder ? tenon_decoder_finish(decoder) : NULL;
    return arena->failed ? NULL : reply;
}

static inline const tenon_reply *script_decode_whole(tenon_arena *arena, const script *s)
{
    return script_decode(arena, s, SIZE_MAX, SIZE_MAX);
}

/** Everything that a reply says but its raw bytes, as text to compare. */
static inline const char *reply_describe(tenon_arena *arena, const tenon_reply *reply)
{
    const tenon_usage *usage = &reply->usage;
    const char *words[] = {reply->code, reply->message, reply->finish_reason, reply->response_model,
                           reply->response_id};
    const int64_t numbers[] = {
        reply->outcome,       reply->transient,           reply->retry_after_ms,
        usage->input_tokens,  usage->cached_input_tokens, usage->cache_write_tokens,
        usage->output_tokens, usage->reasoning_tokens};
    tenon_json all = tenon_json_array_of_one(arena, tenon_json_string(arena, reply->text));
    for (size_t i = 0; i < TENON_COUNT(words); i++)
        tenon_json_append(arena, &all, tenon_json_literal(words[i]));
    for (size_t i = 0; i < TENON_COUNT(numbers); i++)
        tenon_json_append(arena, &all, tenon_json_integer(arena, numbers[i]));
    for (size_t i = 0; i < reply->tool_call_count; i++) {
        const tenon_tool_call *call = &reply->tool_calls[i];
        tenon_json_append(arena, &all, tenon_json_literal(call->id));
        tenon_json_append(arena, &all, tenon_json_literal(call->name));
        tenon_json_append(arena, &all, tenon_json_string(arena, call->arguments));
    }
    for (size_t i = 0; i < reply->token_count; i++) {
        const tenon_token *token = &reply->tokens[i];
        const char *text = tenon_arena_printf(arena, "%zu %a", token->bytes.len, token->logprob);
        tenon_json_append(arena, &all, tenon_json_literal(text));
    }
    tenon_json_append(arena, &all, tenon_json_or_null(reply->reasoning_state));
    tenon_json_append(arena, &all, tenon_json_or_null(reply->replay));
    tenon_json_append(arena, &all, tenon_json_string(arena, reply->replay_text));
    return tenon_json_dump(arena, &all).ptr;
}

/** The request that would ask for a repair of `reply`. */
static inline tenon_status script_repair(tenon_http_request *out, tenon_arena *arena,
                                         const script *s, const tenon_reply *reply)
{
    const tenon_turn turns[] = {
        s->conversation.turns[0],
        {.kind = TENON_TURN_REPAIR, .text = TENON_STR("Try again."), .reply = reply}};
    tenon_conversation conversation = s->conversation;
    conversation.turns = turns;
    conversation.turn_count = TENON_COUNT(turns);
    tenon_notes warnings = {0};
    return tenon_wire_encode(out, &warnings, arena, s->adapter, &conversation, NULL);
}

#endif
