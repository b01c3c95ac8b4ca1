#include "report/timeline.h"

#include <math.h>

#include "base/rates.h"
#include "report/figures.h"
#include "store/table.h"

/* An item holds the minute, whether it was plain chat, and the status in its lowest bits. */
enum {
    STATUS_MASK = 7,
    PLAIN_CHAT = 8,
    MINUTE_SHIFT = 4,
    LAST_MINUTE = UINT32_MAX >> MINUTE_SHIFT,
    MINUTE_MS = 60000,
};

/* The last period is also cut before its last 10, 20, 40... requests, so that a drop shows at once
 * and not only when it outweighs the rest of that period. */
enum {
    SHORTEST_TAIL = 10,
    TAILS = 12,
    MOST_STRETCHES = TENON_MOST_PERIODS + TAILS,
};

/* Values of the G statistic that chance gives once in a million times, and once in a thousand. */
#define SURELY_DIFFERENT 23.9
#define LIKELY_DIFFERENT 10.8

tenon_periods tenon_periods_covering(int64_t first_ms, int64_t last_ms)
{
    static const int64_t minutes[] = {1, 2, 5, 10, 30, 60, 120, 180, 360, 720, 1440, 2880, 10080};
    tenon_periods periods = {0};
    for (size_t i = 0; i == 0 || periods.count > TENON_MOST_PERIODS; i++) {
        periods.length_ms =
            i < TENON_COUNT(minutes) ? minutes[i] * MINUTE_MS : periods.length_ms * 2;
        periods.start_ms = first_ms - first_ms % periods.length_ms;
        periods.count = (last_ms - periods.start_ms) / periods.length_ms + 1;
    }
    return periods;
}

void tenon_timeline_add(tenon_timeline *timeline, tenon_arena *arena, int64_t time_ms,
                        const tenon_model_turn *turn)
{
    int64_t minute = time_ms / MINUTE_MS;
    uint32_t *item = minute <= LAST_MINUTE ? TENON_PUSH(arena, timeline) : NULL;
    if (item)
        *item = (uint32_t)minute << MINUTE_SHIFT | (turn->is_plain_chat ? PLAIN_CHAT : 0) |
                turn->status;
}

static int64_t time_of(uint32_t item)
{
    return (int64_t)(item >> MINUTE_SHIFT) * MINUTE_MS;
}

static size_t period_of(uint32_t item, const tenon_periods *periods)
{
    return (size_t)((time_of(item) - periods->start_ms) / periods->length_ms);
}

typedef struct stretch {
    int64_t start_ms; /* of its first request, to the minute */
    int64_t statuses[TENON_ROW_REJECTED + 1];
    tenon_rate rate; /* without plain chat and rejected requests */
} stretch;

static void count_item(stretch *counts, uint32_t item)
{
    unsigned status = item & STATUS_MASK;
    counts->statuses[status]++;
    if (item & PLAIN_CHAT || status == TENON_ROW_REJECTED)
        return;
    if (counts->rate.total++ == 0 || time_of(item) < counts->start_ms)
        counts->start_ms = time_of(item);
    counts->rate.valid += status == TENON_OUTCOME_OK;
}

tenon_json tenon_timeline_json(tenon_arena *arena, const tenon_timeline *timeline,
                               const tenon_periods *periods)
{
    stretch counts[TENON_MOST_PERIODS] = {0};
    for (size_t i = 0; i < timeline->count; i++)
        count_item(&counts[period_of(timeline->items[i], periods)], timeline->items[i]);
    tenon_json list = tenon_json_array();
    for (int64_t i = 0; i < periods->count; i++) {
        int64_t requests = 0;
        for (int outcome = 0; outcome < TENON_OUTCOMES; outcome++)
            requests += counts[i].statuses[outcome];
        if (requests == 0 && counts[i].statuses[TENON_ROW_REJECTED] == 0)
            continue;
        tenon_json period = tenon_json_object();
        tenon_put_count(arena, &period, "period", i);
        tenon_json_set(
            arena, &period, "start",
            tenon_store_table_time_json(arena, periods->start_ms + i * periods->length_ms));
        tenon_put_count(arena, &period, "requests", requests);
        for (int status = 0; status <= TENON_ROW_REJECTED; status++)
            tenon_put_count(arena, &period, tenon_row_status_name(status),
                            counts[i].statuses[status]);
        tenon_put_rate(arena, &period, "valid_rate", counts[i].rate.valid, counts[i].rate.total);
        tenon_json_append(arena, &list, period);
    }
    return list;
}

typedef struct history {
    stretch items[MOST_STRETCHES]; /* in order, and none is empty */
    size_t count;
    tenon_rate before[MOST_STRETCHES + 1]; /* the sum of the stretches before each */
} history;

