#include "request/call.h"

#include "answer/written_calls.h"
#include "request/charge.h"
#include "request/input.h"
#include "request/redact.h"
#include "request/text_stream.h"
#include "request/tool_turns.h"

static const tenon_target *target_of(const tenon_call *call)
{
    return &call->setup->targets[call->target];
}

tenon_conversation tenon_setup_conversation(tenon_arena *arena, const tenon_chain_setup *setup,
                                            const tenon_prepared *prepared, const tenon_turn *turns,
                                            size_t turn_count)
{
    const tenon_request *request = setup->request;
    tenon_conversation conversation =
        tenon_prepared_conversation(arena, prepared, turns, turn_count);
    tenon_conversation_add_nearest(&conversation, arena, prepared, setup->nearest);
    tenon_conversation_add_system(&conversation, arena, prepared, request->system,
                                  &request->system_marks);
    tenon_conversation_add_tools(&conversation, arena, prepared, request);
    return conversation;
}

void tenon_call_converse(tenon_call *call, const tenon_approach *approach, const tenon_turns *turns)
{
    const tenon_request *request = call->setup->request;
    call->conversation = tenon_setup_conversation(call->arena, call->setup, call->prepared,
                                                  turns->items, turns->count);
    tenon_approach_apply(approach, &call->conversation, call->arena);
    call->token_cap = tenon_approach_token_cap(approach);
    call->conversation.stream = request->stream;
    if (tenon_request_is_malformed(request)) {
        call->conversation.system = TENON_STR("");
        call->conversation.turn_count = 0;
    }
}

tenon_status tenon_call_encode(tenon_call *call, tenon_notes *warnings, tenon_error *err)
{
    tenon_status status = tenon_arena_check(call->arena, err);
    if (status == TENON_OK)
        status = tenon_wire_encode(&call->http, warnings, call->arena, call->prepared->adapter,
                                   &call->conversation, err);
    return status == TENON_OK ? tenon_request_digest(&call->digest, &call->http, err) : status;
}

void tenon_call_on_head(tenon_call *call, const tenon_http_head *head)
{
    call->http_status = head->status;
    call->decoder = tenon_decoder_new(call->arena, call->prepared->adapter, &call->conversation,
                                      head, call->setup->limits);
}

static tenon_answer_options options_of(const tenon_call *call)
{
    const tenon_request *request = call->setup->request;
    tenon_answer_options options = tenon_prepared_answer_options(call->prepared, &request->policy);
    options.context = request->context;
    options.input = tenon_input_of(call->arena, request);
    options.conversation = &call->conversation;
    return options;
}

/* Whether its reply can be nothing but a value for the contract's schema. */
static bool expects_value(const tenon_call *call)
{
    return call->prepared->offer.count == 0 && !call->conversation.plain_text;
}

/* Text is held back where a call is required, and while it may yet be a call written as text. */
static void stream_text(tenon_call *call)
{
    unsigned restarts;
    tenon_str text = tenon_decoder_answer(&restarts, call->decoder);
    if (!call->streamed_text && call->prepared->offer.count > 0) {
        tenon_tool_offer offer = tenon_tool_offer_of(call->prepared, call->setup->request);
        if (tenon_offer_needs_call(&offer) || tenon_may_start_written_calls(text))
            return;
    }
    tenon_text_stream_read(call->events, text);
    call->streamed_text = call->events->text_sent > 0 && !call->events->text_closed;
}

/* Checks what has arrived of a streamed answer. True when its state has just changed. */
static bool check_stream(tenon_call *call)
{
    unsigned restarts;
    tenon_stream_state before = call->stream_state;
    tenon_str answer = tenon_decoder_answer(&restarts, call->decoder);
    if (!call->conversation.stream || answer.len == 0 || !expects_value(call))
        return false;
    if (!call->stream_check || restarts != call->restarts) {
        tenon_answer_options options = options_of(call);
        tenon_events_restart(call->events);
        call->events->begun = true;
        call->restarts = restarts;
        call->stream_check = tenon_events_new_check(call->events, call->arena, &options);
        before = TENON_STREAM_OPEN;
    }
    if (call->stream_check)
        call->stream_state = tenon_events_read(call->events, call->stream_check, answer);
    return call->stream_state != before;
}

static tenon_answer answer_of(const tenon_call *call, const tenon_reply *reply)
{
    tenon_answer_options options = options_of(call);
    if (expects_value(call))
        return tenon_answer_of(call->arena, &options, reply);
    tenon_tool_offer offer = tenon_tool_offer_of(call->prepared, call->setup->request);
    return tenon_answer_with_tools(call->arena, &options, &offer, reply);
}

