#include "request/tool_turns.h"

#include "compile/tools.h"
#include "json/builder.h"
#include "json/reader.h"
#include "json/writer.h"

enum {
    SHOWN_NAME_BYTES = 100
};

typedef struct fitting {
    tenon_arena *arena;
    const tenon_prepared *prepared;
    tenon_tool_offer offer;
    tenon_turns turns;
} fitting;

tenon_tool_offer tenon_tool_offer_of(const tenon_prepared *prepared, const tenon_request *request)
{
    tenon_tool_offer offer = prepared->offer;
    offer.allowed = request->allowed_tools;
    offer.choice = request->tool_choice;
    if (offer.allowed && offer.allowed->len == 0)
        offer.choice.kind = TENON_CHOICE_NONE;
    return offer;
}

static tenon_status check_name(const tenon_request *request, tenon_str name, tenon_error *err)
{
    if (tenon_contract_tool(tenon_request_toolset(request), name))
        return TENON_OK;
    return tenon_fail(err, TENON_ERR_INPUT,
                      "tool_choice names \"%.*s\", which is not among the tools",
                      TENON_STR_ARG(tenon_str_clip(name, SHOWN_NAME_BYTES)));
}

tenon_status tenon_request_check_tools(const tenon_request *request, tenon_error *err)
{
    const tenon_tool_choice *choice = &request->tool_choice;
    const tenon_json *allowed = request->allowed_tools;
    if (request->toolset && request->toolset != request->contract &&
        request->contract->tool_count > 0)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "the contract %s lists its own tools, so a request cannot give others",
                          request->contract->name);
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < tenon_json_count(allowed); i++)
        status = check_name(request, tenon_json_text(&allowed->items[i]), err);
    if (status == TENON_OK && choice->kind == TENON_CHOICE_NAMED) {
        status = check_name(request, tenon_str_of(choice->name), err);
        if (status == TENON_OK && allowed && !tenon_json_array_has_text(allowed, choice->name))
            return tenon_fail(err, TENON_ERR_INPUT, "tool_choice names %s, which is not offered",
                              choice->name);
    }
    size_t count = allowed ? allowed->len : tenon_request_toolset(request)->tool_count;
    if (status == TENON_OK && choice->kind == TENON_CHOICE_REQUIRED && count == 0)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "tool_choice is \"required\", but there is no tool");
    return status;
}

static void add_turn(fitting *state, tenon_turn turn)
{
    tenon_turn *slot = TENON_PUSH(state->arena, &state->turns);
    if (slot)
        *slot = turn;
}

static const tenon_compiled *compiled_tool(const fitting *state, const char *name)
{
    for (size_t i = 0; i < state->offer.count; i++) {
        if (strcmp(state->offer.tools[i].contract->name, name) == 0)
            return state->offer.tools[i].compiled;
    }
    return NULL;
}

/* The model must see its earlier calls in the form in which it is asked to write them. A call that
 * is no object was made elsewhere, and is wrapped, since most providers take nothing else. */
static tenon_str lower_arguments(const fitting *state, const tenon_tool_call *call)
{
    tenon_arena *arena = state->arena;
    if (tenon_str_trim(call->arguments).len == 0)
        return TENON_STR("{}");
    tenon_json written = tenon_json_parse_or_null(arena, call->arguments);
    if (written.type != TENON_JSON_OBJECT) {
        written = TENON_OBJECT(arena, {"arguments", tenon_json_string(arena, call->arguments)});
        return tenon_json_dump(arena, &written);
    }
    const tenon_compiled *compiled = compiled_tool(state, call->name);
    tenon_json lowered;
    if (!compiled || !compiled->plan || !tenon_lower_value(&lowered, arena, compiled, &written) ||
        lowered.type != TENON_JSON_OBJECT)
        return call->arguments;
    return tenon_json_dump(arena, &lowered);
}

static void add_lowered(fitting *state, tenon_turn turn)
{
    tenon_tool_call *calls =
        turn.call_count ? tenon_arena_array(state->arena, turn.call_count, sizeof *calls) : NULL;
    for (size_t i = 0; calls && i < turn.call_count; i++) {
        calls[i] = turn.calls[i];
        calls[i].arguments = lower_arguments(state, &turn.calls[i]);
    }
    turn.calls = calls;
    add_turn(state, turn);
}

