#include "cli/meter.h"

#include <math.h>
#include <stdlib.h>

#include "client/client.h"
#include "request/charge.h"

/* Less than any token costs, and more than sums of doubles drift. */
#define SLACK_USD 1e-12

tenon_status cli_meter_set_limit(cli_meter *meter, cli_session *cli, const char *text)
{
    if (!text)
        return TENON_OK;
    char *end;
    meter->limit_usd = strtod(text + (text[0] == '$'), &end);
    if (*end != '\0' || !isfinite(meter->limit_usd) || meter->limit_usd <= 0)
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "--max-cost takes US dollars above 0, such as 2.50, not \"%s\"", text);
    return TENON_OK;
}

bool cli_meter_has_room(const cli_meter *meter)
{
    return meter->limit_usd == 0 ||
           meter->charged_usd + meter->held_usd + SLACK_USD < meter->limit_usd;
}

/* Each model with its retries, and every repair on the dearest, all at the token cap. A retry
 * counts because the call before it may have been billed before its connection was cut. */
static tenon_status price_plan(double *out, const tenon_chain_setup *setup, tenon_error *err)
{
    const tenon_policy *policy = &setup->request->policy;
    double dearest = 0;
    for (size_t i = 0; i < setup->target_count; i++) {
        const tenon_prepared *prepared = setup->targets[i].prepared;
        if (!prepared->model->price.known)
            return tenon_fail(err, TENON_ERR_USAGE,
                              "--max-cost cannot be kept, as %s has no known price; give it a "
                              "`price` under `models` in the configuration file",
                              prepared->model->id);
        double charge = tenon_call_charge(setup, &setup->targets[i], &(tenon_usage){0}, false);
        dearest = fmax(dearest, charge);
        *out += charge * (double)(1 + policy->retries);
    }
    *out = fmin(*out + dearest * (double)policy->repair, dearest * (double)policy->max_calls);
    return TENON_OK;
}

tenon_status cli_meter_hold(double *held, cli_meter *meter, tenon_client *client,
                            const tenon_request *request, tenon_error *err)
{
    tenon_status status = TENON_OK;
    *held = 0;
    if (meter->limit_usd > 0) {
        tenon_arena arena = TENON_ARENA_INIT;
        tenon_plan plan;
        status = tenon_client_plan(&plan, &arena, client, request, err);
        if (status == TENON_OK)
            status = price_plan(held, &plan.setup, err);
        tenon_arena_release(&arena);
    }
    if (status == TENON_OK) {
        meter->held_usd += *held;
        meter->holds++;
    }
    return status;
}

void cli_meter_settle(cli_meter *meter, double held, const tenon_result *result)
{
    meter->held_usd = --meter->holds > 0 ? meter->held_usd - held : 0;
    for (size_t i = 0; result && !result->cached && i < result->attempts.count; i++)
        meter->charged_usd += result->attempts.items[i].charge_usd;
}
