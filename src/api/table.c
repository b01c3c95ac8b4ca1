/* Results as a table of JSON values. */
#include "table/table.h"

#include <tenon/tenon.h>

#include "api/text.h"
#include "json/builder.h"
#include "json/number.h"
#include "json/reader.h"

enum {
    WRAPPING_LEVELS = 4 /* of a result around its output */
};

static tenon_status observe_all(tenon_json *results, tenon_table *table, tenon_arena *arena,
                                tenon_str text, tenon_error *err)
{
    tenon_limits limits = table->contract->schema->limits;
    tenon_status status = TENON_OK;
    limits.nesting += WRAPPING_LEVELS;
    for (tenon_str line; status == TENON_OK && tenon_str_take_line(&line, &text);) {
        tenon_json result;
        if (tenon_str_trim(line).len == 0)
            continue;
        status = tenon_json_read(&result, arena, line, &limits, err);
        if (status == TENON_OK) {
            tenon_json_append(arena, results, result);
            status = tenon_table_observe(table, arena, &result, NULL, err);
        }
    }
    return status == TENON_OK ? tenon_table_settle(table, err) : status;
}

static tenon_json to_json(tenon_table *table, tenon_arena *arena, const tenon_json *results)
{
    tenon_json columns = tenon_json_array();
    tenon_json rows = tenon_json_array();
    tenon_json sources = tenon_json_array();
    for (size_t i = 0; i < table->columns.count; i++)
        tenon_json_append(arena, &columns, tenon_json_literal(table->columns.items[i].name));
    for (size_t i = 0; i < results->len; i++) {
        size_t count = tenon_table_row_count(table, &results->items[i]);
        for (size_t item = 0; item < count; item++) {
            tenon_json row = tenon_json_array();
            tenon_table_make_row(table, arena, &results->items[i], NULL, item);
            for (size_t column = 0; column < table->columns.count; column++)
                tenon_json_append(arena, &row, *table->columns.items[column].cell);
            tenon_json_append(arena, &rows, row);
            tenon_json_append(arena, &sources, tenon_json_integer(arena, (int64_t)i));
        }
    }
    return TENON_OBJECT(arena, {"columns", columns}, {"rows", rows}, {"results", sources});
}

tenon_status tenon_results_table(char **out, const tenon_contract *contract, const char *results,
                                 size_t len, const char *explode, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_table table;
    tenon_json read = tenon_json_array();
    tenon_status status = tenon_table_open(&table, contract, explode, err);
    if (status == TENON_OK)
        status = observe_all(&read, &table, &arena, (tenon_str){results, len}, err);
    tenon_json json = status == TENON_OK ? to_json(&table, &arena, &read) : tenon_json_null();
    status = tenon_text_finish(out, status, &arena, &json, err);
    tenon_table_close(&table);
    return status;
}
