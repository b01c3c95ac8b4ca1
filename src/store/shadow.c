#include "store/shadow.h"

#include "store/table.h"

#define TENON_ROW tenon_shadow_row
/* clang-format off */
#define FIELDS_AFTER_ID(X) \
    X(TIME, time) X(TEXT, tenant) X(TEXT, workflow) X(TEXT, schema_version) X(TEXT, model) \
    X(TEXT, status) X(TEXT, failure_type) X(MONEY, cost_usd) X(COUNT, latency_ms) \
    X(TEXT, served_status) X(MONEY, served_cost_usd) X(COUNT, served_latency_ms) \
    X(COUNT, agreed) X(JSON, fields)
/* clang-format on */
#define COLUMNS "id" FIELDS_AFTER_ID(TENON_AS_COLUMN)
#define PLACEHOLDERS "?" FIELDS_AFTER_ID(TENON_AS_PLACEHOLDER)

static const tenon_store_field fields[] = {TENON_AS_FIELD(TEXT, id)
                                               FIELDS_AFTER_ID(TENON_AS_FIELD)};
static const tenon_store_table table = {fields, TENON_COUNT(fields)};

tenon_status tenon_shadow_append(tenon_store *store, const tenon_shadow_row *row, tenon_error *err)
{
    return tenon_store_table_write(
        store, "INSERT INTO shadow (" COLUMNS ") VALUES (" PLACEHOLDERS ") ON CONFLICT DO NOTHING",
        &table, row, err);
}

typedef struct listing {
    tenon_shadow_visitor visit;
    void *data;
} listing;

static tenon_status visit_row(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    const listing *to = data;
    tenon_shadow_row row;
    tenon_store_table_read(&row, NULL, &table, columns);
    return to->visit(to->data, &row, err);
}

tenon_status tenon_shadow_each(tenon_store *store, const tenon_store_filter *filter,
                               tenon_shadow_visitor visit, void *data, tenon_error *err)
{
    tenon_query query = {
        .sql =
            "SELECT " COLUMNS " FROM shadow WHERE" TENON_FILTER_SQL "ORDER BY time DESC LIMIT ?5",
        .on_row = visit_row,
        .data = &(listing){visit, data},
    };
    return tenon_store_table_select(store, &query, filter, tenon_sql_text(NULL), err);
}

tenon_status tenon_shadow_prune(tenon_store *store, const tenon_store_filter *filter,
                                tenon_error *err)
{
    int64_t removed;
    return tenon_store_table_prune(
        &removed, store,
        "DELETE FROM shadow WHERE seq IN (SELECT seq FROM shadow WHERE" TENON_FILTER_SQL
        "LIMIT ?5)",
        filter, tenon_sql_text(NULL), err);
}
