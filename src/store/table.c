#include "store/table.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/timestamp.h"
#include "net/clock.h"
#include "json/number.h"
#include "json/reader.h"

enum {
    PRUNED_AT_ONCE = 2000,
    PAUSE_BETWEEN_PRUNINGS_US = 5000, /* long enough for a waiting writer to take its turn */
    MONEY_DECIMALS = 12,
};

tenon_sql_value tenon_sql_text(const char *text)
{
    return (tenon_sql_value){.type = text ? TENON_SQL_TEXT : TENON_SQL_NULL, .text = text};
}

tenon_sql_value tenon_sql_integer(int64_t integer)
{
    return (tenon_sql_value){.type = TENON_SQL_INTEGER, .integer = integer};
}

static tenon_sql_value value_of(const tenon_store_field *field, const void *row)
{
    const void *member = (const char *)row + field->offset;
    switch (field->kind) {
    case TENON_FIELD_TEXT:
    case TENON_FIELD_JSON:
        return tenon_sql_text(*(const char *const *)member);
    case TENON_FIELD_FLAG:
        return tenon_sql_integer(*(const bool *)member);
    case TENON_FIELD_MONEY:
        if (*(const double *)member >= 0)
            return (tenon_sql_value){.type = TENON_SQL_REAL, .real = *(const double *)member};
        break;
    case TENON_FIELD_COUNT:
    case TENON_FIELD_TIME:
        if (*(const int64_t *)member >= (field->kind == TENON_FIELD_TIME))
            return tenon_sql_integer(*(const int64_t *)member);
        break;
    }
    return tenon_sql_text(NULL);
}

tenon_status tenon_store_table_write(tenon_store *store, const char *sql,
                                     const tenon_store_table *table, const void *row,
                                     tenon_error *err)
{
    tenon_sql_value args[TENON_SQL_MAX_COLUMNS];
    for (size_t i = 0; i < table->count; i++)
        args[i] = value_of(&table->fields[i], row);
    tenon_query query = {.sql = sql, .args = args, .arg_count = table->count};
    return store->driver->query(store, &query, err);
}

void tenon_store_table_read(void *row, tenon_arena *arena, const tenon_store_table *table,
                            const tenon_sql_value *columns)
{
    for (size_t i = 0; i < table->count; i++) {
        const tenon_sql_value *column = &columns[i];
        void *member = (char *)row + table->fields[i].offset;
        bool is_integer = column->type == TENON_SQL_INTEGER;
        const char *text = column->type == TENON_SQL_TEXT ? column->text : NULL;
        switch (table->fields[i].kind) {
        case TENON_FIELD_TEXT:
        case TENON_FIELD_JSON:
            *(const char **)member = text && arena ? tenon_arena_strdup(arena, text) : text;
            break;
        case TENON_FIELD_FLAG:
            *(bool *)member = is_integer && column->integer;
            break;
        case TENON_FIELD_MONEY:
            *(double *)member = column->type == TENON_SQL_REAL ? column->real : -1;
            break;
        case TENON_FIELD_COUNT:
            *(int64_t *)member = is_integer ? column->integer : -1;
            break;
        case TENON_FIELD_TIME:
            *(int64_t *)member = is_integer ? column->integer : 0;
            break;
        }
    }
}

typedef struct row_target {
    void *row;
    tenon_arena *arena;
    const tenon_store_table *table;
} row_target;

static tenon_status store_row(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    const row_target *to = data;
    tenon_store_table_read(to->row, to->arena, to->table, columns);
    return tenon_arena_check(to->arena, err);
}

tenon_status tenon_store_table_find(void *row, tenon_arena *arena, tenon_store *store,
                                    const tenon_query *query, const tenon_store_table *table,
                                    tenon_error *err)
{
    tenon_query with_reader = *query;
    with_reader.on_row = store_row;
    with_reader.data = &(row_target){row, arena, table};
    return store->driver->query(store, &with_reader, err);
}

tenon_json tenon_store_table_time_json(tenon_arena *arena, int64_t unix_ms)
{
    time_t seconds = (time_t)(unix_ms / 1000);
    struct tm utc;
    char text[32];
    if (!tenon_timestamp_to_utc(&utc, seconds) ||
        !strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &utc))
        return tenon_json_null();
    return tenon_json_literal(tenon_arena_printf(arena, "%s.%03dZ", text, (int)(unix_ms % 1000)));
}

