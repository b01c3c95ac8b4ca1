#include "cli/batch/line.h"

#include "json/number.h"

tenon_json batch_line_of_result(tenon_arena *arena, const tenon_json *id,
                                const tenon_result *result)
{
    tenon_json line = tenon_json_object();
    tenon_json members = tenon_result_to_json(arena, result);
    tenon_json_set(arena, &line, "id", *id);
    for (size_t i = 0; i < members.len; i++)
        tenon_json_add(arena, &line, members.members[i].key, members.members[i].value);
    return line;
}

/* It has every key of a result, so that no reader needs a second shape. */
tenon_json batch_line_of_fault(tenon_arena *arena, const tenon_json *id,
                               const tenon_contract *contract, const char *message)
{
    tenon_attempt none = {0};
    tenon_notes_add(&none.errors, arena, BATCH_BAD_ROW, TENON_STR(""), "%s", message);
    const tenon_result result = {.contract = (tenon_contract *)contract, .answer = &none};
    tenon_json line = batch_line_of_result(arena, id, &result);
    tenon_json_set(arena, &line, "status", tenon_json_literal(BATCH_BAD_ROW));
    tenon_json_set(arena, &line, "mode", tenon_json_null());
    tenon_json_set(arena, &line, "request_sha256", tenon_json_null());
    return line;
}

void batch_line_stamp(tenon_arena *arena, tenon_json *line, const batch_rows *rows,
                      const batch_entry *entry)
{
    tenon_json stamp = tenon_json_object();
    tenon_json_set(arena, &stamp, "format", tenon_json_integer(arena, BATCH_FORMAT));
    tenon_json_set(arena, &stamp, "input", tenon_json_literal(rows->digest.hex));
    tenon_json_set(arena, &stamp, "row", tenon_json_literal(entry->key));
    tenon_json_set(arena, line, "batch", stamp);
}

batch_stamp batch_line_read_stamp(const tenon_json *line)
{
    const tenon_json *stamp = tenon_json_get(line, "batch");
    batch_stamp read = {.input = tenon_json_text(tenon_json_get(stamp, "input")),
                        .row = tenon_json_text(tenon_json_get(stamp, "row"))};
    if (!tenon_json_to_int64(&read.format, tenon_json_get(stamp, "format")))
        read.format = 0;
    return read;
}

bool batch_line_has_status(const tenon_json *line, const char *status)
{
    return tenon_json_is_text(tenon_json_get(line, "status"), status);
}
