/* Walks a conversation's turns, and hands each to the adapter in the one form that its hooks take.
 */
#include "wire/adapter.h"
#include "json/writer.h"

typedef struct walk {
    tenon_encoder *encoder;
    const tenon_adapter *adapter;
    tenon_call_ids ids;
    const tenon_tool_call *calls; /* of the latest assistant's turn, with the ids that were sent */
    size_t call_count;
} walk;

static void add_assistant(walk *w, const tenon_turn *given, const tenon_json *state)
{
    tenon_encoder *encoder = w->encoder;
    tenon_turn turn = *given;
    tenon_call_id_rule rule = state ? TENON_CALL_ID_ANY : w->adapter->call_id_rule;
    if (encoder->quirks->short_call_ids)
        rule = TENON_CALL_ID_SHORT;
    tenon_tool_call *calls =
        turn.call_count ? tenon_arena_array(encoder->arena, turn.call_count, sizeof *calls) : NULL;
    for (size_t i = 0; calls && i < turn.call_count; i++) {
        calls[i] = turn.calls[i];
        calls[i].id = tenon_call_ids_fit(&w->ids, calls[i].id, rule);
    }
    w->calls = turn.calls = calls;
    w->call_count = turn.call_count = calls ? turn.call_count : 0;
    tenon_turn_parts parts = tenon_turn_parts_of(encoder->arena, &turn, state);
    w->adapter->add_assistant(encoder, &parts);
}

static void add_answer(walk *w, tenon_str text)
{
    add_assistant(w, &(tenon_turn){.text = text}, NULL);
}

/* Some hosts reject a user's turn directly after a tool's result. */
static void acknowledge_results(walk *w)
{
    if (w->encoder->quirks->reply_after_tool_result)
        add_answer(w, TENON_STR("ok"));
}

/* A result for each of the latest calls: the one at its place in `turn`, or else `otherwise`. */
static tenon_tool_result *results_for_calls(const walk *w, const tenon_turn *turn,
                                            tenon_tool_result otherwise)
{
    tenon_tool_result *results =
        tenon_arena_array(w->encoder->arena, w->call_count + 1, sizeof *results);
    for (size_t i = 0; results && i < w->call_count; i++) {
        results[i] = i < turn->result_count ? turn->results[i] : otherwise;
        results[i].call_id = w->calls[i].id;
        results[i].name = w->calls[i].name;
    }
    return results;
}

/* Where a result cannot hold files, they follow in a user's turn. Gives whether any did. */
static bool add_files_of_results(walk *w, const tenon_tool_result *results, size_t count)
{
    bool any = false;
    bool held = w->adapter->results_hold_files && !w->encoder->quirks->text_only_results;
    for (size_t i = 0; !held && i < count; i++) {
        if (results[i].attachment_count == 0)
            continue;
        if (!any)
            acknowledge_results(w);
        any = true;
        const char *text =
            tenon_arena_printf(w->encoder->arena, "This is part of the result of %s (call %s).",
                               results[i].name, results[i].call_id);
        w->adapter->add_user(w->encoder,
                             &(tenon_turn){.text = tenon_str_of(text),
                                           .attachments = results[i].attachments,
                                           .attachment_count = results[i].attachment_count});
    }
    return any;
}

static tenon_str joined(tenon_arena *arena, tenon_str first, const char *between, tenon_str second)
{
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_add(&text, first);
    tenon_buf_puts(&text, second.len > 0 ? between : "");
    tenon_buf_add(&text, second);
    return tenon_buf_finish(&text, arena);
}

static void add_results(walk *w, const tenon_turn *turn, bool user_is_next)
{
    tenon_encoder *encoder = w->encoder;
    size_t count = w->call_count;
    tenon_tool_result *results = results_for_calls(w, turn, (tenon_tool_result){0});
    if (!results || count == 0)
        return;
    bool flagged = w->adapter->results_flag_errors && !encoder->quirks->results_without_status;
    for (size_t i = 0; !flagged && i < count; i++) {
        tenon_str text = results[i].text;
        if (results[i].is_error && !tenon_wire_mentions(tenon_str_clip(text, 5), "error"))
            results[i].text = joined(encoder->arena, TENON_STR("Error"), ": ", text);
    }
    w->adapter->add_results(encoder, results, count);
    if (!add_files_of_results(w, results, count) && user_is_next)
        acknowledge_results(w);
}

static void add_example(walk *w, size_t index)
{
    tenon_encoder *encoder = w->encoder;
    const tenon_conversation *conversation = encoder->conversation;
    tenon_str text = conversation->turns[index].text;
    if (conversation->mode == TENON_MODE_TOOL) {
        const tenon_tool_call call = {.id = tenon_arena_printf(encoder->arena, "ex%07zu", index),
                                      .name = conversation->name,
                                      .arguments = text};
        const tenon_tool_result result = {.text = TENON_STR("ok")};
        add_assistant(w, &(tenon_turn){.calls = &call, .call_count = 1}, NULL);
        add_results(w, &(tenon_turn){.results = &result, .result_count = 1}, true);
    } else {
        add_answer(w, text);
    }
    if (!conversation->turns[index].varies)
        encoder->example_messages = encoder->messages.len;
}

