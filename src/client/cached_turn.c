#include "client/cached_turn.h"

#include "request/input.h"
#include "json/builder.h"

tenon_json tenon_cached_turn_key(tenon_arena *arena, const tenon_request *request)
{
    const tenon_contract *toolset = tenon_request_toolset(request);
    if (toolset->tool_count == 0)
        return tenon_json_null();
    return TENON_OBJECT(arena, {"tools", tenon_json_literal(toolset->sha256.hex)},
                        {"choice", tenon_json_integer(arena, request->tool_choice.kind)},
                        {"name", tenon_json_literal(request->tool_choice.name)},
                        {"single", tenon_json_boolean(request->tool_choice.single_call)},
                        {"allowed", tenon_json_or_null(request->allowed_tools)});
}

bool tenon_cached_calls_pass(tenon_notes *warnings, tenon_arena *arena,
                             const tenon_request *request, const tenon_json *calls)
{
    tenon_validation validation;
    tenon_contract_validate_calls(&validation, arena, tenon_request_toolset(request), calls,
                                  request->context, tenon_input_of(arena, request));
    tenon_notes_merge(warnings, arena, &validation.advice);
    tenon_notes_merge(warnings, arena, &validation.silent_advice);
    return validation.verdict == TENON_VERDICT_VALID;
}

void tenon_cached_turn_restore(tenon_result *result, const tenon_request *request,
                               const tenon_json *kept)
{
    const tenon_json *message = tenon_json_get(kept, "message");
    result->has_message = tenon_request_is_conversation(request);
    result->tool_calls = tenon_json_at_path(kept, "tool_calls");
    result->reasoning_state = tenon_json_text(tenon_json_get(message, "reasoning_state"));
    if (!result->output)
        result->content = tenon_json_text(tenon_json_get(message, "content"));
}
