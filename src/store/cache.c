#include "store/cache.h"

#include "store/table.h"

#define TENON_ROW tenon_cache_entry
/* clang-format off */
#define FIELDS_AFTER_KEY(X) \
    X(TIME, time) X(TIME, expires) X(TEXT, tenant) X(TEXT, workflow) X(TEXT, format) \
    X(COUNT, bytes) X(JSON, reply)
/* clang-format on */
#define COLUMNS "key" FIELDS_AFTER_KEY(TENON_AS_COLUMN)
#define PLACEHOLDERS "?" FIELDS_AFTER_KEY(TENON_AS_PLACEHOLDER)

static const tenon_store_field fields[] = {TENON_AS_FIELD(TEXT, key)
                                               FIELDS_AFTER_KEY(TENON_AS_FIELD)};
static const tenon_store_table table = {fields, TENON_COUNT(fields)};

tenon_status tenon_cache_put(tenon_store *store, const tenon_cache_entry *entry, tenon_error *err)
{
    tenon_cache_entry sized = *entry;
    sized.bytes = (int64_t)strlen(entry->reply);
    return tenon_store_table_write(store,
                                   "INSERT INTO cache (" COLUMNS ") VALUES (" PLACEHOLDERS ") "
                                   "ON CONFLICT (tenant, key) DO UPDATE SET time = excluded.time, "
                                   "expires = excluded.expires, format = excluded.format, "
                                   "bytes = excluded.bytes, reply = excluded.reply",
                                   &table, &sized, err);
}

tenon_status tenon_cache_get(tenon_cache_entry *entry, tenon_arena *arena, tenon_store *store,
                             int64_t now_ms, tenon_error *err)
{
    const tenon_sql_value args[] = {tenon_sql_text(entry->tenant), tenon_sql_text(entry->key),
                                    tenon_sql_integer(now_ms)};
    tenon_query query = {
        .sql = "SELECT " COLUMNS " FROM cache WHERE tenant = ? AND key = ? AND expires > ?",
        .args = args,
        .arg_count = TENON_COUNT(args),
    };
    entry->reply = NULL;
    return tenon_store_table_find(entry, arena, store, &query, &table, err);
}

tenon_status tenon_cache_prune(int64_t *removed, tenon_store *store,
                               const tenon_store_filter *filter, int64_t now_ms, tenon_error *err)
{
    return tenon_store_table_prune(
        removed, store,
        "DELETE FROM cache WHERE seq IN (SELECT seq FROM cache WHERE" TENON_FILTER_SQL
        "AND expires <= ?6 LIMIT ?5)",
        filter, tenon_sql_integer(now_ms), err);
}

typedef struct stats_target {
    tenon_arena *arena;
    tenon_json *workflows;
} stats_target;

static tenon_status add_workflow(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    static const char *const counts[] = {"entries", "expired", "degraded", "bytes"};
    const stats_target *to = data;
    tenon_json row = tenon_json_object();
    tenon_json_set(to->arena, &row, "workflow",
                   tenon_json_string(to->arena, tenon_str_of(columns[0].text)));
    for (size_t i = 0; i < TENON_COUNT(counts); i++)
        tenon_json_set(to->arena, &row, counts[i],
                       tenon_json_integer(to->arena, columns[i + 1].integer));
    tenon_json_append(to->arena, to->workflows, row);
    return tenon_arena_check(to->arena, err);
}

tenon_status tenon_cache_stats(tenon_json *out, tenon_arena *arena, tenon_store *store,
                               const tenon_store_filter *filter, int64_t now_ms, tenon_error *err)
{
    tenon_query query = {
        .sql = "SELECT workflow, count(*), count(*) FILTER (WHERE expires <= ?6), "
               "count(*) FILTER (WHERE format <> 'json'), CAST(sum(bytes) AS BIGINT) "
               "FROM cache WHERE" TENON_FILTER_SQL "GROUP BY workflow ORDER BY workflow",
        .on_row = add_workflow,
        .data = &(stats_target){arena, out},
    };
    *out = tenon_json_array();
    return tenon_store_table_select(store, &query, filter, tenon_sql_integer(now_ms), err);
}
