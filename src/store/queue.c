#include "store/queue.h"

#include "store/table.h"

#define TENON_ROW tenon_case_row
/* clang-format off */
#define SUMMARY_AFTER_ID(X) \
    X(TIME, time) X(TEXT, tenant) X(TEXT, workflow) X(TEXT, schema_version) X(TEXT, model) \
    X(TEXT, status) X(TEXT, failure_type) X(TEXT, state) X(TIME, decided) X(TEXT, note)
#define BODY(X) \
    X(TEXT, contract_key) X(JSON, resolution) X(JSON, details)
/* clang-format on */
#define SUMMARY_COLUMNS "id" SUMMARY_AFTER_ID(TENON_AS_COLUMN)
#define COLUMNS SUMMARY_COLUMNS BODY(TENON_AS_COLUMN)
#define PLACEHOLDERS "?" SUMMARY_AFTER_ID(TENON_AS_PLACEHOLDER) BODY(TENON_AS_PLACEHOLDER)
#define SUMMARY_FIELDS TENON_AS_FIELD(TEXT, id) SUMMARY_AFTER_ID(TENON_AS_FIELD)

static const tenon_store_field summary_fields[] = {SUMMARY_FIELDS};
static const tenon_store_field fields[] = {SUMMARY_FIELDS BODY(TENON_AS_FIELD)
                                               TENON_AS_FIELD(JSON, snapshot)};
static const tenon_store_table summary = {summary_fields, TENON_COUNT(summary_fields)};
static const tenon_store_table whole = {fields, TENON_COUNT(fields)};

tenon_status tenon_queue_add(tenon_store *store, const tenon_case_row *added, tenon_error *err)
{
    const tenon_sql_value args[] = {tenon_sql_text(added->contract_key),
                                    tenon_sql_text(added->snapshot)};
    tenon_query query = {
        .sql = "INSERT INTO contracts (key, snapshot) VALUES (?, ?) ON CONFLICT DO NOTHING",
        .args = args,
        .arg_count = TENON_COUNT(args),
    };
    tenon_status status = store->driver->query(store, &query, err);
    if (status != TENON_OK)
        return status;
    return tenon_store_table_write(
        store,
        "INSERT INTO queue (" COLUMNS ") VALUES (" PLACEHOLDERS ") ON CONFLICT (id) DO UPDATE SET "
        "tenant = excluded.tenant, model = excluded.model, status = excluded.status, "
        "failure_type = excluded.failure_type, contract_key = excluded.contract_key, "
        "details = excluded.details, state = excluded.state, decided = NULL, note = NULL "
        "WHERE queue.state = '" TENON_CASE_OPEN "' OR queue.note LIKE '" TENON_CASE_BATCH_NOTE "%'",
        &whole, added, err);
}

typedef struct id_matches {
    tenon_arena *arena;
    const char *ids[2];
    size_t count;
} id_matches;

static tenon_status take_id(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    id_matches *found = data;
    if (found->count < TENON_COUNT(found->ids))
        found->ids[found->count++] =
            tenon_arena_copy(found->arena, tenon_str_of(columns[0].text)).ptr;
    return tenon_arena_check(found->arena, err);
}

static tenon_status fail_no_case(const tenon_store *store, const char *id, tenon_error *err)
{
    return tenon_fail(err, TENON_ERR_USAGE, "there is no case %s in the store %s", id, store->name);
}

tenon_status tenon_queue_expand_id(const char **out, tenon_arena *arena, tenon_store *store,
                                   const char *tenant, const char *prefix, tenon_error *err)
{
    /* Ids are hexadecimal, so all that start with the prefix sort before it with a "g" added. */
    const tenon_sql_value args[] = {tenon_sql_text(prefix),
                                    tenon_sql_text(tenon_arena_printf(arena, "%sg", prefix)),
                                    tenon_sql_text(tenant)};
    id_matches found = {.arena = arena};
    tenon_query query = {
        .sql = "SELECT id FROM queue WHERE id >= ?1 AND id < ?2 AND (?3 IS NULL OR tenant = ?3) "
               "ORDER BY id LIMIT 2",
        .args = args,
        .arg_count = TENON_COUNT(args),
        .on_row = take_id,
        .data = &found,
    };
    tenon_status status = tenon_arena_check(arena, err);
    if (status == TENON_OK && *prefix)
        status = store->driver->query(store, &query, err);
    *out = found.ids[0];
    if (status == TENON_OK && found.count > 1)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "several cases start with %s, such as %s and %s; give more digits",
                          prefix, found.ids[0], found.ids[1]);
    return status == TENON_OK && found.count == 0 ? fail_no_case(store, prefix, err) : status;
}

