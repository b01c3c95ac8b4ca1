/* A client's tools: which of them a model is offered, and whether one stands for the answer. */
#ifndef TENON_GATEWAY_TOOLS_H
#define TENON_GATEWAY_TOOLS_H

#include "gateway/request.h"

/* Each of these gives false after a refusal. */

/** Read the body's `tools`, in the shape of any of the three APIs. */
bool gw_read_tools(gw_request *req);

/** The same with OpenAI's `tool_choice` and `parallel_tool_calls`. */
bool gw_read_openai_tools(gw_request *req);

/** Decide what becomes of `req->tools`, once `req->served` is known. A function that the client
 * forces is how many clients ask for a structured answer. It then leaves the list, and its
 * parameters become `req->schema`, so that a model needs no tool calling to give it. */
bool gw_choose_tools(gw_request *req);

/** Put that decision into `req->spec`. */
bool gw_offer_tools(gw_request *req);

/** Take `owner`'s member `key` as the answer's schema, with its `name` and `description`. */
bool gw_take_schema(gw_request *req, const tenon_json *owner, const char *key);

/** The function of a tool, a call or a choice. Chat Completions nests what the others keep flat. */
const tenon_json *gw_function_of(const tenon_json *object);

#endif
