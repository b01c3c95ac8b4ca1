#include "contract/row_reader.h"

#include <stdio.h>
#include <strings.h>

#include "base/file_kind.h"
#include "base/media_type.h"
#include "score/label.h"
#include "json/writer.h"

tenon_status tenon_rows_check_start(const char *name, tenon_str bytes, tenon_error *err)
{
    tenon_file_kind kind = tenon_file_kind_of(name, bytes);
    if (tenon_file_is_container(bytes) &&
        (kind == TENON_FILE_OTHER || tenon_file_is_workbook(kind)))
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s is a workbook or an archive; save the sheet as CSV UTF-8", name);
    if (tenon_media_type(bytes) || tenon_file_is_container(bytes))
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s is one document; name the folder that holds it, or use `tenon run`",
                          name);
    /* A NUL later in the file makes only its own row bad. */
    if (tenon_str_starts_with(bytes, "\xFF\xFE") || tenon_str_starts_with(bytes, "\xFE\xFF") ||
        (bytes.len >= 2 && memchr(bytes.ptr, '\0', 2)))
        return tenon_fail(err, TENON_ERR_INPUT, "%s is UTF-16 or not text; save it as UTF-8", name);
    return TENON_OK;
}

/* FNV-1a, without whitespace, which editors and spreadsheets change. */
static uint64_t hash_value(const tenon_json *value, tenon_arena *scratch)
{
    tenon_str text = value && value->type != TENON_JSON_STRING ? tenon_json_dump(scratch, value)
                                                               : tenon_json_text(value);
    uint64_t hash = 0xCBF29CE484222325U;
    for (size_t i = 0; i < text.len; i++) {
        if ((unsigned char)text.ptr[i] > ' ')
            hash = (hash ^ (unsigned char)text.ptr[i]) * 0x100000001B3U;
    }
    return hash;
}

uint64_t tenon_row_content_hash(const tenon_row *row, tenon_arena *scratch)
{
    const tenon_json *vars = tenon_json_get(&row->fields, "vars");
    const tenon_json *attachments = tenon_json_get(&row->fields, "attachments");
    uint64_t hash = hash_value(tenon_json_get(&row->fields, "input"), scratch);
    for (size_t i = 0; vars && i < vars->len; i++)
        hash += (hash_value(&vars->members[i].key, scratch) | 1) *
                hash_value(&vars->members[i].value, scratch);
    return tenon_json_count(attachments) > 0 ? hash + hash_value(attachments, scratch) : hash;
}

bool tenon_rows_are_csv(const tenon_row_reader *reader)
{
    const char *dot = strrchr(reader->name, '.');
    return reader->input_column || reader->id_column || reader->delimiter ||
           (dot && (strcasecmp(dot, ".csv") == 0 || strcasecmp(dot, ".tsv") == 0));
}

void tenon_rows_notify(const tenon_row_reader *reader, const char *format, ...)
{
    char message[sizeof(tenon_error)];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    if (reader->on_notice)
        reader->on_notice(reader->data, message);
}

tenon_scorer *tenon_rows_scorer(tenon_row_reader *reader)
{
    if (!reader->scorer.arena)
        tenon_scorer_open(&reader->scorer, &reader->arena, reader->contract->schema);
    return &reader->scorer;
}

static bool lacks_input(const tenon_row_reader *reader, const tenon_json *fields)
{
    return reader->needs_input && tenon_contract_takes_input(reader->contract) &&
           tenon_str_trim(tenon_json_text(tenon_json_get(fields, "input"))).len == 0 &&
           tenon_json_count(tenon_json_get(fields, "attachments")) == 0;
}

static tenon_status check_label(tenon_row_reader *reader, const tenon_row *row, const char *fault,
                                tenon_arena *scratch, tenon_error *err)
{
    tenon_error cause;
    tenon_status status = TENON_ERR_INPUT;
    if (!fault && !row->expected)
        fault = "the row has no `expected`, which is the right output or a part of it";
    if (!fault && lacks_input(reader, &row->fields))
        fault = "the row has no input";
    if (!fault)
        status = tenon_label_check(tenon_rows_scorer(reader), row->expected, scratch, &cause);
    if (status == TENON_OK)
        return status;
    return tenon_fail(err, status, "%s:%zu: %s", reader->name, row->line,
                      fault ? fault : cause.message);
}

tenon_status tenon_rows_deliver(tenon_row_reader *reader, tenon_row *row, const char *fault,
                                tenon_arena *scratch, tenon_error *err)
{
    tenon_status status = tenon_arena_check(scratch, err);
    reader->count++;
    if (status == TENON_OK && reader->labelled)
        status = check_label(reader, row, fault, scratch, err);
    else if (fault)
        tenon_json_set(scratch, &row->fields, "fault", tenon_json_literal(fault));
    return status == TENON_OK ? reader->take(row, scratch, reader->data, err) : status;
}

static tenon_status read_lines(tenon_row_reader *reader, tenon_str text, tenon_error *err)
{
    tenon_status status = TENON_OK;
    tenon_str line;
    for (size_t number = 1; status == TENON_OK && tenon_str_take_line(&line, &text); number++) {
        line = tenon_str_trim(tenon_str_without_bom(line));
        if (line.len > 0)
            status = tenon_rows_take_line(
                reader, line.len > reader->limits->input_bytes ? NULL : &line, number, err);
    }
    return status == TENON_OK ? tenon_rows_end_lines(reader, err) : status;
}

tenon_status tenon_rows_read_text(tenon_row_reader *reader, tenon_str text, tenon_error *err)
{
    bool is_csv = tenon_rows_are_csv(reader);
    tenon_status status =
        is_csv ? tenon_rows_take_csv(reader, text, err) : read_lines(reader, text, err);
    if (status == TENON_OK && is_csv)
        status = tenon_rows_end_csv(reader);
    if (status == TENON_OK && reader->count == 0)
        status = tenon_fail(err, TENON_ERR_INPUT, "%s has no rows", reader->name);
    tenon_rows_close(reader);
    return status;
}

void tenon_rows_close(tenon_row_reader *reader)
{
    if (reader->records.take)
        tenon_csv_records_close(&reader->records);
    reader->records.take = NULL;
    tenon_arena_release(&reader->scratch);
    tenon_arena_release(&reader->arena);
}
