/* The store's tables, and how they change from one format to the next.
 *
 * A store records two numbers:
 * - The oldest format that may still write to it. This is SQLite's user_version, or the row of
 *   PostgreSQL's tenon_format. Every release checks it when it opens the store and before each
 * write.
 * - Its own format, which is the largest row of TENON_MIGRATIONS_TABLE. Format 1 has no such table.
 */
#ifndef TENON_STORE_MIGRATIONS_H
#define TENON_STORE_MIGRATIONS_H

#include "store/driver.h"

#define TENON_MIGRATIONS_TABLE "tenon_migrations"
#define TENON_READ_FORMAT_SQL "SELECT max(format) FROM " TENON_MIGRATIONS_TABLE

typedef struct tenon_migration {
    /* Repeat the previous entry's number if older releases can safely ignore the change: a new
     * table, a plain index, or a column that is nullable or has a default. Otherwise give this
     * entry's own format, which stops them. */
    int64_t oldest_writer;
    const char *sqlite;
    const char *postgres;
} tenon_migration;

/** Entry N takes a store from format N to N + 1, so `count` is the format that they lead to. */
typedef struct tenon_migrations {
    const tenon_migration *items;
    int64_t count;
} tenon_migrations;

/** This release's. */
extern const tenon_migrations tenon_store_migrations;

/** tenon_store_open() as a release with other migrations would do it. Tests use it to try an
 * upgrade. */
tenon_status tenon_store_open_as(tenon_store **out, const tenon_store_options *options,
                                 const tenon_migrations *migrations, tenon_error *err);

/* For the drivers. */

/** Run the migrations that a store of format `from` lacks, inside the driver's transaction. */
tenon_status tenon_migrations_run(tenon_store *store, int64_t from, tenon_error *err);

/** TENON_ERR_STORE_TOO_NEW if this release's format is below the store's `oldest_writer`. */
tenon_status tenon_migrations_check_writer(const tenon_store *store, int64_t oldest_writer,
                                           tenon_error *err);

#endif
