/* What a database must supply. The code for each table uses only SQL that SQLite and PostgreSQL
 * share. A driver manages its connection and its transactions. */
#ifndef TENON_STORE_DRIVER_H
#define TENON_STORE_DRIVER_H

#include "store/store.h"

typedef enum tenon_sql_type {
    TENON_SQL_NULL,
    TENON_SQL_INTEGER,
    TENON_SQL_REAL,
    TENON_SQL_TEXT,
} tenon_sql_type;

typedef struct tenon_sql_value {
    tenon_sql_type type;
    union {
        int64_t integer;
        double real;
        const char *text;
    };
} tenon_sql_value;

#define TENON_SQL_MAX_COLUMNS 48

typedef struct tenon_query {
    /* A string literal, since prepared statements are cached by its address. "?" is the next
     * argument and
     * "?N" the Nth; arguments that it does not use are ignored. */
    const char *sql;
    const tenon_sql_value *args;
    size_t arg_count;
    /* Optional. `columns` is borrowed for the call, and a failure ends the query. */
    tenon_status (*on_row)(void *data, const tenon_sql_value *columns, tenon_error *err);
    void *data;
    int64_t changed; /* set to the number of rows that a write touched */
} tenon_query;

struct tenon_migration;

typedef struct tenon_store_driver {
    const char *const *schemes; /* of its URLs, NULL-terminated; NULL for the driver of paths */
    /* Optional: SQL that keeps others from adding a case until the transaction ends. */
    const char *lock_contracts;
    /* SQL that gives the oldest format that may write to the store. */
    const char *read_oldest_writer;
    /* Sets the store's `name` and `connection`. After a failure, close() is still called. */
    tenon_status (*open)(tenon_store *store, const char *location, tenon_error *err);
    void (*close)(tenon_store *store);
    tenon_status (*query)(tenon_store *store, tenon_query *query, tenon_error *err);
    /* Runs statements that take no arguments. */
    tenon_status (*script)(tenon_store *store, const char *sql, tenon_error *err);
    /* Runs this dialect's SQL of one migration, and records its oldest writer. */
    tenon_status (*migrate)(tenon_store *store, const struct tenon_migration *migration,
                            tenon_error *err);
    /* Fails with TENON_ERR_STORE_TOO_NEW if an upgrade since open() has shut this release out. */
    tenon_status (*begin)(tenon_store *store, tenon_durability durability, tenon_error *err);
    tenon_status (*commit)(tenon_store *store, tenon_error *err);
    void (*rollback)(tenon_store *store);
    /* Optional: give the space of deleted rows back, inside the transaction that deleted them. */
    tenon_status (*reclaim)(tenon_store *store, tenon_error *err);
    /* Optional, where several transactions can write at once: wait until those that are writing to
     * the log now have ended. It holds up none of them. */
    tenon_status (*await_log_writers)(tenon_store *store, tenon_error *err);
} tenon_store_driver;

struct tenon_store {
    tenon_arena arena;
    const tenon_store_driver *driver;
    const struct tenon_migrations *migrations;
    int64_t wait_ms; /* may change between calls */
    /* Set by the driver. */
    const char *name;
    void *connection;
    bool locked;      /* the last failure was another process's lock */
    bool interrupted; /* it was a lost connection, so a retry may succeed */
};

extern const tenon_store_driver tenon_store_driver_sqlite;
extern const tenon_store_driver tenon_store_driver_postgres; /* if libpq was found at build */

/* The failures that every database has. */
tenon_status tenon_store_fail_locked(tenon_store *store, tenon_error *err);
tenon_status tenon_store_fail_full(const tenon_store *store, tenon_error *err);

#endif
