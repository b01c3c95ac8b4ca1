#include "review/calls.h"

#include <poll.h>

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
    tenon_client *client;
    const tenon_contract *contract;
    const review_options *options;
    tenon_error *err;
    size_t running;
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

static tenon_status start(caller *state, review_call *call)
{
    const review_options *options = state->options;
    tenon_arena scratch = TENON_ARENA_INIT;
    const char *prompt = review_part_prompt(&scratch, call->diff, call->part);
    review_check_memory(&scratch);
    tenon_status status =
        options->new_request(&call->request, state->contract, options->data, state->err);
    if (status == TENON_OK)
        status = tenon_request_set_input(call->request, prompt, strlen(prompt), state->err);
    if (status == TENON_OK)
        status = tenon_request_add_rule(call->request, "in_the_diff", TENON_RULE_ADVISORY,
                                        check_grounding, call, state->err);
    if (status == TENON_OK)
        status = tenon_client_submit(&call->task, state->client, call->request, call, state->err);
    state->running += status == TENON_OK;
    tenon_arena_release(&scratch);
    return status;
}

static void end_request(review_call *call)
{
    tenon_request_free(call->request);
    tenon_arena_release(&call->rule_arena);
    call->request = NULL;
    call->task = NULL;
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
    insert_parts(state, call, parts);
    return true;
}

static tenon_status collect(caller *state, tenon_task *task)
{
    review_call *call = tenon_task_tag(task);
    tenon_result *result;
    tenon_status status = tenon_task_finish(&result, task, state->err);
    end_request(call);
    state->running--;
    if (status != TENON_OK)
        return status;
    tenon_json *json = review_alloc(&state->context->arena, 1, sizeof *json);
    call->result = json;
    call->outcome = tenon_result_outcome(result);
    status = tenon_json_read(json, &state->context->arena, tenon_str_of(tenon_result_json(result)),
                             &tenon_limits_default, state->err);
    tenon_result_free(result);
    if (status == TENON_OK && !split_if_too_long(state, call))
        state->done++;
    return status;
}

static tenon_status start_more(caller *state)
{
    tenon_status status = TENON_OK;
    for (review_call *call = state->calls->first;
         call && status == TENON_OK && state->running < state->options->concurrency;
         call = call->next) {
        if (!call->task && !call->result)
            status = start(state, call);
    }
    return status;
}

static void show_progress(const caller *state, long long elapsed_ms)
{
    fputs("\r\033[Kreviewing", stderr);
    if (state->total > 1)
        fprintf(stderr, ", %zu of %zu parts done", state->done, state->total);
    fprintf(stderr, ", %lld s", elapsed_ms / 1000);
}

bool review_calls_run(review_calls *out, review_context *context, tenon_client *client,
                      const tenon_contract *contract, const review_diff *diff,
                      const review_options *options)
{
    caller state = {out, context, client, contract, options, tenon_error_new(), .total = 1};
    struct pollfd ready = {.fd = tenon_client_descriptor(client), .events = POLLIN};
    bool shows_progress = !options->quiet && review_is_terminal(stderr);
    long long started_ms = tenon_clock_steady_ms();
    out->first = review_alloc(&context->arena, 1, sizeof *out->first);
    out->first->diff = diff;
    insert_parts(&state, out->first,
                 review_split(&context->arena, diff, review_whole(diff), options->part_bytes));

    tenon_status status = TENON_OK;
    while (status == TENON_OK && state.done < state.total) {
        status = start_more(&state);
        tenon_task *task = NULL;
        while (status == TENON_OK && !(task = tenon_client_next(client))) {
            if (shows_progress)
                show_progress(&state, tenon_clock_steady_ms() - started_ms);
            poll(&ready, 1, shows_progress ? PROGRESS_MS : -1);
        }
        if (task)
            status = collect(&state, task);
    }
    if (shows_progress)
        fputs("\r\033[K", stderr);
    out->latency_ms = tenon_clock_steady_ms() - started_ms;
    bool done = status == TENON_OK || review_fail(context, "%s", tenon_error_message(state.err));
    tenon_error_free(state.err);
    return done;
}

void review_calls_release(review_calls *calls)
{
    for (review_call *call = calls->first; call; call = call->next) {
        tenon_result *unwanted = NULL;
        if (call->task) {
            tenon_task_cancel(call->task);
            (void)tenon_task_finish(&unwanted, call->task, NULL);
        }
        tenon_result_free(unwanted);
        end_request(call);
    }
    calls->first = NULL;
}