static void add_example_as_call(fitting *state, const tenon_turn *example)
{
    tenon_tool_call *call = tenon_arena_alloc(state->arena, sizeof *call);
    tenon_tool_result *result = tenon_arena_alloc(state->arena, sizeof *result);
    if (!call || !result)
        return;
    *call = (tenon_tool_call){.id = tenon_arena_printf(state->arena, "ex%07zu", state->turns.count),
                              .name = state->offer.answer_name,
                              .arguments = example->text};
    *result = (tenon_tool_result){.call_id = call->id, .name = call->name, .text = TENON_STR("ok")};
    add_turn(state, (tenon_turn){.kind = TENON_TURN_ASSISTANT, .calls = call, .call_count = 1});
    add_turn(state,
             (tenon_turn){.kind = TENON_TURN_TOOL_RESULTS, .results = result, .result_count = 1});
}

/* A call with the contract's name was an earlier answer, and its result says what was wrong. */
static bool is_answer(const fitting *state, const char *name)
{
    return state->offer.count == 0 && state->prepared->contract->output != TENON_OUTPUT_TEXT &&
           strcmp(name, state->prepared->contract->name) == 0;
}

static void add_calls_as_text(fitting *state, const tenon_turn *turn)
{
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_add(&text, turn->text);
    for (size_t i = 0; i < turn->call_count; i++) {
        const tenon_tool_call *call = &turn->calls[i];
        tenon_buf_puts(&text, text.len > 0 ? "\n" : "");
        if (is_answer(state, call->name)) {
            tenon_buf_add(&text, call->arguments);
            continue;
        }
        tenon_buf_puts(&text, "{\"name\": ");
        tenon_json_write_string(&text, tenon_str_of(call->name));
        tenon_buf_printf(&text, ", \"arguments\": %.*s}",
                         TENON_STR_ARG(lower_arguments(state, call)));
    }
    add_turn(state, (tenon_turn){.kind = TENON_TURN_ASSISTANT,
                                 .text = tenon_buf_finish(&text, state->arena),
                                 .marks = turn->marks});
}

static void add_results_as_text(fitting *state, const tenon_turn *turn)
{
    for (size_t i = 0; i < turn->result_count; i++) {
        const tenon_tool_result *result = &turn->results[i];
        tenon_buf text = TENON_BUF_INIT;
        if (!is_answer(state, result->name) || tenon_str_trim(result->text).len == 0)
            tenon_buf_printf(&text, "The tool %s %s:\n", result->name,
                             result->is_error ? "failed" : "returned");
        tenon_buf_add(&text, result->text);
        add_turn(state, (tenon_turn){.kind = TENON_TURN_USER,
                                     .text = tenon_buf_finish(&text, state->arena),
                                     .attachments = result->attachments,
                                     .attachment_count = result->attachment_count});
    }
}

static bool replays_an_answer(const fitting *state, const tenon_conversation *conversation)
{
    for (size_t i = 0; i < conversation->turn_count; i++) {
        const tenon_turn *turn = &conversation->turns[i];
        if (turn->call_count > 0 && is_answer(state, turn->calls[0].name))
            return true;
    }
    return false;
}

static void fit_turns(fitting *state, const tenon_conversation *conversation)
{
    bool native =
        conversation->tool_count > 0 ||
        (state->prepared->model->history_without_tools &&
         tenon_model_takes_tools(state->prepared->model) && conversation->mode != TENON_MODE_TOOL &&
         !replays_an_answer(state, conversation));
    for (size_t i = 0; i < conversation->turn_count; i++) {
        const tenon_turn *turn = &conversation->turns[i];
        if (turn->kind == TENON_TURN_EXAMPLE && state->offer.answer_name)
            add_example_as_call(state, turn);
        else if (!native && turn->call_count > 0)
            add_calls_as_text(state, turn);
        else if (!native && turn->kind == TENON_TURN_TOOL_RESULTS)
            add_results_as_text(state, turn);
        else
            add_lowered(state, *turn);
    }
}

/* This goes in the last turn, since some models tie their reasoning to an unchanged system text. */
static void add_instruction(fitting *state, const char *words)
{
    size_t end = state->turns.count;
    while (end > 0 && state->turns.items[end - 1].kind == TENON_TURN_REPAIR)
        end--;
    tenon_turn *last = end > 0 ? &state->turns.items[end - 1] : NULL;
    if (last && last->kind == TENON_TURN_USER) {
        tenon_buf text = TENON_BUF_INIT;
        tenon_buf_add(&text, last->text);
        tenon_buf_printf(&text, "\n\n%s", words);
        last->text = tenon_buf_finish(&text, state->arena);
    } else if (TENON_PUSH(state->arena, &state->turns)) {
        tenon_turn *slot = &state->turns.items[end];
        memmove(slot + 1, slot, (state->turns.count - 1 - end) * sizeof *slot);
        *slot = (tenon_turn){.kind = TENON_TURN_USER, .text = tenon_str_of(words)};
    }
}

