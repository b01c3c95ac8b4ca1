#include "store/drift_window.h"

#include <string.h>

enum {
    NO_TENANT = -1
};

static tenon_rate latest(const tenon_drift_window *window, size_t count, int without_tenant)
{
    tenon_rate rate = {0};
    for (size_t i = 0; i < count && i < window->count; i++) {
        if (window->answers[i].tenant == without_tenant)
            continue;
        rate.total++;
        rate.valid += window->answers[i].valid;
    }
    return rate;
}

static bool one_tenant_explains(const tenon_drift_window *window, size_t count, tenon_rate tested)
{
    for (size_t i = 0; i < count && i < window->count; i++) {
        if (!window->answers[i].valid &&
            !tenon_rate_dropped(latest(window, count, window->answers[i].tenant), tested))
            return true;
    }
    return false;
}

/* A short span notices a collapse after any run of good answers, and a long one a smaller drop. */
static void look_for_drop(tenon_drift_window *window, tenon_rate tested)
{
    static const size_t spans[] = {20, 50, TENON_DRIFT_WINDOW};
    for (size_t i = 0; i < sizeof spans / sizeof *spans; i++) {
        tenon_rate rate = latest(window, spans[i], NO_TENANT);
        if (tenon_rate_dropped(rate, tested) &&
            !(window->pooled && one_tenant_explains(window, spans[i], tested))) {
            tenon_drift_window_set(window, true, rate);
            return;
        }
    }
}

static bool has_recovered(const tenon_drift_window *window, tenon_rate tested)
{
    tenon_rate rate = latest(window, TENON_DRIFT_RECOVERY, NO_TENANT);
    return rate.total == TENON_DRIFT_RECOVERY && tested.total > 0 &&
           rate.valid >= TENON_DRIFT_RECOVERY * tested.valid / tested.total;
}

void tenon_drift_window_set(tenon_drift_window *window, bool drifting, tenon_rate evidence)
{
    window->drifting = drifting;
    window->evidence = evidence;
    window->count = 0;
}

void tenon_drift_window_add(tenon_drift_window *window, tenon_drift_answer answer,
                            tenon_rate tested)
{
    window->count += window->count < TENON_DRIFT_WINDOW;
    memmove(window->answers + 1, window->answers, (window->count - 1) * sizeof answer);
    window->answers[0] = answer;
    if (!window->drifting && !answer.valid)
        look_for_drop(window, tested);
    else if (window->drifting && has_recovered(window, tested))
        tenon_drift_window_set(window, false, (tenon_rate){0});
}
