#include "client/messages.h"

#include "base/base64.h"
#include "config/files.h"
#include "request/reasoning_state.h"
#include "json/builder.h"
#include "json/writer.h"

enum {
    SHOWN_BYTES = 60,
    MOST_CALLS_IN_A_TURN = 1024,
};

/* Text from pieces of the messages. Most text has one piece, which is not copied. */
typedef struct pieces {
    tenon_str only;
    tenon_buf joined; /* once there are two */
    tenon_cache_marks marks;
} pieces;

typedef struct reading {
    tenon_arena *arena;
    const char *name;
    size_t index;
    tenon_error *err;
    pieces system;
    tenon_turns turns;

    /* The content of the current message. */
    pieces text;
    struct {
        tenon_attachment *items;
        size_t count;
        size_t capacity;
    } files;
    size_t last_file_at; /* in the text */

    bool in_assistant_turn; /* the next message may add to that content, and to the calls */
    tenon_reasoning_state reasoning;

    /* The latest calls, until a message of another role follows their results. */
    struct {
        tenon_tool_call *items;
        size_t count;
        size_t capacity;
    } calls;
    size_t calls_index;
    tenon_tool_result *results; /* one for each; it has no `call_id` until it is read */
} reading;

static tenon_status refuse(const reading *state, const char *what, const tenon_json *value)
{
    return tenon_fail(state->err, TENON_ERR_INPUT, "%s[%zu] has %s%s", state->name, state->index,
                      what, value ? tenon_json_excerpt(state->arena, value, SHOWN_BYTES) : "");
}

static size_t length_of(const pieces *text)
{
    return text->only.len + text->joined.len;
}

static void add_text(pieces *text, const char *joint, tenon_str more)
{
    if (more.len == 0)
        return;
    if (length_of(text) == 0 && text->joined.status == TENON_OK) {
        text->only = more;
        return;
    }
    tenon_buf_add(&text->joined, text->only);
    tenon_buf_puts(&text->joined, joint);
    tenon_buf_add(&text->joined, more);
    text->only.len = 0;
}

/* This leaves `text` empty, apart from its marks. */
static tenon_str take_text(pieces *text, tenon_arena *arena)
{
    tenon_str only = text->only;
    text->only.len = 0;
    return only.len > 0 ? only : tenon_buf_finish(&text->joined, arena);
}

static const tenon_json *cache_control_of(const tenon_json *owner)
{
    const tenon_json *control = tenon_json_get(owner, "cache_control");
    return tenon_json_is(control, TENON_JSON_OBJECT) ? control : NULL;
}

static void mark_end(tenon_arena *arena, pieces *text, const tenon_json *cache_control)
{
    size_t marked = text->marks.count > 0 ? text->marks.items[text->marks.count - 1].end : 0;
    tenon_cache_mark *mark =
        cache_control && length_of(text) > marked ? TENON_PUSH(arena, &text->marks) : NULL;
    if (mark)
        *mark = (tenon_cache_mark){length_of(text), cache_control};
}

static bool is_any(const tenon_json *word, const char *one, const char *other)
{
    return tenon_json_is_text(word, one) || tenon_json_is_text(word, other);
}

static tenon_status read_file(reading *state, const tenon_json *part, const tenon_json *name,
                              const tenon_json *data)
{
    static const tenon_str marker = {";base64,", sizeof ";base64," - 1};
    tenon_str text = tenon_json_text(data);
    const char *at = tenon_str_starts_with(text, "data:") ? tenon_str_find(text, marker) : NULL;
    if (at)
        text = tenon_str_skip(text, (size_t)(at - text.ptr) + marker.len);
    const char *given = tenon_json_cstr(name);
    tenon_attachment file = {.name = given && *given ? given : "attachment",
                             .bytes = tenon_base64_decode(state->arena, text),
                             .cache_control = cache_control_of(part),
                             .follows.len = length_of(&state->text) - state->last_file_at};
    state->last_file_at = length_of(&state->text);
    file.media_type = tenon_media_type(file.bytes);
    if (!file.media_type)
        return refuse(state,
                      "a file that cannot be used: a file must be a PNG, JPEG, GIF, WebP or PDF, "
                      "sent inline as base64 or a data: URL; tenon fetches no URL, path or file id",
                      NULL);
    tenon_attachment *slot = TENON_PUSH(state->arena, &state->files);
    if (slot)
        *slot = file;
    return TENON_OK;
}

