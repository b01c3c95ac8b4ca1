/* The cells of one row of a table. */
#include "table/table.h"
#include "json/builder.h"
#include "json/number.h"

static const struct {
    tenon_table_part part;
    const char *key;
} evidence_keys[] = {
    {TENON_PART_EVIDENCE, "match"},
    {TENON_PART_EVIDENCE_START, "start"},
    {TENON_PART_EVIDENCE_PAGE, "page"},
};

typedef struct row_maker {
    tenon_table *table;
    tenon_arena *scratch;
    size_t index;
    const char *item_step; /* the index as a step of a JSON Pointer */
} row_maker;

static const tenon_json *answer_of(const tenon_table *table, const tenon_json *result)
{
    if (!tenon_json_is_text(tenon_json_get(result, "status"), "ok"))
        return NULL;
    return tenon_json_get(result,
                          table->contract->output == TENON_OUTPUT_TEXT ? "text" : "parsed_output");
}

static size_t count_items(const tenon_table_field *field, const tenon_json *value)
{
    if (field->is_exploded)
        return tenon_json_count(value);
    size_t count = 0;
    for (const tenon_table_field *child = field->child; child && !count; child = child->sibling)
        count = count_items(child, tenon_json_find(value, child->key));
    return count;
}

size_t tenon_table_row_count(const tenon_table *table, const tenon_json *result)
{
    size_t count = table->exploded ? count_items(table->root, answer_of(table, result)) : 0;
    return count > 0 ? count : 1;
}

static bool has_child(const tenon_table_field *field, tenon_str key)
{
    const tenon_table_field *child = field->child;
    while (child && !tenon_str_equal(child->key, key))
        child = child->sibling;
    return child;
}

static tenon_json unnamed_members(tenon_arena *arena, const tenon_table_field *field,
                                  const tenon_json *object)
{
    tenon_json rest = tenon_json_object();
    for (size_t i = 0; i < object->len; i++) {
        if (!has_child(field, tenon_json_text(&object->members[i].key)))
            tenon_json_add(arena, &rest, object->members[i].key, object->members[i].value);
    }
    return rest.len > 0 ? rest : tenon_json_null();
}

static void fill_values(const row_maker *row, tenon_table_field *field, const tenon_json *value)
{
    if (field->is_exploded && tenon_json_is(value, TENON_JSON_ARRAY)) {
        value = tenon_json_at(value, row->index);
        if (value)
            row->table->item = tenon_json_integer(row->scratch, (int64_t)row->index + 1);
    }
    for (size_t part = 0; part < TENON_PART_COUNT; part++)
        field->parts[part] = tenon_json_null();
    field->parts[TENON_PART_VALUE] = field->child && tenon_json_is(value, TENON_JSON_OBJECT)
                                         ? unnamed_members(row->scratch, field, value)
                                         : tenon_json_or_null(value);
    for (tenon_table_field *child = field->child; child; child = child->sibling)
        fill_values(row, child, tenon_json_find(value, child->key));
}

static bool take_step(tenon_str *pointer, tenon_str step)
{
    if (pointer->len < step.len || !tenon_str_equal((tenon_str){pointer->ptr, step.len}, step) ||
        (pointer->len > step.len && pointer->ptr[step.len] != '/'))
        return false;
    *pointer = tenon_str_skip(*pointer, step.len);
    return true;
}

/* The field whose cell holds what `*pointer` names, or NULL if that is in another row. What is left
 * of the pointer leads into the cell. */
static tenon_table_field *find_field(const row_maker *row, tenon_str *pointer)
{
    tenon_table_field *field = row->table->root;
    for (;;) {
        if (field->is_exploded && row->table->item.type != TENON_JSON_NULL && pointer->len > 0 &&
            !take_step(pointer, tenon_str_of(row->item_step)))
            return NULL;
        tenon_table_field *child = field->child;
        while (child && !take_step(pointer, child->step))
            child = child->sibling;
        if (!child)
            return field;
        field = child;
    }
}

/* A cell that holds several values has a list of their evidence. */
static void add_evidence(const row_maker *row, const tenon_json *place)
{
    tenon_str pointer = tenon_json_text(tenon_json_get(place, "path"));
    tenon_table_field *field = find_field(row, &pointer);
    for (size_t i = 0; field && i < TENON_COUNT(evidence_keys); i++) {
        tenon_json *cell = &field->parts[evidence_keys[i].part];
        const tenon_json *value = tenon_json_get(place, evidence_keys[i].key);
        if (value && pointer.len == 0) {
            *cell = *value;
        } else if (value) {
            *cell = cell->type == TENON_JSON_ARRAY ? *cell : tenon_json_array();
            tenon_json_append(row->scratch, cell, *value);
        }
    }
}

