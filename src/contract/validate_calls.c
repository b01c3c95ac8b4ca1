/* Checks tool calls that come from a store or a person, and not from a model's reply. */
#include "contract/contract.h"
#include "json/writer.h"

static void add_notes(tenon_notes *to, tenon_arena *arena, const tenon_notes *notes, size_t call)
{
    for (size_t i = 0; i < notes->count; i++) {
        const tenon_note *note = &notes->items[i];
        const char *path =
            tenon_arena_printf(arena, "/%zu/arguments%.*s", call, TENON_STR_ARG(note->path));
        tenon_notes_add(to, arena, note->code, tenon_str_of(path), "%s", note->message);
    }
}

void tenon_contract_validate_calls(tenon_validation *out, tenon_arena *arena,
                                   const tenon_contract *toolset, const tenon_json *calls,
                                   const tenon_json *context, const tenon_input *input)
{
    *out = (tenon_validation){0};
    if (tenon_json_count(calls) == 0)
        tenon_notes_add(&out->errors, arena, "type_mismatch", TENON_STR(""),
                        "expected the answer as a string, or a list of {name, arguments}");
    for (size_t i = 0;
         i < tenon_json_count(calls) && out->errors.count < toolset->schema->limits.errors; i++) {
        const tenon_json *name = tenon_json_get(&calls->items[i], "name");
        const tenon_json *arguments = tenon_json_get(&calls->items[i], "arguments");
        const tenon_tool *tool = tenon_contract_tool(toolset, tenon_json_text(name));
        tenon_str path = tenon_str_of(tenon_arena_printf(arena, "/%zu", i));
        tenon_validation one = {0};
        if (!name || !tenon_json_is(arguments, TENON_JSON_OBJECT))
            tenon_notes_add(&out->errors, arena, "type_mismatch", path,
                            "a call has a \"name\", and an object of \"arguments\"");
        else if (!tool)
            tenon_notes_add(&out->errors, arena, "unknown_tool", path, "there is no tool named %s",
                            tenon_json_excerpt(arena, name, 80));
        else
            tenon_contract_validate(&one, arena, tool->contract, arguments, context, input);
        add_notes(&out->errors, arena, &one.errors, i);
        add_notes(&out->advice, arena, &one.advice, i);
        add_notes(&out->silent_advice, arena, &one.silent_advice, i);
        if (one.verdict != TENON_VERDICT_VALID)
            out->verdict = one.verdict;
    }
    if (out->errors.count > 0 && out->verdict == TENON_VERDICT_VALID)
        out->verdict = TENON_VERDICT_INVALID;
    out->schema_passed = out->verdict == TENON_VERDICT_VALID;
}
