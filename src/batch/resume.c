#include "batch/resume.h"

#include <errno.h>
#include <stdlib.h>

#include "batch/line.h"

typedef struct resume_reader {
    const tenon_batch_options *options;
    tenon_batch_output *output;
    tenon_batch_rows *rows;
    tenon_batch_cases *cases;
    tenon_batch_summary *summary;
    tenon_arena scratch;
    size_t line_number;
    size_t torn_line; /* the number of a line that is not JSON, which must be the last; or 0 */
    bool saw_result;
    size_t outdated;
} resume_reader;

static tenon_status fail_unreadable(const resume_reader *reader, size_t number, tenon_error *err)
{
    if (reader->saw_result)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s:%zu is damaged; delete that line, and its row will be run again",
                          reader->output->name, number);
    return tenon_fail(err, TENON_ERR_INPUT,
                      "%s exists and is not the output of a batch (line %zu); choose another "
                      "output, or remove it",
                      reader->output->name, number);
}

static tenon_status check_model(const resume_reader *reader, const char *model, tenon_error *err)
{
    const tenon_batch_options *options = reader->options;
    if (!model != (options->model_count == 0))
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s was written by `tenon %s`; choose another output%s",
                          reader->output->name, model ? "eval" : "batch",
                          model ? "" : ", or score it with --results");
    for (size_t i = 0; model && i < options->model_count; i++) {
        if (strcmp(options->models[i], model) == 0)
            return TENON_OK;
    }
    return !model
               ? TENON_OK
               : tenon_fail(err, TENON_ERR_INPUT,
                            "%s has results of %s; name that model too, or choose another output",
                            reader->output->name, model);
}

static tenon_status check_origin(const resume_reader *reader, const tenon_json *line,
                                 const tenon_batch_stamp *stamp, tenon_error *err)
{
    const tenon_contract *contract = reader->options->contract;
    if (stamp->format < 1)
        return fail_unreadable(reader, reader->line_number, err);
    if (stamp->format > TENON_BATCH_FORMAT)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s was written by a newer tenon (format %lld); upgrade to resume it",
                          reader->output->name, (long long)stamp->format);
    if (!tenon_json_is_text(tenon_json_get(line, "contract_sha256"), contract->sha256.hex))
        return tenon_fail(err, TENON_ERR_INPUT,
                          "the contract %s has changed since %s was written; restore it, or choose "
                          "another output",
                          contract->source->name, reader->output->name);
    return check_model(reader, stamp->model, err);
}

/* `text` is the line as it stands in the file, or empty if it has to be written anew. */
static tenon_status keep(resume_reader *reader, tenon_batch_entry *entry, tenon_json *line,
                         tenon_str text, tenon_error *err)
{
    tenon_batch_line_describe(entry, line);
    if (entry->ok)
        tenon_batch_summary_add(reader->summary, line);
    if (text.len == 0)
        text = tenon_batch_line_text(&reader->scratch, line, reader->rows, entry);
    tenon_status status = tenon_arena_check(&reader->scratch, err);
    return status == TENON_OK ? tenon_batch_output_keep(reader->output, entry, text, err) : status;
}

static tenon_status take_line(resume_reader *reader, tenon_json *line, tenon_str text,
                              tenon_error *err)
{
    tenon_batch_stamp stamp = tenon_batch_line_stamp(line);
    tenon_status status = check_origin(reader, line, &stamp, err);
    if (status != TENON_OK)
        return status;
    reader->saw_result = true;
    tenon_batch_entry *entry = tenon_batch_rows_find(reader->rows, stamp.row);
    bool same_input = tenon_str_is(stamp.input, reader->rows->digest.hex);
    /* A bad row's attachment may be corrected freely, because nothing was paid for that row. */
    bool corrected = !entry && tenon_batch_line_has_status(line, TENON_BATCH_BAD_ROW);
    if (!reader->options->accept_changes && !(same_input && (entry || corrected)))
        return tenon_fail(
            err, TENON_ERR_INPUT,
            "the input has changed (%s) since %s was written; choose another output, "
            "or give --accept-changes to keep the results of the rows that are the same",
            same_input ? "an attached file" : "its rows, --var or --context", reader->output->name);
    reader->output->needs_cleanup |= !entry || entry->result.len > 0 || !same_input;
    if (!entry) {
        reader->outdated += !corrected;
        tenon_batch_cases_drop(reader->cases, tenon_batch_line_case(line));
        return TENON_OK;
    }
    /* Of two lines for one row, as in files that were joined, the first that is ok wins. */
    if (entry->result.len > 0 && (entry->ok || !tenon_batch_line_has_status(line, "ok")))
        return TENON_OK;
    return keep(reader, entry, line, same_input ? text : TENON_STR(""), err);
}

