#include "store/migrations.h"

#include <strings.h>

static const tenon_store_driver *const drivers[] = {
    &tenon_store_driver_sqlite,
#ifdef TENON_HAS_POSTGRES
    &tenon_store_driver_postgres,
#endif
};

/* What comes before "://", or nothing for a path. */
static tenon_str scheme_of(const char *location)
{
    size_t len =
        strspn(location, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+.-");
    return (tenon_str){location, strncmp(location + len, "://", 3) == 0 ? len : 0};
}

static bool handles_scheme(const tenon_store_driver *driver, tenon_str scheme)
{
    if (!driver->schemes)
        return scheme.len == 0;
    for (const char *const *known = driver->schemes; *known; known++) {
        if (strlen(*known) == scheme.len && strncasecmp(*known, scheme.ptr, scheme.len) == 0)
            return true;
    }
    return false;
}

tenon_status tenon_store_open(tenon_store **out, const tenon_store_options *options,
                              tenon_error *err)
{
    return tenon_store_open_as(out, options, &tenon_store_migrations, err);
}

tenon_status tenon_store_open_as(tenon_store **out, const tenon_store_options *options,
                                 const tenon_migrations *migrations, tenon_error *err)
{
    *out = NULL;
    if (!options->location)
        return tenon_fail(err, TENON_ERR_STORE, "there is no store: set TENON_STORE to a file");
    tenon_str scheme = scheme_of(options->location);
    const tenon_store_driver *driver = NULL;
    for (size_t i = 0; i < TENON_COUNT(drivers); i++) {
        if (handles_scheme(drivers[i], scheme))
            driver = drivers[i];
    }
    if (!driver) /* Only the scheme is shown, since the rest may hold a password. */
        return tenon_fail(
            err, TENON_ERR_STORE,
            "%.*s:// stores are not supported by this build: set TENON_STORE to a SQLite "
            "file or, if tenon was built with libpq, to a postgresql:// URL",
            TENON_STR_ARG(scheme));
    /* If a mistyped URL were used as a path, its password would end up in a file name. */
    if (scheme.len == 0 &&
        (strstr(options->location, "://") || strstr(options->location, "password=")))
        return tenon_fail(err, TENON_ERR_STORE,
                          "TENON_STORE is neither a file nor a URL that starts with postgresql://");

    tenon_arena arena = TENON_ARENA_INIT;
    tenon_store *store = tenon_arena_zalloc(&arena, sizeof *store);
    if (!store)
        return tenon_fail_nomem(err);
    *store = (tenon_store){
        .arena = arena, .driver = driver, .migrations = migrations, .wait_ms = options->wait_ms};
    tenon_status status = driver->open(store, options->location, err);
    if (status == TENON_OK)
        *out = store;
    else
        tenon_store_close(store);
    return status;
}

void tenon_store_close(tenon_store *store)
{
    if (store) {
        store->driver->close(store);
        tenon_arena_release(&store->arena);
    }
}

const char *tenon_store_name(const tenon_store *store)
{
    return store->name;
}

static tenon_status check_oldest_writer(void *store, const tenon_sql_value *columns,
                                        tenon_error *err)
{
    return tenon_migrations_check_writer(store, columns[0].integer, err);
}

tenon_status tenon_store_check_format(tenon_store *store, tenon_error *err)
{
    tenon_query query = {
        .sql = store->driver->read_oldest_writer, .on_row = check_oldest_writer, .data = store};
    return store->driver->query(store, &query, err);
}

tenon_status tenon_store_begin(tenon_store *store, tenon_durability durability, tenon_error *err)
{
    return store->driver->begin(store, durability, err);
}

tenon_status tenon_store_end(tenon_store *store, tenon_status status, tenon_error *err)
{
    if (status == TENON_OK)
        status = store->driver->commit(store, err);
    if (status != TENON_OK)
        store->driver->rollback(store);
    return status;
}

tenon_status tenon_store_fail_locked(tenon_store *store, tenon_error *err)
{
    store->locked = true;
    return tenon_fail(err, TENON_ERR_STORE,
                      "the store %s is locked by another process: let it finish, or raise "
                      "TENON_STORE_WAIT_MS",
                      store->name);
}

tenon_status tenon_store_fail_full(const tenon_store *store, tenon_error *err)
{
    return tenon_fail(err, TENON_ERR_STORE,
                      "the store %s is full: free some disk space, then shrink it with `tenon log "
                      "prune` and `tenon cache prune`",
                      store->name);
}
