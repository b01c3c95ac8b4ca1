/* Reads a conversation in the shape of OpenAI's Chat Completions into a request, for every front.
 * docs/guides/tools.md describes the shape. */
#ifndef TENON_CLIENT_MESSAGES_H
#define TENON_CLIENT_MESSAGES_H

#include "request/request.h"

/** Read an array of messages into the request's system text, history, input and later turns. The
 * request borrows from `messages` and `arena`, and its `system` stays in front of any that is read.
 * A mistake gives TENON_ERR_INPUT, and a message that starts with `name`, as in "messages[3]".
 *
 * Beyond OpenAI's members, a part, a message or a tool call may have `cache_control`, a tool's
 * message may have `is_error` and files, and an assistant's may have the `reasoning_state` of the
 * result that it came from. Neighbouring messages of the assistant are one turn if the later one
 * has tool calls. */
tenon_status tenon_messages_read(tenon_request *request, tenon_arena *arena, const char *name,
                                 const tenon_json *messages, tenon_error *err);

/** Read "auto", "required", "none", {type: "function", function: {name}} or OpenAI's
 * {type: "allowed_tools"} into the request, which borrows from `choice` and `arena`. NULL means
 * "auto". The names are checked when the request is planned. */
tenon_status tenon_tool_choice_read(tenon_request *request, tenon_arena *arena,
                                    const tenon_json *choice, tenon_error *err);

#endif
