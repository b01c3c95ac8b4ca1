#include "store/drift.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "contract/contract.h"
#include "net/clock.h"
#include "store/api_keys.h"
#include "store/drift_window.h"
#include "store/table.h"

enum {
    ACTIVE_MS = 24 * 3600 * 1000, /* a tenant with traffic this recent is part of the deployment */
    TOGETHER_MS = 3600 * 1000,    /* two tenants' drops this close together are the model's */
    ANSWER_BYTES = 5,             /* in `recent`: + or -, and the tenant's hash in hexadecimal */
};

/* Its arguments are the first three of each query that uses it. */
#define OF_RECORD " workflow = ?1 AND model = ?2 AND tested = ?3 "

static int64_t integer_of(const tenon_sql_value *column)
{
    return column->type == TENON_SQL_INTEGER ? column->integer : 0;
}

static const char *text_of(tenon_arena *arena, const tenon_sql_value *column)
{
    return column->type == TENON_SQL_TEXT ? tenon_arena_strdup(arena, column->text) : NULL;
}

static tenon_status take_integer(void *out, const tenon_sql_value *columns, tenon_error *err)
{
    (void)err;
    *(int64_t *)out = integer_of(columns);
    return TENON_OK;
}

/* `columns` are since, valid, answers and passed_over. */
static tenon_drift_flag flag_of(const tenon_sql_value *columns)
{
    return (tenon_drift_flag){.since = integer_of(&columns[0]),
                              .evidence = {integer_of(&columns[1]), integer_of(&columns[2])},
                              .turns = integer_of(&columns[3])};
}

typedef struct flag_listing {
    tenon_matrix *records;
    tenon_arena *arena;
} flag_listing;

static void add_flag(tenon_drift *drift, tenon_arena *arena, const tenon_sql_value *columns)
{
    bool pooled = integer_of(&columns[4]);
    tenon_drift_flag *flag = pooled ? &drift->pool : TENON_PUSH(arena, &drift->tenants);
    if (!flag)
        return;
    *flag = flag_of(columns);
    if (pooled)
        drift->answering_as = text_of(arena, &columns[6]);
    else
        flag->tenant = text_of(arena, &columns[5]);
}

static tenon_status take_flag(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    const flag_listing *to = data;
    for (size_t i = 0; i < to->records->count; i++) {
        tenon_matrix_record *record = &to->records->items[i];
        if (record->time != integer_of(&columns[9]) ||
            strcmp(record->workflow, columns[7].text) != 0 ||
            strcmp(record->model, columns[8].text) != 0)
            continue;
        if (!record->drift)
            record->drift = tenon_arena_zalloc(to->arena, sizeof *record->drift);
        if (record->drift)
            add_flag(record->drift, to->arena, columns);
    }
    return tenon_arena_check(to->arena, err);
}

/* The column is the patterns of a tenant's key, or null for a tenant with recent traffic. */
static tenon_status take_other_tenant(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    const tenon_matrix_record *record = data;
    bool *found = &record->drift->has_other_tenants;
    *found |= columns->type != TENON_SQL_TEXT;
    if (*found)
        return TENON_OK;
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_json patterns;
    tenon_status status = tenon_store_read_json(&patterns, &scratch, columns->text, err);
    *found = status == TENON_OK &&
             tenon_api_key_patterns_allow(&patterns, record->workflow, record->schema_version);
    tenon_arena_release(&scratch);
    return status;
}

static tenon_status find_other_tenants(tenon_matrix_record *record, tenon_store *store,
                                       tenon_error *err)
{
    int64_t now_ms = tenon_clock_unix_ms();
    const tenon_sql_value args[] = {tenon_sql_text(record->workflow), tenon_sql_text(record->model),
                                    tenon_sql_integer(record->time),
                                    tenon_sql_integer(now_ms - ACTIVE_MS),
                                    tenon_sql_integer(now_ms)};
    tenon_query query = {
        .sql = "SELECT DISTINCT contracts FROM (SELECT tenant, NULL AS contracts FROM drift WHERE "
               "workflow = ?1 AND pooled = 0 AND time > ?4 UNION ALL SELECT tenant, contracts "
               "FROM api_keys WHERE revoked IS NULL AND coalesce(reviewer, 0) = 0 AND "
               "(expires IS NULL OR expires > ?5)) AS known WHERE tenant NOT IN "
               "(SELECT tenant FROM drift WHERE" OF_RECORD "AND pooled = 0 AND since IS NOT NULL)",
        .args = args,
        .arg_count = TENON_COUNT(args),
        .on_row = take_other_tenant,
        .data = record,
    };
    return store->driver->query(store, &query, err);
}