/* Providers take back only a named call whose arguments are an object, so others are made so. */
static void add_broken_calls(walk *w, const tenon_reply *reply)
{
    tenon_arena *arena = w->encoder->arena;
    tenon_tool_call *calls = tenon_arena_array(arena, reply->tool_call_count, sizeof *calls);
    for (size_t i = 0; calls && i < reply->tool_call_count; i++) {
        calls[i] = reply->tool_calls[i];
        if (!*calls[i].name)
            calls[i].name = "unnamed";
        if (tenon_json_parse_or_null(arena, calls[i].arguments).type == TENON_JSON_OBJECT)
            continue;
        tenon_json wrapper =
            TENON_OBJECT(arena, {"invalid_json", tenon_json_string(arena, calls[i].arguments)});
        calls[i].arguments = tenon_json_dump(arena, &wrapper);
    }
    const tenon_turn turn = {
        .text = reply->text, .calls = calls, .call_count = calls ? reply->tool_call_count : 0};
    add_assistant(w, &turn, reply->reasoning_state);
}

static void add_repair(walk *w, const tenon_turn *turn)
{
    tenon_encoder *encoder = w->encoder;
    const tenon_reply *reply = turn->reply;
    w->calls = reply->tool_calls;
    w->call_count = reply->replay ? reply->tool_call_count : 0;
    for (size_t i = 0; i < tenon_json_count(reply->replay); i++)
        tenon_encoder_add(encoder, *tenon_json_at(reply->replay, i));
    bool as_text = !reply->replay && tenon_str_trim(reply->replay_text).len > 0;
    if (as_text && encoder->conversation->tool_count > 0 && reply->tool_call_count > 0)
        add_broken_calls(w, reply);
    else if (as_text)
        add_answer(w, reply->replay_text);
    const tenon_tool_result *results =
        results_for_calls(w, turn, (tenon_tool_result){.text = turn->text, .is_error = true});
    if (results && w->call_count > 0)
        w->adapter->add_results(encoder, results, w->call_count);
    else
        w->adapter->add_user(encoder, &(tenon_turn){.text = turn->text});
}

/* Puts the system text at the start of the first user turn. Gives how many turns that used. */
static size_t add_system_as_user(walk *w)
{
    const tenon_conversation *conversation = w->encoder->conversation;
    bool user_is_first =
        conversation->turn_count > 0 && conversation->turns->kind == TENON_TURN_USER;
    tenon_turn turn = user_is_first ? conversation->turns[0] : (tenon_turn){0};
    turn.text = joined(w->encoder->arena, conversation->system, "\n\n", turn.text);
    turn.marks = conversation->system_marks;
    w->adapter->add_user(w->encoder, &turn);
    return user_is_first;
}

static size_t count_calls(const tenon_conversation *conversation)
{
    size_t count = 0;
    for (size_t i = 0; i < conversation->turn_count; i++) {
        const tenon_turn *turn = &conversation->turns[i];
        count += turn->call_count + (turn->kind == TENON_TURN_EXAMPLE);
        if (turn->kind == TENON_TURN_REPAIR)
            count += turn->reply->tool_call_count;
    }
    return count;
}

void tenon_encoder_add_turns(tenon_encoder *encoder)
{
    const tenon_conversation *conversation = encoder->conversation;
    const tenon_adapter *adapter = encoder->adapter;
    walk w = {.encoder = encoder,
              .adapter = adapter,
              .ids = tenon_call_ids_new(encoder->arena, count_calls(conversation))};
    size_t first = 0;
    if (tenon_wire_folds_system(conversation) && conversation->system.len > 0)
        first = add_system_as_user(&w);
    else
        encoder->system = conversation->system;
    if (adapter->add_system && encoder->system.len > 0)
        adapter->add_system(encoder, encoder->system);
    for (size_t i = first; i < conversation->turn_count; i++) {
        const tenon_turn *turn = &conversation->turns[i];
        switch (turn->kind) {
        case TENON_TURN_USER:
            adapter->add_user(encoder, turn);
            break;
        case TENON_TURN_ASSISTANT:
            add_assistant(&w, turn, tenon_wire_state_to_send(conversation, turn));
            break;
        case TENON_TURN_TOOL_RESULTS:
            add_results(&w, turn,
                        i + 1 < conversation->turn_count && turn[1].kind == TENON_TURN_USER);
            break;
        case TENON_TURN_EXAMPLE:
            add_example(&w, i);
            break;
        case TENON_TURN_REPAIR:
            add_repair(&w, turn);
            break;
        }
    }
}
