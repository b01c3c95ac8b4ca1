/* The conversation of a request in either of OpenAI's formats. */
#ifndef TENON_GATEWAY_MESSAGES_H
#define TENON_GATEWAY_MESSAGES_H

#include "gateway/request.h"

/** Read the body's member `param` into the request: the last message as its input, and the others
 * as its system text and history. `instructions` come first among the system text. The request
 * borrows from them and from the body. */
bool gw_read_messages(gw_request *req, const char *param, tenon_str instructions);

#endif
