#include "contract/inspect.h"

#include "json/pointer.h"
#include "json/reader.h"

static bool is_about_a_key(const tenon_note *note)
{
    return strcmp(note->code, "unexpected_property") == 0 ||
           strcmp(note->code, "invalid_property_name") == 0;
}

static tenon_position locate(tenon_inspection *doc, size_t offset)
{
    if (doc->last_offset == 0 || offset < doc->last_offset) {
        doc->last_offset = 0;
        doc->last_position = (tenon_position){doc->line, 1};
    }
    tenon_source rest = {.text = tenon_str_skip(doc->source.text, doc->last_offset)};
    tenon_position moved = tenon_source_position(&rest, offset - doc->last_offset);
    doc->last_offset = offset;
    doc->last_position.line += moved.line - 1;
    doc->last_position.column = moved.column + (moved.line > 1 ? 0 : doc->last_position.column - 1);
    return doc->last_position;
}

tenon_position tenon_inspection_position(tenon_inspection *doc, const tenon_note *note)
{
    const tenon_json *at = doc->parsed ? tenon_json_pointer_resolve(&doc->value, note->path) : NULL;
    if (at && is_about_a_key(note))
        at = &((const tenon_json_member *)((const char *)at - offsetof(tenon_json_member, value)))
                  ->key;
    return locate(doc, at ? at->offset : doc->fault_offset);
}

static tenon_json notes_as_json(tenon_arena *arena, tenon_inspection *doc, const tenon_notes *notes)
{
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < notes->count; i++) {
        const tenon_note *note = &notes->items[i];
        tenon_position position = tenon_inspection_position(doc, note);
        tenon_json item = tenon_json_object();
        tenon_json_set(arena, &item, "code", tenon_json_literal(note->code));
        tenon_json_set(arena, &item, "path", tenon_json_string(arena, note->path));
        tenon_json_set(arena, &item, "message", tenon_json_literal(note->message));
        tenon_json_set(arena, &item, "line", tenon_json_integer(arena, (int64_t)position.line));
        tenon_json_set(arena, &item, "column", tenon_json_integer(arena, (int64_t)position.column));
        tenon_json_append(arena, &list, item);
    }
    return list;
}

tenon_json tenon_inspection_json(tenon_arena *arena, tenon_inspection *doc)
{
    const tenon_validation *validation = &doc->validation;
    tenon_json result = tenon_json_object();
    tenon_json_set(arena, &result, "valid",
                   tenon_json_boolean(validation->verdict == TENON_VERDICT_VALID));
    tenon_json_set(arena, &result, "errors", notes_as_json(arena, doc, &validation->errors));
    tenon_json_set(arena, &result, "warnings", notes_as_json(arena, doc, &validation->advice));
    return result;
}

/* A hint for the user when a complete value is followed by more text on a new line. */
static const char *hint_for(const tenon_inspection *doc, const tenon_error *cause,
                            tenon_arena *arena)
{
    tenon_json first;
    size_t end;
    tenon_str text = doc->source.text;
    if (cause->status != TENON_ERR_SYNTAX || cause->offset == 0 || cause->offset >= text.len)
        return "";
    char before = text.ptr[cause->offset - 1];
    if ((before != '\n' && before != '\r') || !strchr("{[", text.ptr[cause->offset]) ||
        tenon_json_read_prefix(&first, &end, arena, text, NULL, NULL) != TENON_OK)
        return "";
    return before == '\n' ? "; for one document a line, use --jsonl"
                          : "; a lone CR ends no line, so save the file with LF";
}

void tenon_inspection_refuse(tenon_inspection *doc, tenon_arena *arena, const tenon_error *cause)
{
    doc->fault_offset = cause->offset;
    doc->validation.verdict = TENON_VERDICT_INVALID;
    tenon_notes_add(&doc->validation.errors, arena,
                    cause->status == TENON_ERR_LIMIT ? "limit_exceeded" : "malformed_json",
                    TENON_STR(""), "%s%s", cause->message, hint_for(doc, cause, arena));
}

void tenon_inspect(tenon_inspection *doc, tenon_arena *arena, const tenon_contract *contract,
                   const tenon_json *context)
{
    tenon_error cause;
    tenon_status status =
        tenon_json_read(&doc->value, arena, doc->source.text, &contract->schema->limits, &cause);
    arena->failed |= status == TENON_ERR_NOMEM;
    doc->parsed = status == TENON_OK;
    if (doc->parsed) {
        tenon_contract_validate(&doc->validation, arena, contract, &doc->value, context,
                                &doc->input);
        tenon_notes_merge(&doc->validation.advice, arena, &doc->validation.silent_advice);
    } else {
        tenon_inspection_refuse(doc, arena, &cause);
    }
}