tenon_turn tenon_call_repair_turn(const tenon_call *call)
{
    tenon_answer_options options = options_of(call);
    tenon_tool_offer offer = tenon_tool_offer_of(call->prepared, call->setup->request);
    return tenon_repair_turn(call->arena, &options, &offer, &call->reply, &call->answer);
}

static bool is_worth_aborting(const tenon_call *call)
{
    unsigned restarts;
    tenon_answer_options options = options_of(call);
    tenon_str text = tenon_decoder_answer(&restarts, call->decoder);
    if (call->stream_state == TENON_STREAM_PADDED &&
        tenon_answer_of_text(call->arena, &options, text).outcome == TENON_OUTCOME_OK)
        return options.recover;
    /* A later block of text may go on with an earlier one, so its faults alone prove nothing. */
    return call->has_successor && (restarts == 0 || call->stream_state == TENON_STREAM_PADDED);
}

tenon_flow tenon_call_on_bytes(tenon_call *call, tenon_str bytes)
{
    if (!call->decoder)
        return TENON_FLOW_HANG_UP;
    bool wants_more = tenon_decoder_feed(call->decoder, bytes);
    if (call->conversation.plain_text && call->conversation.stream && call->http_status / 100 == 2)
        stream_text(call);
    if (!wants_more)
        return TENON_FLOW_ENOUGH;
    call->aborted = check_stream(call) && is_worth_aborting(call);
    return call->aborted ? TENON_FLOW_HANG_UP : TENON_FLOW_MORE;
}

static void fail_reply(tenon_reply *reply, const char *code, const char *message, bool transient)
{
    reply->outcome = TENON_OUTCOME_PROVIDER_ERROR;
    reply->code = code;
    reply->message = message;
    reply->transient = transient;
    reply->finish_unconfirmed = false;
}

static void finish_reply(tenon_call *call, const tenon_transport_failure *failure)
{
    tenon_reply *reply = &call->reply;
    const tenon_reply *decoded = call->decoder ? tenon_decoder_finish(call->decoder) : NULL;
    bool accepted = call->http_status / 100 == 2;
    *reply = decoded ? *decoded : (tenon_reply){.retry_after_ms = -1};
    /* An error's status or a refusal says enough even when the body was cut after it. */
    if (failure && (accepted || !decoded) && reply->outcome != TENON_OUTCOME_REFUSAL)
        fail_reply(reply, failure->code, tenon_arena_strdup(call->arena, failure->message),
                   failure->transient);
    else if (!decoded)
        fail_reply(reply, "connection_lost", "the server sent no response", true);
    call->maybe_billed = accepted || (failure && !decoded && failure->request_sent);

    if ((call->http_status == 401 || call->http_status == 403) && call->key_origin)
        reply->message = tenon_arena_printf(call->arena, "%s (the key is from %s)", reply->message,
                                            call->key_origin);
    const char *header_variable =
        call->http_status / 100 == 4
            ? tenon_provider_header_variable(target_of(call)->prepared->model->provider,
                                             tenon_str_of(reply->message))
            : NULL;
    if (header_variable)
        reply->message = tenon_arena_printf(call->arena, "%s (set that header with %s)",
                                            reply->message, header_variable);
}

/* The reply is unfinished only because tenon hung up, so the part that arrived is judged. */
static void judge_aborted(tenon_call *call)
{
    tenon_reply *reply = &call->reply;
    tenon_answer *answer = &call->answer;
    reply->replay_text = tenon_str_trim(reply->replay_text);
    reply->transient = false;
    if (call->stream_state == TENON_STREAM_PADDED) {
        reply->outcome = TENON_OUTCOME_OK;
        reply->finish_unconfirmed = false;
        *answer = answer_of(call, reply);
        if (answer->outcome == TENON_OUTCOME_OK)
            tenon_answer_note_padding(answer, call->arena);
    } else {
        reply->outcome = answer->outcome = TENON_OUTCOME_INVALID;
        answer->recoveries.count = 0;
        answer->validation = (tenon_validation){.verdict = TENON_VERDICT_INVALID};
        answer->validation.errors = *tenon_stream_check_errors(call->stream_check);
    }
}

