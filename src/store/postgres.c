/* The PostgreSQL driver: the schema "tenon" of one database, shared by any number of machines. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buf.h"
#include "net/clock.h"
#include "store/migrations.h"
#include "store/postgres_connection.h"

/* Reading it also holds off a migration, until the transaction ends. */
#define READ_OLDEST_WRITER "SELECT max(format) FROM tenon_format"
/* "tnon". It is the one lock that can be taken before there is any table. */
#define LOCK_SCHEMA "SELECT pg_advisory_xact_lock(1953394542)"
/* This reads the system tables, since a session's cache of names may be older than the lock. */
#define COUNT_RELATIONS                                                                            \
    "SELECT count(*) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace "               \
    "WHERE nspname = 'tenon'"

enum {
    RECONNECT_PAUSE_MS = 100,
    WRITER_POLL_MS = 2,
};

/* The format of a store that is ours, or 0 if the schema is missing or empty. */
static tenon_status identify(int64_t *format, tenon_store *store, tenon_error *err)
{
    int64_t relations = 0;
    int64_t has_marker = 0;
    *format = 0;
    tenon_status status = tenon_pg_script(&relations, store, COUNT_RELATIONS, err);
    if (status != TENON_OK || relations == 0)
        return status;
    status =
        tenon_pg_script(&has_marker, store, COUNT_RELATIONS " AND relname = 'tenon_format'", err);
    if (status == TENON_OK && has_marker)
        status = tenon_pg_script(format, store, READ_OLDEST_WRITER, err);
    if (status == TENON_OK && *format < 1)
        return tenon_fail(
            err, TENON_ERR_STORE,
            "the schema \"tenon\" of %s is another program's, not a tenon store. It was "
            "left as it is: set TENON_STORE to another database",
            store->name);
    int64_t migrated = 0;
    if (status == TENON_OK)
        status = tenon_migrations_check_writer(store, *format, err);
    if (status == TENON_OK)
        status = tenon_pg_script(
            &migrated, store, COUNT_RELATIONS " AND relname = '" TENON_MIGRATIONS_TABLE "'", err);
    return status == TENON_OK && migrated
               ? tenon_pg_script(format, store, TENON_READ_FORMAT_SQL, err)
               : status;
}

/* An administrator may have made the schema, for a user who is not allowed to. */
static tenon_status create_schema(tenon_store *store, tenon_error *err)
{
    int64_t exists;
    tenon_status status = tenon_pg_script(
        &exists, store, "SELECT count(*) FROM pg_namespace WHERE nspname = 'tenon'", err);
    if (status == TENON_OK && !exists)
        status = tenon_pg_script(NULL, store, "CREATE SCHEMA tenon", err);
    if (status != TENON_OK)
        return status;
    return tenon_pg_script(NULL, store,
                           "CREATE TABLE tenon.tenon_format (format BIGINT NOT NULL);"
                           "INSERT INTO tenon_format VALUES (0)",
                           err);
}

static tenon_status run_script(tenon_store *store, const char *sql, tenon_error *err)
{
    return tenon_pg_script(NULL, store, sql, err);
}

/* The lock waits for the writes under way, and holds off new ones until the upgrade commits. */
static tenon_status migrate(tenon_store *store, const tenon_migration *migration, tenon_error *err)
{
    char sql[96];
    snprintf(sql, sizeof sql, "LOCK TABLE tenon_format; UPDATE tenon_format SET format = %" PRId64,
             migration->oldest_writer);
    tenon_status status = run_script(store, sql, err);
    return status == TENON_OK ? run_script(store, migration->postgres, err) : status;
}

/* One transaction under one lock, so that only one of several starting replicas upgrades. */
static tenon_status upgrade(tenon_store *store, tenon_error *err)
{
    int64_t format = 0;
    tenon_status status = tenon_pg_script(NULL, store, "BEGIN; " LOCK_SCHEMA, err);
    if (status == TENON_OK)
        status = identify(&format, store, err);
    if (status == TENON_OK && format == 0)
        status = create_schema(store, err);
    if (status == TENON_OK)
        status = tenon_migrations_run(store, format, err);
    return status == TENON_OK ? tenon_pg_script(NULL, store, "COMMIT", err) : status;
}

static tenon_status set_lock_timeout(tenon_store *store, tenon_error *err)
{
    tenon_pg_connection *conn = store->connection;
    int64_t wanted = store->wait_ms > 0 ? store->wait_ms : 1; /* 0 would be for ever */
    char sql[64];
    if (wanted == conn->lock_timeout_ms)
        return TENON_OK;
    snprintf(sql, sizeof sql, "SET lock_timeout = %" PRId64, wanted);
    conn->lock_timeout_ms = wanted;
    return tenon_pg_script(NULL, store, sql, err);
}

/* Connect, unless there is a connection. The server may since have been upgraded or replaced. */
static tenon_status ensure_connected(tenon_store *store, tenon_error *err)
{
    const tenon_pg_connection *conn = store->connection;
    int64_t format = 0;
    store->interrupted = false;
    if (conn->server)
        return set_lock_timeout(store, err);
    tenon_status status = tenon_pg_connect(store, err);
    if (status == TENON_OK)
        status = tenon_pg_script(NULL, store,
                                 "SET search_path = tenon;"
                                 "SET default_transaction_isolation = 'read committed'",
                                 err);
    if (status == TENON_OK)
        status = set_lock_timeout(store, err);
    if (status == TENON_OK)
        status = identify(&format, store, err);
    if (status == TENON_OK && format < store->migrations->count)
        status = upgrade(store, err);
    if (status != TENON_OK)
        tenon_pg_disconnect(store); /* which rolls back */
    return status;
}

