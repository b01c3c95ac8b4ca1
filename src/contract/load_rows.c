/* The lines of a contract's file of tests. */
#include "contract/load.h"
#include "json/reader.h"

static void shift_offsets(tenon_json *node, uint32_t by)
{
    node->offset += by;
    for (size_t i = 0; node->type == TENON_JSON_ARRAY && i < node->len; i++)
        shift_offsets(&node->items[i], by);
    for (size_t i = 0; node->type == TENON_JSON_OBJECT && i < node->len; i++) {
        shift_offsets(&node->members[i].key, by);
        shift_offsets(&node->members[i].value, by);
    }
}

tenon_json tenon_load_rows(tenon_load *load)
{
    tenon_str text = load->source->text;
    tenon_json rows = tenon_json_array();
    for (size_t at = 0; at < text.len && tenon_load_ok(load);) {
        const char *end = memchr(text.ptr + at, '\n', text.len - at);
        tenon_str line = {text.ptr + at, end ? (size_t)(end - text.ptr) - at : text.len - at};
        if (tenon_str_trim(tenon_str_without_bom(line)).len > 0) {
            tenon_json row;
            tenon_error why;
            tenon_status status =
                tenon_json_read(&row, load->arena, line, load->options.limits, &why);
            if (status != TENON_OK) {
                load->status = tenon_fail_at(load->err, status, load->source, at + why.offset,
                                             "%s (the file must be JSON Lines: one object a line)",
                                             why.message);
                break;
            }
            shift_offsets(&row, (uint32_t)at);
            tenon_json_append(load->arena, &rows, row);
        }
        at += line.len + 1;
    }
    return rows;
}
