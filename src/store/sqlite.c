/* The SQLite driver: one file in WAL mode, shared by any number of processes. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fork_guard.h"
#include "config/folders.h"
#include "net/clock.h"
#include "store/migrations.h"

enum {
    APPLICATION_ID = 0x746E6F6E, /* "tnon", in the file's header */
    LOCK_POLL_MS = 2,
};

typedef struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
} prepared;

typedef struct connection {
    sqlite3 *db;
    struct {
        prepared *items;
        size_t count;
        size_t capacity;
    } statements;
    tenon_durability durability;
    int64_t waiting_since_ms; /* for the current lock, on the steady clock */
    bool corrupt;             /* nothing more is written once damage has been seen */
    bool in_transaction;      /* so it stays inside the fork guard */
    pid_t opener;
    LIST_ENTRY(connection) link;
} connection;

static pthread_mutex_t connections_lock = PTHREAD_MUTEX_INITIALIZER; /* taken inside the guard */
static LIST_HEAD(, connection) connections;

/* Ends each use of SQLite. A fork never copies a transaction, which the child could not close. */
static void leave_guard(connection *c)
{
    bool was_in_transaction = c->in_transaction;
    c->in_transaction = c->db && !sqlite3_get_autocommit(c->db);
    if (was_in_transaction)
        tenon_fork_guard_leave();
    if (!c->in_transaction)
        tenon_fork_guard_leave();
}

/* Closing normally copies the WAL into the file. A file that we refuse must not be changed. */
static void allow_checkpoint_on_close(const connection *c, bool allowed)
{
    sqlite3_db_config(c->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !allowed, NULL);
}

static tenon_status fail_unusable_file(const tenon_store *store, const char *problem,
                                       tenon_error *err)
{
    return tenon_fail(err, TENON_ERR_STORE,
                      "the store %s %s. It was left as it is: restore it from a backup, move it "
                      "aside, or set TENON_STORE to another file",
                      store->name, problem);
}

/* After a failed commit, SQLite keeps errno in the WAL's file object, not in the connection. */
static int system_errno(const connection *c)
{
    int cause = sqlite3_system_errno(c->db);
    sqlite3_file *journal = NULL;
    if (!cause && c->db &&
        sqlite3_file_control(c->db, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&journal) ==
            SQLITE_OK &&
        journal && journal->pMethods)
        journal->pMethods->xFileControl(journal, SQLITE_FCNTL_LAST_ERRNO, &cause);
    return cause;
}

static tenon_status fail(tenon_store *store, int code, tenon_error *err)
{
    connection *c = store->connection;
    int cause = system_errno(c);
    code &= 0xFF;
    if (code == SQLITE_IOERR && (cause == ENOSPC || cause == EDQUOT || cause == EFBIG))
        code = SQLITE_FULL;
    store->locked = code == SQLITE_BUSY || code == SQLITE_PROTOCOL;
    if (store->locked)
        return tenon_store_fail_locked(store, err);
    switch (code) {
    case SQLITE_NOMEM:
        return tenon_fail_nomem(err);
    case SQLITE_FULL:
        return tenon_store_fail_full(store, err);
    case SQLITE_NOTADB:
        return fail_unusable_file(store, "is corrupt, or is not a SQLite database", err);
    case SQLITE_CORRUPT:
        c->corrupt = true;
        allow_checkpoint_on_close(c, false);
        return fail_unusable_file(store, "is corrupt", err);
    case SQLITE_READONLY:
        return tenon_fail(err, TENON_ERR_STORE,
                          "the store %s is read-only: the file and its folder must be writable",
                          store->name);
    default:
        return tenon_fail(err, TENON_ERR_STORE, "the store %s cannot be used: %s", store->name,
                          code == SQLITE_CANTOPEN && cause ? strerror(cause)
                                                           : sqlite3_errmsg(c->db));
    }
}

/* SQLite's own handler backs off to 100 ms, so under load the longest waiter loses most often. */
static int wait_for_lock(void *data, int tries)
{
    const tenon_store *store = data;
    connection *c = store->connection;
    int64_t now_ms = tenon_clock_steady_ms();
    if (tries == 0)
        c->waiting_since_ms = now_ms;
    if (now_ms - c->waiting_since_ms >= store->wait_ms)
        return 0;
    usleep(LOCK_POLL_MS * 1000);
    return 1;
}

