#include "store/segments.h"

#include <sys/random.h>

#include "store/table.h"

#define TENON_ROW tenon_segment
/* clang-format off */
#define FIELDS(X) \
    X(COUNT, number) X(COUNT, claim) X(COUNT, encoding) X(COUNT, last_seq) X(COUNT, first_ms) \
    X(COUNT, last_ms) X(TEXT, data)
/* clang-format on */

static const tenon_store_field fields[] = {FIELDS(TENON_AS_FIELD)};
static const tenon_store_table table = {fields, TENON_COUNT(fields)};

typedef struct listing {
    tenon_segments *segments;
    tenon_arena *arena;
} listing;

static tenon_status add_segment(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    const listing *to = data;
    tenon_segment *added = TENON_PUSH(to->arena, to->segments);
    if (added)
        tenon_store_table_read(added, NULL, &table, columns);
    return tenon_arena_check(to->arena, err);
}

static tenon_status take_seq(void *seq, const tenon_sql_value *columns, tenon_error *err)
{
    (void)err;
    if (columns[0].type == TENON_SQL_INTEGER)
        *(int64_t *)seq = columns[0].integer;
    return TENON_OK;
}

tenon_status tenon_segments_list(tenon_segments *out, tenon_arena *arena, tenon_store *store,
                                 tenon_error *err)
{
    *out = (tenon_segments){0};
    tenon_query queries[] = {
        {"SELECT min(seq) FROM log", .on_row = take_seq, .data = &out->first_seq},
        {"SELECT max(seq) FROM log", .on_row = take_seq, .data = &out->last_seq},
        {"SELECT number, claim, encoding, last_seq, first_ms, last_ms, NULL FROM log_segments "
         "WHERE encoding IS NOT NULL ORDER BY number",
         .on_row = add_segment, .data = &(listing){out, arena}},
    };
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < TENON_COUNT(queries); i++)
        status = store->driver->query(store, &queries[i], err);
    return status;
}

tenon_status tenon_segment_read(tenon_segment *segment, tenon_arena *arena, tenon_store *store,
                                tenon_error *err)
{
    const tenon_sql_value args[] = {tenon_sql_integer(segment->number),
                                    tenon_sql_integer(segment->claim)};
    const tenon_query query = {
        .sql = "SELECT number, claim, encoding, last_seq, first_ms, last_ms, data "
               "FROM log_segments WHERE number = ? AND claim = ?",
        .args = args,
        .arg_count = TENON_COUNT(args),
    };
    return tenon_store_table_find(segment, arena, store, &query, &table, err);
}

tenon_status tenon_segment_next_seq(int64_t *out, tenon_store *store, int64_t seq, tenon_error *err)
{
    const tenon_sql_value from = tenon_sql_integer(seq);
    tenon_query query = {"SELECT min(seq) FROM log WHERE seq >= ?", &from, 1, take_seq, out, 0};
    *out = INT64_MAX;
    return store->driver->query(store, &query, err);
}

static tenon_status commit(tenon_store *store, const char *sql, const tenon_segment *segment,
                           tenon_error *err)
{
    tenon_status status = tenon_store_begin(store, TENON_SURVIVES_KILL, err);
    if (status != TENON_OK)
        return status;
    return tenon_store_end(store, tenon_store_table_write(store, sql, &table, segment, err), err);
}

/* A write that starts after the claim deletes it. One that started before may still add, change or
 * delete a row without seeing the claim, so those are waited for. */
tenon_status tenon_segment_claim(tenon_segment *out, tenon_store *store, int64_t number,
                                 tenon_error *err)
{
    uint64_t random;
    if (getentropy(&random, sizeof random) != 0)
        return tenon_fail(err, TENON_ERR_STORE, "the system has no random numbers");
    *out = (tenon_segment){.number = number, .claim = (int64_t)(random >> 1)};
    tenon_status status =
        commit(store,
               "INSERT INTO log_segments (number, claim) VALUES (?1, ?2) ON CONFLICT (number) "
               "DO UPDATE SET claim = ?2, encoding = NULL, data = NULL",
               out, err);
    return status == TENON_OK && store->driver->await_log_writers
               ? store->driver->await_log_writers(store, err)
               : status;
}

tenon_status tenon_segment_fill(tenon_store *store, const tenon_segment *segment, tenon_error *err)
{
    return commit(store,
                  "UPDATE log_segments SET encoding = ?3, last_seq = ?4, first_ms = ?5, "
                  "last_ms = ?6, data = ?7 WHERE number = ?1 AND claim = ?2",
                  segment, err);
}
