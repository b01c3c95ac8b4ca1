#include "cli/batch/header.h"

#include <ctype.h>

#include "base/buf.h"

enum {
    LAST_HEADER_LINE = 50,
    LONGEST_NAME_SHOWN = 40,
    MOST_NAMES_SHOWN = 12,
};

/* The header is the first record that names the `landmark` column. A title above it is one cell,
 * whatever it says, so a record of several cells is preferred. */
typedef struct search {
    batch_header *header;
    tenon_arena *arena;
    const char *landmark;
    char delimiter;   /* the one being tried */
    size_t lone_line; /* under it, that of the first record that is the landmark and no more */
    size_t last_line;
    int rank;
    size_t rival_line; /* a lone landmark that may be the header as well as the one found; or 0 */
} search;

enum {
    RANK_SEVERAL_CELLS = 1,
    RANK_HAS_LANDMARK = 2,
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
static bool is_alike(tenon_str a, tenon_str b)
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
static size_t count_columns(size_t *column, const batch_record *names, const char *name)
{
    size_t count = 0;
    *column = BATCH_NO_COLUMN;
    for (int exact = 1; exact >= 0 && count == 0; exact--) {
        for (size_t i = 0; i < names->count; i++) {
            if (exact ? tenon_str_is(names->items[i], name)
                      : is_alike(names->items[i], tenon_str_of(name))) {
                *column = i;
                count++;
            }
        }
    }
    return count;
}

static tenon_status consider(const batch_record *record, tenon_arena *scratch, void *data,
                             tenon_error *err)
{
    (void)scratch;
    search *state = data;
    batch_record *names = &state->header->names;
    size_t column;
    if (record->line > LAST_HEADER_LINE)
        return TENON_ERR_CANCELLED;
    int rank = (record->count > 1 ? RANK_SEVERAL_CELLS : 0) |
               (count_columns(&column, record, state->landmark) > 0 ? RANK_HAS_LANDMARK : 0);
    /* Lines that run on from a lone landmark may be its rows, and this one a sentence. */
    bool runs_on = state->last_line > state->lone_line && state->last_line + 1 == record->line;
    if (rank == RANK_HAS_LANDMARK && record->trimmed == 0 && !state->lone_line)
        state->lone_line = record->line;
    state->last_line = record->line;
    if (names->count > 0 &&
        (rank < state->rank || (rank == state->rank && record->line >= names->line)))
        return TENON_OK;
    state->rank = rank;
    state->rival_line = runs_on && rank > RANK_HAS_LANDMARK ? state->lone_line : 0;
    state->header->delimiter = state->delimiter;
    *names = (batch_record){.line = record->line, .trimmed = record->trimmed};
    for (size_t i = 0; i < record->count; i++) {
        tenon_str *name = TENON_PUSH(state->arena, names);
        if (name)
            *name = tenon_arena_copy(state->arena, record->items[i]);
    }
    return tenon_arena_check(state->arena, err);
}

/* What goes wrong under a delimiter only ends its turn; reading the file reports any real fault. */
static void try_delimiter(search *state, char delimiter, const char *name, tenon_str start,
                          tenon_error *fault)
{
    batch_records records = {.name = name, .limit = SIZE_MAX, .take = consider, .data = state};
    state->delimiter = delimiter;
    state->lone_line = state->last_line = 0;
    batch_records_open(&records, delimiter, fault);
    if (batch_records_feed(&records, start) == TENON_OK)
        (void)batch_records_end(&records);
    batch_records_close(&records);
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
    const batch_record *names;
    const char *file;
    tenon_error *err;
} matcher;

/* Without a `fix`, the column need not be there. */
static tenon_status match(size_t *column, const matcher *state, const char *name, const char *fix)
{
    const batch_record *names = state->names;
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

static const char *input_name(const batch_input *input)
{
    if (input->input_column)
        return input->input_column;
    return tenon_contract_takes_input(input->common->contract) ? "input" : NULL;
}

static const char *variable_at(tenon_arena *arena, const batch_input *input, size_t index)
{
    tenon_str name = tenon_contract_variable(input->common->contract, index);
    return name.len > 0 ? tenon_arena_copy(arena, name).ptr : NULL;
}

static tenon_status match_columns(batch_header *header, tenon_arena *arena,
                                  const batch_input *input, const matcher *state)
{
    tenon_status status = TENON_OK;
    header->input = header->id = BATCH_NO_COLUMN;
    if (input_name(input))
        status = match(&header->input, state, input_name(input),
                       "name the header's column of text with --input-column");
    if (status == TENON_OK && !input->id_column)
        status = match(&header->id, state, "id", NULL);
    else if (status == TENON_OK && input->id_column[0])
        status = match(&header->id, state, input->id_column, "check --id-column");
    const char *name;
    for (size_t i = 0; status == TENON_OK && (name = variable_at(arena, input, i)); i++) {
        batch_variable variable = {.name = name};
        bool given = tenon_json_get(&input->common->vars, name);
        status = match(&variable.column, state, name,
                       given ? NULL : "the prompt uses that variable, so add it or give --var");
        batch_variable *slot =
            variable.column == BATCH_NO_COLUMN ? NULL : TENON_PUSH(arena, &header->variables);
        if (slot)
            *slot = variable;
    }
    return status;
}

static const char *choose_landmark(tenon_arena *arena, const batch_input *input)
{
    const char *name = input_name(input);
    for (size_t i = 0; !name && variable_at(arena, input, i); i++) {
        if (!tenon_json_get(&input->common->vars, variable_at(arena, input, i)))
            name = variable_at(arena, input, i);
    }
    return name ? name : input->id_column ? input->id_column : "id";
}

tenon_status batch_find_header(batch_header *out, tenon_arena *arena, const batch_input *input,
                               const char *name, tenon_str start, tenon_error *err)
{
    const char *delimiters;
    search state = {.header = out, .arena = arena, .landmark = choose_landmark(arena, input)};
    *out = (batch_header){0};
    tenon_status status = choose_delimiters(&delimiters, input->delimiter, err);
    if (status != TENON_OK)
        return status;
    tenon_error fault = {0};
    for (; *delimiters; delimiters++)
        try_delimiter(&state, *delimiters, name, start, &fault);
    if (out->names.count == 0 && fault.status != TENON_OK)
        return tenon_fail(err, fault.status, "%s", fault.message);
    if (state.rival_line)
        return tenon_fail(
            err, TENON_ERR_INPUT,
            "%s: line %zu or line %zu could be the header; put quotes around line %zu "
            "if it is a row, or else a blank line above it",
            name, state.rival_line, out->names.line, out->names.line);
    if (out->names.count == 0)
        return tenon_fail(err, TENON_ERR_INPUT, "%s has no header in its first %d lines", name,
                          LAST_HEADER_LINE);
    /* With one column, a spreadsheet leaves unquoted whatever is not its own delimiter. */
    if (out->names.count == 1 && out->names.trimmed == 0 && !input->delimiter)
        out->delimiter = '\0';
    status = match_columns(out, arena, input, &(matcher){&out->names, name, err});
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}