static int prepare(sqlite3_stmt **out, tenon_store *store, const char *sql)
{
    connection *c = store->connection;
    for (size_t i = 0; i < c->statements.count; i++) {
        if (c->statements.items[i].sql == sql) {
            *out = c->statements.items[i].statement;
            return SQLITE_OK;
        }
    }
    int code = sqlite3_prepare_v3(c->db, sql, -1, SQLITE_PREPARE_PERSISTENT, out, NULL);
    if (code != SQLITE_OK)
        return code;
    prepared *kept = TENON_PUSH(&store->arena, &c->statements);
    if (!kept) {
        sqlite3_finalize(*out);
        return SQLITE_NOMEM;
    }
    *kept = (prepared){sql, *out};
    return SQLITE_OK;
}

static int bind_value(sqlite3_stmt *statement, int at, const tenon_sql_value *value)
{
    switch (value->type) {
    case TENON_SQL_INTEGER:
        return sqlite3_bind_int64(statement, at, value->integer);
    case TENON_SQL_REAL:
        return sqlite3_bind_double(statement, at, value->real);
    case TENON_SQL_TEXT:
        return sqlite3_bind_text(statement, at, value->text, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, at);
    }
}

static tenon_status deliver_row(sqlite3_stmt *statement, const tenon_query *query, tenon_error *err)
{
    tenon_sql_value columns[TENON_SQL_MAX_COLUMNS];
    columns[0] = (tenon_sql_value){.type = TENON_SQL_NULL}; /* for a row with no columns */
    for (int i = 0, count = sqlite3_column_count(statement); i < count; i++) {
        tenon_sql_value *column = &columns[i];
        switch (sqlite3_column_type(statement, i)) {
        case SQLITE_NULL:
            *column = (tenon_sql_value){.type = TENON_SQL_NULL};
            break;
        case SQLITE_INTEGER:
            column->type = TENON_SQL_INTEGER;
            column->integer = sqlite3_column_int64(statement, i);
            break;
        case SQLITE_FLOAT:
            column->type = TENON_SQL_REAL;
            column->real = sqlite3_column_double(statement, i);
            break;
        default:
            column->type = TENON_SQL_TEXT;
            column->text = (const char *)sqlite3_column_text(statement, i);
            if (!column->text)
                return tenon_fail_nomem(err);
        }
    }
    return query->on_row(query->data, columns, err);
}

static tenon_status step_query(tenon_store *store, tenon_query *query, tenon_error *err)
{
    const connection *c = store->connection;
    sqlite3_stmt *statement;
    int code = prepare(&statement, store, query->sql);
    if (code != SQLITE_OK)
        return fail(store, code, err);
    size_t used = (size_t)sqlite3_bind_parameter_count(statement);
    for (size_t i = 0; i < used && i < query->arg_count && code == SQLITE_OK; i++)
        code = bind_value(statement, (int)i + 1, &query->args[i]);

    tenon_status status = code == SQLITE_OK ? TENON_OK : fail(store, code, err);
    while (status == TENON_OK && (code = sqlite3_step(statement)) != SQLITE_DONE) {
        if (code != SQLITE_ROW)
            status = fail(store, code, err);
        else if (query->on_row)
            status = deliver_row(statement, query, err);
    }
    query->changed = sqlite3_changes(c->db);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return status;
}

static tenon_status run_query(tenon_store *store, tenon_query *query, tenon_error *err)
{
    tenon_fork_guard_enter();
    tenon_status status = step_query(store, query, err);
    leave_guard(store->connection);
    return status;
}

static tenon_status run_script(tenon_store *store, const char *sql, tenon_error *err)
{
    connection *c = store->connection;
    tenon_fork_guard_enter();
    int code = sqlite3_exec(c->db, sql, NULL, NULL, NULL);
    tenon_status status = code == SQLITE_OK ? TENON_OK : fail(store, code, err);
    leave_guard(c);
    return status;
}

static tenon_status take_integer(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    (void)err;
    *(int64_t *)data = columns[0].integer;
    return TENON_OK;
}

static tenon_status read_integer(int64_t *out, tenon_store *store, const char *sql,
                                 tenon_error *err)
{
    *out = 0;
    return run_query(store, &(tenon_query){.sql = sql, .on_row = take_integer, .data = out}, err);
}

