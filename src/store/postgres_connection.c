#include "store/postgres_connection.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>

#include "base/buf.h"
#include "base/fork_guard.h"
#include "json/number.h"

/* The ids of PostgreSQL's built-in types never change. */
enum {
    TYPE_INFERRED = 0,
    TYPE_BIGINT = 20,
    TYPE_SMALLINT = 21,
    TYPE_INTEGER = 23,
    TYPE_TEXT = 25,
    TYPE_DOUBLE = 701,
    TYPE_NUMERIC = 1700,
};

enum {
    /* How long a server may be silent, beyond the wait for a lock. A read may be a long report. */
    WRITE_TIMEOUT_MS = 5000,
    READ_TIMEOUT_MS = 60000,
    SHORTEST_CONNECT_SECONDS = 2, /* libpq's minimum */
    REAL_DECIMALS = 15,
};

typedef struct tenon_pg_statement {
    const char *sql;
    const char *name;
    int arg_count;
} statement;

static const char *option(const PQconninfoOption *options, const char *keyword)
{
    while (options->keyword && strcmp(options->keyword, keyword) != 0)
        options++;
    return options->val ? options->val : "";
}

/* An "@" or a "/" in a password would make libpq take the rest of it for a host or a database, and
 * those are shown in messages. */
static bool is_unambiguous(const char *address)
{
    const char *at = strchr(address, '@');
    return !at || (at == strrchr(address, '@') && at < address + strcspn(address, "/?"));
}

tenon_status tenon_pg_set_url(tenon_store *store, const char *url, tenon_error *err)
{
    const char *address = url + strcspn(url, ":") + strlen("://");
    tenon_pg_connection *conn = store->connection = tenon_arena_zalloc(&store->arena, sizeof *conn);
    if (!conn)
        return tenon_fail_nomem(err);
    conn->url = tenon_arena_printf(&store->arena, "postgresql://%s", address);
    PQconninfoOption *options = is_unambiguous(address) ? PQconninfoParse(conn->url, NULL) : NULL;
    const char *port = options ? option(options, "port") : "";
    bool readable = options && port[strspn(port, "0123456789,")] == '\0';
    if (readable)
        store->name =
            tenon_arena_printf(&store->arena, "postgresql://%s%s%s/%s", option(options, "host"),
                               *port ? ":" : "", port, option(options, "dbname"));
    PQconninfoFree(options);
    if (!readable)
        return tenon_fail(
            err, TENON_ERR_STORE,
            "TENON_STORE is not a URL like postgresql://USER:PASSWORD@HOST:PORT/DATABASE "
            "with parameters that libpq knows. In a user or a password, write @ as %%40, "
            "/ as %%2F, ? as %%3F and %% as %%25");
    return tenon_arena_check(&store->arena, err);
}

void tenon_pg_disconnect(tenon_store *store)
{
    tenon_pg_connection *conn = store->connection;
    if (!conn)
        return;
    tenon_fork_guard_enter();
    PQfinish(conn->server);
    tenon_fork_guard_leave();
    tenon_arena_release(&conn->arena);
    *conn = (tenon_pg_connection){
        .url = conn->url, .in_transaction = conn->in_transaction, .delivered = conn->delivered};
}

/* `cause` may belong to the connection. */
static tenon_status fail_connection_lost(tenon_store *store, const char *cause, tenon_error *err)
{
    tenon_error_set(err, TENON_ERR_STORE, "the store %s cannot be reached: %.*s", store->name,
                    (int)strcspn(cause, "\n"), cause);
    tenon_pg_disconnect(store);
    store->interrupted = true;
    return TENON_ERR_STORE;
}

static void ignore_notice(void *data, const char *message)
{
    (void)data;
    (void)message;
}

