/* Usage: next_release additive|breaking|faulty...
 * Opens $TENON_STORE as a later release would, with one more migration for each argument. */
#include <stdio.h>
#include <stdlib.h>

#include "store/migrations.h"

enum {
    EXIT_TOO_NEW = 3
};

static tenon_migration migration_of(tenon_arena *arena, const char *kind, int64_t format,
                                    int64_t oldest_writer)
{
    const char *sql = tenon_arena_printf(arena,
                                         "ALTER TABLE log ADD COLUMN added_%d BIGINT DEFAULT 7;"
                                         "CREATE TABLE added_%d (id TEXT)",
                                         (int)format, (int)format);
    if (strcmp(kind, "additive") != 0) {
        oldest_writer = format;
        sql = tenon_arena_printf(arena, "%s; ALTER TABLE %s RENAME COLUMN bytes TO size", sql,
                                 strcmp(kind, "faulty") == 0 ? "no_such_table" : "cache");
    }
    return (tenon_migration){.oldest_writer = oldest_writer, .sqlite = sql, .postgres = sql};
}

int main(int argc, char **argv)
{
    tenon_arena arena = TENON_ARENA_INIT;
    size_t count = (size_t)tenon_store_migrations.count;
    tenon_migration *items = tenon_arena_array(&arena, count + (size_t)argc, sizeof *items);
    if (!items)
        return EXIT_FAILURE;
    memcpy(items, tenon_store_migrations.items, count * sizeof *items);
    for (int i = 1; i < argc; i++, count++)
        items[count] =
            migration_of(&arena, argv[i], (int64_t)count + 1, items[count - 1].oldest_writer);

    tenon_store *store;
    tenon_error err;
    const tenon_migrations migrations = {items, (int64_t)count};
    const tenon_store_options options = {.location = getenv("TENON_STORE"), .wait_ms = 60000};
    tenon_status status = tenon_store_open_as(&store, &options, &migrations, &err);
    if (status != TENON_OK)
        fprintf(stderr, "%s\n", err.message);
    tenon_store_close(store);
    tenon_arena_release(&arena);
    return status == TENON_ERR_STORE_TOO_NEW ? EXIT_TOO_NEW : status != TENON_OK;
}
