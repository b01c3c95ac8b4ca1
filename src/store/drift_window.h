/* The rule by which a model starts and stops drifting. docs/guides/drift.md states it for users. */
#ifndef TENON_STORE_DRIFT_WINDOW_H
#define TENON_STORE_DRIFT_WINDOW_H

#include "base/rates.h"

enum {
    TENON_DRIFT_WINDOW = 200,
    TENON_DRIFT_RECOVERY = 15, /* the answers that bring a model back */
};

typedef struct tenon_drift_answer {
    uint16_t tenant; /* a hash of its name; tenants that collide count as one */
    bool valid;
} tenon_drift_answer;

/** One model's latest answers. A zeroed window is empty. */
typedef struct tenon_drift_window {
    bool pooled; /* of all tenants, so a drop counts only if no single tenant explains it */
    bool drifting;
    tenon_rate evidence; /* the answers that made it drift */
    size_t count;
    tenon_drift_answer answers[TENON_DRIFT_WINDOW]; /* newest first */
} tenon_drift_window;

/** Add an answer, and update `drifting`. `tested` is the valid rate in the model's record. */
void tenon_drift_window_add(tenon_drift_window *window, tenon_drift_answer answer,
                            tenon_rate tested);

/** Start or stop drifting. The answers so far have then had their say, and are forgotten. */
void tenon_drift_window_set(tenon_drift_window *window, bool drifting, tenon_rate evidence);

#endif