static void ask_in_words(fitting *state)
{
    const tenon_tool_choice *choice = &state->offer.choice;
    if (choice->kind == TENON_CHOICE_NAMED)
        add_instruction(state,
                        tenon_arena_printf(state->arena, "Call the tool %s now.", choice->name));
    else if (choice->kind == TENON_CHOICE_REQUIRED)
        add_instruction(state, "Call one of the tools now.");
}

static void describe_tools(fitting *state, tenon_conversation *conversation)
{
    const tenon_tool_offer *offer = &state->offer;
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_add(&text, conversation->system);
    tenon_buf_printf(&text,
                     "%sYou may first call tools. To call one, reply with nothing but "
                     "{\"name\": NAME, \"arguments\": {...}}%s, and wait for the result. "
                     "The tools are:",
                     text.len > 0 ? "\n\n" : "",
                     offer->choice.single_call ? "" : ", on one line for each call");
    for (size_t i = 0; i < offer->count; i++) {
        const tenon_offered_tool *tool = &state->prepared->offered_tools[i];
        if (!tenon_offer_allows(offer, tool->name))
            continue;
        tenon_json about =
            TENON_OBJECT(state->arena, {"name", tenon_json_literal(tool->name)},
                         {"description", tenon_json_string(state->arena, tool->description)},
                         {"parameters", *tool->schema});
        tenon_buf_putc(&text, '\n');
        tenon_json_write(&text, &about);
    }
    conversation->system = tenon_buf_finish(&text, state->arena);
}

static void list_tools(const fitting *state, tenon_conversation *conversation)
{
    const tenon_tool_offer *offer = &state->offer;
    const tenon_offered_tool *all = state->prepared->offered_tools;
    bool with_answer = offer->answer_name && !tenon_offer_needs_call(offer);
    bool only_answer = with_answer && offer->choice.kind == TENON_CHOICE_NONE;
    /* With none allowed they are all still listed, for the sake of the calls in the history. */
    bool is_subset = offer->allowed && offer->allowed->len > 0;
    conversation->tools = only_answer ? all + offer->count : all;
    conversation->tool_count = (only_answer ? 0 : offer->count) + with_answer;
    if (!is_subset || only_answer)
        return;
    tenon_offered_tool *some = tenon_arena_array(state->arena, offer->count + 1, sizeof *some);
    conversation->tools = some;
    conversation->tool_count = 0;
    for (size_t i = 0; some && i < offer->count + with_answer; i++) {
        if (i == offer->count || tenon_offer_allows(offer, all[i].name))
            some[conversation->tool_count++] = all[i];
    }
}

/* Where the answer is a tool too, every reply is a call. */
static tenon_tool_choice choice_to_send(const fitting *state)
{
    tenon_tool_choice choice = state->offer.choice;
    if (state->offer.answer_name && !tenon_offer_needs_call(&state->offer))
        choice.kind = TENON_CHOICE_REQUIRED;
    if (choice.kind != TENON_CHOICE_NONE && !state->prepared->model->forces_tool)
        choice.kind = TENON_CHOICE_AUTO;
    return choice;
}

static bool has_calls(const tenon_conversation *conversation)
{
    for (size_t i = 0; i < conversation->turn_count; i++) {
        if (conversation->turns[i].call_count > 0)
            return true;
    }
    return false;
}

void tenon_conversation_add_tools(tenon_conversation *conversation, tenon_arena *arena,
                                  const tenon_prepared *prepared, const tenon_request *request)
{
    conversation->plain_text = prepared->contract->output == TENON_OUTPUT_TEXT;
    if (prepared->offer.count == 0 && !has_calls(conversation))
        return;
    fitting state = {arena, prepared, tenon_tool_offer_of(prepared, request), {0}};
    const tenon_tool_offer *offer = &state.offer;
    if (offer->in_prompt && offer->choice.kind != TENON_CHOICE_NONE) {
        describe_tools(&state, conversation);
    } else if (offer->count > 0 && !offer->in_prompt) {
        list_tools(&state, conversation);
        conversation->tool_choice = choice_to_send(&state);
    }
    /* Several providers refuse a schema beside a forced call, which has no use for one. */
    if (offer->answer_name || tenon_offer_needs_call(offer))
        conversation->mode = TENON_MODE_PROMPT;
    fit_turns(&state, conversation);
    if (offer->in_prompt || !prepared->model->forces_tool)
        ask_in_words(&state);
    conversation->turns = state.turns.items;
    conversation->turn_count = state.turns.count;
}