tenon_status tenon_pg_connect(tenon_store *store, tenon_error *err)
{
    tenon_pg_connection *conn = store->connection;
    char seconds[24];
    int64_t wait_seconds = store->wait_ms / 1000;
    snprintf(seconds, sizeof seconds, "%" PRId64,
             wait_seconds > SHORTEST_CONNECT_SECONDS ? wait_seconds : SHORTEST_CONNECT_SECONDS);
    /* The URL overrides what comes before it. */
    const char *const keywords[] = {"connect_timeout", "fallback_application_name", "dbname",
                                    "client_encoding", NULL};
    const char *const values[] = {seconds, "tenon", conn->url, "UTF8", NULL};
    tenon_fork_guard_enter();
    conn->server = PQconnectdbParams(keywords, values, true);
    tenon_fork_guard_leave();
    if (!conn->server)
        return tenon_fail_nomem(err);
    if (PQstatus(conn->server) != CONNECTION_OK || PQsetnonblocking(conn->server, true) != 0)
        return fail_connection_lost(store, PQerrorMessage(conn->server), err);
    PQsetNoticeProcessor(conn->server, ignore_notice, NULL);
    return TENON_OK;
}

/* Only the primary message is shown, since the details quote rows. */
static tenon_status fail_with_result(tenon_store *store, const PGresult *result, tenon_error *err)
{
    const tenon_pg_connection *conn = store->connection;
    tenon_str state = tenon_str_of(PQresultErrorField(result, PG_DIAG_SQLSTATE));
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    bool shutting_down = tenon_str_starts_with(state, "57P");
    bool demoted = tenon_str_is(state, "25006"); /* a new connection may find the new primary */
    if (!message || shutting_down || demoted || PQstatus(conn->server) != CONNECTION_OK)
        return fail_connection_lost(store, message ? message : PQerrorMessage(conn->server), err);
    if (tenon_str_is(state, "55P03"))
        return tenon_store_fail_locked(store, err);
    if (tenon_str_is(state, "53100"))
        return tenon_store_fail_full(store, err);
    return tenon_fail(err, TENON_ERR_STORE, "the store %s %s: %s", store->name,
                      tenon_str_starts_with(state, "XX") ? "is corrupt" : "cannot be used",
                      message);
}

/* Wait until PQgetResult() can return without blocking. */
static tenon_status await_result(tenon_store *store, tenon_error *err)
{
    const tenon_pg_connection *conn = store->connection;
    int64_t timeout_ms =
        store->wait_ms + (conn->in_transaction ? WRITE_TIMEOUT_MS : READ_TIMEOUT_MS);
    for (int unsent; (unsent = PQflush(conn->server)) != 0 || PQisBusy(conn->server);) {
        struct pollfd socket = {.fd = PQsocket(conn->server),
                                .events = unsent > 0 ? POLLIN | POLLOUT : POLLIN};
        if (unsent < 0 || socket.fd < 0)
            return fail_connection_lost(store, PQerrorMessage(conn->server), err);
        int ready = poll(&socket, 1, timeout_ms < INT32_MAX ? (int)timeout_ms : INT32_MAX);
        if (ready == 0 || (ready < 0 && errno != EINTR))
            return fail_connection_lost(
                store, ready == 0 ? "it has stopped answering" : strerror(errno), err);
        if (!PQconsumeInput(conn->server))
            return fail_connection_lost(store, PQerrorMessage(conn->server), err);
    }
    return TENON_OK;
}

static tenon_sql_value column_of(const PGresult *result, int row, int column)
{
    const char *text = PQgetvalue(result, row, column);
    Oid type = PQftype(result, column);
    tenon_sql_value value = {.type = TENON_SQL_TEXT, .text = text};
    if (PQgetisnull(result, row, column)) {
        value = (tenon_sql_value){.type = TENON_SQL_NULL};
    } else if (type == TYPE_BIGINT || type == TYPE_INTEGER || type == TYPE_SMALLINT ||
               (type == TYPE_NUMERIC && !strchr(text, '.'))) {
        value = (tenon_sql_value){.type = TENON_SQL_INTEGER, .integer = strtoll(text, NULL, 10)};
    } else if (type == TYPE_DOUBLE || type == TYPE_NUMERIC) {
        tenon_json number = {
            .type = TENON_JSON_NUMBER, .len = (uint32_t)strlen(text), .text = text};
        bool finite = !strpbrk(text, "IN"); /* not Infinity or NaN */
        value.type =
            finite && tenon_json_to_double(&value.real, &number) ? TENON_SQL_REAL : TENON_SQL_NULL;
    }
    return value;
}

