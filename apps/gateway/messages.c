#include "gateway/messages.h"

#include "gateway/fields.h"
#include "json/builder.h"
#include "json/writer.h"

/* Text from pieces of the request's body. Most text has one piece, which is not copied. */
typedef struct pieces {
    tenon_str only;
    tenon_buf joined; /* once there are two */
} pieces;

typedef struct reading {
    gw_request *req;
    const char *param;
    size_t index;
    pieces system;
    pieces text; /* of the current message */
} reading;

static bool refuse(const reading *state, const char *what, const tenon_json *value)
{
    gw_request *req = state->req;
    return gw_refuse_param(req->exchange, "invalid_value", state->param, "%s[%zu] has %s%s",
                           state->param, state->index, what,
                           value ? tenon_json_excerpt(req->arena, value, 60) : "");
}

static void add_text(pieces *text, const char *joint, tenon_str more)
{
    if (more.len == 0)
        return;
    if (text->only.len == 0 && text->joined.len == 0 && text->joined.status == TENON_OK) {
        text->only = more;
        return;
    }
    tenon_buf_add(&text->joined, text->only);
    tenon_buf_puts(&text->joined, joint);
    tenon_buf_add(&text->joined, more);
    text->only.len = 0;
}

/* This leaves `text` empty. */
static tenon_str take_text(pieces *text, tenon_arena *arena)
{
    tenon_str only = text->only;
    text->only.len = 0;
    return only.len > 0 ? only : tenon_buf_finish(&text->joined, arena);
}

static bool is_any(const tenon_json *word, const char *one, const char *other)
{
    return tenon_json_is_text(word, one) || tenon_json_is_text(word, other);
}

static bool read_part(reading *state, const tenon_json *part)
{
    const tenon_json *type = tenon_json_get(part, "type");
    if (is_any(type, "image_url", "input_image")) {
        const tenon_json *url = tenon_json_at_path(part, "image_url.url");
        return gw_attach(state->req, state->param, NULL,
                         url ? url : tenon_json_get(part, "image_url"));
    }
    if (is_any(type, "file", "input_file")) {
        const tenon_json *file =
            tenon_json_is_text(type, "file") ? tenon_json_get(part, "file") : part;
        return gw_attach(state->req, state->param, tenon_json_get(file, "filename"),
                         tenon_json_get(file, "file_data"));
    }
    const tenon_json *text = NULL;
    if (tenon_json_is_text(type, "refusal"))
        text = tenon_json_get(part, "refusal");
    else if (tenon_json_is_text(type, "text") || is_any(type, "input_text", "output_text"))
        text = tenon_json_get(part, "text");
    if (!tenon_json_is(text, TENON_JSON_STRING))
        return refuse(state, "a part that is no text, image or PDF: ", part);
    add_text(&state->text, "\n", tenon_json_text(text));
    return true;
}

static bool read_content(reading *state, const tenon_json *content)
{
    if (!content || content->type == TENON_JSON_STRING) {
        add_text(&state->text, "\n", tenon_json_text(content));
        return true;
    }
    if (content->type != TENON_JSON_ARRAY)
        return refuse(state, "content that is neither text nor a list of parts: ", content);
    for (size_t i = 0; i < content->len; i++) {
        if (!read_part(state, &content->items[i]))
            return false;
    }
    return true;
}

static bool end_message(reading *state, bool is_system, bool is_assistant)
{
    tenon_request *request = &state->req->spec;
    tenon_arena *arena = state->req->arena;
    const tenon_turn turn = {.kind = is_assistant ? TENON_TURN_ASSISTANT : TENON_TURN_USER,
                             .text = take_text(&state->text, arena),
                             .attachments = request->attachments.items,
                             .attachment_count = request->attachments.count};
    memset(&request->attachments, 0, sizeof request->attachments);
    if ((is_system || is_assistant) && turn.attachment_count > 0)
        return refuse(state, "a file, which only a user's message may", NULL);
    if (is_system) {
        add_text(&state->system, "\n\n", turn.text);
    } else if (turn.attachment_count > 0 || tenon_str_trim(turn.text).len > 0) {
        /* Some providers refuse an empty turn. */
        tenon_turn *slot = TENON_PUSH(arena, &request->history);
        if (slot)
            *slot = turn;
    }
    return true;
}