static tenon_status read_part(reading *state, pieces *into, const char *joint,
                              const tenon_json *part)
{
    const tenon_json *type = tenon_json_get(part, "type");
    if (is_any(type, "image_url", "input_image")) {
        const tenon_json *url = tenon_json_at_path(part, "image_url.url");
        return read_file(state, part, NULL, url ? url : tenon_json_get(part, "image_url"));
    }
    if (is_any(type, "file", "input_file")) {
        const tenon_json *file =
            tenon_json_is_text(type, "file") ? tenon_json_get(part, "file") : part;
        return read_file(state, part, tenon_json_get(file, "filename"),
                         tenon_json_get(file, "file_data"));
    }
    const tenon_json *text = NULL;
    if (tenon_json_is_text(type, "refusal"))
        text = tenon_json_get(part, "refusal");
    else if (tenon_json_is_text(type, "text") || is_any(type, "input_text", "output_text"))
        text = tenon_json_get(part, "text");
    if (!tenon_json_is(text, TENON_JSON_STRING))
        return refuse(state, "a part that is no text, image or PDF: ", part);
    add_text(into, joint, tenon_json_text(text));
    mark_end(state->arena, into, cache_control_of(part));
    return TENON_OK;
}

/* `joint` goes between what `into` holds and the message's text. */
static tenon_status read_content(reading *state, pieces *into, const char *joint,
                                 const tenon_json *message)
{
    const tenon_json *content = tenon_json_at_path(message, "content");
    const tenon_json *refusal = tenon_json_get(message, "refusal");
    size_t before = length_of(into);
    tenon_status status = TENON_OK;
    if (tenon_json_is(content, TENON_JSON_STRING))
        add_text(into, joint, tenon_json_text(content));
    else if (content && content->type != TENON_JSON_ARRAY)
        return refuse(state, "content that is neither text nor a list of parts: ", content);
    for (size_t i = 0; status == TENON_OK && i < tenon_json_count(content); i++)
        status =
            read_part(state, into, length_of(into) > before ? "\n" : joint, &content->items[i]);
    if (tenon_json_is(refusal, TENON_JSON_STRING))
        add_text(into, "\n", tenon_json_text(refusal));
    mark_end(state->arena, into, cache_control_of(message));
    return status;
}

/* Models read a file best before the text, so files keep their places only if text stands between
 * two of them, as when each has a label. Until now `follows` has held only a length. */
static void place_files(const reading *state, tenon_str text)
{
    bool is_mixed = false;
    for (size_t i = 1; i < state->files.count; i++)
        is_mixed |= state->files.items[i].follows.len > 0;
    for (size_t i = 0; i < state->files.count; i++) {
        tenon_str *follows = &state->files.items[i].follows;
        *follows = tenon_str_clip(text, is_mixed ? follows->len : 0);
        text = tenon_str_skip(text, follows->len);
    }
}

/* The current message's content, which this leaves empty. */
static tenon_turn take_turn(reading *state, tenon_turn_kind kind)
{
    tenon_turn turn = {.kind = kind,
                       .text = take_text(&state->text, state->arena),
                       .marks = state->text.marks,
                       .attachments = state->files.items,
                       .attachment_count = state->files.count};
    place_files(state, turn.text);
    state->last_file_at = 0;
    state->text.marks = (tenon_cache_marks){0};
    memset(&state->files, 0, sizeof state->files);
    return turn;
}

static void add_turn(reading *state, tenon_turn turn)
{
    /* Some providers refuse an empty turn. */
    if (turn.attachment_count + turn.call_count + turn.result_count == 0 &&
        tenon_str_trim(turn.text).len == 0)
        return;
    tenon_turn *slot = TENON_PUSH(state->arena, &state->turns);
    if (slot)
        *slot = turn;
}

static const char *shown(const reading *state, const char *text)
{
    const tenon_json string = tenon_json_literal(text);
    return tenon_json_excerpt(state->arena, &string, SHOWN_BYTES);
}

/* False when memory has run out. */
static bool end_assistant_turn(reading *state)
{
    if (state->in_assistant_turn) {
        tenon_turn turn = take_turn(state, TENON_TURN_ASSISTANT);
        turn.calls = state->calls.items;
        turn.call_count = state->calls.count;
        turn.reasoning = state->reasoning;
        add_turn(state, turn);
        state->results = tenon_arena_array(state->arena, turn.call_count, sizeof *state->results);
        state->reasoning = (tenon_reasoning_state){0};
        state->in_assistant_turn = false;
    }
    return !state->arena->failed;
}