void tenon_call_on_end(tenon_call *call, const tenon_transport_failure *failure)
{
    finish_reply(call, failure);
    unsigned restarts;
    if (call->streamed_text)
        tenon_text_stream_close(call->events, tenon_decoder_answer(&restarts, call->decoder));
    if (call->decoder && !call->aborted && call->reply.outcome != TENON_OUTCOME_REFUSAL)
        check_stream(call);
    call->answer = answer_of(call, &call->reply);
    if (call->aborted && call->reply.outcome != TENON_OUTCOME_REFUSAL &&
        !call->reply.hit_token_limit)
        judge_aborted(call);
    const char *const *secrets = call->secrets;
    /* A stream splits the key over events, where redaction cannot find it, so all is hidden. */
    bool content_holds_key = tenon_holds_secret(call->answer.content, secrets);
    if (content_holds_key || tenon_holds_secret(call->answer.text, secrets))
        call->reply.raw = TENON_STR(TENON_REDACTED);
    /* An output that holds a key cannot be shown, and must not be altered, so it is withheld. */
    if (call->answer.outcome == TENON_OUTCOME_OK &&
        (content_holds_key || tenon_json_holds_secret(&call->answer.value, secrets))) {
        fail_reply(&call->reply, "key_in_reply",
                   "the answer holds the provider's API key, so it is withheld; "
                   "take the key out of the input",
                   false);
        call->answer = answer_of(call, &call->reply);
        call->answer.text = call->reply.raw = TENON_STR(TENON_REDACTED);
    }
}

static const tenon_json *invalid_output(const tenon_call *call, tenon_arena *arena)
{
    const tenon_answer *answer = &call->answer;
    const tenon_request *request = call->setup->request;
    /* Where there is a schema, a person gives the final answer, and calls are no start for that. */
    bool has_shape =
        answer->kind == TENON_ANSWER_VALUE || request->contract->output == TENON_OUTPUT_TEXT;
    if (request->policy.on_failure != TENON_ON_FAILURE_REVIEW ||
        answer->outcome == TENON_OUTCOME_OK || answer->value.type == TENON_JSON_NULL ||
        answer->validation.verdict == TENON_VERDICT_LIMIT || !has_shape ||
        tenon_json_holds_secret(&answer->value, call->secrets))
        return NULL;
    tenon_json *copy = tenon_arena_alloc(arena, sizeof *copy);
    if (copy)
        *copy = tenon_json_copy(arena, &answer->value);
    return copy;
}

void tenon_call_record(tenon_call *call, tenon_result *result, int64_t started_ms, int64_t now_ms)
{
    tenon_arena *arena = &result->arena;
    const char *const *secrets = call->secrets;
    const tenon_model *model = call->prepared->model;
    const tenon_reply *reply = &call->reply;
    const tenon_answer *answer = &call->answer;
    tenon_attempt *attempt = TENON_PUSH(arena, &result->attempts);
    if (!attempt)
        return;
    *attempt = (tenon_attempt){
        .kind = call->kind,
        .target = call->target,
        .provider = tenon_arena_strdup(arena, model->provider->name),
        .model = tenon_arena_strdup(arena, model->name),
        .response_model = tenon_redact_name(arena, reply->response_model, secrets),
        .response_id = tenon_redact_name(arena, reply->response_id, secrets),
        .finish_reason = tenon_redact_name(arena, reply->finish_reason, secrets),
        .adapter_version = tenon_adapter_version(call->prepared->adapter),
        .mode = tenon_prepared_mode(call->prepared),
        .token_cap = call->token_cap,
        .request_sha256 = call->digest,
        .outcome = answer->outcome,
        .http_status = call->http_status,
        .retry_after_ms = reply->retry_after_ms,
        .aborted = call->aborted,
        .errors = tenon_redact_notes(arena, &answer->validation.errors, secrets),
        .recoveries = tenon_redact_notes(arena, &answer->recoveries, secrets),
        .text = tenon_redact(arena, answer->text, secrets),
        .raw = tenon_redact(arena, reply->raw, secrets),
        .invalid_output = invalid_output(call, arena),
        .usage = reply->usage,
        /* A stream that broke off has reported only part of what it used. */
        .usage_complete = !call->maybe_billed || (reply->usage.reported && !call->aborted &&
                                                  (reply->finish_reason ||
                                                   reply->outcome != TENON_OUTCOME_PROVIDER_ERROR)),
        .started_ms = call->sent_ms - started_ms,
        .latency_ms = now_ms - call->sent_ms,
        .conversation = &call->conversation,
        .sent_params = &call->http.params,
        .reply = reply,
    };
    attempt->charge_usd =
        tenon_call_charge(call->setup, target_of(call), &reply->usage, attempt->usage_complete);
    attempt->cost_known = (reply->usage.reported || attempt->usage_complete) &&
                          tenon_model_cost(&attempt->cost_usd, model, &reply->usage);
    call->reply.raw = attempt->raw;
    if (call->decoder)
        tenon_decoder_drop_raw(call->decoder);
}
