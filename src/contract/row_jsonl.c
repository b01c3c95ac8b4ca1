/* Rows from JSON Lines. */
#include "contract/row_reader.h"
#include "json/reader.h"
#include "json/writer.h"

enum {
    LONGEST_KEY_SHOWN = 40,
};

#define TYPE(name) (1U << TENON_JSON_##name)

static const struct field {
    const char *name;
    unsigned types;
    const char *expected;
} fields[] = {
    {"id", TYPE(STRING) | TYPE(NUMBER), "a string or a number"},
    {"input", TYPE(STRING), "a string"},
    {"vars", TYPE(OBJECT), "an object"},
    {"context", ~0U, "JSON"},
    {"attachments", TYPE(ARRAY), "a list of paths"},
};

static const char *check_paths(const tenon_json *paths)
{
    for (size_t i = 0; i < tenon_json_count(paths); i++) {
        const char *path = tenon_json_cstr(tenon_json_at(paths, i));
        if (!path || !path[0] || strlen(path) != tenon_json_at(paths, i)->len)
            return "`attachments` must be a list of paths";
    }
    return NULL;
}

/* Other keys are ignored, unless one looks like a misspelling that would waste a paid call. */
static const char *check_other_keys(tenon_row_reader *reader, const tenon_json *object, size_t line)
{
    for (size_t i = 0; i < object->len; i++) {
        const tenon_json *key = &object->members[i].key;
        tenon_suggestion suggestion = {.typed = tenon_json_text(key)};
        bool known = tenon_json_is_text(key, "expected");
        for (size_t j = 0; j < TENON_COUNT(fields); j++) {
            known |= tenon_json_is_text(key, fields[j].name);
            bool is_content =
                strcmp(fields[j].name, "attachments") == 0 || strcmp(fields[j].name, "input") == 0;
            if (is_content && !tenon_json_get(object, fields[j].name))
                tenon_suggestion_offer(&suggestion, fields[j].name);
        }
        if (known)
            continue;
        const char *shown = tenon_json_excerpt(&reader->scratch, key, LONGEST_KEY_SHOWN);
        if (suggestion.best)
            return tenon_arena_printf(&reader->scratch, "unknown key %s; did you mean \"%s\"?",
                                      shown, suggestion.best);
        if (!reader->reported_other_keys && !reader->keeps_others)
            tenon_rows_notify(reader,
                              "%s:%zu: %s is ignored, like any key but id, input, vars, context, "
                              "attachments and expected",
                              reader->name, line, shown);
        reader->reported_other_keys = true;
    }
    return NULL;
}

/* Each of the `vars` stands alone, as it would in CSV. */
static void add_others(tenon_json *others, tenon_arena *arena, const tenon_json *object,
                       bool is_row)
{
    for (size_t i = 0; i < object->len; i++) {
        const tenon_json_member *member = &object->members[i];
        const tenon_json *key = &member->key;
        if (is_row && tenon_json_is_text(key, "vars") && member->value.type == TENON_JSON_OBJECT) {
            add_others(others, arena, &member->value, false);
        } else if (!is_row ||
                   !(tenon_json_is_text(key, "id") || tenon_json_is_text(key, "input"))) {
            tenon_json_append(arena, others, *key);
            tenon_json_append(arena, others, member->value);
        }
    }
}

/* Gives the row's fault, or NULL. */
static const char *fill_row(tenon_row *row, tenon_row_reader *reader, tenon_str line)
{
    tenon_arena *arena = &reader->scratch;
    tenon_json object;
    tenon_error syntax;
    if (tenon_json_read(&object, arena, line, reader->limits, &syntax) != TENON_OK)
        return tenon_arena_printf(arena, "not JSON: %s", syntax.message);
    if (object.type != TENON_JSON_OBJECT)
        return "a row must be an object such as {\"input\": \"...\"}";
    reader->objects++;
    row->others = tenon_json_array();
    if (reader->keeps_others)
        add_others(&row->others, arena, &object, true);
    row->has_label = tenon_json_get(&object, "expected");
    row->expected = reader->labelled ? tenon_json_get(&object, "expected") : NULL;
    for (const struct field *field = fields; field < fields + TENON_COUNT(fields); field++) {
        const tenon_json *value = tenon_json_get(&object, field->name);
        if (!value || value->type == TENON_JSON_NULL)
            continue;
        if (!(field->types & 1U << value->type))
            return tenon_arena_printf(arena, "`%s` must be %s", field->name, field->expected);
        tenon_json_set(arena, &row->fields, field->name, *value);
    }
    const char *fault = check_paths(tenon_json_get(&row->fields, "attachments"));
    if (fault)
        tenon_json_set(arena, &row->fields, "attachments", tenon_json_array());
    return fault ? fault : check_other_keys(reader, &object, row->line);
}

static tenon_status check_first_line(tenon_row_reader *reader, tenon_str line, tenon_error *err)
{
    const char *name = reader->name;
    tenon_str text = tenon_str_trim(line);
    if (tenon_str_is(text, "[") || tenon_str_starts_with(text, "[{") || tenon_str_is(text, "{"))
        reader->opener = text.ptr[0];
    if (tenon_str_find(text, TENON_STR("}\r{")))
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s ends its lines with CR alone; save it with LF or CRLF", name);
    return tenon_rows_check_start(name, line, err);
}

static tenon_status fail_one_document(const tenon_row_reader *reader, tenon_error *err)
{
    return tenon_fail(err, TENON_ERR_INPUT,
                      "%s is one JSON document, but a batch takes one row a line; "
                      "`jq -c '%s'` converts it",
                      reader->name, reader->opener == '[' ? ".[]" : ".");
}

tenon_status tenon_rows_take_line(tenon_row_reader *reader, const tenon_str *line, size_t number,
                                  tenon_error *err)
{
    tenon_row row = {.fields = tenon_json_object(), .line = number};
    tenon_arena_reset(&reader->scratch);
    if (line && reader->count == 0 && check_first_line(reader, *line, err) != TENON_OK)
        return TENON_ERR_INPUT;
    if (reader->labelled && reader->opener)
        return fail_one_document(reader, err);
    const char *fault =
        line ? fill_row(&row, reader, *line)
             : tenon_arena_printf(&reader->scratch, "over %zu bytes (limits.input_bytes)",
                                  reader->limits->input_bytes);
    return tenon_rows_deliver(reader, &row, fault, &reader->scratch, err);
}

tenon_status tenon_rows_end_lines(tenon_row_reader *reader, tenon_error *err)
{
    /* If most lines are rows, the first is only a bad one. */
    if (reader->opener && 2 * reader->objects < reader->count)
        return fail_one_document(reader, err);
    if (reader->count > 0 && reader->objects == 0)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s is not JSON Lines, with an object such as {\"input\": \"...\"} on "
                          "each line; if it is CSV, give --input-column",
                          reader->name);
    return TENON_OK;
}
