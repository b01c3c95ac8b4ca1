/* Rows as C structs. One list of a table's fields gives its SQL, its binding and its JSON, so the
 * three cannot drift apart. */
#ifndef TENON_STORE_TABLE_H
#define TENON_STORE_TABLE_H

#include "store/driver.h"

typedef enum tenon_field_kind {
    TENON_FIELD_TEXT,  /* const char *, or NULL */
    TENON_FIELD_JSON,  /* the same, holding JSON */
    TENON_FIELD_COUNT, /* int64_t; negative for unknown */
    TENON_FIELD_TIME,  /* int64_t of Unix milliseconds; 0 for none */
    TENON_FIELD_MONEY, /* double; negative for unknown */
    TENON_FIELD_FLAG,  /* bool */
} tenon_field_kind;

typedef struct tenon_store_field {
    const char *name;
    tenon_field_kind kind;
    size_t offset;
} tenon_store_field;

typedef struct tenon_store_table {
    const tenon_store_field *fields;
    size_t count;
} tenon_store_table;

/* To expand a list of X(kind, name). The file defines TENON_ROW as its struct. */
#define TENON_AS_FIELD(kind, name) {#name, TENON_FIELD_##kind, offsetof(TENON_ROW, name)},
#define TENON_AS_COLUMN(kind, name) ", \"" #name "\"" /* PostgreSQL reserves "user" */
#define TENON_AS_PLACEHOLDER(kind, name) ", ?"

/** NULL gives SQL's NULL. */
tenon_sql_value tenon_sql_text(const char *text);
tenon_sql_value tenon_sql_integer(int64_t integer);

/** Run `sql` with the fields of `row` as its arguments. */
tenon_status tenon_store_table_write(tenon_store *store, const char *sql,
                                     const tenon_store_table *table, const void *row,
                                     tenon_error *err);

/** Fill `row` from a result. Its text is copied into `arena`, or borrowed if that is NULL. */
void tenon_store_table_read(void *row, tenon_arena *arena, const tenon_store_table *table,
                            const tenon_sql_value *columns);

/** Run `query` and read its row, if it has one, into `row` and `arena`. */
tenon_status tenon_store_table_find(void *row, tenon_arena *arena, tenon_store *store,
                                    const tenon_query *query, const tenon_store_table *table,
                                    tenon_error *err);

/** RFC 3339 in UTC, with milliseconds. */
tenon_json tenon_store_table_time_json(tenon_arena *arena, int64_t unix_ms);

/** Milliseconds, from text such as 90m, 12h, 30d or 2w. */
bool tenon_store_table_duration_parse(int64_t *out, const char *text);

/** The `since_ms` or `before_ms` of a filter, from text in one of these forms. */
bool tenon_store_table_bound_parse(int64_t *out, const char *text);
#define TENON_BOUND_FORMS                                                                          \
    "an age (90m, 12h, 30d, 2w), a date (2026-01-31) or a time (2026-01-31T09:00:00Z)"

/** Times are RFC 3339, and what is unknown is null. It borrows the row's text. */
tenon_json tenon_store_table_json(tenon_arena *arena, const tenon_store_table *table,
                                  const void *row);

/** The workflow is the argument `ARG`, or that is a contract's name and the workflow has a hash of
 * a file name after it (contract/contract.h). */
#define TENON_WORKFLOW_SQL(ARG)                                                                    \
    " (workflow = " ARG " OR substr(workflow, 1, length(" ARG ") + 1) = " ARG " || '.') "

/** A tenon_store_filter in SQL. ?5 is the limit, and ?6 is the query's own. */
#define TENON_FILTER_SQL                                                                           \
    " (?1 IS NULL OR tenant = ?1) AND (?2 IS NULL OR" TENON_WORKFLOW_SQL(                          \
        "?2") ") AND time >= ?3 AND time < ?4 "

/** Run `query` with `filter` and `extra` as its arguments. */
tenon_status tenon_store_table_select(tenon_store *store, tenon_query *query,
                                      const tenon_store_filter *filter, tenon_sql_value extra,
                                      tenon_error *err);

/** Repeat `sql`, which deletes at most ?5 rows, until none is left: each round is a transaction of
 * its own, so other processes go on writing. `*removed` counts what was committed. */
tenon_status tenon_store_table_prune(int64_t *removed, tenon_store *store, const char *sql,
                                     const tenon_store_filter *filter, tenon_sql_value extra,
                                     tenon_error *err);

#endif
