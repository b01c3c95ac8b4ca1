#include "client/group.h"

#include <math.h>
#include <stdlib.h>

#include "client/client.h"
#include "request/charge.h"

/* It is less than any token costs, and more than the rounding error of a sum of costs. */
#define SLACK_USD 1e-12

tenon_status tenon_group_new(tenon_group **out, size_t concurrency, tenon_error *err)
{
    *out = NULL;
    if (concurrency == 0)
        return tenon_fail(err, TENON_ERR_USAGE, "concurrency must be at least 1");
    *out = malloc(sizeof **out);
    if (!*out)
        return tenon_fail_nomem(err);
    **out = TENON_GROUP(concurrency);
    return TENON_OK;
}

void tenon_group_free(tenon_group *group)
{
    if (group)
        pthread_mutex_destroy(&group->lock);
    free(group);
}

void tenon_request_set_group(tenon_request *request, tenon_group *group)
{
    request->group = group;
}

/* Called with the lock held. The limit must hold even if every running request costs its most. */
static size_t room_of(const tenon_group *group)
{
    bool has_money = group->limit_usd == 0 ||
                     group->charged_usd + group->reserved_usd + SLACK_USD < group->limit_usd;
    return has_money ? group->concurrency - group->running : 0;
}

size_t tenon_group_room(tenon_group *group)
{
    pthread_mutex_lock(&group->lock);
    size_t room = room_of(group);
    pthread_mutex_unlock(&group->lock);
    return room;
}

/* The worst case is each model with all its retries, and every repair on the most expensive one,
 * all at the token cap. Retries count because a call may be billed before its connection is cut. */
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
        *out += charge * (double)(1 + policy->retries);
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

tenon_status tenon_group_enter(double *out_reserved, tenon_group *group, tenon_client *client,
                               const tenon_request *request, tenon_error *err)
{
    *out_reserved = 0;
    tenon_status status =
        group->limit_usd > 0 ? price_request(out_reserved, client, request, err) : TENON_OK;
    if (status != TENON_OK)
        return status;
    pthread_mutex_lock(&group->lock);
    bool has_room = room_of(group) > 0;
    if (has_room) {
        group->running++;
        group->reserved_usd += *out_reserved;
    }
    pthread_mutex_unlock(&group->lock);
    return has_room ? TENON_OK
                    : tenon_fail(err, TENON_ERR_USAGE,
                                 "the request's group has no room; finish one of its tasks first");
}

void tenon_group_leave(tenon_group *group, double reserved, const tenon_result *result)
{
    pthread_mutex_lock(&group->lock);
    group->reserved_usd = --group->running > 0 ? group->reserved_usd - reserved : 0;
    for (size_t i = 0; result && !result->cached && i < result->attempts.count; i++)
        group->charged_usd += result->attempts.items[i].charge_usd;
    pthread_mutex_unlock(&group->lock);
}