static tenon_status check_writer(int64_t *oldest_writer, tenon_store *store, tenon_error *err)
{
    tenon_status status =
        read_integer(oldest_writer, store, store->driver->read_oldest_writer, err);
    if (status == TENON_OK)
        status = tenon_migrations_check_writer(store, *oldest_writer, err);
    if (status == TENON_ERR_STORE_TOO_NEW)
        allow_checkpoint_on_close(store->connection, false);
    return status;
}

/* Inside a transaction: the format of a store that is ours, or 0 for an empty database. */
static tenon_status identify(int64_t *format, tenon_store *store, tenon_error *err)
{
    int64_t application;
    int64_t tables;
    *format = 0;
    tenon_status status = read_integer(&application, store, "PRAGMA application_id", err);
    if (status == TENON_OK)
        status = read_integer(&tables, store, "SELECT count(*) FROM sqlite_master", err);
    if (status != TENON_OK || (application == 0 && tables == 0))
        return status;
    if (application != APPLICATION_ID)
        return fail_unusable_file(store, "is another program's database, not a tenon store", err);
    int64_t migrated = 0;
    status = check_writer(format, store, err);
    if (status == TENON_OK && *format < 1)
        return fail_unusable_file(store, "is corrupt", err);
    if (status == TENON_OK)
        status = read_integer(
            &migrated, store,
            "SELECT count(*) FROM sqlite_master WHERE name = '" TENON_MIGRATIONS_TABLE "'", err);
    return status == TENON_OK && migrated ? read_integer(format, store, TENON_READ_FORMAT_SQL, err)
                                          : status;
}

/* Changing the journal mode upgrades a read lock, for which SQLite calls no busy handler. */
static tenon_status enter_wal_mode(tenon_store *store, tenon_error *err)
{
    const connection *c = store->connection;
    int code;
    int tries = 0;
    sqlite3_busy_handler(c->db, NULL, NULL);
    do {
        code = sqlite3_exec(c->db, "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL",
                            NULL, NULL, NULL);
    } while (code == SQLITE_BUSY && wait_for_lock(store, tries++));
    sqlite3_busy_handler(c->db, wait_for_lock, store);
    return code == SQLITE_OK ? TENON_OK : fail(store, code, err);
}

static tenon_status migrate(tenon_store *store, const tenon_migration *migration, tenon_error *err)
{
    char header[96];
    snprintf(header, sizeof header, "PRAGMA application_id = %d; PRAGMA user_version = %lld",
             APPLICATION_ID, (long long)migration->oldest_writer);
    tenon_status status = run_script(store, migration->sqlite, err);
    return status == TENON_OK ? run_script(store, header, err) : status;
}

/* All in one transaction, so that a process killed halfway leaves the old format whole. */
static tenon_status upgrade(tenon_store *store, tenon_error *err)
{
    int64_t format = 0;
    tenon_status status = run_script(store, "BEGIN IMMEDIATE", err);
    if (status == TENON_OK) /* Another process may have got here first. */
        status = identify(&format, store, err);
    if (status == TENON_OK)
        status = tenon_migrations_run(store, format, err);
    return tenon_store_end(store, status, err);
}

/* SQLite would create the file readable by all. Its -wal and -shm files take this one's mode. */
static int create_private_file(const char *path)
{
    /* Closing any descriptor of a file drops all the process's locks on it, so no other thread
     * may get as far as locking the new file until this one has closed it. */
    static pthread_mutex_t creating = PTHREAD_MUTEX_INITIALIZER;
    int cause = tenon_make_parent_folders(path, 0700);
    pthread_mutex_lock(&creating);
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0 || errno == EEXIST)
        cause = 0;
    else if (errno != ENOENT || !cause)
        cause = errno;
    if (file >= 0)
        close(file);
    pthread_mutex_unlock(&creating);
    return cause;
}