static tenon_status close_calls(reading *state)
{
    if (!end_assistant_turn(state))
        return tenon_fail_nomem(state->err);
    for (size_t i = 0; i < state->calls.count; i++) {
        if (!state->results[i].call_id)
            return tenon_fail(state->err, TENON_ERR_INPUT,
                              "%s[%zu] has a call without its result: the call %s of the tool %s "
                              "needs a message with the role \"tool\" straight after it",
                              state->name, state->calls_index,
                              shown(state, state->calls.items[i].id),
                              shown(state, state->calls.items[i].name));
    }
    add_turn(state, (tenon_turn){.kind = TENON_TURN_TOOL_RESULTS,
                                 .results = state->results,
                                 .result_count = state->calls.count});
    memset(&state->calls, 0, sizeof state->calls);
    return TENON_OK;
}

static tenon_status read_result(reading *state, const tenon_json *message)
{
    const tenon_json *id = tenon_json_get(message, "tool_call_id");
    if (!tenon_json_is(id, TENON_JSON_STRING))
        return refuse(state, "a result without its call: it has no tool_call_id", NULL);
    if (!end_assistant_turn(state))
        return tenon_fail_nomem(state->err);
    size_t at = 0;
    bool answered = false;
    for (; at < state->calls.count; at++) {
        bool matches = tenon_json_is_text(id, state->calls.items[at].id);
        if (matches && !state->results[at].call_id)
            break;
        answered |= matches;
    }
    if (at == state->calls.count)
        return refuse(state,
                      answered ? "a second result for the call "
                               : "a result without its call: the assistant's message before it "
                                 "has no call with the id ",
                      id);
    tenon_status status = read_content(state, &state->text, "\n", message);
    tenon_turn content = take_turn(state, TENON_TURN_TOOL_RESULTS);
    state->results[at] = (tenon_tool_result){
        .call_id = state->calls.items[at].id,
        .name = state->calls.items[at].name,
        .text = content.text,
        .attachments = content.attachments,
        .attachment_count = content.attachment_count,
        .is_error = tenon_json_is_true(tenon_json_get(message, "is_error")),
        .cache_control = content.marks.count > 0
                             ? content.marks.items[content.marks.count - 1].cache_control
                             : cache_control_of(message),
    };
    return status;
}

/* A call may also be flat, with its arguments as a value, as a result's `tool_calls` has it. */
static tenon_status read_call(reading *state, tenon_tool_call *out, const tenon_json *call)
{
    const tenon_json *function = tenon_json_get(call, "function");
    const tenon_json *arguments = tenon_json_get(function ? function : call, "arguments");
    *out = (tenon_tool_call){
        .id = tenon_json_cstr(tenon_json_get(call, "id")),
        .name = tenon_json_cstr(tenon_json_get(function ? function : call, "name")),
        .arguments = tenon_json_is(arguments, TENON_JSON_OBJECT)
                         ? tenon_json_dump(state->arena, arguments)
                         : tenon_json_text(arguments),
        .cache_control = cache_control_of(call),
    };
    if (!tenon_json_is(arguments, TENON_JSON_STRING) &&
        !tenon_json_is(arguments, TENON_JSON_OBJECT))
        return refuse(state, "a tool call without a function's arguments: ", call);
    if (!out->id || !out->name || !*out->name)
        return refuse(state, "a tool call without an id or a function's name: ", call);
    return TENON_OK;
}

static tenon_status read_calls(reading *state, const tenon_json *list)
{
    if (list && list->type != TENON_JSON_ARRAY)
        return refuse(state, "tool_calls that are not a list: ", list);
    if (state->calls.count + tenon_json_count(list) > MOST_CALLS_IN_A_TURN)
        return refuse(state, "too many tool calls for one turn", NULL);
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < tenon_json_count(list); i++) {
        tenon_tool_call *call = TENON_PUSH(state->arena, &state->calls);
        status =
            call ? read_call(state, call, tenon_json_at(list, i)) : tenon_fail_nomem(state->err);
        state->calls_index = state->index;
    }
    return status;
}

static tenon_status read_assistant(reading *state, const tenon_json *message)
{
    const tenon_json *calls = tenon_json_at_path(message, "tool_calls");
    bool continues = state->in_assistant_turn && tenon_json_count(calls) + state->calls.count > 0;
    tenon_status status = continues ? TENON_OK : close_calls(state);
    state->in_assistant_turn = true;
    if (status == TENON_OK)
        status = read_content(state, &state->text, "\n", message);
    add_text(&state->text, "\n",
             tenon_json_text(tenon_json_at_path(message, "function_call.arguments")));
    if (!state->reasoning.value)
        state->reasoning = tenon_reasoning_state_read(
            state->arena, tenon_json_text(tenon_json_get(message, "reasoning_state")));
    if (status == TENON_OK && state->files.count > 0)
        return refuse(state, "a file, which only a user's message may", NULL);
    return status == TENON_OK ? read_calls(state, calls) : status;
}

