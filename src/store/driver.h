/* What a database must supply. The tables' code speaks only the SQL that SQLite and PostgreSQL
 * share; a driver owns its connection, its transactions and its dialect's migrations. */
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
    /* A string literal, whose address keys the prepared statement. "?" is the next argument and
     * "?N" the Nth; arguments that it does not use are ignored. */
    const char *sql;
    const tenon_sql_value *args;
    size_t arg_count;
    /* Optional. `columns` is borrowed for the call, and a failure ends the query. */
    tenon_status (*on_row)(void *data, const tenon_sql_value *columns, tenon_error *err);
    void *data;
    int64_t changed; /* set to the number of rows that a write touched */
} tenon_query;

typedef struct tenon_store_driver {
    const char *const *schemes; /* of its URLs, NULL-terminated; NULL for the driver of paths */
    /* Optional: SQL that keeps others from adding a case until the transaction ends. */
    const char *lock_contracts;
    /* `store` is zeroed but for its own fields. After a failure, close() is still called. */
    tenon_status (*open)(tenon_store *store, const char *location, tenon_error *err);
    void (*close)(tenon_store *store);
    tenon_status (*query)(tenon_store *store, tenon_query *query, tenon_error *err);
    /* Fails if a newer release has changed the format since open(). */
    tenon_status (*begin)(tenon_store *store, tenon_durability durability, tenon_error *err);
    tenon_status (*commit)(tenon_store *store, tenon_error *err);
    void (*rollback)(tenon_store *store);
    /* Optional: give the space of deleted rows back, inside the transaction that deleted them. */
    tenon_status (*reclaim)(tenon_store *store, tenon_error *err);
} tenon_store_driver;

struct tenon_store {
    tenon_arena arena;
    const tenon_store_driver *driver;
    int64_t wait_ms; /* may change between calls */
    /* Set by the driver. */
    const char *name;
    void *connection;
    bool locked;      /* the last failure was another process's lock */
    bool interrupted; /* it was a lost connection, so the same work may yet succeed */
};

extern const tenon_store_driver tenon_store_driver_sqlite;
extern const tenon_store_driver tenon_store_driver_postgres; /* if libpq was found at build */

/* The failures that every database has. */
tenon_status tenon_store_fail_locked(tenon_store *store, tenon_error *err);
tenon_status tenon_store_fail_full(const tenon_store *store, tenon_error *err);
tenon_status tenon_store_fail_newer(const tenon_store *store, int64_t format, int64_t known,
                                    tenon_error *err);

#endif
