/* --max-cost: what a run has spent, and whether it may start another request. A zeroed meter has
 * no limit. */
#ifndef TENON_CLI_METER_H
#define TENON_CLI_METER_H

#include "cli/cli.h"
#include "request/request.h"

typedef struct cli_meter {
    double limit_usd;   /* 0 for none */
    double charged_usd; /* with unreported usage at the token cap */
    double held_usd;    /* for the requests in flight */
    size_t holds;
} cli_meter;

/** `text` is the value of --max-cost, or NULL; a bad one fails into cli->err. */
tenon_status cli_meter_set_limit(cli_meter *meter, cli_session *cli, const char *text);

/** Whether the limit would stand even if each request in flight cost all that is held for it. */
bool cli_meter_has_room(const cli_meter *meter);

/** Set aside what `request` may cost, as `*held`. Under a limit it fails as submitting would, and
 * with TENON_ERR_USAGE for a model that has no price. */
tenon_status cli_meter_hold(double *held, cli_meter *meter, tenon_client *client,
                            const tenon_request *request, tenon_error *err);

/** Swap a hold for the charge of `result`, which may be NULL. */
void cli_meter_settle(cli_meter *meter, double held, const tenon_result *result);

#endif
