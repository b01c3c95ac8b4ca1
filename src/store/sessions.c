#include "store/sessions.h"

#include "store/table.h"

#define MOST_FOR_A_KEY "200"

tenon_status tenon_session_start(tenon_store *store, const char *hash, const char *key_id,
                                 int64_t now_ms, int64_t expires_ms, tenon_error *err)
{
    const tenon_sql_value old[] = {tenon_sql_text(key_id), tenon_sql_integer(now_ms)};
    const tenon_sql_value row[] = {tenon_sql_text(hash), tenon_sql_text(key_id),
                                   tenon_sql_integer(expires_ms)};
    tenon_query insert = {.sql = "INSERT INTO sessions (hash, key_id, expires) VALUES (?, ?, ?)",
                          .args = row,
                          .arg_count = TENON_COUNT(row)};
    tenon_query prune = {
        .sql = "DELETE FROM sessions WHERE expires <= ?2 OR (key_id = ?1 AND hash NOT IN "
               "(SELECT hash FROM sessions WHERE key_id = ?1 ORDER BY expires DESC "
               "LIMIT " MOST_FOR_A_KEY "))",
        .args = old,
        .arg_count = TENON_COUNT(old)};
    tenon_status status = tenon_store_begin(store, TENON_SURVIVES_KILL, err);
    if (status != TENON_OK)
        return status;
    status = store->driver->query(store, &insert, err);
    if (status == TENON_OK)
        status = store->driver->query(store, &prune, err);
    return tenon_store_end(store, status, err);
}

static tenon_status note_found(void *found, const tenon_sql_value *columns, tenon_error *err)
{
    (void)columns;
    (void)err;
    *(bool *)found = true;
    return TENON_OK;
}

tenon_status tenon_session_is_live(bool *out, tenon_store *store, const char *hash, int64_t now_ms,
                                   tenon_error *err)
{
    const tenon_sql_value args[] = {tenon_sql_text(hash), tenon_sql_integer(now_ms)};
    tenon_query query = {.sql = "SELECT expires FROM sessions WHERE hash = ? AND expires > ?",
                         .args = args,
                         .arg_count = TENON_COUNT(args),
                         .on_row = note_found,
                         .data = out};
    *out = false;
    return store->driver->query(store, &query, err);
}

tenon_status tenon_session_end(tenon_store *store, const char *hash, tenon_error *err)
{
    const tenon_sql_value arg = tenon_sql_text(hash);
    tenon_query query = {
        .sql = "DELETE FROM sessions WHERE hash = ?", .args = &arg, .arg_count = 1};
    tenon_status status = tenon_store_begin(store, TENON_SURVIVES_POWER_LOSS, err);
    return status == TENON_OK
               ? tenon_store_end(store, store->driver->query(store, &query, err), err)
               : status;
}