static tenon_status take_result(tenon_store *store, tenon_query *query, PGresult *result,
                                tenon_error *err)
{
    ExecStatusType kind = PQresultStatus(result);
    if (kind != PGRES_COMMAND_OK && kind != PGRES_TUPLES_OK && kind != PGRES_SINGLE_TUPLE)
        return fail_with_result(store, result, err);
    query->changed = strtoll(PQcmdTuples(result), NULL, 10);
    tenon_status status = TENON_OK;
    for (int row = 0; query->on_row && status == TENON_OK && row < PQntuples(result); row++) {
        tenon_sql_value columns[TENON_SQL_MAX_COLUMNS];
        for (int i = 0; i < PQnfields(result) && i < TENON_SQL_MAX_COLUMNS; i++)
            columns[i] = column_of(result, row, i);
        ((tenon_pg_connection *)store->connection)->delivered = true;
        status = query->on_row(query->data, columns, err);
    }
    return status;
}

/* Read all that the server answers, even after a failure, to leave the connection usable. */
static tenon_status receive(tenon_store *store, int sent, tenon_query *query, tenon_error *err)
{
    const tenon_pg_connection *conn = store->connection;
    tenon_status status =
        sent ? TENON_OK : fail_connection_lost(store, PQerrorMessage(conn->server), err);
    while (conn->server) {
        tenon_status waited = await_result(store, status == TENON_OK ? err : NULL);
        status = status == TENON_OK ? waited : status;
        PGresult *result = conn->server ? PQgetResult(conn->server) : NULL;
        if (!result)
            break;
        if (status == TENON_OK)
            status = take_result(store, query, result, err);
        PQclear(result);
    }
    return status;
}

static tenon_status take_number(void *number, const tenon_sql_value *columns, tenon_error *err)
{
    (void)err;
    *(int64_t *)number = columns[0].type == TENON_SQL_INTEGER ? columns[0].integer : 0;
    return TENON_OK;
}

static tenon_status fail_unconnected(const tenon_store *store, tenon_error *err)
{
    return tenon_fail(err, TENON_ERR_STORE, "the connection to the store %s was lost", store->name);
}

tenon_status tenon_pg_script(int64_t *number, tenon_store *store, const char *sql, tenon_error *err)
{
    const tenon_pg_connection *conn = store->connection;
    tenon_query query = {.on_row = number ? take_number : NULL, .data = number};
    if (number)
        *number = 0;
    return conn->server ? receive(store, PQsendQuery(conn->server, sql), &query, err)
                        : fail_unconnected(store, err);
}

/* Write each "?" as PostgreSQL's "$N", and give each argument a type. The server infers the type of
 * a NULL from its use, but cannot if the argument is unused or appears in an IS test. */