/* Earlier calls of functions and their results become plain turns, which every provider and mode
 * can take. That is how instructor asks again. */
static bool read_message(reading *state, const tenon_json *message)
{
    const tenon_json *type = tenon_json_at_path(message, "type");
    const tenon_json *role = tenon_json_get(message, "role");
    if (tenon_json_is_text(type, "function_call"))
        return read_content(state, tenon_json_at_path(message, "arguments")) &&
               end_message(state, false, true);
    if (tenon_json_is_text(type, "function_call_output"))
        return read_content(state, tenon_json_at_path(message, "output")) &&
               end_message(state, false, false);
    if (type && !tenon_json_is_text(type, "message"))
        return refuse(state, "a type that tenon cannot pass on: ", type);
    bool is_system = is_any(role, "system", "developer");
    bool is_assistant = tenon_json_is_text(role, "assistant");
    if (!is_system && !is_assistant && !is_any(role, "user", "tool"))
        return refuse(state, "no role of system, developer, user, assistant or tool", NULL);
    if (!read_content(state, tenon_json_at_path(message, "content")) ||
        !read_content(state, tenon_json_at_path(message, "refusal")))
        return false;
    const tenon_json *calls = tenon_json_get(message, "tool_calls");
    for (size_t i = 0; i < tenon_json_count(calls); i++) {
        const tenon_json *arguments = tenon_json_at_path(&calls->items[i], "function.arguments");
        if (!tenon_json_is(arguments, TENON_JSON_STRING))
            return refuse(state, "a tool call without a function's arguments: ", &calls->items[i]);
        add_text(&state->text, "\n", tenon_json_text(arguments));
    }
    if (tenon_json_at_path(message, "audio"))
        return refuse(state, "audio, which tenon cannot pass on", NULL);
    return read_content(state, tenon_json_at_path(message, "function_call.arguments")) &&
           end_message(state, is_system, is_assistant);
}

static bool take_input(gw_request *req, const char *param)
{
    tenon_request *request = &req->spec;
    if (request->history.count == 0) {
        bool is_all = tenon_contract_takes_input(request->contract);
        request->input = is_all ? request->system : TENON_STR("");
        request->system = is_all ? TENON_STR("") : request->system;
        return true;
    }
    const tenon_turn *last = &request->history.items[--request->history.count];
    request->input = last->text;
    request->attachments.items = (tenon_attachment *)last->attachments;
    request->attachments.count = last->attachment_count;
    return last->kind == TENON_TURN_USER ||
           gw_refuse_param(req->exchange, "invalid_value", param,
                           "%s must end with the user's turn; tenon cannot continue an answer",
                           param);
}

bool gw_read_messages(gw_request *req, const char *param, tenon_str instructions)
{
    const tenon_json *messages = tenon_json_at_path(&req->body, param);
    bool is_text = tenon_json_is(messages, TENON_JSON_STRING) && strcmp(param, "input") == 0;
    if (!is_text && !tenon_json_is(messages, TENON_JSON_ARRAY))
        return gw_refuse_param(req->exchange, "invalid_type", param,
                               "%s must be a list of messages", param);
    reading state = {.req = req,
                     .param = param,
                     .system = {instructions, TENON_BUF_INIT},
                     .text = {.joined = TENON_BUF_INIT}};
    bool read = !is_text || (read_content(&state, messages) && end_message(&state, false, false));
    for (; read && state.index < tenon_json_count(messages); state.index++)
        read = read_message(&state, &messages->items[state.index]);
    req->spec.system = take_text(&state.system, req->arena);
    tenon_buf_release(&state.text.joined);
    return read && take_input(req, param);
}
