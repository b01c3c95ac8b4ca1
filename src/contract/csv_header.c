#include "contract/csv_header.h"

#include <ctype.h>

#include "contract/row_reader.h"

enum {
    LAST_HEADER_LINE = 50,
    LONGEST_NAME_SHOWN = 40,
    MOST_NAMES_SHOWN = 12,
};

/* The header is the first record that names the key column. A record of several cells is preferred,
 * because a title above the header is one cell and may be that very name. */
typedef struct header_search {
    tenon_csv_header *header;
    tenon_arena *arena;
    const char *key_column;
    char delimiter;   /* the one being tried */
    size_t lone_line; /* with that delimiter, the first line that is only the key column */
    size_t last_line;
    int rank;
    size_t ambiguous_line; /* such a line, if it could be the header too; or 0 */
} header_search;

enum {
    RANK_SEVERAL_CELLS = 1,
    RANK_HAS_KEY_COLUMN = 2,
};

static tenon_str skip_gaps(tenon_str text)
{
    for (;;) {
        if (tenon_str_starts_with(text, "\xC2\xA0"))
            text = tenon_str_skip(text, 2);
        else if (text.len > 0 && text.ptr[0] && strchr(" \t\r\n_-", text.ptr[0]))
            text = tenon_str_skip(text, 1);
        else
            return text;
    }
}

/* "Customer Name" is customer_name, as a variable's name can hold no space. */
bool tenon_csv_names_are_alike(tenon_str a, tenon_str b)
{
    for (;; a = tenon_str_skip(a, 1), b = tenon_str_skip(b, 1)) {
        a = skip_gaps(a);
        b = skip_gaps(b);
        if (a.len == 0 || b.len == 0)
            return a.len == b.len;
        if (tolower((unsigned char)a.ptr[0]) != tolower((unsigned char)b.ptr[0]))
            return false;
    }
}

/* How many columns go by `name`: those spelled exactly so, if there are any. */
static size_t count_columns(size_t *column, const tenon_csv_record *names, const char *name)
{
    size_t count = 0;
    *column = TENON_CSV_NO_COLUMN;
    for (int exact = 1; exact >= 0 && count == 0; exact--) {
        for (size_t i = 0; i < names->count; i++) {
            if (exact ? tenon_str_is(names->items[i], name)
                      : tenon_csv_names_are_alike(names->items[i], tenon_str_of(name))) {
                *column = i;
                count++;
            }
        }
    }
    return count;
}

static tenon_status consider(const tenon_csv_record *record, tenon_arena *scratch, void *data,
                             tenon_error *err)
{
    (void)scratch;
    header_search *state = data;
    tenon_csv_record *names = &state->header->names;
    size_t column;
    if (record->line > LAST_HEADER_LINE)
        return TENON_ERR_CANCELLED;
    int rank = (record->count > 1 ? RANK_SEVERAL_CELLS : 0) |
               (count_columns(&column, record, state->key_column) > 0 ? RANK_HAS_KEY_COLUMN : 0);
    /* If an earlier line is only the key column, this one may be a row with a comma in its text. */
    bool runs_on = state->last_line > state->lone_line && state->last_line + 1 == record->line;
    if (rank == RANK_HAS_KEY_COLUMN && record->trimmed == 0 && !state->lone_line)
        state->lone_line = record->line;
    state->last_line = record->line;
    if (names->count > 0 &&
        (rank < state->rank || (rank == state->rank && record->line >= names->line)))
        return TENON_OK;
    state->rank = rank;
    state->ambiguous_line = runs_on && rank > RANK_HAS_KEY_COLUMN ? state->lone_line : 0;
    state->header->delimiter = state->delimiter;
    *names = (tenon_csv_record){.line = record->line, .trimmed = record->trimmed};
    for (size_t i = 0; i < record->count; i++) {
        tenon_str *name = TENON_PUSH(state->arena, names);
        if (name)
            *name = tenon_arena_copy(state->arena, record->items[i]);
    }
    return tenon_arena_check(state->arena, err);
}

/* A fault only ends the trial of this delimiter. A real one is reported when the file is read. */
static void try_delimiter(header_search *state, char delimiter, const char *name, tenon_str start,
                          tenon_error *fault)
{
    tenon_csv_records records = {.name = name, .limit = SIZE_MAX, .take = consider, .data = state};
    state->delimiter = delimiter;
    state->lone_line = state->last_line = 0;
    tenon_csv_records_open(&records, delimiter, fault);
    if (tenon_csv_records_feed(&records, start) == TENON_OK)
        (void)tenon_csv_records_end(&records);
    state->arena->failed |= records.status == TENON_ERR_NOMEM;
    tenon_csv_records_close(&records);
}

static tenon_status choose_delimiters(const char **out, const char *given, tenon_error *err)
{
    *out = !given ? ",;\t|" : strcmp(given, "tab") == 0 || strcmp(given, "\\t") == 0 ? "\t" : given;
    if (given && (strlen(*out) != 1 || strchr("\"\r\n", **out)))
        return tenon_fail(err, TENON_ERR_USAGE,
                          "--delimiter takes one character such as ';', or tab, not \"%s\"", given);
    return TENON_OK;
}