static tenon_status open_store(tenon_store *store, const char *location, tenon_error *err)
{
    tenon_status status = tenon_pg_set_url(store, location, err);
    return status == TENON_OK ? ensure_connected(store, err) : status;
}

static tenon_status connect_and_query(tenon_store *store, tenon_query *query, tenon_error *err)
{
    tenon_status status = ensure_connected(store, err);
    ((tenon_pg_connection *)store->connection)->delivered = false;
    return status == TENON_OK ? tenon_pg_query(store, query, err) : status;
}

static tenon_status run_query(tenon_store *store, tenon_query *query, tenon_error *err)
{
    const tenon_pg_connection *conn = store->connection;
    if (conn->in_transaction)
        return tenon_pg_query(store, query, err);
    /* A dead connection shows only when it is used, so try once more on a new one. */
    bool was_connected = conn->server != NULL;
    tenon_status status = connect_and_query(store, query, err);
    if (status != TENON_OK && store->interrupted && was_connected && !conn->delivered)
        status = connect_and_query(store, query, err);
    return status;
}

static void rollback(tenon_store *store)
{
    tenon_pg_connection *conn = store->connection;
    if (conn->server && tenon_pg_script(NULL, store, "ROLLBACK", NULL) != TENON_OK)
        tenon_pg_disconnect(store);
    conn->in_transaction = false;
}

static tenon_status connect_and_begin(tenon_store *store, bool durable, tenon_error *err)
{
    tenon_pg_connection *conn = store->connection;
    int64_t oldest_writer = 0;
    conn->in_transaction = true;
    store->locked = false;
    tenon_status status = ensure_connected(store, err);
    if (status == TENON_OK)
        status = tenon_pg_script(
            &oldest_writer, store,
            durable ? "BEGIN; SELECT set_config('synchronous_commit', 'on', true) "
                      "WHERE current_setting('synchronous_commit') = 'off';" READ_OLDEST_WRITER
                    : "BEGIN;" READ_OLDEST_WRITER,
            err);
    if (status == TENON_OK)
        status = tenon_migrations_check_writer(store, oldest_writer, err);
    if (status != TENON_OK)
        rollback(store);
    return status;
}

/* A durable write waits for a restarting server as long as it would wait for a lock. */
static tenon_status begin(tenon_store *store, tenon_durability durability, tenon_error *err)
{
    const tenon_pg_connection *conn = store->connection;
    bool durable = durability == TENON_SURVIVES_POWER_LOSS;
    int64_t give_up_ms = tenon_clock_steady_ms() + store->wait_ms;
    for (;;) {
        bool was_connected = conn->server != NULL;
        tenon_status status = connect_and_begin(store, durable, err);
        bool has_time = durable && tenon_clock_steady_ms() < give_up_ms;
        if (status == TENON_OK || !store->interrupted || !(was_connected || has_time))
            return status;
        if (!was_connected)
            usleep(RECONNECT_PAUSE_MS * 1000);
    }
}

static tenon_status commit(tenon_store *store, tenon_error *err)
{
    tenon_pg_connection *conn = store->connection;
    /* The server would answer a COMMIT here with a rollback, and call that success. */
    if (conn->server && PQtransactionStatus(conn->server) == PQTRANS_INERROR)
        return tenon_fail(err, TENON_ERR_STORE, "a write to the store %s failed", store->name);
    tenon_status status = tenon_pg_script(NULL, store, "COMMIT", err);
    conn->in_transaction = false;
    return status;
}

static tenon_status take_writers(void *writers, const tenon_sql_value *columns, tenon_error *err)
{
    tenon_buf_puts(writers, columns[0].type == TENON_SQL_TEXT ? columns[0].text : "");
    return tenon_buf_check(writers, "the list of the log's writers", err);
}

/* Each round lists those of the last round's writers that are left. */
static tenon_status await_log_writers(tenon_store *store, tenon_error *err)
{
    int64_t give_up_ms = tenon_clock_steady_ms() + store->wait_ms;
    tenon_buf writers = TENON_BUF_INIT;
    for (;;) {
        tenon_buf left = TENON_BUF_INIT;
        const tenon_sql_value known = {.type = TENON_SQL_TEXT, .text = tenon_buf_str(&writers).ptr};
        tenon_query query = {
            .sql = "SELECT string_agg(virtualtransaction, ' ') FROM pg_locks WHERE relation = "
                   "'log'::regclass AND mode = 'RowExclusiveLock' AND database = (SELECT oid FROM "
                   "pg_database WHERE datname = current_database()) AND (?1 = '' OR "
                   "virtualtransaction = ANY (string_to_array(?1, ' ')))",
            .args = &known,
            .arg_count = 1,
            .on_row = take_writers,
            .data = &left,
        };
        tenon_status status = run_query(store, &query, err);
        tenon_buf_release(&writers);
        writers = left;
        if (status == TENON_OK && writers.len > 0 && tenon_clock_steady_ms() >= give_up_ms)
            status = tenon_store_fail_locked(store, err);
        if (status != TENON_OK || writers.len == 0) {
            tenon_buf_release(&writers);
            return status;
        }
        usleep(WRITER_POLL_MS * 1000);
    }
}

const tenon_store_driver tenon_store_driver_postgres = {
    .schemes = (const char *const[]){"postgresql", "postgres", NULL},
    .lock_contracts = "LOCK TABLE contracts IN EXCLUSIVE MODE",
    .read_oldest_writer = READ_OLDEST_WRITER,
    .open = open_store,
    .close = tenon_pg_disconnect,
    .query = run_query,
    .script = run_script,
    .migrate = migrate,
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
    .await_log_writers = await_log_writers,
};