tenon_status tenon_drift_read(tenon_matrix *records, tenon_arena *arena, tenon_store *store,
                              const char *workflow, tenon_error *err)
{
    const tenon_sql_value args[] = {tenon_sql_text(
        workflow ? tenon_arena_copy(arena, tenon_workflow_name(workflow)).ptr : NULL)};
    tenon_query query = {
        .sql = "SELECT since, valid, answers, passed_over, pooled, tenant, answering_as, workflow, "
               "model, tested FROM drift WHERE (since IS NOT NULL OR answering_as IS NOT NULL) AND "
               "(?1 IS NULL OR" TENON_WORKFLOW_SQL("?1") ")",
        .args = args,
        .arg_count = TENON_COUNT(args),
        .on_row = take_flag,
        .data = &(flag_listing){records, arena},
    };
    tenon_status status = records->count > 0 ? store->driver->query(store, &query, err) : TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < records->count; i++) {
        if (records->items[i].drift && records->items[i].drift->tenants.count > 0)
            status = find_other_tenants(&records->items[i], store, err);
    }
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}

const tenon_drift_flag *tenon_drift_of(const tenon_matrix_record *record,
                                       const tenon_policy *policy, const char *tenant)
{
    const tenon_drift *drift = record->drift;
    if (!drift)
        return NULL;
    for (size_t i = 0; i < drift->tenants.count; i++) {
        if (tenant ? strcmp(drift->tenants.items[i].tenant, tenant) == 0
                   : !drift->has_other_tenants)
            return &drift->tenants.items[i];
    }
    bool renamed = drift->answering_as && policy->on_model_change == TENON_ON_MODEL_CHANGE_DEMOTE;
    return drift->pool.since || renamed ? &drift->pool : NULL;
}

const char *tenon_drift_reason(tenon_arena *arena, const tenon_matrix_record *record,
                               const tenon_drift_flag *flag)
{
    if (!flag->since)
        return tenon_arena_printf(arena, "now answers as %s", record->drift->answering_as);
    return tenon_arena_printf(arena, "%lld of %lld live answers were valid",
                              (long long)flag->evidence.valid, (long long)flag->evidence.total);
}

/* One row, while it is being updated. */
typedef struct drift_row {
    tenon_drift_flag flag;
    tenon_drift_window window;
    const char *answering_as;
    uint64_t hash;
    struct drift_row *next;
} drift_row;

typedef struct drift_writer {
    tenon_arena arena;
    tenon_store *store;
    const tenon_drift_update *update;
    int64_t now_ms;
    drift_row *reading;
    drift_row *pool;
    drift_row *tenants;
    tenon_rate dropped; /* the evidence of a tenant that has begun to drift, if any */
    bool changed;
} drift_writer;

static tenon_status take_row(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    drift_writer *writer = data;
    drift_row *row = writer->reading;
    tenon_drift_window *window = &row->window;
    row->flag = flag_of(columns);
    row->answering_as = text_of(&writer->arena, &columns[4]);
    tenon_drift_window_set(window, row->flag.since != 0, row->flag.evidence);
    tenon_str text = tenon_str_of(columns[5].type == TENON_SQL_TEXT ? columns[5].text : "");
    for (; text.len >= ANSWER_BYTES && window->count < TENON_DRIFT_WINDOW;
         text = tenon_str_skip(text, ANSWER_BYTES)) {
        char digits[ANSWER_BYTES] = {0};
        memcpy(digits, text.ptr + 1, ANSWER_BYTES - 1);
        window->answers[window->count++] =
            (tenon_drift_answer){(uint16_t)strtoul(digits, NULL, 16), text.ptr[0] == '+'};
    }
    return tenon_arena_check(&writer->arena, err);
}

static const char *recent_text(tenon_arena *arena, const tenon_drift_window *window)
{
    char *text = tenon_arena_zalloc(arena, window->count * ANSWER_BYTES + 1);
    for (size_t i = 0; text && i < window->count; i++)
        snprintf(text + i * ANSWER_BYTES, ANSWER_BYTES + 1, "%c%04x",
                 window->answers[i].valid ? '+' : '-', window->answers[i].tenant);
    return text;
}

