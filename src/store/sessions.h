/* The console's sessions. Only a hash of each cookie is stored. */
#ifndef TENON_STORE_SESSIONS_H
#define TENON_STORE_SESSIONS_H

#include "store/store.h"

/** Outside any transaction. It also removes the sessions that have expired, and the oldest of a key
 * that has too many. */
tenon_status tenon_session_start(tenon_store *store, const char *hash, const char *key_id,
                                 int64_t now_ms, int64_t expires_ms, tenon_error *err);

tenon_status tenon_session_is_live(bool *out, tenon_store *store, const char *hash, int64_t now_ms,
                                   tenon_error *err);

/** Outside any transaction. */
tenon_status tenon_session_end(tenon_store *store, const char *hash, tenon_error *err);

#endif
