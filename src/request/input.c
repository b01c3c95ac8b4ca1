#include "request/input.h"

static void add_text(tenon_input *input, tenon_arena *arena, tenon_other_text text)
{
    tenon_other_text *slot = TENON_PUSH(arena, &input->others);
    if (slot)
        *slot = text;
}

/* The latest come first. What the model itself said is no evidence. */
static void add_turns(tenon_input *input, tenon_arena *arena, const tenon_turns *turns)
{
    int64_t user_messages = 0;
    for (size_t i = 0; i < turns->count; i++)
        user_messages += turns->items[i].kind == TENON_TURN_USER;
    for (size_t i = turns->count; i-- > 0;) {
        const tenon_turn *turn = &turns->items[i];
        input->has_attachments |= turn->attachment_count > 0;
        if (turn->kind == TENON_TURN_USER)
            add_text(input, arena,
                     (tenon_other_text){turn->text, "user_message",
                                        tenon_json_integer(arena, --user_messages)});
        for (size_t r = 0; r < turn->result_count; r++)
            add_text(input, arena,
                     (tenon_other_text){turn->results[r].text, "tool_call_id",
                                        tenon_json_literal(turn->results[r].call_id)});
    }
}

static bool has_marks(const tenon_request *request)
{
    const tenon_contract *toolset = tenon_request_toolset(request);
    for (size_t i = 0; i < toolset->tool_count; i++)
        if (toolset->tools[i].contract->evidence)
            return true;
    return request->contract->evidence;
}

bool tenon_input_is_read(const tenon_request *request)
{
    const tenon_contract *toolset = tenon_request_toolset(request);
    for (size_t i = 0; i < toolset->tool_count; i++)
        if (toolset->tools[i].contract->rule_count > 0)
            return true;
    return request->contract->rule_count > 0 || has_marks(request);
}

const tenon_input *tenon_input_of(tenon_arena *arena, const tenon_request *request)
{
    tenon_input *input =
        tenon_input_is_read(request) ? tenon_arena_zalloc(arena, sizeof *input) : NULL;
    if (!input)
        return NULL;
    input->text = request->input.ptr ? request->input : TENON_STR("");
    input->as_given = request->input_as_given;
    input->has_attachments = request->attachments.count > 0;
    if (request->with_pdfs.text.len > 0) {
        input->text = request->with_pdfs.text;
        input->as_given = request->with_pdfs.as_given;
        input->pages = request->with_pdfs.pages;
    }
    if (has_marks(request)) {
        add_turns(input, arena, &request->after_input);
        add_turns(input, arena, &request->history);
    }
    return input;
}