/* A file with only one broken line may be someone's note, unless it starts as a batch's line does.
 */
static bool may_be_torn(const resume_reader *reader, tenon_str bytes)
{
    size_t start = strlen(TENON_BATCH_LINE_START);
    return reader->saw_result ||
           (memcmp(bytes.ptr, TENON_BATCH_LINE_START, bytes.len < start ? bytes.len : start) == 0 &&
            !tenon_str_ends_with(bytes, "\n"));
}

static tenon_status read_output_line(resume_reader *reader, tenon_str bytes, tenon_error *err)
{
    tenon_str text = tenon_str_trim(tenon_str_without_bom(bytes));
    bool is_clean = text.len + 1 == bytes.len && tenon_str_ends_with(bytes, "}\n");
    tenon_json line;
    reader->line_number++;
    reader->output->needs_cleanup |= !is_clean;
    if (text.len == 0)
        return TENON_OK;
    if (reader->torn_line)
        return fail_unreadable(reader, reader->torn_line, err);
    tenon_status status = tenon_batch_read_json(&line, &reader->scratch, reader->rows, text, err);
    if (status == TENON_OK)
        return take_line(reader, &line, is_clean ? bytes : TENON_STR(""), err);
    if (status == TENON_ERR_NOMEM)
        return status;
    reader->torn_line = reader->line_number;
    reader->output->needs_cleanup = true;
    return may_be_torn(reader, bytes) ? TENON_OK : fail_unreadable(reader, reader->torn_line, err);
}

/* A journal's line counts only while the output has the failed line that it replaces. So deleting a
 * line, or the whole output, still means that the rows are run again. */
static tenon_status read_journal_line(resume_reader *reader, tenon_str bytes, tenon_error *err)
{
    tenon_json line;
    tenon_status status = tenon_batch_read_json(&line, &reader->scratch, reader->rows, bytes, err);
    if (status != TENON_OK)
        return status == TENON_ERR_NOMEM ? status : TENON_OK;
    tenon_batch_stamp stamp = tenon_batch_line_stamp(&line);
    tenon_batch_entry *entry = tenon_batch_rows_find(reader->rows, stamp.row);
    if (check_origin(reader, &line, &stamp, NULL) != TENON_OK || !entry || entry->result.len == 0 ||
        entry->ok)
        return TENON_OK;
    return keep(reader, entry, &line, TENON_STR(""), err);
}

static tenon_status read_lines(resume_reader *reader, FILE *file,
                               tenon_status (*take)(resume_reader *, tenon_str, tenon_error *),
                               tenon_error *err)
{
    tenon_status status = TENON_OK;
    char *bytes = NULL;
    size_t capacity = 0;
    ssize_t len;
    rewind(file);
    while (status == TENON_OK && (len = getline(&bytes, &capacity, file)) > 0) {
        status = take(reader, (tenon_str){bytes, (size_t)len}, err);
        tenon_arena_reset(&reader->scratch);
    }
    if (status == TENON_OK && !feof(file))
        status = tenon_fail(err, TENON_ERR_IO, "cannot read %s: %s", reader->output->name,
                            strerror(errno));
    free(bytes);
    return status;
}

tenon_status tenon_batch_resume(tenon_batch_output *output, tenon_batch_cases *cases,
                                tenon_batch_summary *summary, tenon_error *err)
{
    resume_reader reader = {.options = output->rows->options,
                            .output = output,
                            .rows = output->rows,
                            .cases = cases,
                            .summary = summary};
    tenon_status status = read_lines(&reader, output->file, read_output_line, err);
    if (status == TENON_OK && output->journal)
        status = read_lines(&reader, output->journal, read_journal_line, err);
    tenon_arena_release(&reader.scratch);
    if (status == TENON_OK && reader.torn_line)
        tenon_batch_notify(reader.options, "%s:%zu was left unfinished, and is discarded",
                           output->name, reader.torn_line);
    if (status == TENON_OK && reader.outdated > 0)
        tenon_batch_notify(reader.options,
                           "dropping the results of rows that have changed or gone: %zu",
                           reader.outdated);
    return status;
}
