#include "cli/batch/resume.h"

#include <errno.h>
#include <stdlib.h>

#include "cli/batch/line.h"
#include "cli/terminal.h"

typedef struct reading {
    const batch_resume *resume;
    batch_output *output;
    batch_rows *rows;
    batch_summary *summary;
    size_t number; /* of the line */
    size_t torn;   /* the number of a line that is not JSON, which must be the last; or 0 */
    bool saw_result;
    size_t outdated;
} reading;

static tenon_status fail_foreign(const reading *state, size_t number, tenon_error *err)
{
    if (state->saw_result)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s:%zu is damaged; delete that line, and its row will be run again",
                          state->output->name, number);
    return tenon_fail(err, TENON_ERR_INPUT,
                      "%s exists and is not the output of a batch (line %zu); choose another "
                      "output, or remove it",
                      state->output->name, number);
}

static tenon_status check_origin(const reading *state, const tenon_json *line,
                                 const batch_stamp *stamp, tenon_error *err)
{
    const tenon_contract *contract = state->resume->contract;
    if (stamp->format < 1)
        return fail_foreign(state, state->number, err);
    if (stamp->format > BATCH_FORMAT)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s was written by a newer tenon (format %lld); upgrade to resume it",
                          state->output->name, (long long)stamp->format);
    if (!tenon_json_is_text(tenon_json_get(line, "contract_sha256"), contract->sha256.hex))
        return tenon_fail(err, TENON_ERR_INPUT,
                          "the contract %s has changed since %s was written; restore it, or choose "
                          "another output",
                          contract->source->name, state->output->name);
    return TENON_OK;
}

static tenon_status take_line(reading *state, const tenon_json *line, batch_extent extent,
                              tenon_error *err)
{
    batch_stamp stamp = batch_line_read_stamp(line);
    tenon_status status = check_origin(state, line, &stamp, err);
    if (status != TENON_OK)
        return status;
    state->saw_result = true;
    batch_entry *entry = batch_rows_find(state->rows, stamp.row);
    bool same_input = tenon_str_is(stamp.input, state->rows->digest.hex);
    /* An attachment that was missing or unfit may be put right freely: nothing was paid for. */
    bool mended = !entry && batch_line_has_status(line, BATCH_BAD_ROW);
    if (!state->resume->accept_changes && !(same_input && (entry || mended)))
        return tenon_fail(
            err, TENON_ERR_INPUT,
            "the input has changed (%s) since %s was written; choose another output, "
            "or give --accept-changes to keep the results of the rows that are the same",
            same_input ? "an attached file" : "its rows, --var or --context", state->output->name);
    state->outdated += !entry && !mended;
    bool keep = entry && entry->result.len == 0 &&
                (!state->resume->retry_failed || batch_line_has_status(line, "ok"));
    state->output->restamp |= !same_input;
    state->output->untidy |= !keep || !same_input;
    if (keep) {
        entry->result = extent;
        batch_summary_add(state->summary, line);
    }
    return TENON_OK;
}

/* Alone in the file, it could as well be someone's note. */
static bool may_be_torn(const reading *state, tenon_str bytes)
{
    size_t len = bytes.len < strlen(BATCH_LINE_START) ? bytes.len : strlen(BATCH_LINE_START);
    return state->saw_result ||
           (memcmp(bytes.ptr, BATCH_LINE_START, len) == 0 && !tenon_str_ends_with(bytes, "\n"));
}

static tenon_status read_line(reading *state, tenon_arena *arena, tenon_str bytes, off_t offset,
                              tenon_error *err)
{
    tenon_str text = tenon_str_trim(tenon_str_without_bom(bytes));
    tenon_json line;
    state->number++;
    state->output->untidy |= text.len + 1 != bytes.len || !tenon_str_ends_with(bytes, "}\n");
    if (text.len == 0)
        return TENON_OK;
    if (state->torn)
        return fail_foreign(state, state->torn, err);
    tenon_status status = batch_read_json(&line, arena, state->rows, text, err);
    if (status == TENON_OK)
        return take_line(state, &line, (batch_extent){offset + (text.ptr - bytes.ptr), text.len},
                         err);
    if (status == TENON_ERR_NOMEM)
        return status;
    state->torn = state->number;
    state->output->untidy = true;
    return may_be_torn(state, bytes) ? TENON_OK : fail_foreign(state, state->number, err);
}

tenon_status batch_take_up(const batch_resume *resume, batch_output *output, batch_rows *rows,
                           batch_summary *summary, tenon_error *err)
{
    reading state = {.resume = resume, .output = output, .rows = rows, .summary = summary};
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_status status = TENON_OK;
    char *bytes = NULL;
    size_t capacity = 0;
    off_t offset = 0;
    ssize_t len;
    rewind(output->file);
    while (status == TENON_OK && (len = getline(&bytes, &capacity, output->file)) > 0) {
        status = read_line(&state, &arena, (tenon_str){bytes, (size_t)len}, offset, err);
        tenon_arena_reset(&arena);
        offset += len;
    }
    if (status == TENON_OK && !feof(output->file))
        status = tenon_fail(err, TENON_ERR_IO, "cannot read %s: %s", output->name, strerror(errno));
    free(bytes);
    tenon_arena_release(&arena);
    if (status == TENON_OK && state.torn)
        cli_notice("%s:%zu was left unfinished, and is discarded", output->name, state.torn);
    if (status == TENON_OK && state.outdated > 0)
        cli_notice("dropping the results of rows that have changed or gone: %zu", state.outdated);
    return status;
}
