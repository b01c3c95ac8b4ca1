/* The keys with which tenants call the gateway. Only a hash of each is stored. */
#ifndef TENON_STORE_API_KEYS_H
#define TENON_STORE_API_KEYS_H

#include "store/store.h"

typedef struct tenon_api_key {
    const char *id; /* the public part of the key */
    int64_t time;   /* when it was made, in Unix milliseconds */
    const char *tenant;
    const char *contracts; /* this and the next are JSON arrays of patterns */
    const char *models;
    int64_t rate;      /* requests a minute; negative for no limit */
    bool monitor;      /* it sees every tenant's metrics and reports */
    int64_t revoked;   /* when, or 0 */
    double budget_usd; /* negative for none */
    const char *per;   /* "day" or "month" with a budget; else NULL */
    int64_t expires;   /* when, or 0 */
    bool reviewer;     /* it decides cases, and calls no model */
    const char *name;  /* of the person who holds it; or NULL */
    const char *hash;
} tenon_api_key;

typedef struct tenon_api_keys {
    tenon_api_key *items;
    size_t count;
    size_t capacity;
} tenon_api_keys;

/** Generate a key, set `key->id` and `key->hash`, and store `key`. `*secret` is the only copy of
 * the key itself. Call it outside any transaction. */
tenon_status tenon_api_key_issue(const char **secret, tenon_api_key *key, tenon_arena *arena,
                                 tenon_store *store, tenon_error *err);

/** Outside any transaction. TENON_ERR_USAGE if no live key has that id. `tenant` may be NULL. */
tenon_status tenon_api_key_revoke(tenon_store *store, const char *id, const char *tenant,
                                  int64_t now_ms, tenon_error *err);

/** Oldest first, revoked ones too, in `arena`. `tenant` may be NULL. */
tenon_status tenon_api_keys_read(tenon_api_keys *out, tenon_arena *arena, tenon_store *store,
                                 const char *tenant, tenon_error *err);

/** The unrevoked key that matches `secret`, or NULL. The secret part is compared in constant time.
 */
const tenon_api_key *tenon_api_keys_find(const tenon_api_keys *keys, tenon_str secret);

/** Whether one of `patterns`, a JSON array of shell patterns, matches `name`. */
bool tenon_api_key_patterns_match(const tenon_json *patterns, const char *name);

/** Whether one of `patterns` matches the name in a workflow, or that name@version. */
bool tenon_api_key_patterns_allow(const tenon_json *patterns, const char *workflow,
                                  const char *version);

/** Without the hash. It borrows from `key`. */
tenon_json tenon_api_key_json(tenon_arena *arena, const tenon_api_key *key);

#endif