tenon_status tenon_queue_find(tenon_case_row *out, tenon_arena *arena, tenon_store *store,
                              const char *tenant, const char *id, tenon_error *err)
{
    const tenon_sql_value args[] = {tenon_sql_text(id), tenon_sql_text(tenant)};
    tenon_query query = {
        .sql = "SELECT " COLUMNS ", snapshot FROM queue LEFT JOIN contracts ON key = contract_key "
               "WHERE id = ?1 AND (?2 IS NULL OR tenant = ?2)",
        .args = args,
        .arg_count = TENON_COUNT(args),
    };
    *out = (tenon_case_row){0};
    tenon_status status = tenon_store_table_find(out, arena, store, &query, &whole, err);
    return status == TENON_OK && !out->id ? fail_no_case(store, id, err) : status;
}

typedef struct listing {
    tenon_case_visitor visit;
    void *data;
} listing;

static tenon_status visit_case(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    const listing *to = data;
    tenon_case_row listed = {0};
    tenon_store_table_read(&listed, NULL, &summary, columns);
    return to->visit(to->data, &listed, err);
}

tenon_status tenon_queue_each(tenon_store *store, const tenon_store_filter *filter,
                              const char *state, tenon_case_visitor visit, void *data,
                              tenon_error *err)
{
    tenon_query query = {
        .sql = state ? "SELECT " SUMMARY_COLUMNS " FROM queue WHERE state = ?6 AND" TENON_FILTER_SQL
                       "ORDER BY time, seq LIMIT ?5"
                     : "SELECT " SUMMARY_COLUMNS " FROM queue WHERE" TENON_FILTER_SQL
                       "ORDER BY time, seq LIMIT ?5",
        .on_row = visit_case,
        .data = &(listing){visit, data},
    };
    return tenon_store_table_select(store, &query, filter, tenon_sql_text(state), err);
}

tenon_status tenon_queue_decide(tenon_store *store, const tenon_case_row *decision,
                                tenon_error *err)
{
    const tenon_sql_value args[] = {
        tenon_sql_text(decision->state), tenon_sql_integer(decision->decided),
        tenon_sql_text(decision->note),  tenon_sql_text(decision->resolution),
        tenon_sql_text(decision->id),
    };
    tenon_query query = {
        .sql = "UPDATE queue SET state = ?, decided = ?, note = ?, resolution = ? "
               "WHERE id = ? AND state = '" TENON_CASE_OPEN "'",
        .args = args,
        .arg_count = TENON_COUNT(args),
    };
    tenon_status status = store->driver->query(store, &query, err);
    if (status == TENON_OK && query.changed == 0)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "case %s has already been decided: see `tenon queue show %s`",
                          decision->id, decision->id);
    return status;
}

static tenon_status prune_contracts(tenon_store *store, tenon_error *err)
{
    const tenon_store_driver *driver = store->driver;
    tenon_query unused = {
        .sql = "DELETE FROM contracts WHERE key NOT IN (SELECT contract_key FROM queue)"};
    tenon_status status = tenon_store_begin(store, TENON_SURVIVES_KILL, err);
    if (status != TENON_OK)
        return status;
    /* A case that is not yet committed may refer to a contract that looks unused. */
    if (driver->lock_contracts)
        status = driver->query(store, &(tenon_query){.sql = driver->lock_contracts}, err);
    if (status == TENON_OK)
        status = driver->query(store, &unused, err);
    return tenon_store_end(store, status, err);
}

tenon_status tenon_queue_prune(int64_t *removed, tenon_store *store,
                               const tenon_store_filter *filter, tenon_error *err)
{
    tenon_status status = tenon_store_table_prune(
        removed, store,
        "DELETE FROM queue WHERE seq IN (SELECT seq FROM queue WHERE" TENON_FILTER_SQL
        "AND state <> ?6 LIMIT ?5)",
        filter, tenon_sql_text(TENON_CASE_OPEN), err);
    return status == TENON_OK ? prune_contracts(store, err) : status;
}

bool tenon_case_is_audit(const tenon_case_row *row)
{
    return tenon_str_is(tenon_str_of(row->failure_type), TENON_CASE_AUDIT);
}

tenon_json tenon_case_summary_json(tenon_arena *arena, const tenon_case_row *listed)
{
    tenon_json json = tenon_store_table_json(arena, &summary, listed);
    tenon_json_set(arena, &json, "audit", tenon_json_boolean(tenon_case_is_audit(listed)));
    return json;
}

bool tenon_case_is_state(const char *name)
{
    return strcmp(name, TENON_CASE_OPEN) == 0 || strcmp(name, TENON_CASE_RESOLVED) == 0 ||
           strcmp(name, TENON_CASE_REJECTED) == 0;
}

typedef struct json_listing {
    tenon_arena *arena;
    tenon_json *cases;
} json_listing;

static tenon_status append_case(void *data, const tenon_case_row *listed, tenon_error *err)
{
    const json_listing *found = data;
    tenon_json json = tenon_case_summary_json(found->arena, listed);
    tenon_json_append(found->arena, found->cases, tenon_json_copy(found->arena, &json));
    return tenon_arena_check(found->arena, err);
}

tenon_status tenon_queue_list(tenon_json *out, tenon_arena *arena, tenon_store *store,
                              const tenon_store_filter *filter, const char *state, tenon_error *err)
{
    return tenon_queue_each(store, filter, state, append_case, &(json_listing){arena, out}, err);
}
