/* A connection to the store, which holds the request log, the cache, the review queue, the matrix
 * and the gateway's keys. Calls block; store/worker.h keeps them off an event loop. A connection is
 * for one thread at a time, and a callback that receives rows must not use it. A failure of the
 * database is TENON_ERR_STORE, or TENON_ERR_STORE_TOO_NEW after an incompatible upgrade. */
#ifndef TENON_STORE_STORE_H
#define TENON_STORE_STORE_H

#include "json/value.h"

typedef struct tenon_store tenon_store;

typedef struct tenon_store_options {
    const char *location; /* a SQLite path or a URL; NULL when there is no store */
    int64_t wait_ms;      /* for another process's lock */
} tenon_store_options;

/** Open the store, creating it or bringing its format up to date. A file that is not a store, or
 * that only newer releases may write to, is refused and left as it is. */
tenon_status tenon_store_open(tenon_store **out, const tenon_store_options *options,
                              tenon_error *err);

/** An unfinished transaction is rolled back. NULL is allowed. */
void tenon_store_close(tenon_store *store);

/** Where it is, for messages: never with a password. */
const char *tenon_store_name(const tenon_store *store);

/** Whether this release may still write to it, which a newer one's upgrade can end. It takes no
 * lock. */
tenon_status tenon_store_check_format(tenon_store *store, tenon_error *err);

typedef enum tenon_durability {
    TENON_SURVIVES_KILL,       /* once committed, it outlives the process */
    TENON_SURVIVES_POWER_LOSS, /* and the machine, at the cost of a disk flush */
} tenon_durability;

/** Every write belongs between these two. */
tenon_status tenon_store_begin(tenon_store *store, tenon_durability durability, tenon_error *err);

/** Commit if `status` is TENON_OK, else roll back. Gives `status`, or why the commit failed. */
tenon_status tenon_store_end(tenon_store *store, tenon_status status, tenon_error *err);

/** Which rows a listing or a pruning covers. Zeroed, it covers all of them. */
typedef struct tenon_store_filter {
    const char *tenant; /* NULL for every tenant; "" is the one that the command line uses */
    const char *workflow;
    int64_t since_ms;  /* Unix time, inclusive */
    int64_t before_ms; /* exclusive */
    int64_t limit;     /* of a listing; a pruning stops soon after this many */
} tenon_store_filter;

/** Read a column that holds JSON, whatever the configured limits are today. */
tenon_status tenon_store_read_json(tenon_json *out, tenon_arena *arena, const char *text,
                                   tenon_error *err);

#endif
