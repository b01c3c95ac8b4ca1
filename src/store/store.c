#include "store/driver.h"

#include <strings.h>

static const tenon_store_driver *const drivers[] = {&tenon_store_driver_sqlite};

/* What comes before "://", or nothing for a path. */
static tenon_str scheme_of(const char *location)
{
    size_t len =
        strspn(location, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+.-");
    return (tenon_str){location, strncmp(location + len, "://", 3) == 0 ? len : 0};
}

static bool serves(const tenon_store_driver *driver, tenon_str scheme)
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
    *out = NULL;
    if (!options->location)
        return tenon_fail(err, TENON_ERR_STORE, "there is no store: set TENON_STORE to a file");
    tenon_str scheme = scheme_of(options->location);
    const tenon_store_driver *driver = NULL;
    for (size_t i = 0; i < TENON_COUNT(drivers); i++) {
        if (serves(drivers[i], scheme))
            driver = drivers[i];
    }
    if (!driver) /* Only the scheme is shown, since the rest may hold a password. */
        return tenon_fail(err, TENON_ERR_STORE,
                          "%.*s:// stores are not supported by this build: set TENON_STORE to the "
                          "path of a SQLite file",
                          TENON_STR_ARG(scheme));

    tenon_arena arena = TENON_ARENA_INIT;
    tenon_store *store = tenon_arena_zalloc(&arena, sizeof *store);
    if (!store)
        return tenon_fail_nomem(err);
    *store = (tenon_store){.arena = arena, .driver = driver, .wait_ms = options->wait_ms};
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
