/* Rows from JSON Lines. */
#include "batch/input.h"
#include "config/lines.h"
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

typedef struct jsonl_reader {
    tenon_batch_rows *rows;
    tenon_lines lines;
    tenon_arena scratch;
    size_t objects;
    char opener; /* the first line's bracket, if it may open one document; or NUL */
    bool reported_other_keys;
} jsonl_reader;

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
static const char *check_other_keys(jsonl_reader *state, const tenon_json *object)
{
    for (size_t i = 0; i < object->len; i++) {
        const tenon_json *key = &object->members[i].key;
        tenon_suggestion suggestion = {.typed = tenon_json_text(key)};
        bool known = false;
        for (size_t j = 0; j < TENON_COUNT(fields); j++) {
            known |= tenon_json_is_text(key, fields[j].name);
            bool is_content =
                strcmp(fields[j].name, "attachments") == 0 || strcmp(fields[j].name, "input") == 0;
            if (is_content && !tenon_json_get(object, fields[j].name))
                tenon_suggestion_offer(&suggestion, fields[j].name);
        }
        if (known)
            continue;
        const char *shown = tenon_json_excerpt(&state->scratch, key, LONGEST_KEY_SHOWN);
        if (suggestion.best)
            return tenon_arena_printf(&state->scratch, "unknown key %s; did you mean \"%s\"?",
                                      shown, suggestion.best);
        if (!state->reported_other_keys)
            tenon_batch_notify(
                state->rows->options,
                "%s:%zu: %s is ignored, like any key but id, input, vars, context and "
                "attachments",
                state->rows->name, state->lines.number, shown);
        state->reported_other_keys = true;
    }
    return NULL;
}

/* Gives the row's fault, or NULL. */
static const char *fill_row(tenon_json *row, jsonl_reader *state, tenon_str line)
{
    tenon_arena *arena = &state->scratch;
    tenon_json object;
    tenon_error syntax;
    if (tenon_json_read(&object, arena, line, state->rows->limits, &syntax) != TENON_OK)
        return tenon_arena_printf(arena, "not JSON: %s", syntax.message);
    if (object.type != TENON_JSON_OBJECT)
        return "a row must be an object such as {\"input\": \"...\"}";
    state->objects++;
    for (const struct field *field = fields; field < fields + TENON_COUNT(fields); field++) {
        const tenon_json *value = tenon_json_get(&object, field->name);
        if (!value || value->type == TENON_JSON_NULL)
            continue;
        if (!(field->types & 1U << value->type))
            return tenon_arena_printf(arena, "`%s` must be %s", field->name, field->expected);
        tenon_json_set(arena, row, field->name, *value);
    }
    const char *fault = check_paths(tenon_json_get(row, "attachments"));
    if (fault)
        tenon_json_set(arena, row, "attachments", tenon_json_array());
    return fault ? fault : check_other_keys(state, &object);
}

static tenon_status check_first_line(jsonl_reader *state, tenon_str line, tenon_error *err)
{
    const char *name = state->rows->name;
    tenon_str text = tenon_str_trim(line);
    if (tenon_str_is(text, "[") || tenon_str_starts_with(text, "[{") || tenon_str_is(text, "{"))
        state->opener = text.ptr[0];
    if (tenon_str_find(text, TENON_STR("}\r{")))
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s ends its lines with CR alone; save it with LF or CRLF", name);
    return tenon_batch_check_start(name, line, err);
}

static tenon_status read_rows(jsonl_reader *state, tenon_error *err)
{
    tenon_batch_rows *rows = state->rows;
    for (;;) {
        tenon_str line;
        tenon_json row = tenon_json_object();
        const char *fault = NULL;
        tenon_arena_reset(&state->scratch);
        tenon_status status = tenon_lines_next(&line, &state->lines, err);
        if (status == TENON_ERR_LIMIT)
            fault = tenon_arena_printf(&state->scratch, "over %zu bytes (limits.input_bytes)",
                                       rows->limits->input_bytes);
        else if (status != TENON_OK || line.len == 0)
            return status;
        else if (rows->count == 0 && check_first_line(state, line, err) != TENON_OK)
            return TENON_ERR_INPUT;
        else
            fault = fill_row(&row, state, line);
        if (fault)
            tenon_json_set(&state->scratch, &row, "fault", tenon_json_literal(fault));
        status = tenon_batch_rows_add(rows, &state->scratch, row, state->lines.number, err);
        if (status != TENON_OK)
            return status;
    }
}

tenon_status tenon_batch_read_jsonl(tenon_batch_rows *rows, tenon_error *err)
{
    jsonl_reader state = {.rows = rows};
    tenon_status status =
        tenon_lines_open(&state.lines, rows->options->input_path, rows->limits->input_bytes, err);
    if (status != TENON_OK)
        return status;
    status = read_rows(&state, err);
    tenon_lines_close(&state.lines);
    tenon_arena_release(&state.scratch);
    /* If most lines are rows, the first is only a bad one. */
    if (status == TENON_OK && state.opener && 2 * state.objects < rows->count)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s is one JSON document, but a batch takes one row a line; "
                          "`jq -c '%s'` converts it",
                          rows->name, state.opener == '[' ? ".[]" : ".");
    if (status == TENON_OK && rows->count > 0 && state.objects == 0)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s is not JSON Lines, with an object such as {\"input\": \"...\"} on "
                          "each line; if it is CSV, give --input-column",
                          rows->name);
    return status;
}