#define ROW_KEY "workflow, model, tested, pooled, tenant"
#define INSERT_ROW                                                                                 \
    "INSERT INTO drift (" ROW_KEY ", time, since, valid, answers, passed_over, answering_as, "     \
    "recent) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (" ROW_KEY ") DO UPDATE "     \
    "SET time = excluded.time"

/* Run `sql` with all of the row as its arguments. */
static tenon_status query_row(drift_writer *writer, drift_row *row, const char *sql,
                              tenon_error *err)
{
    const tenon_drift_update *update = writer->update;
    const tenon_sql_value args[] = {
        tenon_sql_text(update->workflow),
        tenon_sql_text(update->model),
        tenon_sql_integer(update->tested),
        tenon_sql_integer(row->window.pooled),
        tenon_sql_text(row->flag.tenant ? row->flag.tenant : ""),
        tenon_sql_integer(writer->now_ms),
        row->flag.since ? tenon_sql_integer(row->flag.since) : tenon_sql_text(NULL),
        tenon_sql_integer(row->window.evidence.valid),
        tenon_sql_integer(row->window.evidence.total),
        tenon_sql_integer(row->flag.turns),
        tenon_sql_text(row->answering_as),
        tenon_sql_text(recent_text(&writer->arena, &row->window)),
    };
    tenon_query query = {.sql = sql,
                         .args = args,
                         .arg_count = TENON_COUNT(args),
                         .on_row = take_row,
                         .data = writer};
    writer->reading = row;
    tenon_status status = tenon_arena_check(&writer->arena, err);
    return status == TENON_OK ? writer->store->driver->query(writer->store, &query, err) : status;
}

/* `tenant` is NULL for the pool, whose row is locked first. That keeps other writers from all of
 * the record's rows. */
static tenon_status load_row(drift_row **out, drift_writer *writer, const char *tenant,
                             tenon_error *err)
{
    drift_row *row = *out = tenon_arena_zalloc(&writer->arena, sizeof *row);
    if (!row)
        return tenon_fail_nomem(err);
    row->flag.tenant = tenant;
    row->window.pooled = !tenant;
    tenon_status status = tenant ? TENON_OK : query_row(writer, row, INSERT_ROW, err);
    if (status == TENON_OK)
        status = query_row(writer, row,
                           "SELECT since, valid, answers, passed_over, answering_as, recent "
                           "FROM drift WHERE" OF_RECORD "AND pooled = ?4 AND tenant = ?5",
                           err);
    row->flag.tenant = tenant;
    return status;
}

static tenon_status save_row(drift_writer *writer, drift_row *row, tenon_error *err)
{
    return query_row(writer, row,
                     INSERT_ROW ", since = excluded.since, valid = excluded.valid, "
                                "answers = excluded.answers, passed_over = excluded.passed_over, "
                                "answering_as = excluded.answering_as, recent = excluded.recent",
                     err);
}

static tenon_status find_tenant(drift_row **out, drift_writer *writer, const char *tenant,
                                tenon_error *err)
{
    uint64_t hash = tenon_hash_bytes(tenon_str_of(tenant));
    for (*out = writer->tenants; *out; *out = (*out)->next) {
        if ((*out)->hash == hash && strcmp((*out)->flag.tenant, tenant) == 0)
            return TENON_OK;
    }
    tenon_status status = load_row(out, writer, tenant, err);
    if (status == TENON_OK) {
        (*out)->hash = hash;
        (*out)->next = writer->tenants;
        writer->tenants = *out;
    }
    return status;
}

/* Bring the flag into step with the window, and give whether it was not. */
static bool follow_window(drift_writer *writer, drift_row *row)
{
    if (row->window.drifting == (row->flag.since != 0))
        return false;
    row->flag.since = row->window.drifting ? writer->now_ms : 0;
    row->flag.turns = 0;
    return writer->changed = true;
}

