/* What the keys that have a budget have spent. Each gateway process has one row for a key and a
 * day, which only it writes, so a write that is repeated counts nothing twice. */
#ifndef TENON_STORE_SPEND_H
#define TENON_STORE_SPEND_H

#include "store/api_keys.h"

/* Amounts are whole billionths of a dollar, so that their sums are exact. */
#define TENON_NANOS_PER_USD 1e9

typedef struct tenon_spend {
    int64_t day; /* its start in UTC, in Unix milliseconds */
    const char *key_id;
    const char *writer;
    int64_t time; /* of the write */
    int64_t spent;
    int64_t reserved; /* for calls in flight */
} tenon_spend;

typedef struct tenon_period {
    int64_t start_ms;
    int64_t end_ms;
} tenon_period;

/** The day or the month in UTC that holds `now_ms`. */
tenon_period tenon_period_at(int64_t now_ms, bool monthly);

bool tenon_api_key_is_monthly(const tenon_api_key *key);

/** Inside a transaction. It replaces that writer's row. */
tenon_status tenon_spend_write(tenon_store *store, const tenon_spend *row, tenon_error *err);

/** `total` has its key and amounts only, and is borrowed for the call. */
typedef void (*tenon_spend_visitor)(void *data, const tenon_spend *total);

/** Visit each key's total over its own period, as of `now_ms`. It leaves out today's row of
 * `writer`, which may be NULL. What a writer that has gone silent had reserved counts as spent. */
tenon_status tenon_spend_totals(tenon_store *store, int64_t now_ms, const char *writer,
                                tenon_spend_visitor visit, void *data, tenon_error *err);

/** An array of tenon_api_key_json() for each key, with `spent_usd` and `resets`. */
tenon_status tenon_spend_keys_json(tenon_json *out, tenon_arena *arena, tenon_store *store,
                                   const tenon_api_keys *keys, int64_t now_ms, tenon_error *err);

#endif