static tenon_status read_message(reading *state, const tenon_json *message)
{
    const tenon_json *role = tenon_json_get(message, "role");
    if (tenon_json_at_path(message, "audio"))
        return refuse(state, "audio, which tenon cannot pass on", NULL);
    if (tenon_json_is_text(role, "tool"))
        return read_result(state, message);
    if (tenon_json_is_text(role, "assistant"))
        return read_assistant(state, message);
    bool is_system = is_any(role, "system", "developer");
    if (!is_system && !tenon_json_is_text(role, "user"))
        return refuse(state, "no role of system, developer, user, assistant or tool", NULL);
    if (tenon_json_count(tenon_json_get(message, "tool_calls")) > 0)
        return refuse(state, "tool calls, which only the assistant's message may", NULL);
    if (!tenon_json_get(message, "content"))
        return refuse(state, "no content: ", message);
    tenon_status status = is_system ? TENON_OK : close_calls(state);
    if (status == TENON_OK)
        status = read_content(state, is_system ? &state->system : &state->text, "\n\n", message);
    if (status == TENON_OK && is_system && state->files.count > 0)
        return refuse(state, "a file, which only a user's message may", NULL);
    if (!is_system)
        add_turn(state, take_turn(state, TENON_TURN_USER));
    return status;
}

/* The user's last message is the input. Without one, the system text is. */
static tenon_status split_at_input(tenon_request *request, const reading *state)
{
    const tenon_turns *turns = &state->turns;
    size_t after = turns->count;
    if (after > 0 && turns->items[after - 1].kind == TENON_TURN_ASSISTANT)
        return tenon_fail(state->err, TENON_ERR_INPUT,
                          "%s must end with the user's turn or a tool's result; tenon cannot "
                          "continue an answer, and a user's message that is blank is no turn",
                          state->name);
    while (after > 0 && turns->items[after - 1].kind != TENON_TURN_USER)
        after--;
    size_t later = turns->count - after;
    request->after_input = (tenon_turns){later > 0 ? turns->items + after : NULL, later, later};
    tenon_turn input = after > 0 ? turns->items[after - 1] : (tenon_turn){.text = TENON_STR("")};
    if (after == 0 && tenon_contract_takes_input(request->contract)) {
        input = (tenon_turn){.text = request->system, .marks = request->system_marks};
        request->system = TENON_STR("");
        request->system_marks = (tenon_cache_marks){0};
    }
    size_t earlier = after > 0 ? after - 1 : 0;
    request->history = (tenon_turns){turns->items, earlier, earlier};
    request->input = input.text;
    request->input_marks = input.marks;
    request->attachments.items = (tenon_attachment *)input.attachments;
    request->attachments.count = request->attachments.capacity = input.attachment_count;
    return TENON_OK;
}

tenon_status tenon_messages_read(tenon_request *request, tenon_arena *arena, const char *name,
                                 const tenon_json *messages, tenon_error *err)
{
    if (!tenon_json_is(messages, TENON_JSON_ARRAY))
        return tenon_fail(err, TENON_ERR_INPUT, "%s must be a list of messages", name);
    reading state = {.arena = arena,
                     .name = name,
                     .err = err,
                     .system = {.only = request->system, .joined = TENON_BUF_INIT},
                     .text = {.joined = TENON_BUF_INIT}};
    tenon_status status = TENON_OK;
    for (; status == TENON_OK && !arena->failed && state.index < messages->len; state.index++)
        status = read_message(&state, &messages->items[state.index]);
    if (status == TENON_OK && !arena->failed)
        status = close_calls(&state);
    tenon_request read = *request;
    read.system = take_text(&state.system, arena);
    read.system_marks = state.system.marks;
    read.has_messages = true;
    tenon_buf_release(&state.text.joined);
    if (arena->failed)
        return tenon_fail_nomem(err);
    if (status == TENON_OK)
        status = split_at_input(&read, &state);
    /* `arena` may be the request's own, and has grown since the copy. */
    read.arena = request->arena;
    if (status == TENON_OK)
        *request = read;
    return status;
}
