/* What a request gives to the rules and to the search for evidence. */
#ifndef TENON_REQUEST_INPUT_H
#define TENON_REQUEST_INPUT_H

#include "request/request.h"

/** NULL if the contract reads none of it, or if `arena` fails. It borrows from `request`. */
const tenon_input *tenon_input_of(tenon_arena *arena, const tenon_request *request);

#endif