bool tenon_store_table_duration_parse(int64_t *out, const char *text)
{
    static const char units[] = "smhdw";
    static const int64_t seconds[] = {1, 60, 3600, 86400, 604800};
    size_t digits = strspn(text, "0123456789");
    const char *unit = text[digits] ? strchr(units, text[digits]) : NULL;
    if (digits == 0 || digits > 9 || !unit || text[digits + 1])
        return false;
    *out = strtoll(text, NULL, 10) * seconds[unit - units] * 1000;
    return true;
}

bool tenon_store_table_bound_parse(int64_t *out, const char *text)
{
    if (tenon_store_table_duration_parse(out, text))
        *out = tenon_clock_unix_ms() - *out;
    else if (!tenon_timestamp_parse(out, text))
        return false;
    if (*out < 1) /* to a filter, 0 is no bound at all */
        *out = 1;
    return true;
}

/* Text that someone has edited into something other than JSON is still shown, as a string. */
static tenon_json embedded_json(tenon_arena *arena, const char *text)
{
    tenon_json value;
    return tenon_store_read_json(&value, arena, text, NULL) == TENON_OK ? value
                                                                        : tenon_json_literal(text);
}

tenon_status tenon_store_read_json(tenon_json *out, tenon_arena *arena, const char *text,
                                   tenon_error *err)
{
    /* The value met the limits in force when it was stored, and its record adds a few levels. */
    tenon_limits limits = tenon_limits_default;
    for (const tenon_limit *limit = tenon_limit_table; limit->name; limit++) {
        if (limit->offset == offsetof(tenon_limits, nesting))
            limits.nesting = limit->most + 8;
    }
    return tenon_json_read(out, arena, tenon_str_of(text), &limits, err);
}

static tenon_json field_json(tenon_arena *arena, tenon_field_kind kind, tenon_sql_value value)
{
    if (value.type == TENON_SQL_NULL)
        return tenon_json_null();
    switch (kind) {
    case TENON_FIELD_JSON:
        return embedded_json(arena, value.text);
    case TENON_FIELD_COUNT:
        return tenon_json_integer(arena, value.integer);
    case TENON_FIELD_TIME:
        return tenon_store_table_time_json(arena, value.integer);
    case TENON_FIELD_MONEY:
        return tenon_json_decimal(arena, value.real, MONEY_DECIMALS);
    case TENON_FIELD_FLAG:
        return tenon_json_boolean(value.integer != 0);
    default:
        return tenon_json_literal(value.text);
    }
}

tenon_json tenon_store_table_json(tenon_arena *arena, const tenon_store_table *table,
                                  const void *row)
{
    tenon_json object = tenon_json_object();
    for (const tenon_store_field *field = table->fields; field < table->fields + table->count;
         field++)
        tenon_json_add(arena, &object, tenon_json_literal(field->name),
                       field_json(arena, field->kind, value_of(field, row)));
    return object;
}

tenon_status tenon_store_table_select(tenon_store *store, tenon_query *query,
                                      const tenon_store_filter *filter, tenon_sql_value extra,
                                      tenon_error *err)
{
    const tenon_sql_value args[] = {
        tenon_sql_text(filter->tenant),
        tenon_sql_text(filter->workflow),
        tenon_sql_integer(filter->since_ms),
        tenon_sql_integer(filter->before_ms ? filter->before_ms : INT64_MAX),
        tenon_sql_integer(filter->limit ? filter->limit : INT64_MAX),
        extra,
    };
    tenon_query filtered = *query;
    filtered.args = args;
    filtered.arg_count = TENON_COUNT(args);
    tenon_status status = store->driver->query(store, &filtered, err);
    query->changed = filtered.changed;
    return status;
}

tenon_status tenon_store_table_prune(int64_t *removed, tenon_store *store, const char *sql,
                                     const tenon_store_filter *filter, tenon_sql_value extra,
                                     tenon_error *err)
{
    tenon_store_filter chunk = *filter;
    chunk.limit = PRUNED_AT_ONCE;
    *removed = 0;
    for (;;) {
        tenon_query query = {.sql = sql};
        tenon_status status = tenon_store_begin(store, TENON_SURVIVES_KILL, err);
        if (status != TENON_OK)
            return status;
        status = tenon_store_table_select(store, &query, &chunk, extra, err);
        if (status == TENON_OK && store->driver->reclaim)
            status = store->driver->reclaim(store, err);
        status = tenon_store_end(store, status, err);
        if (status != TENON_OK)
            return status;
        *removed += query.changed;
        if (query.changed < PRUNED_AT_ONCE || (filter->limit && *removed >= filter->limit))
            return TENON_OK;
        usleep(PAUSE_BETWEEN_PRUNINGS_US);
    }
}
