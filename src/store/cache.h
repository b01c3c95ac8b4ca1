/* Cached replies, by tenant and key. src/client/reply_cache.c makes the keys. */
#ifndef TENON_STORE_CACHE_H
#define TENON_STORE_CACHE_H

#include "store/store.h"

typedef struct tenon_cache_entry {
    const char *key;
    int64_t time; /* when it was written; this and the next are in Unix milliseconds */
    int64_t expires;
    const char *tenant;
    const char *workflow;
    const char *format; /* "json", or the fallback format of a degraded reply */
    int64_t bytes;      /* of `reply`; set by the store */
    const char *reply;  /* JSON */
} tenon_cache_entry;

/** Inside a transaction. It replaces the tenant's entry with the same key. */
tenon_status tenon_cache_put(tenon_store *store, const tenon_cache_entry *entry, tenon_error *err);

/** Look up `entry->tenant` and `entry->key`, and fill the rest from `arena`. `entry->reply` is NULL
 * unless there is an entry that has not expired by `now_ms`. */
tenon_status tenon_cache_get(tenon_cache_entry *entry, tenon_arena *arena, tenon_store *store,
                             int64_t now_ms, tenon_error *err);

/** Outside any transaction: remove what `filter` covers and has expired by `now_ms`. INT64_MAX
 * removes live entries too. */
tenon_status tenon_cache_prune(int64_t *removed, tenon_store *store,
                               const tenon_store_filter *filter, int64_t now_ms, tenon_error *err);

/** An array of {workflow, entries, expired, degraded, bytes}, by workflow. */
tenon_status tenon_cache_stats(tenon_json *out, tenon_arena *arena, tenon_store *store,
                               const tenon_store_filter *filter, int64_t now_ms, tenon_error *err);

#endif
