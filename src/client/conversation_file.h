/* A conversation as a user writes it down, for `tenon run --messages`. */
#ifndef TENON_CLIENT_CONVERSATION_FILE_H
#define TENON_CLIENT_CONVERSATION_FILE_H

#include "request/request.h"

/** Read a list of messages into `request`. The file may also be a map, as the body of a request to
 * Chat Completions is, of `messages` and optionally `tools`, `tool_choice` and
 * `parallel_tool_calls`. */
tenon_status tenon_conversation_file_read(tenon_request *request, const tenon_source *source,
                                          tenon_error *err);

#endif
