#include "review/calls.h"

#include "batch/scheduler.h"
#include "client/estimate.h"
#include "net/clock.h"
#include "json/builder.h"
#include "json/reader.h"

enum {
    PROGRESS_MS = 250
};

typedef struct caller {
    review_calls *calls;
    review_context *context;
    tenon_limiter *limiter;
    bool stays_cut; /* a part too small to cut again was cut short, so the review has failed */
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
static void insert_parts(review_call *call, tenon_arena *arena, review_parts parts)
{
    call->part = parts.items[0];
    for (size_t i = parts.count - 1; i > 0; i--) {
        review_call *added = review_alloc(arena, 1, sizeof *added);
        *added = (review_call){.next = call->next, .diff = call->diff, .part = parts.items[i]};
        call->next = added;
    }
}

void review_calls_plan(review_calls *calls, tenon_arena *arena, const review_diff *diff)
{
    calls->cut_results = tenon_json_array();
    calls->first = review_alloc(arena, 1, sizeof *calls->first);
    calls->first->diff = diff;
    insert_parts(calls->first, arena,
                 review_split(arena, diff, review_whole(diff), calls->options->part_bytes));
}

tenon_status review_call_request(tenon_request **out, const review_calls *calls, review_call *call,
                                 tenon_error *err)
{
    const review_options *options = calls->options;
    tenon_arena scratch = TENON_ARENA_INIT;
    const char *prompt = review_part_prompt(&scratch, call->diff, call->part);
    review_check_memory(&scratch);
    tenon_status status = options->new_request(out, calls->contract, options->data, err);
    if (status == TENON_OK)
        status = tenon_request_set_input(*out, prompt, strlen(prompt), err);
    if (status == TENON_OK)
        status = tenon_request_add_rule(*out, "in_the_diff", TENON_RULE_ADVISORY, check_grounding,
                                        call, err);
    if (status == TENON_OK)
        (*out)->may_cache = review_salvage_survives_cache;
    tenon_arena_release(&scratch);
    return status;
}

/* The limiter starts a request while any money is left. One part may be the whole review, so its
 * likely cost must fit too. */
static bool can_afford(const caller *state, const tenon_request *request)
{
    tenon_limiter *limiter = state->limiter;
    tenon_estimate estimate = {0};
    tenon_error ignored; /* submitting the request reports it */
    if (limiter->limit_usd == 0)
        return true;
    (void)tenon_estimate_add(&estimate, state->calls->client, request, &ignored);
    tenon_arena_release(&estimate.arena);
    pthread_mutex_lock(&limiter->lock);
    double left = limiter->limit_usd - limiter->charged_usd - limiter->reserved_usd;
    pthread_mutex_unlock(&limiter->lock);
    return estimate.likely.cost_usd <= left;
}

static tenon_status next_request(tenon_request **out, void **tag, void *data, tenon_error *err)
{
    const caller *state = data;
    review_call *call = state->calls->first;
    while (call && call->started)
        call = call->next;
    if (!call)
        return TENON_OK;
    *tag = call;
    tenon_status status = review_call_request(out, state->calls, call, err);
    call->started = status == TENON_OK && can_afford(state, *out);
    if (!call->started) {
        tenon_request_free(*out);
        *out = NULL;
    }
    return status;
}

/* Only the provider knows what fits its model, and only the model how much it has to say. So a part
 * that is turned down as too long, or whose reply is cut short, is asked again in halves. */
static bool ask_in_halves(caller *state, review_call *call)
{
    tenon_arena *arena = &state->context->arena;
    const tenon_json *error = tenon_json_at(tenon_json_get(call->result, "errors"), 0);
    bool is_cut = call->outcome == TENON_OUTCOME_TRUNCATED;
    if (is_cut ? state->stays_cut
               : !tenon_json_is_text(tenon_json_get(error, "code"), "context_length_exceeded"))
        return false;
    review_parts parts = review_halve(arena, call->diff, call->part);
    state->stays_cut |= is_cut && parts.count == 0;
    if (parts.count == 0)
        return false;
    if (is_cut)
        tenon_json_append(arena, &state->calls->cut_results, *call->result);
    *call = (review_call){.next = call->next, .diff = call->diff};
    insert_parts(call, arena, parts);
    state->total += parts.count - 1;
    return true;
}

/* The library's advice names a contract's file, and the reviewer's is built in. */
static tenon_status explain_unqualified(tenon_error *err)
{
    const tenon_error cause = *err;
    const char *advice = strstr(cause.message, ". Give the contract");
    return !advice ? err->status
                   : tenon_fail(err, cause.status,
                                "%.*s. Run: tenon review contract > review.json && tenon test "
                                "review.json --model PROVIDER/MODEL",
                                (int)(advice - cause.message), cause.message);
}

static tenon_status take_result(const tenon_result *result, void *tag, void *data, tenon_error *err)
{
    caller *state = data;
    review_call *call = tag;
    tenon_arena_release(&call->rule_arena);
    if (!result)
        return err->status == TENON_ERR_UNQUALIFIED ? explain_unqualified(err) : err->status;
    tenon_json *json = review_alloc(&state->context->arena, 1, sizeof *json);
    call->result = json;
    call->outcome = tenon_result_outcome(result);
    tenon_status status =
        tenon_json_read(json, &state->context->arena, tenon_str_of(tenon_result_json(result)),
                        &tenon_limits_default, err);
    if (status != TENON_OK || ask_in_halves(state, call))
        return status;
    call->salvage = review_salvage_result(&state->context->arena, result);
    state->done++;
    return TENON_OK;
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

bool review_calls_run(review_calls *calls, review_context *context)
{
    const review_options *options = calls->options;
    caller state = {.calls = calls,
                    .context = context,
                    .shows_progress = !options->quiet && review_is_terminal(stderr),
                    .started_ms = tenon_clock_steady_ms()};
    tenon_scheduler scheduler = {.client = calls->client,
                                 .limiter = TENON_LIMITER(options->concurrency),
                                 .observe = observe,
                                 .observer_data = &state};
    const tenon_work work = {.next = next_request, .done = take_result, .data = &state};
    tenon_error err;
    scheduler.limiter.limit_usd = options->max_cost_usd;
    state.limiter = &scheduler.limiter;
    for (const review_call *call = calls->first; call; call = call->next)
        state.total++;

    tenon_status status = tenon_scheduler_run(&scheduler, &work, &err);
    if (state.shows_progress)
        fputs("\r\033[K", stderr);
    calls->latency_ms = tenon_clock_steady_ms() - state.started_ms;
    return status == TENON_OK || review_fail(context, "%s", err.message);
}

void review_calls_release(review_calls *calls)
{
    for (review_call *call = calls->first; call; call = call->next)
        tenon_arena_release(&call->rule_arena);
    tenon_contract_free(calls->contract);
    *calls = (review_calls){0};
}
