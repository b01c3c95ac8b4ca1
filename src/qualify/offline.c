#include "qualify/offline.h"

#include "answer/answer.h"
#include "wire/adapter.h"
#include "json/writer.h"

enum {
    BYTES_PER_READ = 61 /* odd, so that reads end inside events and characters */
};

typedef struct offline_run {
    tenon_test_cases *cases;
    tenon_arena *arena;
    const tenon_prepared *prepared;
    const tenon_envelope *envelope;
    const char *tool; /* whose arguments `prepared` is for; NULL for the answer */
} offline_run;

/* A made-up reply, and the result that it must give. */
typedef struct scripted_reply {
    const char *name;
    const char *skip_reason;
    tenon_test_message message;
    const tenon_json *context;
    bool without_recovery;
    tenon_outcome outcome;
    const char *code;         /* among the errors, or NULL for any */
    const tenon_json *output; /* when the outcome is ok */
} scripted_reply;

static tenon_answer decode_and_validate(tenon_arena *scratch, const offline_run *run,
                                        const scripted_reply *reply, bool streamed)
{
    const tenon_prepared *prepared = run->prepared;
    tenon_conversation conversation = tenon_prepared_conversation(scratch, prepared, NULL, 0);
    conversation.params = prepared->contract->params;
    conversation.max_output_tokens = tenon_token_cap(&prepared->contract->policy, prepared->model);
    conversation.stream = streamed;
    tenon_header type = {.name = "content-type"};
    tenon_str body =
        tenon_envelope_wrap(&type.value, scratch, run->envelope, &reply->message, streamed);
    const tenon_http_head head = {.status = 200, .headers = {&type, 1, 1}};
    tenon_decoder *decoder = tenon_decoder_new(scratch, prepared->adapter, &conversation, &head,
                                               &prepared->contract->schema->limits);
    for (bool more = decoder; more && body.len > 0;) {
        size_t len = body.len < BYTES_PER_READ ? body.len : BYTES_PER_READ;
        more = tenon_decoder_feed(decoder, (tenon_str){body.ptr, len});
        body = tenon_str_skip(body, len);
    }
    const tenon_reply *decoded = decoder ? tenon_decoder_finish(decoder) : NULL;
    if (!decoded || scratch->failed)
        return (tenon_answer){.outcome = TENON_OUTCOME_PROVIDER_ERROR};
    tenon_answer_options options =
        tenon_prepared_answer_options(prepared, &prepared->contract->policy);
    options.context = reply->context;
    options.recover &= !reply->without_recovery;
    options.tool_required = true; /* so that a missing call is seen to be noticed */
    return tenon_answer_of(scratch, &options, decoded);
}

/* NULL when the answer is what `reply` expects. */
static const char *mismatch(tenon_arena *scratch, const scripted_reply *reply,
                            const tenon_answer *answer)
{
    const tenon_notes *errors = &answer->validation.errors;
    bool has_code = !reply->code;
    for (size_t i = 0; !has_code && i < errors->count; i++)
        has_code = strcmp(errors->items[i].code, reply->code) == 0;
    if (answer->outcome != reply->outcome || !has_code)
        return tenon_arena_printf(
            scratch, "expected %s%s%s, got %s%s%s", tenon_outcome_name(reply->outcome),
            reply->code ? " with " : "", reply->code ? reply->code : "",
            tenon_outcome_name(answer->outcome), errors->count > 0 ? " with " : "",
            errors->count > 0 ? errors->items[0].code : "");
    if (reply->output && !tenon_json_equal(reply->output, &answer->value, scratch))
        return tenon_arena_printf(scratch, "the output %s came back as %s",
                                  tenon_json_excerpt(scratch, reply->output, 200),
                                  tenon_json_excerpt(scratch, &answer->value, 200));
    return NULL;
}

static void run_case(const offline_run *run, scripted_reply reply)
{
    tenon_test_case *result = TENON_PUSH(run->arena, run->cases);
    if (!result)
        return;
    *result = (tenon_test_case){
        .kind = TENON_TEST_OFFLINE,
        .name =
            run->tool ? tenon_arena_printf(run->arena, "%s.%s", run->tool, reply.name) : reply.name,
        .skip_reason = reply.skip_reason};
    for (int streamed = 0; streamed <= 1 && !reply.skip_reason; streamed++) {
        tenon_arena scratch = TENON_ARENA_INIT;
        tenon_answer answer = decode_and_validate(&scratch, run, &reply, streamed);
        const char *fault = mismatch(&scratch, &reply, &answer);
        if (fault && !result->detail)
            result->detail =
                tenon_arena_printf(run->arena, "%s%s", streamed ? "when streamed: " : "", fault);
        *(fault ? &result->wrong : &result->passed) += 1;
        run->arena->failed |= scratch.failed;
        tenon_arena_release(&scratch);
    }
}

static bool is_narrowed(const tenon_compiled *compiled)
{
    for (size_t i = 0; i < compiled->constraint_count; i++) {
        if (compiled->constraints[i].narrowed)
            return true;
    }
    return false;
}

