#include "store/spend.h"

#include <time.h>

#include "base/timestamp.h"
#include "store/table.h"
#include "json/number.h"

enum {
    DAY_MS = 24 * 3600 * 1000,
    SILENT_MS = 60000, /* a writer with calls in flight writes every second */
    USD_DECIMALS = 9,
};

static int64_t day_of_month(int64_t unix_ms)
{
    time_t seconds = (time_t)(unix_ms / 1000);
    struct tm utc;
    return tenon_timestamp_to_utc(&utc, seconds) ? utc.tm_mday : 1;
}

tenon_period tenon_period_at(int64_t now_ms, bool monthly)
{
    int64_t today = now_ms - now_ms % DAY_MS;
    if (!monthly)
        return (tenon_period){today, today + DAY_MS};
    int64_t start = today - (day_of_month(today) - 1) * DAY_MS;
    int64_t in_next = start + (int64_t)31 * DAY_MS;
    return (tenon_period){start, in_next - (day_of_month(in_next) - 1) * DAY_MS};
}

bool tenon_api_key_is_monthly(const tenon_api_key *key)
{
    return tenon_str_is(tenon_str_of(key->per), "month");
}

tenon_status tenon_spend_write(tenon_store *store, const tenon_spend *row, tenon_error *err)
{
    const tenon_sql_value args[] = {
        tenon_sql_integer(row->day),   tenon_sql_text(row->key_id),
        tenon_sql_text(row->writer),   tenon_sql_integer(row->time),
        tenon_sql_integer(row->spent), tenon_sql_integer(row->reserved)};
    tenon_query query = {
        .sql = "INSERT INTO spend (day, key_id, writer, time, spent, reserved) "
               "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (day, key_id, writer) DO UPDATE "
               "SET time = excluded.time, spent = excluded.spent, reserved = excluded.reserved",
        .args = args,
        .arg_count = TENON_COUNT(args),
    };
    return store->driver->query(store, &query, err);
}

typedef struct listing {
    tenon_spend_visitor visit;
    void *data;
} listing;

static tenon_status visit_total(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    (void)err;
    const listing *to = data;
    to->visit(to->data, &(tenon_spend){.key_id = columns[0].text,
                                       .spent = columns[1].integer - columns[2].integer,
                                       .reserved = columns[2].integer});
    return TENON_OK;
}

tenon_status tenon_spend_totals(tenon_store *store, int64_t now_ms, const char *writer,
                                tenon_spend_visitor visit, void *data, tenon_error *err)
{
    const tenon_sql_value args[] = {tenon_sql_integer(tenon_period_at(now_ms, false).start_ms),
                                    tenon_sql_integer(tenon_period_at(now_ms, true).start_ms),
                                    tenon_sql_integer(now_ms - SILENT_MS),
                                    tenon_sql_text(writer ? writer : "")};
    tenon_query query = {
        .sql = "SELECT s.key_id, CAST(sum(s.spent + s.reserved) AS BIGINT), "
               "CAST(sum(CASE WHEN s.time >= ?3 THEN s.reserved ELSE 0 END) AS BIGINT) "
               "FROM spend s JOIN api_keys k ON k.id = s.key_id "
               "WHERE s.day >= ?2 AND (k.per = 'month' OR s.day >= ?1) "
               "AND NOT (s.writer = ?4 AND s.day = ?1) GROUP BY s.key_id",
        .args = args,
        .arg_count = TENON_COUNT(args),
        .on_row = visit_total,
        .data = &(listing){visit, data},
    };
    return store->driver->query(store, &query, err);
}

typedef struct key_totals {
    const tenon_api_keys *keys;
    int64_t *spent; /* of each key */
} key_totals;

static void keep_total(void *data, const tenon_spend *total)
{
    const key_totals *totals = data;
    for (size_t i = 0; i < totals->keys->count; i++) {
        if (strcmp(totals->keys->items[i].id, total->key_id) == 0)
            totals->spent[i] = total->spent;
    }
}

tenon_status tenon_spend_keys_json(tenon_json *out, tenon_arena *arena, tenon_store *store,
                                   const tenon_api_keys *keys, int64_t now_ms, tenon_error *err)
{
    key_totals totals = {keys, tenon_arena_array(arena, keys->count + 1, sizeof *totals.spent)};
    *out = tenon_json_array();
    tenon_status status = totals.spent
                              ? tenon_spend_totals(store, now_ms, NULL, keep_total, &totals, err)
                              : tenon_fail_nomem(err);
    for (size_t i = 0; status == TENON_OK && i < keys->count; i++) {
        const tenon_api_key *key = &keys->items[i];
        tenon_json json = tenon_api_key_json(arena, key);
        double usd = (double)totals.spent[i] / TENON_NANOS_PER_USD;
        int64_t resets = tenon_period_at(now_ms, tenon_api_key_is_monthly(key)).end_ms;
        tenon_json_set(arena, &json, "spent_usd",
                       key->per ? tenon_json_decimal(arena, usd, USD_DECIMALS) : tenon_json_null());
        tenon_json_set(arena, &json, "resets",
                       key->per ? tenon_store_table_time_json(arena, resets) : tenon_json_null());
        tenon_json_append(arena, out, json);
    }
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}
