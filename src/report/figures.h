/* The statistics of tests and reports, and how they are written for people. */
#ifndef TENON_REPORT_FIGURES_H
#define TENON_REPORT_FIGURES_H

#include "json/value.h"

typedef struct tenon_latencies {
    uint32_t *items; /* milliseconds */
    size_t count;
    size_t capacity;
} tenon_latencies;

void tenon_latencies_add(tenon_latencies *latencies, tenon_arena *arena, int64_t ms);

/** Set latency_p50_ms and latency_p95_ms, by nearest rank. */
void tenon_put_latencies(tenon_arena *arena, tenon_json *object, const tenon_latencies *latencies);

/** Set `key` to `part` over `whole`, or to null when that is 0. */
void tenon_put_rate(tenon_arena *arena, tenon_json *object, const char *key, int64_t part,
                    int64_t whole);

/** Set `key` to the 95% Wilson interval of that rate, as [low, high]. */
void tenon_put_interval(tenon_arena *arena, tenon_json *object, const char *key, int64_t part,
                        int64_t whole);

void tenon_put_count(tenon_arena *arena, tenon_json *object, const char *key, int64_t count);

/** A negative amount is unknown, and gives null. */
void tenon_put_dollars(tenon_arena *arena, tenon_json *object, const char *key, double amount);

/** A member's number, or -1 when it has none. */
double tenon_figure(const tenon_json *object, const char *key);
double tenon_figure_at(const tenon_json *array, size_t index);

/** A member's string, or "". */
const char *tenon_label(const tenon_json *object, const char *key);

/* Each gives "-" for a negative figure. */

/** "97.5%". Only all gives 100%, and only none gives 0%. */
const char *tenon_show_rate(tenon_arena *arena, double rate);
/** "12,345". */
const char *tenon_show_count(tenon_arena *arena, double count);
/** "$12.30" or "$0.000041". */
const char *tenon_show_dollars(tenon_arena *arena, double amount);
/** "840 ms" or "12.3 s". */
const char *tenon_show_ms(tenon_arena *arena, double ms);

/** "95% (76.4-99.1%)", from the members `rate` and `interval`. */
const char *tenon_show_estimate(tenon_arena *arena, const tenon_json *object, const char *rate,
                                const char *interval);

#endif
