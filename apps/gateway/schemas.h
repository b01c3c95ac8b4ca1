/* The schemas and tools that clients send, compiled once and kept in a bounded cache. Threads may
 * share it.
 */
#ifndef TENON_GATEWAY_SCHEMAS_H
#define TENON_GATEWAY_SCHEMAS_H

#include "base/lru.h"
#include "contract/contract.h"
#include "gateway/contracts.h"

typedef struct gw_schema {
    tenon_lru_entry entry;
    tenon_contract *contract;
    size_t weight;
    /* The answers of the served contract that it was sent with and does not admit; or NULL. */
    const char *mismatch;
    const char *mismatched_tool; /* set if those are the calls of this tool */
    bool kept;                   /* else it is too large for the cache */
    atomic_bool quick;           /* the first request with it was planned in little time */
} gw_schema;

typedef struct gw_schemas {
    tenon_lru lru;
    size_t largest_kept; /* in bytes of text */
    atomic_size_t compiled;
} gw_schemas;

void gw_schemas_init(gw_schemas *cache, size_t max_memory);
void gw_schemas_release(gw_schemas *cache);

/** What it gives lasts as long as `holder`. NULL if it is not there. */
gw_schema *gw_schemas_find(gw_schemas *cache, tenon_arena *holder, tenon_str key);

/** Compile `source`, a contract that may name no file, and keep it under `key`. `served` may be
 * NULL. This can take long. */
tenon_status gw_schemas_add(gw_schema **out, gw_schemas *cache, tenon_arena *holder, tenon_str key,
                            const tenon_source *source, const tenon_limits *limits,
                            const gw_served *served, tenon_error *err);

/** A bound on the steps of validation for each byte of a reply; SIZE_MAX if there is no low one. */
size_t gw_schema_weight(const tenon_contract *contract);

#endif
