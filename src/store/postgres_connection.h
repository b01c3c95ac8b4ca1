/* One connection to PostgreSQL: opening it, and running statements on it with a timeout.
 * postgres.c handles transactions and upgrades. */
#ifndef TENON_STORE_POSTGRES_CONNECTION_H
#define TENON_STORE_POSTGRES_CONNECTION_H

#include <libpq-fe.h>

#include "store/driver.h"

/** A tenon_store's `connection`. */
typedef struct tenon_pg_connection {
    const char *url;
    PGconn *server;    /* NULL while there is no connection */
    tenon_arena arena; /* of the current connection */
    struct {
        struct tenon_pg_statement *items;
        size_t count;
        size_t capacity;
    } statements;
    int64_t lock_timeout_ms; /* the session's setting; 0 until it is set */
    bool in_transaction;
    bool delivered; /* the last query gave rows to its caller */
} tenon_pg_connection;

/** Check `url`, and set the store's connection and name. No message ever quotes the URL. */
tenon_status tenon_pg_set_url(tenon_store *store, const char *url, tenon_error *err);

tenon_status tenon_pg_connect(tenon_store *store, tenon_error *err);
void tenon_pg_disconnect(tenon_store *store);

/* If the connection is lost, these two drop it and set the store's `interrupted`. */

/** Run `query` as a prepared statement. Rows are delivered as they arrive. */
tenon_status tenon_pg_query(tenon_store *store, tenon_query *query, tenon_error *err);

/** Run statements that take no arguments. `*number`, unless NULL, is the first column of the last
 * row, or 0. */
tenon_status tenon_pg_script(int64_t *number, tenon_store *store, const char *sql,
                             tenon_error *err);

#endif
