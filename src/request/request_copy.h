/* A copy of what a request asks, for work that may outlive the request. */
#ifndef TENON_REQUEST_REQUEST_COPY_H
#define TENON_REQUEST_REQUEST_COPY_H

#include "request/request.h"

/** The contract, tools, conversation, files, parameters, context and tenant of a converted request,
 * in `arena`, which the caller checks. It has the default policy, and none of the caller's models,
 * address, key, limits or hooks. */
tenon_request tenon_request_copy_question(tenon_arena *arena, const tenon_request *request);

#endif
