#include "report/figures.h"

#include <math.h>

#include "base/rates.h"
#include "json/number.h"

enum {
    RATE_DECIMALS = 8,
    MONEY_DECIMALS = 12,
};

void tenon_latencies_add(tenon_latencies *latencies, tenon_arena *arena, int64_t ms)
{
    uint32_t *slot = ms >= 0 ? TENON_PUSH(arena, latencies) : NULL;
    if (slot)
        *slot = ms < UINT32_MAX ? (uint32_t)ms : UINT32_MAX;
}

/* Finds the value a byte at a time, which is many times quicker than sorting. */
static tenon_json percentile(tenon_arena *arena, const tenon_latencies *latencies, size_t percent)
{
    if (latencies->count == 0)
        return tenon_json_null();
    size_t below = (latencies->count * percent + 99) / 100 - 1;
    uint32_t found = 0;
    uint32_t used = 0;
    for (size_t i = 0; i < latencies->count; i++)
        used |= latencies->items[i];
    for (int shift = used >> 16 ? 24 : 8; shift >= 0; shift -= 8) {
        size_t counts[256] = {0};
        for (size_t i = 0; i < latencies->count; i++) {
            uint32_t start = latencies->items[i] >> shift;
            if (start >> 8 == found)
                counts[start & 0xFF]++;
        }
        uint32_t byte = 0;
        while (counts[byte] <= below)
            below -= counts[byte++];
        found = found << 8 | byte;
    }
    return tenon_json_integer(arena, found);
}

void tenon_put_latencies(tenon_arena *arena, tenon_json *object, const tenon_latencies *latencies)
{
    tenon_json_set(arena, object, "latency_p50_ms", percentile(arena, latencies, 50));
    tenon_json_set(arena, object, "latency_p95_ms", percentile(arena, latencies, 95));
}

void tenon_put_rate(tenon_arena *arena, tenon_json *object, const char *key, int64_t part,
                    int64_t whole)
{
    tenon_json_set(arena, object, key,
                   whole > 0
                       ? tenon_json_decimal(arena, (double)part / (double)whole, RATE_DECIMALS)
                       : tenon_json_null());
}

void tenon_put_interval(tenon_arena *arena, tenon_json *object, const char *key, int64_t part,
                        int64_t whole)
{
    tenon_json interval = whole > 0 ? tenon_json_array() : tenon_json_null();
    for (int side = -1; whole > 0 && side <= 1; side += 2) {
        double end = tenon_wilson_interval((tenon_rate){part, whole}, side);
        tenon_json_append(arena, &interval, tenon_json_decimal(arena, end, RATE_DECIMALS));
    }
    tenon_json_set(arena, object, key, interval);
}

void tenon_put_count(tenon_arena *arena, tenon_json *object, const char *key, int64_t count)
{
    tenon_json_set(arena, object, key, tenon_json_integer(arena, count));
}

void tenon_put_dollars(tenon_arena *arena, tenon_json *object, const char *key, double amount)
{
    tenon_json_set(arena, object, key,
                   amount >= 0 && isfinite(amount)
                       ? tenon_json_decimal(arena, amount, MONEY_DECIMALS)
                       : tenon_json_null());
}

static double number_in(const tenon_json *node)
{
    double value;
    return tenon_json_to_double(&value, node) && isfinite(value) ? value : -1;
}

double tenon_figure(const tenon_json *object, const char *key)
{
    return number_in(tenon_json_get(object, key));
}

double tenon_figure_at(const tenon_json *array, size_t index)
{
    return number_in(tenon_json_at(array, index));
}

const char *tenon_label(const tenon_json *object, const char *key)
{
    const char *text = tenon_json_cstr(tenon_json_get(object, key));
    return text ? text : "";
}

static const char *show_decimal(tenon_arena *arena, const char *before, double value, int decimals,
                                const char *after)
{
    tenon_json number = tenon_json_decimal(arena, value, decimals);
    return tenon_arena_printf(arena, "%s%.*s%s", before, TENON_STR_ARG(tenon_json_text(&number)),
                              after);
}

const char *tenon_show_rate(tenon_arena *arena, double rate)
{
    if (rate < 0)
        return "-";
    if (rate > 0 && rate < 0.0005)
        return "<0.1%";
    return show_decimal(arena, "", rate < 1 ? fmin(rate * 100, 99.9) : 100, 1, "%");
}

const char *tenon_show_count(tenon_arena *arena, double count)
{
    if (count < 1000)
        return count < 0 ? "-" : tenon_arena_printf(arena, "%.0f", count);
    return tenon_arena_printf(arena, "%s,%03.0f", tenon_show_count(arena, floor(count / 1000)),
                              fmod(count, 1000));
}

const char *tenon_show_dollars(tenon_arena *arena, double amount)
{
    if (amount <= 0)
        return amount < 0 ? "-" : "$0";
    if (amount >= 1 || (amount >= 0.01 && fabs(amount * 100 - round(amount * 100)) < 1e-9))
        return tenon_arena_printf(arena, "$%.2f", amount);
    return show_decimal(arena, "$", amount, (int)fmin(2 - floor(log10(amount)), MONEY_DECIMALS),
                        "");
}

const char *tenon_show_ms(tenon_arena *arena, double ms)
{
    if (ms < 0)
        return "-";
    return ms < 1000 ? tenon_arena_printf(arena, "%.0f ms", ms)
                     : tenon_arena_printf(arena, "%.1f s", ms / 1000);
}

const char *tenon_show_estimate(tenon_arena *arena, const tenon_json *object, const char *rate,
                                const char *interval)
{
    const tenon_json *ends = tenon_json_get(object, interval);
    if (tenon_figure(object, rate) < 0)
        return "-";
    const char *low = tenon_show_rate(arena, tenon_figure_at(ends, 0));
    return tenon_arena_printf(
        arena, "%s (%.*s-%s)", tenon_show_rate(arena, tenon_figure(object, rate)),
        (int)strcspn(low, "%"), low, tenon_show_rate(arena, tenon_figure_at(ends, 1)));
}
