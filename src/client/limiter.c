#include "client/limiter.h"

#include <math.h>
#include <stdlib.h>

#include "client/client.h"
#include "request/charge.h"
#include "request/scoring.h"

/* It is less than any token costs, and more than the rounding error of a sum of costs. */
#define SLACK_USD 1e-12

tenon_status tenon_limiter_new(tenon_limiter **out, size_t concurrency, tenon_error *err)
{
    *out = NULL;
    if (concurrency == 0)
        return tenon_fail(err, TENON_ERR_USAGE, "concurrency must be at least 1");
    *out = malloc(sizeof **out);
    if (!*out)
        return tenon_fail_nomem(err);
    **out = TENON_LIMITER(concurrency);
    return TENON_OK;
}

void tenon_limiter_free(tenon_limiter *limiter)
{
    if (!limiter)
        return;
    pthread_mutex_destroy(&limiter->pacer.lock);
    pthread_mutex_destroy(&limiter->lock);
    free(limiter);
}

void tenon_request_set_limiter(tenon_request *request, tenon_limiter *limiter)
{
    request->limiter = limiter;
    request->pacer = limiter ? &limiter->pacer : NULL;
}

/* Called with the lock held. The limit must hold even if every running request costs its most. */
static size_t room_of(const tenon_limiter *limiter)
{
    bool has_money = limiter->limit_usd == 0 ||
                     limiter->charged_usd + limiter->reserved_usd + SLACK_USD < limiter->limit_usd;
    return has_money ? limiter->concurrency - limiter->running : 0;
}

size_t tenon_limiter_room(tenon_limiter *limiter)
{
    pthread_mutex_lock(&limiter->lock);
    size_t room = room_of(limiter);
    pthread_mutex_unlock(&limiter->lock);
    return room;
}

/* The worst case is each model with all its votes and retries, and every repair on the most
 * expensive one, all at the token cap. Retries count because a call may be billed before its
 * connection is cut. */
static tenon_status price_plan(double *out, const tenon_chain_setup *setup, tenon_error *err)
{
    const tenon_policy *policy = &setup->request->policy;
    double highest = 0;
    for (size_t i = 0; i < setup->target_count; i++) {
        const tenon_prepared *prepared = setup->targets[i].prepared;
        if (!prepared->model->price.known)
            return tenon_fail(err, TENON_ERR_USAGE,
                              "--max-cost cannot be kept, as %s has no known price; give it a "
                              "`price` under `models` in the configuration file",
                              prepared->model->id);
        double charge = tenon_call_charge(setup, &setup->targets[i], &(tenon_usage){0}, false);
        highest = fmax(highest, charge);
        *out += charge * (double)tenon_most_calls_before_repair(setup->request);
    }
    *out = fmin(*out + highest * (double)policy->repair, highest * (double)policy->max_calls);
    return TENON_OK;
}

static tenon_status price_request(double *out, tenon_client *client, const tenon_request *request,
                                  tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_plan plan;
    tenon_status status = tenon_client_plan(&plan, &arena, client, request, err);
    if (status == TENON_OK)
        status = price_plan(out, &plan.setup, err);
    tenon_arena_release(&arena);
    return status;
}

tenon_status tenon_limiter_enter(double *out_reserved, tenon_limiter *limiter, tenon_client *client,
                                 const tenon_request *request, tenon_error *err)
{
    *out_reserved = 0;
    tenon_status status =
        limiter->limit_usd > 0 ? price_request(out_reserved, client, request, err) : TENON_OK;
    if (status != TENON_OK)
        return status;
    pthread_mutex_lock(&limiter->lock);
    bool has_room = room_of(limiter) > 0;
    if (has_room) {
        limiter->running++;
        limiter->reserved_usd += *out_reserved;
    }
    pthread_mutex_unlock(&limiter->lock);
    return has_room
               ? TENON_OK
               : tenon_fail(err, TENON_ERR_USAGE,
                            "the request's limiter has no room; finish one of its tasks first");
}

void tenon_limiter_leave(tenon_limiter *limiter, double reserved, const tenon_result *result)
{
    pthread_mutex_lock(&limiter->lock);
    limiter->reserved_usd = --limiter->running > 0 ? limiter->reserved_usd - reserved : 0;
    for (size_t i = 0; result && !result->cached && i < result->attempts.count; i++)
        limiter->charged_usd += result->attempts.items[i].charge_usd;
    pthread_mutex_unlock(&limiter->lock);
}
