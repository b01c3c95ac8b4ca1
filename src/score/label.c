#include "score/label.h"

#include "base/ascii.h"
#include "schema/merge.h"
#include "score/compare.h"
#include "json/pointer.h"
#include "json/reader.h"
#include "json/writer.h"

enum {
    LONGEST_VALUE_SHOWN = 60,
    DIGITS_IN_GROUP = 3,
};

typedef struct checker {
    const tenon_schema *schema;
    tenon_arena *arena;
    size_t steps;
    tenon_buf path;
    const char *fault;
    size_t fault_depth;
} checker;

static bool fits(checker *state, const tenon_schema_node *node, const tenon_json *value);

/* Of the faults in a union's branches, the deepest is likely in the branch that was meant. */
static bool refuse(checker *state, const char *message)
{
    if (!state->fault || state->path.len > state->fault_depth) {
        state->fault = tenon_arena_printf(state->arena, "%s%s: %s", state->path.len ? " at " : "",
                                          tenon_buf_str(&state->path).ptr, message);
        state->fault_depth = state->path.len;
    }
    return false;
}

static bool is_valid(checker *state, const tenon_schema_node *node, const tenon_json *value)
{
    tenon_notes errors = {0};
    if (tenon_schema_validate_within(&errors, &state->steps, state->arena, state->schema, node,
                                     value) == TENON_VERDICT_VALID)
        return true;
    return refuse(state, errors.count > 0 ? errors.items[0].message : "it is not valid");
}

static bool is_required(const tenon_schema_node *node, const tenon_json *key)
{
    const tenon_schema_entry *entry = tenon_schema_node_property(node, tenon_json_text(key));
    return entry && entry->required;
}

static bool members_fit(checker *state, const tenon_schema_node *node, const tenon_json *object)
{
    size_t depth = state->path.len;
    bool ok = true;
    for (size_t i = 0; ok && i < object->len; i++) {
        const tenon_json_member *member = &object->members[i];
        const tenon_schema_node *schema = tenon_member_schema(node, tenon_json_key(member));
        tenon_json_pointer_add_key(&state->path, tenon_json_key(member));
        if (schema && schema->types == 0)
            ok = refuse(state, "the schema has no such field");
        else if (schema &&
                 (member->value.type != TENON_JSON_NULL || is_required(node, &member->key)))
            ok = fits(state, schema, &member->value);
        tenon_buf_truncate(&state->path, depth);
    }
    return ok;
}

static bool items_fit(checker *state, const tenon_schema_node *node, const tenon_json *list)
{
    size_t depth = state->path.len;
    bool ok = true;
    if (list->len < node->item_count.min || list->len > node->item_count.max)
        return refuse(state, list->len < node->item_count.min ? "the list has too few items"
                                                              : "the list has too many items");
    for (size_t i = 0; ok && i < list->len; i++) {
        tenon_json_pointer_add_index(&state->path, i);
        ok =
            !tenon_schema_item(node, i) || fits(state, tenon_schema_item(node, i), &list->items[i]);
        tenon_buf_truncate(&state->path, depth);
    }
    return ok;
}

static bool fits_a_branch(checker *state, tenon_schema_list branches, const tenon_json *value)
{
    const checker before = *state;
    for (size_t i = 0; i < branches.count; i++) {
        if (fits(state, branches.items[i], value)) {
            state->fault = before.fault;
            state->fault_depth = before.fault_depth;
            return true;
        }
    }
    return branches.count == 0;
}

/* Keywords that need the whole object, such as `required` and `if`, are left out. */
static bool fits(checker *state, const tenon_schema_node *node, const tenon_json *value)
{
    bool is_list = value->type == TENON_JSON_ARRAY;
    bool has_members = value->type == TENON_JSON_OBJECT ||
                       (is_list && value->len > 0 && value->items[0].type >= TENON_JSON_ARRAY);
    if (state->steps == 0)
        return refuse(state, "checking it takes more than limits.steps");
    state->steps--;
    if (!has_members || !(node->types & tenon_schema_type_of(value)))
        return is_valid(state, node, value);
    const tenon_schema_node *part;
    bool ok = is_list ? items_fit(state, node, value) : members_fit(state, node, value);
    for (size_t i = 0; ok && (part = tenon_schema_conjunct(node, i)); i++)
        ok = fits(state, part, value);
    return ok && fits_a_branch(state, node->any_of, value) &&
           fits_a_branch(state, node->one_of, value);
}

