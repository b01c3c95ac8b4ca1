/* Requests over time, and whether a model's valid rate has dropped. */
#ifndef TENON_REPORT_TIMELINE_H
#define TENON_REPORT_TIMELINE_H

#include "report/facts.h"

enum {
    TENON_MOST_PERIODS = 60
};

/** When each request came and how it ended, in the order of the log. The periods are chosen only
 * after all have been read. */
typedef struct tenon_timeline {
    uint32_t *items;
    size_t count;
    size_t capacity;
} tenon_timeline;

typedef struct tenon_periods {
    int64_t start_ms; /* of the first */
    int64_t length_ms;
    int64_t count;
} tenon_periods;

/** The shortest round periods of which TENON_MOST_PERIODS cover these times. */
tenon_periods tenon_periods_covering(int64_t first_ms, int64_t last_ms);

/** `turn` has an outcome, or was rejected. */
void tenon_timeline_add(tenon_timeline *timeline, tenon_arena *arena, int64_t time_ms,
                        const tenon_model_turn *turn);

/** The report's `timeline`. */
tenon_json tenon_timeline_json(tenon_arena *arena, const tenon_timeline *timeline,
                               const tenon_periods *periods);

/** The report's `drop`: the run that is most clearly worse than what came before it, or null. */
tenon_json tenon_timeline_drop(tenon_arena *arena, const tenon_timeline *timeline,
                               const tenon_periods *periods);

#endif