static void cut_history(history *out, const tenon_timeline *timeline, const tenon_periods *periods)
{
    *out = (history){0};
    uint32_t latest = timeline->items[0];
    for (size_t i = 1; i < timeline->count; i++)
        latest = timeline->items[i] > latest ? timeline->items[i] : latest;
    size_t last = period_of(latest, periods);
    size_t tail = TAILS;
    for (size_t i = timeline->count, taken = 0; i-- > 0;) {
        size_t period = period_of(timeline->items[i], periods);
        if (period == last && tail > 0 && taken++ == (size_t)SHORTEST_TAIL << (TAILS - tail))
            tail--;
        count_item(&out->items[period == last ? last + tail : period], timeline->items[i]);
    }
    for (size_t i = 0; i < MOST_STRETCHES; i++) {
        tenon_rate rate = out->items[i].rate;
        if (rate.total == 0)
            continue;
        tenon_rate sum = out->before[out->count];
        out->items[out->count++] = out->items[i];
        out->before[out->count] = (tenon_rate){sum.valid + rate.valid, sum.total + rate.total};
    }
}

static tenon_rate rate_between(const history *past, size_t from, size_t to)
{
    return (tenon_rate){past->before[to].valid - past->before[from].valid,
                        past->before[to].total - past->before[from].total};
}

static double log_likelihood(tenon_rate rate)
{
    double valid = (double)rate.valid;
    double total = (double)rate.total;
    return rate.valid == 0 || rate.valid == rate.total
               ? 0
               : valid * log(valid / total) + (total - valid) * log1p(-valid / total);
}

/* The G statistic of the two rates, or 0 unless `low` is the lower one. */
static double evidence_of_lower(tenon_rate low, tenon_rate high)
{
    if ((double)low.valid * (double)high.total >= (double)high.valid * (double)low.total)
        return 0;
    tenon_rate both = {low.valid + high.valid, low.total + high.total};
    return 2 * (log_likelihood(low) + log_likelihood(high) - log_likelihood(both));
}

/* Whether the rate was clearly better after a run, and has not dropped again since. */
static bool has_come_back(const history *past, size_t from, size_t to)
{
    if (evidence_of_lower(rate_between(past, from, to), rate_between(past, to, past->count)) <
        LIKELY_DIFFERENT)
        return false;
    for (size_t i = to; i < past->count; i++) {
        if (tenon_rate_dropped(rate_between(past, i, past->count), past->before[from]))
            return false;
    }
    return true;
}

/* The failure whose share has grown most. */
static const char *cause_of(const history *past, size_t from, size_t to)
{
    double growth[TENON_OUTCOMES] = {0};
    int cause = TENON_OUTCOME_INVALID;
    for (int outcome = TENON_OUTCOME_OK + 1; outcome < TENON_OUTCOMES; outcome++) {
        for (size_t i = 0; i < to; i++)
            growth[outcome] += (double)past->items[i].statuses[outcome] /
                               (i < from ? -(double)past->before[from].total
                                         : (double)rate_between(past, from, to).total);
        cause = growth[outcome] > growth[cause] ? outcome : cause;
    }
    return tenon_row_status_name(cause);
}

static tenon_json drop_json(tenon_arena *arena, const history *past, size_t from, size_t to)
{
    tenon_rate during = rate_between(past, from, to);
    tenon_json drop = tenon_json_object();
    tenon_json_set(arena, &drop, "start",
                   tenon_store_table_time_json(arena, past->items[from].start_ms));
    tenon_json_set(arena, &drop, "end",
                   to < past->count ? tenon_store_table_time_json(arena, past->items[to].start_ms)
                                    : tenon_json_null());
    tenon_put_count(arena, &drop, "requests", during.total);
    tenon_put_rate(arena, &drop, "valid_rate", during.valid, during.total);
    tenon_put_count(arena, &drop, "requests_before", past->before[from].total);
    tenon_put_rate(arena, &drop, "valid_rate_before", past->before[from].valid,
                   past->before[from].total);
    tenon_json_set(arena, &drop, "cause", tenon_json_literal(cause_of(past, from, to)));
    return drop;
}

/* The run of stretches that differs most from all the others, among those that pass the gate's test
 * against what came before. Many runs are tried, and the rate before one is only an estimate, so
 * the G test must pass too. A run may end before the last stretch only if the rate has come back.
 */
tenon_json tenon_timeline_drop(tenon_arena *arena, const tenon_timeline *timeline,
                               const tenon_periods *periods)
{
    if (timeline->count == 0)
        return tenon_json_null();
    history past;
    cut_history(&past, timeline, periods);
    double best = 0;
    size_t best_from = 0;
    size_t best_to = 0;
    for (size_t from = 1; from < past.count; from++) {
        for (size_t to = from + 1; to <= past.count; to++) {
            tenon_rate before = past.before[from];
            tenon_rate during = rate_between(&past, from, to);
            tenon_rate after = rate_between(&past, to, past.count);
            if (evidence_of_lower(during, before) < SURELY_DIFFERENT)
                continue;
            double evidence = evidence_of_lower(
                during, (tenon_rate){before.valid + after.valid, before.total + after.total});
            if (evidence > best && tenon_rate_dropped(during, before) &&
                (after.total == 0 || has_come_back(&past, from, to))) {
                best = evidence;
                best_from = from;
                best_to = to;
            }
        }
    }
    return best > 0 ? drop_json(arena, &past, best_from, best_to) : tenon_json_null();
}