static tenon_status open_file(tenon_store *store, char *path, tenon_error *err)
{
    struct stat info;
    int cause = create_private_file(path);
    if (cause || stat(path, &info) != 0)
        return tenon_fail(err, TENON_ERR_STORE,
                          "the store %s cannot be created: %s. Set TENON_STORE to a file in a "
                          "writable folder, or to `off`",
                          store->name, strerror(cause ? cause : errno));
    if (!S_ISREG(info.st_mode))
        return tenon_fail(err, TENON_ERR_STORE,
                          "the store %s is not a file: set TENON_STORE to a file, or to `off`",
                          store->name);
    if (info.st_size == 1) /* SQLite takes a file of one byte for an empty one. */
        return fail(store, SQLITE_NOTADB, err);

    connection *c = store->connection;
    int code = sqlite3_open_v2(path, &c->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (code != SQLITE_OK)
        return fail(store, code, err);
    allow_checkpoint_on_close(c, false);
    sqlite3_busy_handler(c->db, wait_for_lock, store);
    return TENON_OK;
}

/* With the lock held. */
static void close_connection(connection *c)
{
    for (size_t i = 0; i < c->statements.count; i++)
        sqlite3_finalize(c->statements.items[i].statement);
    sqlite3_close(c->db);
    LIST_REMOVE(c, link);
    *c = (connection){.in_transaction = c->in_transaction};
}

/* A forked child has none of its parent's file locks. While an inherited connection is open, SQLite
 * believes that it has, and would not take them for a new one. */
static void add_connection(connection *added)
{
    added->opener = getpid();
    pthread_mutex_lock(&connections_lock);
    for (connection *c = LIST_FIRST(&connections), *next; c; c = next) {
        next = LIST_NEXT(c, link);
        if (c->opener == added->opener)
            continue;
        if (c->db)
            allow_checkpoint_on_close(c, false);
        close_connection(c);
    }
    LIST_INSERT_HEAD(&connections, added, link);
    pthread_mutex_unlock(&connections_lock);
}

static tenon_status open_store(tenon_store *store, const char *location, tenon_error *err)
{
    store->connection = tenon_arena_zalloc(&store->arena, sizeof(connection));
    store->name = tenon_arena_strdup(&store->arena, location);
    /* With "./", names such as ":memory:" and "file:x" are files like any other. */
    char *path =
        (char *)tenon_arena_printf(&store->arena, "%s%s", *location == '/' ? "" : "./", location);
    if (!store->connection || store->arena.failed)
        return tenon_fail_nomem(err);

    int64_t format = 0;
    tenon_fork_guard_enter();
    add_connection(store->connection);
    tenon_status status = open_file(store, path, err);
    if (status == TENON_OK)
        status = run_script(store,
                            "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
                            "PRAGMA journal_size_limit = 8388608; BEGIN",
                            err);
    if (status == TENON_OK)
        status = tenon_store_end(store, identify(&format, store, err), err);
    if (status == TENON_OK && format == 0)
        status = enter_wal_mode(store, err);
    if (status == TENON_OK && format < store->migrations->count)
        status = upgrade(store, err);
    if (status == TENON_OK)
        allow_checkpoint_on_close(store->connection, true);
    leave_guard(store->connection);
    return status;
}

static void close_store(tenon_store *store)
{
    connection *c = store->connection;
    if (!c || !c->opener)
        return;
    tenon_fork_guard_enter();
    pthread_mutex_lock(&connections_lock);
    close_connection(c);
    pthread_mutex_unlock(&connections_lock);
    leave_guard(c);
}

static void rollback(tenon_store *store)
{
    connection *c = store->connection;
    tenon_fork_guard_enter();
    sqlite3_exec(c->db, "ROLLBACK", NULL, NULL, NULL);
    leave_guard(c);
}

static tenon_status begin(tenon_store *store, tenon_durability durability, tenon_error *err)
{
    connection *c = store->connection;
    if (c->corrupt)
        return fail(store, SQLITE_CORRUPT, err);
    tenon_status status = TENON_OK;
    if (durability != c->durability)
        status = run_script(store,
                            durability == TENON_SURVIVES_POWER_LOSS ? "PRAGMA synchronous = FULL"
                                                                    : "PRAGMA synchronous = NORMAL",
                            err);
    if (status != TENON_OK)
        return status;
    c->durability = durability;

    int64_t oldest_writer;
    status = run_query(store, &(tenon_query){.sql = "BEGIN IMMEDIATE"}, err);
    if (status == TENON_OK)
        status = check_writer(&oldest_writer, store, err);
    if (status == TENON_OK)
        store->locked = false;
    else
        rollback(store);
    return status;
}

static tenon_status commit(tenon_store *store, tenon_error *err)
{
    return run_query(store, &(tenon_query){.sql = "COMMIT"}, err);
}

static tenon_status reclaim(tenon_store *store, tenon_error *err)
{
    return run_script(store, "PRAGMA incremental_vacuum", err);
}

const tenon_store_driver tenon_store_driver_sqlite = {
    .read_oldest_writer = "PRAGMA user_version",
    .open = open_store,
    .close = close_store,
    .query = run_query,
    .script = run_script,
    .migrate = migrate,
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
    .reclaim = reclaim,
};
