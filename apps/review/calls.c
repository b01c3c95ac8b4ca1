#include "review/calls.h"

#include <poll.h>
#include <time.h>

#include "review/findings.h"

enum {
    /* If this little does not fit, the diff is not what fills the model's context. */
    SMALLEST_PART_BYTES = 1024,
    PROGRESS_MS = 250,
};

typedef struct caller {
    review_calls *calls;
    review_pool *pool;
    tenon_client *client;
    const tenon_contract *contract;
    const review_options *options;
    tenon_error *err;
    size_t running;
    size_t done;
    size_t total;
} caller;

static long long steady_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static const char *check_grounding(const char *output, const char *context, void *data)
{
    (void)context;
    review_call *call = data;
    review_findings findings = {0};
    tenon_value *value;
    review_must(tenon_value_parse(&value, output, strlen(output), NULL) != TENON_ERR_NOMEM);
    review_findings_read(&findings, &call->objections, value, call->diff);
    tenon_value_free(value);
    return review_findings_objection(&call->objections, &findings);
}

/* `call` becomes the first of `parts`, and the others follow it. */
static void spread(caller *state, review_call *call, review_parts parts)
{
    call->part = parts.items[0];
    for (size_t i = parts.count - 1; i > 0; i--) {
        review_call *added = review_alloc(state->pool, 1, sizeof *added);
        *added = (review_call){.next = call->next, .diff = call->diff, .part = parts.items[i]};
        call->next = added;
        state->total++;
    }
}

static tenon_status start(caller *state, review_call *call)
{
    const review_options *options = state->options;
    review_pool scratch = {0};
    const char *prompt = review_part_prompt(&scratch, call->diff, call->part);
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
    review_pool_release(&scratch);
    return status;
}

static void end_request(review_call *call)
{
    tenon_request_free(call->request);
    review_pool_release(&call->objections);
    call->request = NULL;
    call->task = NULL;
}

/* Only the provider knows what fits its model, so a part that it turns down is cut again. */
static bool split_if_too_long(caller *state, review_call *call)
{
    const char *code = tenon_value_text(tenon_value_find(call->result, "/errors/0/code"), NULL);
    if (!review_is(review_text_of(code), "context_length_exceeded") ||
        call->part.bytes <= SMALLEST_PART_BYTES)
        return false;
    /* Over a half, so that uneven cuts still give two parts. */
    review_parts parts =
        review_split(state->pool, call->diff, call->part, call->part.bytes * 3 / 5);
    if (parts.count < 2)
        return false;
    tenon_value_free(call->result);
    call->result = NULL;
    spread(state, call, parts);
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
    const char *json = tenon_result_json(result);
    call->outcome = tenon_result_outcome(result);
    status = tenon_value_parse(&call->result, json, strlen(json), state->err);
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

bool review_calls_run(review_calls *out, review_pool *pool, tenon_client *client,
                      const tenon_contract *contract, const review_diff *diff,
                      const review_options *options)
{
    caller state = {out, pool, client, contract, options, tenon_error_new(), .total = 1};
    struct pollfd ready = {.fd = tenon_client_descriptor(client), .events = POLLIN};
    bool shows_progress = !options->quiet && review_is_terminal(stderr);
    long long started_ms = steady_ms();
    out->first = review_alloc(pool, 1, sizeof *out->first);
    out->first->diff = diff;
    spread(&state, out->first, review_split(pool, diff, review_whole(diff), options->part_bytes));

    tenon_status status = TENON_OK;
    while (status == TENON_OK && state.done < state.total) {
        status = start_more(&state);
        tenon_task *task = NULL;
        while (status == TENON_OK && !(task = tenon_client_next(client))) {
            if (shows_progress)
                show_progress(&state, steady_ms() - started_ms);
            poll(&ready, 1, shows_progress ? PROGRESS_MS : -1);
        }
        if (task)
            status = collect(&state, task);
    }
    if (shows_progress)
        fputs("\r\033[K", stderr);
    out->latency_ms = steady_ms() - started_ms;
    bool done = status == TENON_OK || review_fail(pool, "%s", tenon_error_message(state.err));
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
        tenon_value_free(call->result);
    }
    calls->first = NULL;
}
