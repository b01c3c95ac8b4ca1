#include "review/cost.h"

#include "review/system.h"

#define LARGE_USD 0.50
#define LARGE_TOKENS 200000

/* Called after the estimate has shown that a key is all that the plan can lack. */
static tenon_status read_plan(review_cost *out, tenon_arena *arena, tenon_client *client,
                              tenon_request *request, tenon_error *err)
{
    tenon_plan plan;
    tenon_status status = tenon_client_plan(&plan, arena, client, request, err);
    if (status == TENON_ERR_CONFIG) {
        request->api_key = "never-sent";
        status = tenon_client_plan(&plan, arena, client, request, err);
    }
    if (status == TENON_OK) {
        const tenon_prepared *prepared = plan.setup.targets[0].prepared;
        out->model = tenon_arena_printf(&out->whole.arena, "%s", prepared->model->id);
        out->system = tenon_arena_copy(&out->whole.arena, prepared->system).ptr;
    }
    return status;
}

bool review_cost_estimate(review_cost *out, review_context *context, const review_calls *calls)
{
    const tenon_estimate_totals *sum = &out->whole.likely;
    tenon_status status = TENON_OK;
    tenon_error err;
    for (review_call *call = calls->first; call && status == TENON_OK; call = call->next) {
        const tenon_estimate_totals before = *sum;
        tenon_request *request = NULL;
        status = review_call_request(&request, calls, call, &err);
        if (status == TENON_OK)
            status = tenon_estimate_add(&out->whole, calls->client, request, &err);
        if (status == TENON_OK && !out->model)
            status = read_plan(out, &request->arena, calls->client, request, &err);
        tenon_request_free(request);
        *REVIEW_PUSH(&context->arena, &out->parts) = (tenon_estimate_totals){
            sum->calls - before.calls, sum->input_tokens - before.input_tokens,
            sum->output_tokens - before.output_tokens, sum->cost_usd - before.cost_usd};
    }
    review_check_memory(&out->whole.arena);
    return status == TENON_OK || review_fail(context, "%s", err.message);
}

bool review_cost_is_known(const review_cost *cost)
{
    return tenon_json_count(&cost->whole.unpriced) == 0;
}

const char *review_cost_describe(tenon_arena *arena, const review_cost *cost)
{
    const tenon_estimate_totals *likely = &cost->whole.likely;
    const char *price = review_cost_is_known(cost)
                            ? tenon_arena_printf(arena, "about $%.4f", likely->cost_usd)
                            : tenon_arena_printf(arena, "an unknown cost, as %s has no price",
                                                 cost->whole.unpriced.items[0].text);
    return tenon_arena_printf(arena, "%zu part%s, about %.0f tokens in and %.0f out, and %s",
                              cost->parts.count, tenon_plural(cost->parts.count),
                              likely->input_tokens, likely->output_tokens, price);
}

bool review_cost_approve(const review_cost *cost, review_context *context,
                         const review_options *options)
{
    const tenon_estimate_totals *likely = &cost->whole.likely;
    if (likely->input_tokens <= LARGE_TOKENS && likely->cost_usd <= LARGE_USD)
        return true;
    bool is_limited = options->max_cost_usd > 0;
    fprintf(stderr, "warning: this is a large review: %s%s\n",
            review_printable_line(&context->arena,
                                  tenon_str_of(review_cost_describe(&context->arena, cost))),
            is_limited ? "" : "; --dry-run lists the files, and --max-cost sets a limit");
    /* Some CI jobs have a terminal, with nobody at it. */
    return options->yes || is_limited || *review_getenv("CI") || !review_can_ask() ||
           review_confirm("Send it?") ||
           review_fail(context, "nothing was sent; leave large files out with .tenonignore, or "
                                "pass --yes or --max-cost");
}
