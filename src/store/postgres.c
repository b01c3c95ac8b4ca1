/* The PostgreSQL driver: the schema "tenon" of one database, shared by any number of machines. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "net/clock.h"
#include "store/postgres_link.h"
#include "store/postgres_schema.h"

/* Reading it also holds off a migration, until the transaction ends. */
#define READ_FORMAT "SELECT max(format) FROM tenon_format"
/* "tnon". It is the one lock that can be taken before there is any table. */
#define LOCK_SCHEMA "SELECT pg_advisory_xact_lock(1953394542)"
/* From the tables themselves, since a session's cache of names can predate the lock. */
#define COUNT_RELATIONS                                                                            \
    "SELECT count(*) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace "               \
    "WHERE nspname = 'tenon'"

enum {
    RECONNECT_PAUSE_MS = 100
};

static tenon_status check_format(const tenon_store *store, int64_t format, tenon_error *err)
{
    return format > tenon_postgres_format
               ? tenon_store_fail_newer(store, format, tenon_postgres_format, err)
               : TENON_OK;
}

/* The format of a store that is ours, or 0 if the schema is missing or empty. */
static tenon_status identify(int64_t *format, tenon_store *store, tenon_error *err)
{
    int64_t relations = 0;
    int64_t marked = 0;
    *format = 0;
    tenon_status status = tenon_pg_script(&relations, store, COUNT_RELATIONS, err);
    if (status != TENON_OK || relations == 0)
        return status;
    status = tenon_pg_script(&marked, store, COUNT_RELATIONS " AND relname = 'tenon_format'", err);
    if (status == TENON_OK && marked)
        status = tenon_pg_script(format, store, READ_FORMAT, err);
    if (status == TENON_OK && *format < 1)
        return tenon_fail(
            err, TENON_ERR_STORE,
            "the schema \"tenon\" of %s is another program's, not a tenon store. It was "
            "left as it is: set TENON_STORE to another database",
            store->name);
    return status == TENON_OK ? check_format(store, *format, err) : status;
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

/* In one transaction and under one lock, so that of replicas that start together one does it. */
static tenon_status migrate(tenon_store *store, tenon_error *err)
{
    int64_t format = 0;
    tenon_status status = tenon_pg_script(NULL, store, "BEGIN; " LOCK_SCHEMA, err);
    if (status == TENON_OK)
        status = identify(&format, store, err);
    if (status == TENON_OK && format == 0)
        status = create_schema(store, err);
    for (; status == TENON_OK && format < tenon_postgres_format; format++) {
        status = tenon_pg_script(
            NULL, store, "LOCK TABLE tenon_format; UPDATE tenon_format SET format = format + 1",
            err);
        if (status == TENON_OK)
            status = tenon_pg_script(NULL, store, tenon_postgres_migrations[format], err);
    }
    return status == TENON_OK ? tenon_pg_script(NULL, store, "COMMIT", err) : status;
}

static tenon_status set_lock_timeout(tenon_store *store, tenon_error *err)
{
    tenon_pg_link *link = store->connection;
    int64_t wanted = store->wait_ms > 0 ? store->wait_ms : 1; /* 0 would be for ever */
    char sql[64];
    if (wanted == link->lock_timeout_ms)
        return TENON_OK;
    snprintf(sql, sizeof sql, "SET lock_timeout = %" PRId64, wanted);
    link->lock_timeout_ms = wanted;
    return tenon_pg_script(NULL, store, sql, err);
}

/* Connect, unless there is a connection. The server may since have been upgraded or replaced. */
static tenon_status get_ready(tenon_store *store, tenon_error *err)
{
    const tenon_pg_link *link = store->connection;
    int64_t format = 0;
    store->interrupted = false;
    if (link->server)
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
    if (status == TENON_OK && format < tenon_postgres_format)
        status = migrate(store, err);
    if (status != TENON_OK)
        tenon_pg_disconnect(store); /* which rolls back */
    return status;
}

static tenon_status open_store(tenon_store *store, const char *location, tenon_error *err)
{
    tenon_status status = tenon_pg_describe(store, location, err);
    return status == TENON_OK ? get_ready(store, err) : status;
}

static tenon_status connect_and_query(tenon_store *store, tenon_query *query, tenon_error *err)
{
    tenon_status status = get_ready(store, err);
    ((tenon_pg_link *)store->connection)->delivered = false;
    return status == TENON_OK ? tenon_pg_query(store, query, err) : status;
}

static tenon_status run_query(tenon_store *store, tenon_query *query, tenon_error *err)
{
    const tenon_pg_link *link = store->connection;
    if (link->in_transaction)
        return tenon_pg_query(store, query, err);
    /* That a connection has died is only found out by using it. */
    bool was_connected = link->server != NULL;
    tenon_status status = connect_and_query(store, query, err);
    if (status != TENON_OK && store->interrupted && was_connected && !link->delivered)
        status = connect_and_query(store, query, err);
    return status;
}

static void rollback(tenon_store *store)
{
    tenon_pg_link *link = store->connection;
    if (link->server && tenon_pg_script(NULL, store, "ROLLBACK", NULL) != TENON_OK)
        tenon_pg_disconnect(store);
    link->in_transaction = false;
}

static tenon_status connect_and_begin(tenon_store *store, bool durable, tenon_error *err)
{
    tenon_pg_link *link = store->connection;
    int64_t format = 0;
    link->in_transaction = true;
    store->locked = false;
    tenon_status status = get_ready(store, err);
    if (status == TENON_OK)
        status = tenon_pg_script(
            &format, store,
            durable ? "BEGIN; SELECT set_config('synchronous_commit', 'on', true) "
                      "WHERE current_setting('synchronous_commit') = 'off';" READ_FORMAT
                    : "BEGIN;" READ_FORMAT,
            err);
    if (status == TENON_OK)
        status = check_format(store, format, err);
    if (status != TENON_OK)
        rollback(store);
    return status;
}

/* What must not be lost waits for a restart as it would for a lock. */
static tenon_status begin(tenon_store *store, tenon_durability durability, tenon_error *err)
{
    const tenon_pg_link *link = store->connection;
    bool durable = durability == TENON_SURVIVES_POWER_LOSS;
    int64_t give_up_ms = tenon_clock_steady_ms() + store->wait_ms;
    for (;;) {
        bool was_connected = link->server != NULL;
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
    tenon_pg_link *link = store->connection;
    /* The server would answer a COMMIT here with a rollback, and call that success. */
    if (link->server && PQtransactionStatus(link->server) == PQTRANS_INERROR)
        return tenon_fail(err, TENON_ERR_STORE, "a write to the store %s failed", store->name);
    tenon_status status = tenon_pg_script(NULL, store, "COMMIT", err);
    link->in_transaction = false;
    return status;
}

const tenon_store_driver tenon_store_driver_postgres = {
    .schemes = (const char *const[]){"postgresql", "postgres", NULL},
    .lock_contracts = "LOCK TABLE contracts IN EXCLUSIVE MODE",
    .open = open_store,
    .close = tenon_pg_disconnect,
    .query = run_query,
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
};
