#include "store/log.h"

#include "store/drift.h"
#include "store/shadow.h"
#include "store/table.h"

#define TENON_ROW tenon_log_row
/* clang-format off */
#define FIELDS_AFTER_ID(X) \
    X(TIME, time) X(TEXT, tenant) X(TEXT, origin) X(TEXT, workflow) X(TEXT, schema_version) \
    X(TEXT, provider) X(TEXT, model) X(TEXT, response_model) X(TEXT, mode) X(TEXT, status) \
    X(TEXT, failure_type) X(FLAG, first_pass_valid) X(COUNT, repair_count) \
    X(TEXT, repair_result) X(TEXT, finish_reason) X(FLAG, refusal) X(FLAG, degraded) \
    X(FLAG, cached) X(TEXT, review_id) X(COUNT, input_tokens) X(COUNT, cached_input_tokens) \
    X(COUNT, output_tokens) X(MONEY, cost_usd) X(COUNT, latency_ms) X(TEXT, adapter_version) \
    X(TEXT, compiler_version) X(TEXT, contract_sha256) X(TEXT, request_sha256) X(TEXT, trace_id) \
    X(TEXT, user) X(JSON, attempts) X(MONEY, review_cost_usd)
/* clang-format on */
#define COLUMNS "id" FIELDS_AFTER_ID(TENON_AS_COLUMN)
#define PLACEHOLDERS "?" FIELDS_AFTER_ID(TENON_AS_PLACEHOLDER)

static const tenon_store_field fields[] = {TENON_AS_FIELD(TEXT, id)
                                               FIELDS_AFTER_ID(TENON_AS_FIELD)};
static const tenon_store_table table = {fields, TENON_COUNT(fields)};
_Static_assert(TENON_COUNT(fields) <= TENON_SQL_MAX_COLUMNS, "too many columns");

tenon_status tenon_log_append(tenon_store *store, const tenon_log_row *row, tenon_error *err)
{
    return tenon_store_table_write(
        store, "INSERT INTO log (" COLUMNS ") VALUES (" PLACEHOLDERS ") ON CONFLICT DO NOTHING",
        &table, row, err);
}

typedef struct listing {
    tenon_log_visitor visit;
    void *data;
} listing;

static tenon_status visit_row(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    const listing *to = data;
    tenon_log_row row;
    tenon_store_table_read(&row, NULL, &table, columns);
    return to->visit(to->data, &row, err);
}

tenon_status tenon_log_each(tenon_store *store, const tenon_store_filter *filter,
                            tenon_log_visitor visit, void *data, tenon_error *err)
{
    tenon_query query = {
        .sql = "SELECT " COLUMNS " FROM log WHERE" TENON_FILTER_SQL
               "ORDER BY time DESC, seq DESC LIMIT ?5",
        .on_row = visit_row,
        .data = &(listing){visit, data},
    };
    return tenon_store_table_select(store, &query, filter, tenon_sql_text(NULL), err);
}

tenon_status tenon_log_at(tenon_store *store, int64_t seq, tenon_log_visitor visit, void *data,
                          tenon_error *err)
{
    tenon_query query = {
        .sql = "SELECT " COLUMNS " FROM log WHERE seq = ?6",
        .on_row = visit_row,
        .data = &(listing){visit, data},
    };
    return tenon_store_table_select(store, &query, &(tenon_store_filter){0}, tenon_sql_integer(seq),
                                    err);
}

tenon_status tenon_log_find(tenon_store *store, const tenon_store_filter *filter, const char *id,
                            tenon_log_visitor visit, void *data, tenon_error *err)
{
    tenon_query query = {
        .sql = "SELECT " COLUMNS " FROM log WHERE" TENON_FILTER_SQL
               "AND id = ?6 ORDER BY time DESC LIMIT 1",
        .on_row = visit_row,
        .data = &(listing){visit, data},
    };
    return tenon_store_table_select(store, &query, filter, tenon_sql_text(id), err);
}

tenon_status tenon_log_prune(int64_t *removed, tenon_store *store, const tenon_store_filter *filter,
                             tenon_error *err)
{
    tenon_status status = tenon_store_table_prune(
        removed, store,
        "DELETE FROM log WHERE seq IN (SELECT seq FROM log WHERE" TENON_FILTER_SQL "LIMIT ?5)",
        filter, tenon_sql_text(NULL), err);
    if (status == TENON_OK)
        status = tenon_shadow_prune(store, filter, err);
    return status == TENON_OK ? tenon_drift_prune(store, filter, err) : status;
}

tenon_json tenon_log_row_json(tenon_arena *arena, const tenon_log_row *row)
{
    return tenon_store_table_json(arena, &table, row);
}
