/* The progress of many requests, on stderr: a bar on a terminal, and else a line now and then. */
#ifndef TENON_CLI_PROGRESS_H
#define TENON_CLI_PROGRESS_H

#include <stdint.h>

#include "base/arena.h"

/** Its owner keeps the counts up to date. */
typedef struct cli_progress {
    size_t total;
    size_t passed;
    size_t failed;
    double cost_usd;
    bool cost_unknown; /* some call's cost is missing from `cost_usd` */
    const char *state; /* shown instead of the time left; or NULL */

    size_t done_at_start;
    int64_t started_ms;
    int64_t shown_ms;
    bool on_screen;
} cli_progress;

/** Start the clock. What is counted already does not count towards the pace. */
void cli_progress_start(cli_progress *progress);

/** Show it if it is due. Cheap enough to call after each request. */
void cli_progress_show(cli_progress *progress);

/** Take the bar off its line, as before printing to stdout. cli_notice() needs no such care. */
void cli_progress_clear(cli_progress *progress);

/** Such as "$12.30" or "$0.000041". */
const char *cli_dollars(tenon_arena *arena, double amount);

/** Such as "42s", "3m05s" or "2h10m". */
const char *cli_duration(tenon_arena *arena, int64_t ms);

#endif