/* A tenant for which the model drifts stays out of the pool, where it would crowd out the rest. */
static void apply_event(drift_writer *writer, drift_row *own, tenon_drift_event_kind kind)
{
    drift_row *pool = writer->pool;
    const tenon_drift_answer answer = {(uint16_t)own->hash, kind == TENON_DRIFT_VALID};
    if (kind == TENON_DRIFT_TURN) {
        (own->window.drifting ? own : pool)->flag.turns++;
        return;
    }
    if (!own->window.drifting)
        tenon_drift_window_add(&pool->window, answer, writer->update->tested_rate);
    tenon_drift_window_add(&own->window, answer, writer->update->tested_rate);
    if (follow_window(writer, own)) {
        writer->dropped = own->window.evidence;
        if (!own->window.drifting)
            tenon_drift_window_set(&pool->window, false, (tenon_rate){0});
    }
    follow_window(writer, pool);
}

/* Tenants that fail one after the other never meet in the pool's window. */
static tenon_status pool_tenants_flags(drift_writer *writer, tenon_error *err)
{
    const tenon_drift_update *update = writer->update;
    int64_t tenants = 0;
    const tenon_sql_value args[] = {tenon_sql_text(update->workflow), tenon_sql_text(update->model),
                                    tenon_sql_integer(update->tested),
                                    tenon_sql_integer(writer->now_ms - TOGETHER_MS)};
    tenon_query query = {
        .sql = "SELECT count(*) FROM drift WHERE" OF_RECORD "AND pooled = 0 AND since > ?4",
        .args = args,
        .arg_count = TENON_COUNT(args),
        .on_row = take_integer,
        .data = &tenants,
    };
    tenon_status status = writer->store->driver->query(writer->store, &query, err);
    if (tenants > 1) {
        tenon_drift_window_set(&writer->pool->window, true, writer->dropped);
        follow_window(writer, writer->pool);
    }
    return status;
}

static void note_response_model(drift_writer *writer)
{
    const char *name = writer->update->answering_as;
    if (!name || tenon_str_is(tenon_str_of(writer->pool->answering_as), name))
        return;
    writer->pool->answering_as = *name ? name : NULL;
    writer->changed = true;
}

static tenon_status write_update(drift_writer *writer, tenon_error *err)
{
    const tenon_drift_update *update = writer->update;
    tenon_status status = load_row(&writer->pool, writer, NULL, err);
    for (size_t i = 0; status == TENON_OK && i < update->events.count; i++) {
        drift_row *own;
        status = find_tenant(&own, writer, update->events.items[i].tenant, err);
        if (status == TENON_OK)
            apply_event(writer, own, update->events.items[i].kind);
    }
    for (drift_row *row = writer->tenants; status == TENON_OK && row; row = row->next)
        status = save_row(writer, row, err);
    if (status == TENON_OK && writer->dropped.total > 0 && !writer->pool->window.drifting)
        status = pool_tenants_flags(writer, err);
    if (status != TENON_OK)
        return status;
    note_response_model(writer);
    return save_row(writer, writer->pool, err);
}

tenon_status tenon_drift_write(bool *changed, tenon_store *store, const tenon_drift_update *update,
                               tenon_error *err)
{
    drift_writer writer = {.store = store, .update = update, .now_ms = tenon_clock_unix_ms()};
    tenon_status status = tenon_store_begin(store, TENON_SURVIVES_KILL, err);
    if (status == TENON_OK)
        status = tenon_store_end(store, write_update(&writer, err), err);
    *changed = status == TENON_OK && writer.changed;
    tenon_arena_release(&writer.arena);
    return status;
}

tenon_status tenon_drift_remove_orphans(tenon_store *store, const char *workflow, tenon_error *err)
{
    const tenon_sql_value args[] = {tenon_sql_text(workflow)};
    tenon_query query = {
        .sql = "DELETE FROM drift WHERE" TENON_WORKFLOW_SQL(
            "?1") "AND NOT EXISTS (SELECT 1 FROM matrix WHERE matrix.workflow = drift.workflow "
                  "AND matrix.model = drift.model AND matrix.time = drift.tested)",
        .args = args,
        .arg_count = TENON_COUNT(args),
    };
    return store->driver->query(store, &query, err);
}

tenon_status tenon_drift_prune(tenon_store *store, const tenon_store_filter *filter,
                               tenon_error *err)
{
    int64_t removed;
    return tenon_store_table_prune(&removed, store,
                                   "DELETE FROM drift WHERE (" ROW_KEY ") IN (SELECT " ROW_KEY
                                   " FROM drift WHERE" TENON_FILTER_SQL
                                   "AND pooled = 0 AND since IS NULL LIMIT ?5)",
                                   filter, tenon_sql_text(NULL), err);
}
