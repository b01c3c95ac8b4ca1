#include "review/calls.h"

#include "batch/scheduler.h"
#include "net/clock.h"
#include "review/findings.h"
#include "json/builder.h"
#include "json/reader.h"

enum {
    /* If this little does not fit, the diff is not what fills the model's context. */
    SMALLEST_PART_BYTES = 1024,
    PROGRESS_MS = 250,
};

typedef struct caller {
    review_calls *calls;
    review_context *context;
    const tenon_contract *contract;
    const review_options *options;
    bool shows_progress;
    int64_t started_ms;
    int64_t next_progress_ms;
    size_t done;
    size_t total;
} caller;

static const char *check_grounding(const char *output, const char *context, void *data)
{
    (void)context;
    review_call *call = data;
    review_findings findings = {0};
    tenon_json value = tenon_json_parse_or_null(&call->rule_arena, tenon_str_of(output));
    review_findings_read(&findings, &call->rule_arena, &value, call->diff);
    const char *message = review_findings_grounding_error(&call->rule_arena, &findings);
    review_check_memory(&call->rule_arena);
    return message;
}

/* `call` becomes the first of `parts`, and the others follow it. */
static void insert_parts(caller *state, review_call *call, review_parts parts)
{
    call->part = parts.items[0];
    for (size_t i = parts.count - 1; i > 0; i--) {
        review_call *added = review_alloc(&state->context->arena, 1, sizeof *added);
        *added = (review_call){.next = call->next, .diff = call->diff, .part = parts.items[i]};
        call->next = added;
        state->total++;
    }
}

static tenon_status next_request(tenon_request **out, void **tag, void *data, tenon_error *err)
{
    const caller *state = data;
    const review_options *options = state->options;
    review_call *call = state->calls->first;
    while (call && call->started)
        call = call->next;
    if (!call)
        return TENON_OK;
    call->started = true;
    *tag = call;
    tenon_arena scratch = TENON_ARENA_INIT;
    const char *prompt = review_part_prompt(&scratch, call->diff, call->part);
    review_check_memory(&scratch);
    tenon_status status = options->new_request(out, state->contract, options->data, err);
    if (status == TENON_OK)
        status = tenon_request_set_input(*out, prompt, strlen(prompt), err);
    if (status == TENON_OK)
        status = tenon_request_add_rule(*out, "in_the_diff", TENON_RULE_ADVISORY, check_grounding,
                                        call, err);
    tenon_arena_release(&scratch);
    return status;
}

/* Only the provider knows what fits its model, so a part that it turns down is cut again. */
static bool split_if_too_long(caller *state, review_call *call)
{
    const tenon_json *error = tenon_json_at(tenon_json_get(call->result, "errors"), 0);
    if (!tenon_json_is_text(tenon_json_get(error, "code"), "context_length_exceeded") ||
        call->part.bytes <= SMALLEST_PART_BYTES)
        return false;
    /* Over a half, so that uneven cuts still give two parts. */
    review_parts parts =
        review_split(&state->context->arena, call->diff, call->part, call->part.bytes * 3 / 5);
    if (parts.count < 2)
        return false;
    call->result = NULL;
    call->started = false;
    insert_parts(state, call, parts);
    return true;
}

static tenon_status take_result(const tenon_result *result, void *tag, void *data, tenon_error *err)
{
    caller *state = data;
    review_call *call = tag;
    tenon_arena_release(&call->rule_arena);
    if (!result)
        return err->status;
    tenon_json *json = review_alloc(&state->context->arena, 1, sizeof *json);
    call->result = json;
    call->outcome = tenon_result_outcome(result);
    tenon_status status =
        tenon_json_read(json, &state->context->arena, tenon_str_of(tenon_result_json(result)),
                        &tenon_limits_default, err);
    if (status == TENON_OK && !split_if_too_long(state, call))
        state->done++;
    return status;
}

static void observe(tenon_scheduler *scheduler, void *data)
{
    caller *state = data;
    int64_t now_ms = tenon_clock_steady_ms();
    /* After a failure there will be no report, so the other parts are not waited for. */
    if (scheduler->stopping)
        tenon_scheduler_stop(scheduler, 0);
    if (!state->shows_progress || now_ms < state->next_progress_ms)
        return;
    state->next_progress_ms = now_ms + PROGRESS_MS;
    fputs("\r\033[Kreviewing", stderr);
    if (state->total > 1)
        fprintf(stderr, ", %zu of %zu parts done", state->done, state->total);
    fprintf(stderr, ", %lld s", (long long)(now_ms - state->started_ms) / 1000);
}

bool review_calls_run(review_calls *out, review_context *context, tenon_client *client,
                      const tenon_contract *contract, const review_diff *diff,
                      const review_options *options)
{
    caller state = {.calls = out,
                    .context = context,
                    .contract = contract,
                    .options = options,
                    .shows_progress = !options->quiet && review_is_terminal(stderr),
                    .started_ms = tenon_clock_steady_ms(),
                    .total = 1};
    tenon_scheduler scheduler = {.client = client,
                                 .limiter = TENON_LIMITER(options->concurrency),
                                 .observe = observe,
                                 .observer_data = &state};
    const tenon_work work = {.next = next_request, .done = take_result, .data = &state};
    tenon_error err;
    out->first = review_alloc(&context->arena, 1, sizeof *out->first);
    out->first->diff = diff;
    insert_parts(&state, out->first,
                 review_split(&context->arena, diff, review_whole(diff), options->part_bytes));

    tenon_status status = tenon_scheduler_run(&scheduler, &work, &err);
    if (state.shows_progress)
        fputs("\r\033[K", stderr);
    out->latency_ms = tenon_clock_steady_ms() - state.started_ms;
    return status == TENON_OK || review_fail(context, "%s", err.message);
}

void review_calls_release(review_calls *calls)
{
    for (review_call *call = calls->first; call; call = call->next)
        tenon_arena_release(&call->rule_arena);
    calls->first = NULL;
}
