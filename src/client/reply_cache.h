/* The rules of the cache: which requests count as the same, which results are stored, and how a
 * stored one becomes a result again. */
#ifndef TENON_CLIENT_REPLY_CACHE_H
#define TENON_CLIENT_REPLY_CACHE_H

#include "store/cache.h"
#include "telemetry/summary.h"

/** A hash of all that can change the answer. Of the summary, it reads only what a plan gives. */
tenon_status tenon_reply_cache_key(tenon_digest *out, const tenon_summary *summary,
                                   tenon_error *err);

/** Fill `entry` from `arena`, unless the result is not one to keep. The warnings before
 * `first_warning` are not the call's, and are left out. */
void tenon_reply_cache_make_entry(tenon_cache_entry *entry, tenon_arena *arena,
                                  const tenon_summary *summary, const tenon_digest *key,
                                  size_t first_warning);

/** Give `result` the answer in `entry`, if the request takes it and it passes the schema and the
 * rules again. The callbacks are left to the job. */
bool tenon_reply_cache_use_entry(tenon_result *result, const tenon_cache_entry *entry,
                                 const tenon_chain_setup *setup, int64_t now_unix_ms);

#endif