typedef struct matcher {
    const tenon_csv_record *names;
    const char *file;
    tenon_error *err;
} matcher;

/* `fix` is the advice for when the column is missing. If it is NULL, the column is optional. */
static tenon_status match(size_t *column, const matcher *state, const char *name, const char *fix)
{
    const tenon_csv_record *names = state->names;
    size_t count = count_columns(column, names, name);
    if (count > 1)
        return tenon_fail(state->err, TENON_ERR_INPUT,
                          "%s:%zu: %zu columns are called \"%s\"; rename all but one", state->file,
                          names->line, count, name);
    if (count == 1 || !fix)
        return TENON_OK;
    tenon_buf list = TENON_BUF_INIT;
    for (size_t i = 0; i < names->count && i < MOST_NAMES_SHOWN; i++)
        tenon_buf_printf(&list, "%s\"%.*s\"", i > 0 ? ", " : "",
                         TENON_STR_ARG(tenon_str_clip(names->items[i], LONGEST_NAME_SHOWN)));
    tenon_error_set(state->err, TENON_ERR_INPUT, "%s has no column \"%s\": line %zu has %s%s; %s",
                    state->file, name, names->line, tenon_buf_str(&list).ptr,
                    names->count > MOST_NAMES_SHOWN ? " and more" : "", fix);
    tenon_buf_release(&list);
    return TENON_ERR_INPUT;
}

static const char *input_name(const tenon_row_reader *reader)
{
    if (reader->input_column)
        return reader->input_column;
    return tenon_contract_takes_input(reader->contract) ? "input" : NULL;
}

static const char *variable_at(tenon_arena *arena, const tenon_row_reader *reader, size_t index)
{
    tenon_str name = tenon_contract_variable(reader->contract, index);
    return name.len > 0 ? tenon_arena_copy(arena, name).ptr : NULL;
}

tenon_status tenon_csv_match_columns(tenon_csv_header *header, tenon_arena *arena,
                                     const tenon_row_reader *reader, tenon_error *err)
{
    const matcher *state = &(matcher){&header->names, reader->name, err};
    tenon_status status = TENON_OK;
    header->input = header->id = TENON_CSV_NO_COLUMN;
    if (input_name(reader))
        status = match(&header->input, state, input_name(reader),
                       "name the header's column of text with --input-column");
    if (status == TENON_OK && !reader->id_column)
        status = match(&header->id, state, "id", NULL);
    else if (status == TENON_OK && reader->id_column[0])
        status = match(&header->id, state, reader->id_column, "check --id-column");
    const char *name;
    for (size_t i = 0; status == TENON_OK && (name = variable_at(arena, reader, i)); i++) {
        tenon_csv_variable variable = {.name = name};
        bool given = tenon_json_get(reader->vars, name);
        status = match(&variable.column, state, name,
                       given ? NULL : "the prompt uses that variable, so add it or give --var");
        tenon_csv_variable *slot =
            variable.column == TENON_CSV_NO_COLUMN ? NULL : TENON_PUSH(arena, &header->variables);
        if (slot)
            *slot = variable;
    }
    return status;
}

static const char *choose_key_column(tenon_arena *arena, const tenon_row_reader *reader)
{
    const char *name = input_name(reader);
    for (size_t i = 0; !name && variable_at(arena, reader, i); i++) {
        if (!tenon_json_get(reader->vars, variable_at(arena, reader, i)))
            name = variable_at(arena, reader, i);
    }
    return name ? name : reader->id_column ? reader->id_column : "id";
}

tenon_status tenon_csv_find_header(tenon_csv_header *out, tenon_arena *arena,
                                   const tenon_row_reader *reader, tenon_str start,
                                   tenon_error *err)
{
    const char *name = reader->name;
    const char *delimiters;
    header_search state = {
        .header = out, .arena = arena, .key_column = choose_key_column(arena, reader)};
    *out = (tenon_csv_header){0};
    tenon_status status = choose_delimiters(&delimiters, reader->delimiter, err);
    if (status != TENON_OK)
        return status;
    tenon_error fault = {0};
    for (; *delimiters; delimiters++)
        try_delimiter(&state, *delimiters, name, start, &fault);
    if (arena->failed)
        return tenon_fail_nomem(err);
    if (out->names.count == 0 && fault.status != TENON_OK)
        return tenon_fail(err, fault.status, "%s", fault.message);
    if (state.ambiguous_line)
        return tenon_fail(
            err, TENON_ERR_INPUT,
            "%s: line %zu or line %zu could be the header; put quotes around line %zu "
            "if it is a row, or else a blank line above it",
            name, state.ambiguous_line, out->names.line, out->names.line);
    if (out->names.count == 0)
        return tenon_fail(err, TENON_ERR_INPUT, "%s has no header in its first %d lines", name,
                          LAST_HEADER_LINE);
    /* A file of one column has no delimiter, and a spreadsheet may leave any of them unquoted. */
    if (out->names.count == 1 && out->names.trimmed == 0 && !reader->delimiter)
        out->delimiter = '\0';
    status = tenon_csv_match_columns(out, arena, reader, err);
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}
