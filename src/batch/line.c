#include "batch/line.h"

#include <inttypes.h>

#include "client/record.h"
#include "json/number.h"
#include "json/writer.h"

tenon_json tenon_batch_line_of(tenon_arena *arena, const tenon_json *id, tenon_json result)
{
    tenon_json line = tenon_json_object();
    tenon_json_set(arena, &line, "id", *id);
    for (size_t i = 0; i < result.len; i++)
        tenon_json_add(arena, &line, result.members[i].key, result.members[i].value);
    return line;
}

/* It has every key of a result, so that no reader needs a second shape. */
tenon_json tenon_batch_unsent_result(tenon_arena *arena, const tenon_contract *contract,
                                     const char *status, const char *message)
{
    tenon_attempt none = {0};
    tenon_notes_add(&none.errors, arena, status, TENON_STR(""), "%s", message);
    const tenon_result result = {.contract = (tenon_contract *)contract, .answer = &none};
    tenon_json json = tenon_result_to_json(arena, &result);
    tenon_json_set(arena, &json, "status", tenon_json_literal(status));
    tenon_json_set(arena, &json, "mode", tenon_json_null());
    tenon_json_set(arena, &json, "request_sha256", tenon_json_null());
    return json;
}

tenon_str tenon_batch_line_text(tenon_arena *arena, tenon_json *line, const tenon_batch_rows *rows,
                                const tenon_batch_entry *entry)
{
    tenon_json stamp = tenon_json_object();
    tenon_json_set(arena, &stamp, "format", tenon_json_integer(arena, TENON_BATCH_FORMAT));
    tenon_json_set(arena, &stamp, "input", tenon_json_literal(rows->digest.hex));
    tenon_json_set(arena, &stamp, "row", tenon_json_literal(entry->key));
    if (rows->options->model_count > 0)
        tenon_json_set(arena, &stamp, "model",
                       tenon_json_literal(tenon_batch_model_of(rows, entry)));
    if (entry->has_label)
        tenon_json_set(
            arena, &stamp, "content",
            tenon_json_literal(tenon_arena_printf(arena, "%016" PRIx64, entry->content)));
    if (*entry->case_id && !tenon_json_cstr(tenon_json_get(line, "review_id")))
        tenon_json_set(arena, &stamp, "case", tenon_json_literal(entry->case_id));
    tenon_json_set(arena, line, "batch", stamp);
    tenon_buf text = TENON_BUF_INIT;
    tenon_json_write(&text, line);
    tenon_buf_putc(&text, '\n');
    return tenon_buf_finish(&text, arena);
}

tenon_str tenon_batch_line_case(const tenon_json *line)
{
    tenon_str id = tenon_json_text(tenon_json_get(line, "review_id"));
    /* The case of an ok line is an audit, which the batch leaves alone. */
    if (id.len == 0 || tenon_json_is_text(tenon_json_get(line, "status"), "ok"))
        id = tenon_json_text(tenon_json_get(tenon_json_get(line, "batch"), "case"));
    return id.len == TENON_BATCH_CASE_ID_LEN ? id : TENON_STR("");
}

static bool says_not_queued(const tenon_json *warning)
{
    return tenon_json_is_text(tenon_json_get(warning, "code"), TENON_NOT_QUEUED);
}

void tenon_batch_line_describe(tenon_batch_entry *entry, const tenon_json *line)
{
    const tenon_json *warnings = tenon_json_get(line, "warnings");
    tenon_str case_id = tenon_batch_line_case(line);
    if (case_id.len > 0)
        memcpy(entry->case_id, case_id.ptr, case_id.len);
    entry->ok = tenon_batch_line_has_status(line, "ok");
    entry->bad = tenon_batch_line_has_status(line, TENON_BATCH_BAD_ROW);
    entry->lacks_case = false;
    for (size_t i = 0; !entry->ok && i < tenon_json_count(warnings); i++)
        entry->lacks_case |= says_not_queued(&warnings->items[i]);
}

void tenon_batch_line_set_case(tenon_arena *arena, tenon_json *line, const char *id)
{
    const tenon_json *warnings = tenon_json_get(line, "warnings");
    tenon_json kept = tenon_json_array();
    for (size_t i = 0; i < tenon_json_count(warnings); i++) {
        if (!says_not_queued(&warnings->items[i]))
            tenon_json_append(arena, &kept, warnings->items[i]);
    }
    tenon_json_set(arena, line, "warnings", kept);
    tenon_json_set(arena, line, "review_id", tenon_json_literal(id));
}

tenon_batch_stamp tenon_batch_line_stamp(const tenon_json *line)
{
    const tenon_json *stamp = tenon_json_get(line, "batch");
    tenon_batch_stamp read = {.input = tenon_json_text(tenon_json_get(stamp, "input")),
                              .row = tenon_json_text(tenon_json_get(stamp, "row")),
                              .model = tenon_json_cstr(tenon_json_get(stamp, "model"))};
    if (!tenon_json_to_int64(&read.format, tenon_json_get(stamp, "format")))
        read.format = 0;
    return read;
}

bool tenon_batch_line_has_status(const tenon_json *line, const char *status)
{
    return tenon_json_is_text(tenon_json_get(line, "status"), status);
}
