#include "store/queue.h"

#include "store/table.h"
#include "json/builder.h"

#define TENON_ROW tenon_case_row
/* clang-format off */
#define SUMMARY_AFTER_ID(X) \
    X(TIME, time) X(TEXT, tenant) X(TEXT, workflow) X(TEXT, schema_version) X(TEXT, model) \
    X(TEXT, status) X(TEXT, failure_type) X(TEXT, state) X(TIME, decided) X(TEXT, note) \
    X(TEXT, decided_by)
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
        "details = excluded.details, state = excluded.state, decided = NULL, note = NULL, "
        "decided_by = NULL "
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
        found->ids[found->count++] = tenon_arena_strdup(found->arena, columns[0].text);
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

/* There is a statement for one state and for any, so that the first can use its index. */
#define LISTING_SQL(STATE, AFTER, ORDER)                                                           \
    "SELECT " SUMMARY_COLUMNS " FROM queue WHERE " STATE TENON_FILTER_SQL                          \
    "AND (?7 IS NULL OR failure_type = ?7) AND (?8 IS NULL OR failure_type = ?8) "                 \
    "AND (?9 IS NULL OR failure_type IS NULL OR failure_type <> ?9) "                              \
    "AND (?10 IS NULL OR (time, seq) " AFTER " (SELECT time, seq FROM queue WHERE id = ?10)) "     \
    "ORDER BY time " ORDER ", seq " ORDER " LIMIT ?5"

tenon_status tenon_queue_each(tenon_store *store, const tenon_store_filter *filter,
                              const tenon_case_choice *choice, tenon_case_visitor visit, void *data,
                              tenon_error *err)
{
    static const char *const statements[2][2] = {
        {LISTING_SQL("", ">", "ASC"), LISTING_SQL("", "<", "DESC")},
        {LISTING_SQL("state = ?6 AND", ">", "ASC"), LISTING_SQL("state = ?6 AND", "<", "DESC")},
    };
    const tenon_sql_value args[] = {
        tenon_sql_text(filter->tenant),
        tenon_sql_text(filter->workflow),
        tenon_sql_integer(filter->since_ms),
        tenon_sql_integer(filter->before_ms ? filter->before_ms : INT64_MAX),
        tenon_sql_integer(filter->limit ? filter->limit : INT64_MAX),
        tenon_sql_text(choice->state),
        tenon_sql_text(choice->failure_type),
        tenon_sql_text(choice->audits == TENON_ONLY_AUDITS ? TENON_CASE_AUDIT : NULL),
        tenon_sql_text(choice->audits == TENON_NO_AUDITS ? TENON_CASE_AUDIT : NULL),
        tenon_sql_text(choice->after),
    };
    tenon_query query = {
        .sql = statements[choice->state != NULL][choice->newest_first],
        .args = args,
        .arg_count = TENON_COUNT(args),
        .on_row = visit_case,
        .data = &(listing){visit, data},
    };
    return store->driver->query(store, &query, err);
}

typedef struct counting {
    tenon_case_counter visit;
    void *data;
} counting;

static tenon_status visit_kind(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    static const tenon_store_field kind_fields[] = {TENON_AS_FIELD(TEXT, workflow) TENON_AS_FIELD(
        TEXT, schema_version) TENON_AS_FIELD(TEXT, state) TENON_AS_FIELD(TEXT, failure_type)};
    const tenon_store_table table = {kind_fields, TENON_COUNT(kind_fields)};
    const counting *to = data;
    tenon_case_row kind = {0};
    tenon_store_table_read(&kind, NULL, &table, columns);
    return to->visit(to->data, &kind, columns[table.count].integer, err);
}

tenon_status tenon_queue_count(tenon_store *store, const tenon_store_filter *filter,
                               tenon_case_counter visit, void *data, tenon_error *err)
{
    tenon_query query = {
        .sql = "SELECT workflow, schema_version, state, failure_type, count(*) FROM queue "
               "WHERE" TENON_FILTER_SQL "GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4",
        .on_row = visit_kind,
        .data = &(counting){visit, data},
    };
    return tenon_store_table_select(store, &query, filter, tenon_sql_text(NULL), err);
}

typedef struct preview {
    tenon_arena *arena;
    tenon_str text;
} preview;

/* The column is the start of the details, so the input's string may end anywhere. */
static tenon_status take_preview(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    const char *key = "\"input\":\"\",\"input_with_pdfs\":\"";
    preview *found = data;
    if (!strstr(columns[0].text, key))
        key = "\"input\":\"";
    const char *start = strstr(columns[0].text, key);
    if (!start)
        return TENON_OK;
    start += strlen(key);
    size_t len = strlen(start);
    size_t end = 0;
    while (end < len && start[end] != '"') {
        size_t width = start[end] != '\\' ? 1 : start[end + 1] == 'u' ? strlen("\\u0000") : 2;
        if (end + width > len)
            break;
        end += width;
    }
    const char *quoted = tenon_arena_printf(found->arena, "\"%.*s\"", (int)end, start);
    const tenon_json input = tenon_json_parse_or_null(found->arena, tenon_str_of(quoted));
    found->text = tenon_json_text(&input);
    return tenon_arena_check(found->arena, err);
}

tenon_status tenon_queue_preview(tenon_str *out, tenon_arena *arena, tenon_store *store,
                                 const char *id, tenon_error *err)
{
    const tenon_sql_value args[] = {tenon_sql_text(id)};
    preview found = {arena, TENON_STR("")};
    tenon_query query = {
        .sql = "SELECT substr(details, 1, 260) FROM queue WHERE id = ?",
        .args = args,
        .arg_count = TENON_COUNT(args),
        .on_row = take_preview,
        .data = &found,
    };
    tenon_status status = store->driver->query(store, &query, err);
    *out = found.text;
    return status;
}

tenon_status tenon_queue_decide(tenon_store *store, const tenon_case_row *decision,
                                tenon_error *err)
{
    const tenon_sql_value args[] = {
        tenon_sql_text(decision->state),      tenon_sql_integer(decision->decided),
        tenon_sql_text(decision->note),       tenon_sql_text(decision->resolution),
        tenon_sql_text(decision->decided_by), tenon_sql_text(decision->id),
    };
    tenon_query query = {
        .sql = "UPDATE queue SET state = ?, decided = ?, note = ?, resolution = ?, decided_by = ? "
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
    return tenon_queue_each(store, filter, &(tenon_case_choice){.state = state}, append_case,
                            &(json_listing){arena, out}, err);
}