static int translate(tenon_buf *out, Oid *types, const tenon_query *query)
{
    static const Oid of_value[] = {
        [TENON_SQL_NULL] = TYPE_TEXT,
        [TENON_SQL_INTEGER] = TYPE_BIGINT,
        [TENON_SQL_REAL] = TYPE_DOUBLE,
        [TENON_SQL_TEXT] = TYPE_TEXT,
    };
    bool used[TENON_SQL_MAX_COLUMNS] = {false};
    bool tested[TENON_SQL_MAX_COLUMNS] = {false};
    bool quoted = false;
    size_t count = 0;
    for (const char *at = query->sql; *at;) {
        quoted ^= *at == '\'';
        if (*at != '?' || quoted) {
            tenon_buf_putc(out, *at++);
            continue;
        }
        size_t digits = strspn(++at, "0123456789");
        size_t number = digits ? strtoul(at, NULL, 10) : count + 1;
        if (number < 1 || number > query->arg_count || number > TENON_SQL_MAX_COLUMNS)
            return -1;
        at += digits;
        count = number > count ? number : count;
        used[number - 1] = true;
        tested[number - 1] |= strncmp(at, " IS ", strlen(" IS ")) == 0;
        tenon_buf_printf(out, "$%zu", number);
    }
    for (size_t i = 0; i < count; i++) {
        bool inferred = query->args[i].type == TENON_SQL_NULL && used[i] && !tested[i];
        types[i] = inferred ? TYPE_INFERRED : of_value[query->args[i].type];
    }
    return (int)count;
}

static tenon_status prepare(statement *out, tenon_store *store, const tenon_query *query,
                            tenon_error *err)
{
    tenon_pg_connection *conn = store->connection;
    for (size_t i = 0; i < conn->statements.count; i++) {
        *out = conn->statements.items[i];
        if (out->sql == query->sql)
            return TENON_OK;
    }
    tenon_buf sql = TENON_BUF_INIT;
    Oid types[TENON_SQL_MAX_COLUMNS];
    *out = (statement){query->sql, tenon_arena_printf(&conn->arena, "s%zu", conn->statements.count),
                       translate(&sql, types, query)};
    const char *text = tenon_buf_finish(&sql, &conn->arena).ptr;
    statement *kept = TENON_PUSH(&conn->arena, &conn->statements);
    if (!kept || conn->arena.failed) {
        tenon_pg_disconnect(store);
        return tenon_fail_nomem(err);
    }
    if (out->arg_count < 0)
        return tenon_fail(err, TENON_ERR_STORE, "a statement lacks an argument: %s", query->sql);
    tenon_status status =
        receive(store, PQsendPrepare(conn->server, out->name, text, out->arg_count, types),
                &(tenon_query){0}, err);
    if (status == TENON_OK)
        *kept = *out;
    else if (conn->server)
        conn->statements.count--;
    return status;
}

static const char *text_of(tenon_arena *arena, const tenon_sql_value *value)
{
    if (value->type == TENON_SQL_INTEGER)
        return tenon_arena_printf(arena, "%" PRId64, value->integer);
    if (value->type != TENON_SQL_REAL)
        return value->type == TENON_SQL_TEXT ? value->text : NULL;
    tenon_json number = tenon_json_decimal(arena, value->real, REAL_DECIMALS);
    return number.type == TENON_JSON_NUMBER ? tenon_arena_copy(arena, tenon_json_text(&number)).ptr
                                            : NULL;
}

tenon_status tenon_pg_query(tenon_store *store, tenon_query *query, tenon_error *err)
{
    tenon_pg_connection *conn = store->connection;
    statement prepared = {0};
    conn->delivered = false;
    tenon_status status =
        conn->server ? prepare(&prepared, store, query, err) : fail_unconnected(store, err);
    if (status != TENON_OK)
        return status;
    tenon_arena scratch = TENON_ARENA_INIT;
    const char *values[TENON_SQL_MAX_COLUMNS];
    for (int i = 0; i < prepared.arg_count; i++)
        values[i] = text_of(&scratch, &query->args[i]);
    status = tenon_arena_check(&scratch, err);
    if (status == TENON_OK) {
        int sent = PQsendQueryPrepared(conn->server, prepared.name, prepared.arg_count, values,
                                       NULL, NULL, 0);
        if (sent && query->on_row)
            PQsetSingleRowMode(conn->server);
        status = receive(store, sent, query, err);
    }
    tenon_arena_release(&scratch);
    return status;
}
