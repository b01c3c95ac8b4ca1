/* The `instructions` and `input` of a Responses request, as messages of Chat Completions. */
#include "gateway/ids.h"
#include "gateway/translation.h"

typedef struct reading {
    gw_translation *t;
    const tenon_json *items;
    size_t index;
    tenon_json state; /* from a reasoning item, for the calls that follow it */
} reading;

static tenon_json member(const tenon_json *item, const char *key)
{
    return tenon_json_or_null(tenon_json_get(item, key));
}

static void add_text(gw_translation *t, size_t index, const char *role, tenon_json content)
{
    gw_add_message(t, index, TENON_OBJECT(t->arena, {"role", GW_WORD(role)}, {"content", content}));
}

static void read_call(reading *state, const tenon_json *item)
{
    tenon_arena *arena = state->t->arena;
    tenon_json id = member(item, "call_id");
    tenon_str carried = gw_id_take_content(arena, &id);
    tenon_json call = TENON_OBJECT(arena, {"id", id}, {"name", member(item, "name")},
                                   {"arguments", member(item, "arguments")});
    gw_add_message(state->t, state->index,
                   TENON_OBJECT(arena, {"role", GW_WORD("assistant")},
                                {"tool_calls", tenon_json_array_of_one(arena, call)},
                                {"reasoning_state",
                                 carried.len > 0 ? tenon_json_borrow(carried) : state->state}));
    state->state = tenon_json_null();
}

static void read_result(reading *state, const tenon_json *item)
{
    tenon_arena *arena = state->t->arena;
    tenon_json id = member(item, "call_id");
    gw_id_take_content(arena, &id);
    gw_add_message(state->t, state->index,
                   TENON_OBJECT(arena, {"role", GW_WORD("tool")}, {"tool_call_id", id},
                                {"content", member(item, "output")}));
}

/* Its `type` is optional. */
static bool is_reference(const tenon_json *item)
{
    const tenon_json *type = tenon_json_at_path(item, "type");
    return type ? tenon_json_is_text(type, "item_reference")
                : tenon_json_get(item, "id") && !tenon_json_get(item, "role");
}

static tenon_str text_carried_by(tenon_arena *arena, const tenon_json *item)
{
    tenon_json id = is_reference(item) ? member(item, "id") : tenon_json_null();
    return gw_id_take_content(arena, &id);
}

/* A message can be found by its id only if the next id carries its text. See responses.c. */
static bool read_reference(reading *state, const tenon_json *item)
{
    gw_translation *t = state->t;
    if (text_carried_by(t->arena, item).len > 0)
        return true; /* its message came whole */
    tenon_str text = text_carried_by(t->arena, tenon_json_at(state->items, state->index + 1));
    if (text.len == 0)
        return gw_refuse_param(
            t->req->exchange, "unsupported_parameter", "input",
            "input[%zu] is an item_reference, but tenon stores no responses. Set "
            "`store: false`, so that the client sends each item whole. In the "
            "Vercel AI SDK that is providerOptions: {openai: {store: false}}",
            state->index);
    add_text(t, state->index++, "assistant", tenon_json_borrow(text));
    return true;
}

static bool read_item(reading *state, const tenon_json *item)
{
    const tenon_json *type = tenon_json_at_path(item, "type");
    if (is_reference(item))
        return read_reference(state, item);
    if (!type || tenon_json_is_text(type, "message"))
        gw_add_message(state->t, state->index, *item);
    else if (tenon_json_is_text(type, "function_call"))
        read_call(state, item);
    else if (tenon_json_is_text(type, "function_call_output"))
        read_result(state, item);
    else if (!tenon_json_is_text(type, "reasoning"))
        return gw_refuse_message(state->t, state->index,
                                 "a type that tenon cannot pass on: ", type);
    else if (tenon_json_at_path(item, "encrypted_content"))
        state->state = member(item, "encrypted_content");
    return true;
}

bool gw_responses_read_input(gw_translation *t)
{
    gw_request *req = t->req;
    const tenon_json *instructions;
    reading state = {.t = t, .items = tenon_json_get(&req->body, "input")};
    if (!gw_read_field(&instructions, req->exchange, &req->body, "instructions", TENON_JSON_STRING))
        return false;
    if (instructions)
        add_text(t, 0, "system", *instructions);
    if (tenon_json_is(state.items, TENON_JSON_STRING))
        add_text(t, 0, "user", *state.items);
    else if (!tenon_json_is(state.items, TENON_JSON_ARRAY))
        t->messages = tenon_json_null();
    for (; state.index < tenon_json_count(state.items) && !t->arena->failed; state.index++) {
        if (!read_item(&state, &state.items->items[state.index]))
            return false;
    }
    return !t->arena->failed;
}
