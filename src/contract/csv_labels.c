/* The columns `expected` and `expected.NAME` of a table, typed by the schema. */
#include <strings.h>

#include "contract/row_reader.h"
#include "score/label.h"

enum {
    LONGEST_NAME_SHOWN = 80
};

/* If `*name` is that of a label's column, leave in it what follows "expected.". */
static bool take_label_prefix(tenon_str *name)
{
    const tenon_str word = TENON_STR("expected");
    if (name->len < word.len || strncasecmp(name->ptr, word.ptr, word.len) != 0)
        return false;
    *name = tenon_str_skip(*name, word.len);
    return name->len == 0 || (tenon_str_take_prefix(name, ".") && name->len > 0);
}

/* The one property that is called `name`, exactly or else nearly. `*is_open` is whether the object
 * may have others that a model would give. */
static const tenon_json *find_property(bool *is_open, const tenon_field *field, tenon_str name)
{
    const tenon_json *alike = NULL;
    bool is_ambiguous = false;
    bool declares = false;
    bool is_map = false;
    for (size_t i = 0; i < field->nodes.count; i++) {
        const tenon_schema_node *node = field->nodes.items[i];
        const tenon_schema_node *others = tenon_member_schema(node, name);
        for (size_t k = 0; k < node->properties.count; k++) {
            const tenon_json *key = node->properties.items[k].key;
            if (tenon_str_equal(tenon_json_text(key), name))
                return key;
            if (tenon_csv_names_are_alike(tenon_json_text(key), name)) {
                is_ambiguous |= alike && strcmp(alike->text, key->text) != 0;
                alike = key;
            }
        }
        declares |= node->properties.count > 0 || !(node->types & TENON_TYPE_OBJECT);
        is_map |= others && others->types != 0;
    }
    *is_open = is_map || !declares;
    return is_ambiguous ? NULL : alike;
}

/* A property's name may hold dots, so the longest name that the schema knows is taken. */
static bool take_key(tenon_json *key, tenon_arena *arena, const tenon_field *field, tenon_str *rest)
{
    bool is_open = false;
    tenon_str step = *rest;
    const tenon_json *property = find_property(&is_open, field, step);
    for (size_t len = step.len; !property && len-- > 0;) {
        if (rest->ptr[len] == '.') {
            step.len = len;
            property = find_property(&is_open, field, step);
        }
    }
    *key = property ? *property : tenon_json_string(arena, step);
    *rest = tenon_str_skip(*rest, step.len < rest->len ? step.len + 1 : step.len);
    return property || is_open;
}

/* Whether one label holds the other, so that both would fill the same field. */
static bool overlap(const tenon_csv_label *a, const tenon_csv_label *b)
{
    for (size_t i = 0; i < a->keys.len && i < b->keys.len; i++) {
        if (strcmp(a->keys.items[i].text, b->keys.items[i].text) != 0)
            return false;
    }
    return true;
}

static tenon_status add_label(tenon_row_reader *reader, size_t column, tenon_str rest,
                              tenon_error *err)
{
    tenon_csv_header *header = &reader->header;
    tenon_scorer *scorer = tenon_rows_scorer(reader);
    tenon_str name = tenon_str_clip(header->names.items[column], LONGEST_NAME_SHOWN);
    tenon_field *field = scorer->root;
    tenon_csv_label label = {column, .keys = tenon_json_array()};
    while (field && rest.len > 0) {
        tenon_json key;
        if (label.keys.len == reader->limits->nesting ||
            !take_key(&key, &reader->arena, field, &rest))
            return tenon_fail(err, TENON_ERR_INPUT,
                              "%s:%zu: the column \"%.*s\" names no field of the schema (a whole "
                              "list goes in one cell, as JSON)",
                              reader->name, header->names.line, TENON_STR_ARG(name));
        tenon_json_append(&reader->arena, &label.keys, key);
        field = tenon_field_member(scorer, field, tenon_json_text(&key));
    }
    label.field = field;
    for (size_t i = 0; !reader->arena.failed && i < header->labels.count; i++) {
        if (overlap(&label, &header->labels.items[i]))
            return tenon_fail(err, TENON_ERR_INPUT,
                              "%s:%zu: the column \"%.*s\" labels the same field as column %zu; "
                              "keep one of them",
                              reader->name, header->names.line, TENON_STR_ARG(name),
                              header->labels.items[i].column + 1);
    }
    tenon_csv_label *slot = TENON_PUSH(&reader->arena, &header->labels);
    if (slot)
        *slot = label;
    return tenon_arena_check(&reader->arena, err);
}

tenon_status tenon_csv_find_labels(tenon_row_reader *reader, tenon_error *err)
{
    tenon_csv_header *header = &reader->header;
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < header->names.count; i++) {
        tenon_str rest = tenon_str_trim(header->names.items[i]);
        if (!take_label_prefix(&rest))
            continue;
        header->has_labels = true;
        if (reader->labelled)
            status = add_label(reader, i, rest, err);
    }
    if (reader->arena.failed)
        return tenon_fail_nomem(err);
    if (status == TENON_OK && reader->labelled && !header->has_labels)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s:%zu: no column holds labels; call the column of the field NAME "
                          "\"expected.NAME\"",
                          reader->name, header->names.line);
    return status;
}

static tenon_json with_value(tenon_arena *arena, const tenon_json *object, const tenon_json *keys,
                             size_t depth, tenon_json value)
{
    if (depth == keys->len)
        return value;
    const char *key = keys->items[depth].text;
    tenon_json changed = object ? *object : tenon_json_object();
    tenon_json_set(arena, &changed, key,
                   with_value(arena, tenon_json_get(object, key), keys, depth + 1, value));
    return changed;
}

tenon_status tenon_csv_read_label(const tenon_json **out, tenon_arena *arena,
                                  tenon_row_reader *reader, const tenon_csv_record *record,
                                  tenon_error *err)
{
    const tenon_csv_header *header = &reader->header;
    tenon_json *expected = tenon_arena_alloc(arena, sizeof *expected);
    *out = NULL;
    for (size_t i = 0; expected && i < header->labels.count; i++) {
        const tenon_csv_label *label = &header->labels.items[i];
        if (label->column >= record->count || tenon_str_trim(record->items[label->column]).len == 0)
            continue;
        tenon_json value;
        tenon_error cause;
        /* Spreadsheets separate cells with semicolons where the comma is the decimal mark. */
        if (tenon_label_from_cell(&value, arena, &reader->scorer, label->field,
                                  record->items[label->column], header->delimiter == ';',
                                  &cause) != TENON_OK)
            return tenon_fail(err, cause.status, "%s:%zu: %.*s: %s", reader->name, record->line,
                              TENON_STR_ARG(header->names.items[label->column]), cause.message);
        *expected = with_value(arena, *out, &label->keys, 0, value);
        *out = expected;
    }
    return tenon_arena_check(arena, err);
}
