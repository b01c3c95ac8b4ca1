#include "request/message.h"

#include "base/hash.h"
#include "request/reasoning_state.h"
#include "request/redact.h"
#include "request/text_stream.h"
#include "json/builder.h"
#include "json/writer.h"

static bool is_earlier_id(const tenon_chain_setup *setup, const tenon_json *id)
{
    for (size_t at = 0; at < setup->turn_count; at++) {
        for (size_t i = 0; i < setup->turns[at].call_count; i++) {
            if (tenon_json_is_text(id, setup->turns[at].calls[i].id))
                return true;
        }
    }
    return false;
}

/* Some providers give no ids, and some give the same ones in every turn. */
static tenon_json with_unique_ids(tenon_arena *arena, const tenon_call *call)
{
    tenon_json calls = tenon_json_copy(arena, &call->answer.value);
    for (size_t i = 0; !arena->failed && i < calls.len; i++) {
        tenon_json *id = &calls.items[i].members[0].value;
        bool taken = tenon_json_text(id).len == 0 || is_earlier_id(call->setup, id);
        for (size_t other = 0; !taken && other < i; other++)
            taken = tenon_json_is_text(&calls.items[other].members[0].value, id->text);
        uint64_t hash =
            tenon_hash_mix(tenon_hash_bytes(tenon_str_of(call->digest.hex)), call->setup->seed);
        if (taken)
            *id = tenon_json_literal(
                tenon_arena_printf(arena, "call_%016llx%02zx", (unsigned long long)hash, i));
    }
    return calls;
}

/* State that holds a key cannot be shown, and a provider would refuse it if it were altered. */
static tenon_str reasoning_state_of(tenon_arena *arena, const tenon_call *call)
{
    const tenon_provider *provider = call->prepared->model->provider;
    const tenon_json *value = call->reply.reasoning_state;
    /* An answer that came as a call goes back as text, where the state of that call does not fit.
     */
    bool was_call = call->answer.kind == TENON_ANSWER_VALUE && call->reply.tool_call_count > 0;
    if (!value || was_call || tenon_json_holds_secret(value, call->secrets))
        return TENON_STR("");
    return tenon_reasoning_state_write(
        arena, &(tenon_reasoning_state){provider->name, provider->wire, value});
}

static void warn_of_fewer_calls(tenon_result *result, const tenon_call *call)
{
    const tenon_conversation *conversation = &call->conversation;
    const tenon_turn *last =
        conversation->turn_count > 0 ? &conversation->turns[conversation->turn_count - 1] : NULL;
    size_t before = last && last->kind == TENON_TURN_REPAIR ? last->reply->tool_call_count : 0;
    size_t now = tenon_json_count(result->tool_calls);
    /* A faulty final answer may have come as a call too, but it gets no result of its own. */
    bool gave_up = now == 0 && before > 0 && last->result_count > 0;
    if (gave_up || (now > 0 && now < before && !call->setup->request->tool_choice.single_call))
        tenon_notes_add(&result->warnings, &result->arena, "fewer_tool_calls", TENON_STR(""),
                        "the model's tool calls fell from %zu to %zu in the repair", before, now);
}

void tenon_result_take_turn(tenon_result *result, const tenon_call *call)
{
    const tenon_answer *answer = &call->answer;
    const tenon_request *request = call->setup->request;
    tenon_arena *arena = &result->arena;
    bool is_ok = answer->outcome == TENON_OUTCOME_OK;
    bool is_plain = request->contract->output == TENON_OUTPUT_TEXT;
    result->has_message = tenon_request_is_conversation(request);
    if (!result->has_message)
        return;
    bool shown = is_ok || (is_plain && answer->outcome == TENON_OUTCOME_TRUNCATED);
    tenon_str content = shown && !tenon_holds_secret(answer->content, call->secrets)
                            ? answer->content
                            : TENON_STR("");
    if (is_plain && request->stream)
        content =
            tenon_text_stream_finish(call->events, call->arena, content,
                                     call->streamed_text || answer->kind != TENON_ANSWER_TEXT);
    result->content = tenon_arena_copy(arena, content);
    if (!is_ok)
        return;
    result->reasoning_state = reasoning_state_of(arena, call);
    tenon_json *calls =
        answer->kind == TENON_ANSWER_CALLS ? tenon_arena_alloc(arena, sizeof *calls) : NULL;
    if (calls)
        *calls = with_unique_ids(arena, call);
    result->tool_calls = calls;
    warn_of_fewer_calls(result, call);
}

static tenon_json call_to_json(tenon_arena *arena, const tenon_json *call)
{
    tenon_str arguments = tenon_json_dump(arena, tenon_json_get(call, "arguments"));
    tenon_json function =
        TENON_OBJECT(arena, {"name", tenon_json_or_null(tenon_json_get(call, "name"))},
                     {"arguments", tenon_json_literal(arguments.ptr)});
    return TENON_OBJECT(arena, {"id", tenon_json_or_null(tenon_json_get(call, "id"))},
                        {"type", tenon_json_literal("function")}, {"function", function});
}

tenon_json tenon_result_message(tenon_arena *arena, const tenon_result *result)
{
    if (!result->has_message || result->answer->outcome != TENON_OUTCOME_OK)
        return tenon_json_null();
    tenon_str text = result->output ? tenon_json_dump(arena, result->output) : result->content;
    tenon_json message = TENON_WHOLE_OBJECT(arena, {"role", tenon_json_literal("assistant")},
                                            {"content", text.len > 0 || !result->tool_calls
                                                            ? tenon_json_string(arena, text)
                                                            : tenon_json_null()});
    tenon_json calls = tenon_json_array();
    for (size_t i = 0; i < tenon_json_count(result->tool_calls); i++)
        tenon_json_append(arena, &calls, call_to_json(arena, &result->tool_calls->items[i]));
    if (calls.len > 0)
        tenon_json_set(arena, &message, "tool_calls", calls);
    if (result->reasoning_state.len > 0)
        tenon_json_set(arena, &message, "reasoning_state",
                       tenon_json_string(arena, result->reasoning_state));
    return message;
}
