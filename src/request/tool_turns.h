/* Fits a request's tools, and the calls and results in its conversation, to one model. */
#ifndef TENON_REQUEST_TOOL_TURNS_H
#define TENON_REQUEST_TOOL_TURNS_H

#include "request/prepare.h"
#include "request/request.h"

/** The tools of `prepared`, with what `request` wants done with them. */
tenon_tool_offer tenon_tool_offer_of(const tenon_prepared *prepared, const tenon_request *request);

/** The last step in building a conversation, after its system text and all of its turns. It adds
 * the tools and the choice among them, and lowers earlier calls as their tools are. What the model
 * cannot take in its own form goes as text. Check `arena`. */
void tenon_conversation_add_tools(tenon_conversation *conversation, tenon_arena *arena,
                                  const tenon_prepared *prepared, const tenon_request *request);

/** Fail with TENON_ERR_INPUT unless the request's choice and allowed names fit its tools. */
tenon_status tenon_request_check_tools(const tenon_request *request, tenon_error *err);

#endif