static void note_value(const tenon_scored_value *value, void *data)
{
    *(bool *)data |= !tenon_json_is(value->expected, TENON_JSON_OBJECT);
}

tenon_status tenon_label_check(tenon_scorer *scorer, const tenon_json *label, tenon_arena *scratch,
                               tenon_error *err)
{
    const tenon_schema *schema = scorer->schema;
    checker state = {schema, scratch, schema->limits.steps, .path = TENON_BUF_INIT};
    bool ok =
        tenon_schema_validate(NULL, scratch, schema, schema->root, label) == TENON_VERDICT_VALID ||
        fits(&state, schema->root, label);
    bool has_value = false;
    tenon_score_compare(scorer, label, NULL, note_value, &has_value);
    scratch->failed |= scorer->arena->failed || state.path.status != TENON_OK;
    tenon_buf_release(&state.path);
    if (scratch->failed)
        return tenon_fail_nomem(err);
    if (!ok)
        return tenon_fail(err, TENON_ERR_INPUT, "`expected` breaks the schema%s", state.fault);
    if (!has_value)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "`expected` has no field that is scored, so any answer would be right");
    return TENON_OK;
}

static bool admits(const tenon_scorer *scorer, const tenon_field *field, const tenon_json *value,
                   tenon_arena *arena)
{
    const tenon_schema *schema = scorer->schema;
    checker state = {schema, arena, schema->limits.steps, .path = TENON_BUF_INIT};
    bool admitted = field->declaration_count == 0;
    /* A field with several declarations is in a union, and a value needs to suit only one. */
    for (size_t i = 0; !admitted && i < field->declaration_count; i++) {
        const tenon_schema_node *node = field->nodes.items[i];
        admitted =
            value->type >= TENON_JSON_ARRAY
                ? fits(&state, node, value)
                : tenon_schema_validate(NULL, arena, schema, node, value) == TENON_VERDICT_VALID;
    }
    tenon_buf_release(&state.path);
    return admitted;
}

/* Then a cell that breaks a bound is still a string, and the error is about that bound. */
static bool holds_only_strings(const tenon_field *field)
{
    unsigned types = 0;
    for (size_t i = 0; i < field->nodes.count; i++) {
        if (field->nodes.items[i]->types != TENON_TYPE_ANY)
            types |= field->nodes.items[i]->types;
    }
    return !field->is_choice && (types & ~(unsigned)TENON_TYPE_NULL) == TENON_TYPE_STRING;
}

/* The size of the thousands separator at the start of `text`, or 0. */
static size_t separator_size(tenon_str text, char decimal_mark)
{
    const char *const separators[] = {decimal_mark == '.' ? "," : ".", " ", "'", "\xC2\xA0",
                                      "\xE2\x80\xAF"};
    for (size_t i = 0; i < TENON_COUNT(separators); i++) {
        size_t size = strlen(separators[i]);
        if (tenon_str_starts_with(text, separators[i]) &&
            tenon_digits_at(text, size) == DIGITS_IN_GROUP)
            return size;
    }
    return 0;
}

