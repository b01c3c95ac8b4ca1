/* Which columns a table has, and their names. */
#include "table/table.h"

static const char *const part_suffixes[TENON_PART_COUNT] = {
    [TENON_PART_VALUE] = "",
    [TENON_PART_EVIDENCE] = ".evidence",
    [TENON_PART_EVIDENCE_START] = ".evidence_start",
    [TENON_PART_EVIDENCE_PAGE] = ".evidence_page",
    [TENON_PART_CONFIDENCE] = ".confidence",
};

tenon_status tenon_table_open(tenon_table *table, const tenon_contract *contract,
                              const char *explode, tenon_error *err)
{
    *table = (tenon_table){.contract = contract,
                           .has_confidence = contract->policy.confidence != TENON_CONFIDENCE_OFF};
    tenon_status status =
        tenon_table_fields(&table->root, &table->arena, contract->schema, explode, err);
    for (const tenon_table_field *field = table->root; field; field = field->next) {
        if (field->is_exploded)
            table->exploded = field;
    }
    return status;
}

void tenon_table_close(tenon_table *table)
{
    tenon_arena_release(&table->arena);
}

tenon_status tenon_table_observe(tenon_table *table, tenon_arena *scratch, const tenon_json *result,
                                 const tenon_json *kept, tenon_error *err)
{
    for (size_t i = 0, count = tenon_table_row_count(table, result); i < count; i++) {
        tenon_table_make_row(table, scratch, result, kept, i);
        table->has_tool_calls |= table->tool_calls.type != TENON_JSON_NULL;
        table->has_confidence |= table->confidence.type != TENON_JSON_NULL;
        for (tenon_table_field *field = table->root; field; field = field->next) {
            for (size_t part = 0; part < TENON_PART_COUNT; part++)
                field->is_shown[part] |= field->parts[part].type != TENON_JSON_NULL;
        }
    }
    table->arena.failed |= scratch->failed;
    return tenon_arena_check(&table->arena, err);
}

static void add_column(tenon_table *table, const char *name, const tenon_json *cell)
{
    tenon_table_column *column = TENON_PUSH(&table->arena, &table->columns);
    if (column)
        *column = (tenon_table_column){name, cell};
}

static void add_field_columns(tenon_table *table, const tenon_table_field *field)
{
    const char *name = *field->name ? field->name : TENON_TABLE_OUTPUT;
    for (size_t part = 0; part < TENON_PART_COUNT; part++) {
        if (field->is_shown[part])
            add_column(table, tenon_arena_printf(&table->arena, "%s%s", name, part_suffixes[part]),
                       &field->parts[part]);
    }
}

static bool is_taken(const tenon_table *table, const char *name)
{
    tenon_hash_index_search search = {.hash = tenon_hash_text(tenon_str_of(name))};
    while (tenon_hash_index_next(&table->column_index, &search)) {
        if (strcmp(table->columns.items[search.position].name, name) == 0)
            return true;
    }
    return false;
}

/* A name that is taken gets `prefix`, and a number too if that is not enough. */
static void claim_names(tenon_table *table, size_t from, size_t to, const char *prefix)
{
    tenon_arena *arena = &table->arena;
    for (size_t i = from; i < to && !arena->failed; i++) {
        const char *wanted = table->columns.items[i].name;
        const char *name =
            is_taken(table, wanted) ? tenon_arena_printf(arena, "%s.%s", prefix, wanted) : wanted;
        for (unsigned number = 2; !arena->failed && is_taken(table, name); number++)
            name = tenon_arena_printf(arena, "%s.%s.%u", prefix, wanted, number);
        table->columns.items[i].name = name;
        tenon_hash_index_add(&table->column_index, arena, tenon_hash_text(tenon_str_of(name)), i);
    }
}

tenon_status tenon_table_settle(tenon_table *table, tenon_error *err)
{
    add_column(table, "id", &table->id);
    if (table->exploded)
        add_column(table, "item", &table->item);
    size_t first_kept = table->columns.count;
    for (size_t i = 0; i < table->kept.count; i++)
        add_column(table, table->kept.items[i].name.ptr, &table->kept.items[i].cell);
    size_t first_field = table->columns.count;
    for (const tenon_table_field *field = table->root; field; field = field->next)
        add_field_columns(table, field);
    size_t after_fields = table->columns.count;
    if (table->has_tool_calls)
        add_column(table, "tool_calls", &table->tool_calls);
    if (table->has_confidence)
        add_column(table, "confidence", &table->confidence);
    add_column(table, "status", &table->status);
    add_column(table, "error", &table->error);
    /* The table's own names never change, and a field's does not depend on the input. */
    claim_names(table, 0, first_kept, "");
    claim_names(table, after_fields, table->columns.count, "");
    claim_names(table, first_field, after_fields, TENON_TABLE_OUTPUT);
    claim_names(table, first_kept, first_field, "input");
    return tenon_arena_check(&table->arena, err);
}