/* A reply that gives `value` in the way that the mode asks for. */
static scripted_reply reply_with(const offline_run *run, const tenon_json *value, bool valid)
{
    const tenon_compiled *compiled = run->prepared->compiled;
    tenon_json lowered;
    if (!value)
        return (scripted_reply){.skip_reason =
                                    "no valid output could be generated; add one to `examples`"};
    /* With nothing narrowed, a valid value that does not come back is the lifter's fault. */
    if (!tenon_lower_value(&lowered, run->arena, compiled, value) &&
        (!valid || is_narrowed(compiled)))
        return (scripted_reply){.skip_reason =
                                    "the schema that this model receives cannot express it"};
    const char *tool = compiled->mode == TENON_MODE_TOOL ? run->prepared->contract->name : NULL;
    return (scripted_reply){
        .message = {.text = tenon_json_dump(run->arena, &lowered), .tool = tool}};
}

static void run_faults(const offline_run *run, const tenon_test_outputs *outputs)
{
    static const char *const names[TENON_FAULT_KINDS] = {
        [TENON_FAULT_MISSING_FIELD] = "missing_required_field",
        [TENON_FAULT_ENUM] = "invalid_enum",
        [TENON_FAULT_EXTRA_PROPERTY] = "extra_property",
        [TENON_FAULT_TOO_MANY_ITEMS] = "too_many_items",
        [TENON_FAULT_LONG_STRING] = "overlong_string",
        [TENON_FAULT_RULE] = "broken_rule",
    };
    for (size_t kind = 0; kind < TENON_FAULT_KINDS; kind++) {
        const tenon_fault *fault = &outputs->faults[kind];
        scripted_reply reply = fault->skip_reason
                                   ? (scripted_reply){.skip_reason = fault->skip_reason}
                                   : reply_with(run, &fault->value, false);
        reply.name = names[kind];
        reply.context = fault->context;
        reply.outcome = TENON_OUTCOME_INVALID;
        reply.code = fault->code;
        /* A lone unknown key may rightly be read as a wrapper around a valid value. */
        reply.without_recovery = fault->value.type == TENON_JSON_OBJECT && fault->value.len == 1;
        run_case(run, reply);
    }
}

/* These carry a valid answer wherever they can, so that only the signal tells them from success. */
static void run_signals(const offline_run *run, const scripted_reply *valid)
{
    const tenon_prepared *prepared = run->prepared;
    bool wants_call = prepared->compiled->mode == TENON_MODE_TOOL;
    tenon_str text = valid->skip_reason ? TENON_STR("{}") : valid->message.text;
    /* Words that decline would give a refusal even if the adapter missed the signal. */
    run_case(run, (scripted_reply){
                      .name = "refusal",
                      .skip_reason = tenon_envelope_signals_refusal(run->envelope)
                                         ? NULL
                                         : "this wire format has no signal for a refusal",
                      .message = {TENON_STR("The weather is fine."), NULL, TENON_TEST_REFUSED},
                      .outcome = TENON_OUTCOME_REFUSAL});
    run_case(run, (scripted_reply){.name = "truncation",
                                   .message = {text, wants_call ? prepared->contract->name : NULL,
                                               TENON_TEST_CUT},
                                   .context = valid->context,
                                   .outcome = TENON_OUTCOME_TRUNCATED,
                                   .code = "token_limit"});
    run_case(run,
             (scripted_reply){.name = "missing_tool_call",
                              .skip_reason = wants_call ? NULL : "no tool is offered in this mode",
                              .message = {.text = text},
                              .context = valid->context,
                              .outcome = TENON_OUTCOME_INVALID,
                              .code = "missing_tool_call"});
    const char *other = tenon_arena_printf(run->arena, "not_%s", prepared->contract->name);
    run_case(run, (scripted_reply){
                      .name = "mismatched_tool_call",
                      .message = {.text = wants_call ? text : TENON_STR("{}"), .tool = other},
                      .context = valid->context,
                      .outcome = TENON_OUTCOME_INVALID,
                      .code = "tool_call_mismatch"});
}

static void run_all(const offline_run *run, const tenon_test_outputs *outputs, bool with_signals)
{
    scripted_reply valid = reply_with(run, outputs->valid, true);
    valid.name = "valid_output";
    valid.context = outputs->context;
    valid.output = outputs->valid;
    run_case(run, valid);
    run_faults(run, outputs);
    if (with_signals)
        run_signals(run, &valid);
}

tenon_status tenon_offline_run(tenon_test_cases *cases, tenon_arena *arena,
                               const tenon_prepared *prepared, const tenon_test_outputs *outputs,
                               tenon_error *err)
{
    const offline_run run = {cases, arena, prepared, prepared->adapter->test_envelope, NULL};
    bool has_schema = prepared->contract->output != TENON_OUTPUT_TEXT;
    if (has_schema)
        run_all(&run, outputs, true);
    for (size_t i = 0; i < prepared->offer.count; i++) {
        const tenon_compiled_tool *tool = &prepared->offer.tools[i];
        const tenon_prepared alone = {.contract = tool->contract,
                                      .model = prepared->model,
                                      .adapter = prepared->adapter,
                                      .compiled = tool->compiled};
        tenon_test_outputs arguments;
        tenon_status status =
            tenon_test_outputs_make(&arguments, arena, tool->contract, outputs->context, err);
        if (status != TENON_OK)
            return status;
        run_all(&(offline_run){cases, arena, &alone, run.envelope, tool->contract->name},
                &arguments, !has_schema && i == 0);
    }
    return tenon_arena_check(arena, err);
}