/* Read a number as a spreadsheet shows it, such as 1,234.50 or 1.234,50. */
static bool read_grouped(tenon_json *out, tenon_arena *arena, tenon_str cell, char decimal_mark)
{
    tenon_buf text = TENON_BUF_INIT;
    if (tenon_str_take_prefix(&cell, "-") || tenon_str_take_prefix(&cell, "\xE2\x88\x92"))
        tenon_buf_putc(&text, '-');
    else
        tenon_str_take_prefix(&cell, "+");
    size_t digits = tenon_digits_at(cell, 0);
    bool may_group = digits > 0 && digits <= DIGITS_IN_GROUP && cell.ptr[0] != '0';
    tenon_buf_add(&text, digits > 0 ? (tenon_str){cell.ptr, digits} : TENON_STR("0"));
    cell = tenon_str_skip(cell, digits);
    for (size_t size; may_group && (size = separator_size(cell, decimal_mark)) > 0;) {
        tenon_buf_add(&text, (tenon_str){cell.ptr + size, DIGITS_IN_GROUP});
        cell = tenon_str_skip(cell, size + DIGITS_IN_GROUP);
    }
    bool has_fraction = cell.len > 0 && cell.ptr[0] == decimal_mark;
    if (has_fraction)
        tenon_buf_printf(&text, ".%.*s", TENON_STR_ARG(tenon_str_skip(cell, 1)));
    tenon_str number = tenon_buf_finish(&text, arena);
    return (has_fraction || (cell.len == 0 && digits > 0)) &&
           tenon_json_read(out, arena, number, NULL, NULL) == TENON_OK;
}

static tenon_status read_number(tenon_json *out, tenon_arena *arena, tenon_str cell,
                                tenon_error *err)
{
    tenon_json with_point;
    tenon_json with_comma;
    bool has_point = read_grouped(&with_point, arena, cell, '.');
    bool has_comma = read_grouped(&with_comma, arena, cell, ',');
    if (has_point && has_comma && !tenon_json_equal(&with_point, &with_comma, arena))
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%.*s could be %s or %s; leave out a thousands separator, or add a 0 "
                          "after the decimals",
                          TENON_STR_ARG(tenon_str_clip(cell, LONGEST_VALUE_SHOWN)),
                          tenon_json_excerpt(arena, &with_point, LONGEST_VALUE_SHOWN),
                          tenon_json_excerpt(arena, &with_comma, LONGEST_VALUE_SHOWN));
    if (has_point || has_comma)
        *out = has_point ? with_point : with_comma;
    return TENON_OK;
}

/* A spreadsheet's user may type a choice in another case. It counts if only one choice fits. */
static void find_choice(tenon_json *out, const tenon_field *field, tenon_str cell)
{
    const tenon_json *found = NULL;
    for (size_t i = 0; i < field->nodes.count; i++) {
        const tenon_json *choices = field->nodes.items[i]->enumeration;
        for (size_t k = 0; k < tenon_json_count(choices); k++) {
            const tenon_json *choice = &choices->items[k];
            if (choice->type != TENON_JSON_STRING || !tenon_str_is_in_any_case(cell, choice->text))
                continue;
            if (found && strcmp(found->text, choice->text) != 0)
                return;
            found = choice;
        }
    }
    if (found)
        *out = *found;
}

tenon_status tenon_label_from_cell(tenon_json *out, tenon_arena *arena, const tenon_scorer *scorer,
                                   const tenon_field *field, tenon_str cell,
                                   bool may_group_by_points, tenon_error *err)
{
    tenon_str trimmed = tenon_str_trim(cell);
    tenon_json typed;
    bool is_json =
        tenon_json_read(&typed, arena, trimmed, &scorer->schema->limits, NULL) == TENON_OK;
    if (tenon_str_is_in_any_case(trimmed, "true") || tenon_str_is_in_any_case(trimmed, "false")) {
        typed = tenon_json_boolean(tenon_str_is_in_any_case(trimmed, "true"));
        is_json = true;
    }
    *out = tenon_json_string(arena, trimmed);
    bool is_text = holds_only_strings(field) || admits(scorer, field, out, arena);
    if ((tenon_str_is(trimmed, "null") || tenon_str_is(trimmed, "NULL")) &&
        !(is_text && field->is_choice))
        *out = tenon_json_null();
    else if (is_json && typed.type != TENON_JSON_STRING &&
             (!is_text || admits(scorer, field, &typed, arena)))
        *out = typed;
    else if (!is_text && field->is_choice)
        find_choice(out, field, trimmed);
    else if (!is_text)
        return read_number(out, arena, trimmed, err);
    return may_group_by_points && out->type == TENON_JSON_NUMBER
               ? read_number(out, arena, trimmed, err)
               : TENON_OK;
}
