#include "report/users.h"

#include "report/facts.h"
#include "store/log.h"
#include "store/table.h"

typedef struct user_total {
    const char *tenant;
    const char *user;
    int64_t requests;
    int64_t input_tokens;
    int64_t output_tokens;
    double cost_usd;
    int64_t requests_without_cost;
} user_total;

#define TENON_ROW user_total
/* clang-format off */
#define FIELDS(X) \
    X(TEXT, tenant) X(TEXT, user) X(COUNT, requests) X(COUNT, input_tokens) \
    X(COUNT, output_tokens) X(MONEY, cost_usd) X(COUNT, requests_without_cost)
/* clang-format on */

static const tenon_store_field fields[] = {FIELDS(TENON_AS_FIELD)};
static const tenon_store_table table = {fields, TENON_COUNT(fields)};

typedef struct user_totals {
    tenon_arena *arena;
    const tenon_visibility *visibility;
    tenon_arena scratch;
    user_total *items;
    size_t count;
    size_t capacity;
} user_totals;

static bool is_same_user(const user_total *one, const user_total *other)
{
    return strcmp(one->tenant, other->tenant) == 0 &&
           tenon_str_equal(tenon_str_of(one->user), tenon_str_of(other->user));
}

static void add_count(int64_t *total, int64_t count)
{
    if (__builtin_add_overflow(*total, count, total))
        *total = INT64_MAX;
}

/* A user has a row for each version of each workflow, since a key may see only some of them. */
static tenon_status add_row(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    user_totals *totals = data;
    const tenon_sql_value *workflow = &columns[table.count];
    if (!tenon_is_visible(totals->visibility, workflow[0].text, workflow[1].text))
        return TENON_OK;
    user_total row;
    tenon_store_table_read(&row, NULL, &table, columns);
    if (workflow[2].type == TENON_SQL_TEXT) {
        row.cost_usd =
            (double)row.requests * tenon_attempts_known_cost(&totals->scratch, workflow[2].text);
        totals->arena->failed |= totals->scratch.failed;
        tenon_arena_reset(&totals->scratch);
    }
    user_total *last = totals->count > 0 ? &totals->items[totals->count - 1] : NULL;
    if (last && is_same_user(last, &row)) {
        last->requests += row.requests;
        add_count(&last->input_tokens, row.input_tokens);
        add_count(&last->output_tokens, row.output_tokens);
        last->cost_usd += row.cost_usd;
        last->requests_without_cost += row.requests_without_cost;
    } else if ((last = TENON_PUSH(totals->arena, totals))) {
        tenon_store_table_read(last, totals->arena, &table, columns);
        last->cost_usd = row.cost_usd;
    }
    return tenon_arena_check(totals->arena, err);
}

/* A provider can report any count, and both databases fail on a sum that overflows. */
#define TOKENS(column)                                                                             \
    "CAST(sum(CASE WHEN " column " < 1000000000 THEN " column " ELSE 0 END) AS BIGINT), "

/* A request with no total cost may still have had calls with a price. */
#define PARTLY_PRICED "CASE WHEN cost_usd IS NULL AND attempts LIKE '%kind%kind%' THEN attempts END"

tenon_status tenon_report_users(tenon_json *out, tenon_arena *arena, tenon_store *store,
                                const tenon_report_options *options, tenon_error *err)
{
    user_totals totals = {.arena = arena, .visibility = &options->matrix.visibility};
    const tenon_store_filter filter = tenon_report_filter(options);
    /* clang-format off */
    tenon_query query = {
        .sql = "SELECT tenant, NULLIF(\"user\", ''), count(*), "
               TOKENS("input_tokens") TOKENS("output_tokens")
               "coalesce(sum(cost_usd), 0.0), count(*) - count(cost_usd), "
               "workflow, coalesce(schema_version, ''), " PARTLY_PRICED
               " FROM log WHERE" TENON_FILTER_SQL "AND status <> '" TENON_REJECTED "' "
               "AND coalesce(origin, '') NOT IN ('" TENON_ORIGIN_TEST "', '" TENON_ORIGIN_EVAL "') "
               "GROUP BY 1, 2, 8, 9, 10 ORDER BY tenant, 2 NULLS LAST",
        .on_row = add_row,
        .data = &totals,
    };
    /* clang-format on */
    tenon_status status =
        tenon_store_table_select(store, &query, &filter, tenon_sql_text(NULL), err);
    tenon_arena_release(&totals.scratch);
    *out = tenon_json_array();
    for (size_t i = 0; status == TENON_OK && i < totals.count; i++)
        tenon_json_append(arena, out, tenon_store_table_json(arena, &table, &totals.items[i]));
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}