/* A cell that holds several values scores as the weakest of them. */
static void add_score(const row_maker *row, const tenon_json_member *score)
{
    tenon_str pointer = tenon_json_text(&score->key);
    tenon_table_field *field = find_field(row, &pointer);
    if (!field || score->value.type != TENON_JSON_NUMBER)
        return;
    tenon_json *cell = &field->parts[TENON_PART_CONFIDENCE];
    if (cell->type == TENON_JSON_NULL ||
        tenon_number_compare(tenon_json_text(&score->value), tenon_json_text(cell)) < 0)
        *cell = score->value;
}

static tenon_table_kept *find_kept(tenon_table *table, tenon_str name)
{
    tenon_hash_index_search search = {.hash = tenon_hash_text(name)};
    tenon_table_kept *first = NULL;
    while (tenon_hash_index_next(&table->kept_index, &search)) {
        tenon_table_kept *kept = &table->kept.items[search.position];
        if (kept->row != table->rows_made && tenon_str_equal(kept->name, name) &&
            (!first || kept < first))
            first = kept;
    }
    /* Once the columns are settled, they point into the list. */
    if (first || table->columns.count > 0)
        return first;
    tenon_table_kept *added = TENON_PUSH(&table->arena, &table->kept);
    if (added) {
        added->name = tenon_arena_copy(&table->arena, name);
        tenon_hash_index_add(&table->kept_index, &table->arena, search.hash, table->kept.count - 1);
    }
    return added;
}

static void fill_kept(tenon_table *table, const tenon_json *given)
{
    table->rows_made++;
    for (size_t i = 0; i < table->kept.count; i++)
        table->kept.items[i].cell = tenon_json_null();
    for (size_t i = 0; i + 1 < tenon_json_count(given); i += 2) {
        tenon_table_kept *kept = find_kept(table, tenon_json_text(&given->items[i]));
        if (kept) {
            kept->cell = given->items[i + 1];
            kept->row = table->rows_made;
        }
    }
}

static tenon_json describe_errors(tenon_arena *arena, const tenon_json *errors)
{
    tenon_buf text = TENON_BUF_INIT;
    if (tenon_json_count(errors) == 0)
        return tenon_json_null();
    for (size_t i = 0; i < errors->len; i++) {
        const tenon_json *error = &errors->items[i];
        tenon_str path = tenon_json_text(tenon_json_get(error, "path"));
        tenon_buf_printf(&text, "%s%.*s%s%.*s: %.*s", i > 0 ? "; " : "",
                         TENON_STR_ARG(tenon_json_text(tenon_json_get(error, "code"))),
                         path.len > 0 ? " at " : "", TENON_STR_ARG(path),
                         TENON_STR_ARG(tenon_json_text(tenon_json_get(error, "message"))));
    }
    return tenon_json_literal(tenon_buf_finish(&text, arena).ptr);
}

void tenon_table_make_row(tenon_table *table, tenon_arena *scratch, const tenon_json *result,
                          const tenon_json *kept, size_t index)
{
    const row_maker row = {table, scratch, index, tenon_arena_printf(scratch, "/%zu", index)};
    const tenon_json *answer = answer_of(table, result);
    const tenon_json *evidence = tenon_json_get(result, "evidence");
    const tenon_json *scores = tenon_json_at_path(result, "confidence.fields");
    table->id = tenon_json_or_null(tenon_json_get(result, "id"));
    table->item = tenon_json_null();
    table->tool_calls = tenon_json_or_null(tenon_json_get(result, "tool_calls"));
    table->confidence = tenon_json_or_null(tenon_json_at_path(result, "confidence.score"));
    table->status = tenon_json_or_null(tenon_json_get(result, "status"));
    table->error = describe_errors(scratch, tenon_json_get(result, "errors"));
    fill_kept(table, kept);
    fill_values(&row, table->root, answer);
    for (size_t i = 0; i < tenon_json_count(evidence); i++)
        add_evidence(&row, &evidence->items[i]);
    for (size_t i = 0; answer && tenon_json_is(scores, TENON_JSON_OBJECT) && i < scores->len; i++)
        add_score(&row, &scores->members[i]);
}
