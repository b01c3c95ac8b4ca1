/* What a request gives to the rules and to the search for evidence. */
#ifndef TENON_REQUEST_INPUT_H
#define TENON_REQUEST_INPUT_H

#include "request/request.h"

/** Whether its contract or its tools have rules or marks. */
bool tenon_input_is_read(const tenon_request *request);

/** NULL unless the input is read, or if `arena` fails. It borrows from `request`. */
const tenon_input *tenon_input_of(tenon_arena *arena, const tenon_request *request);

#endif
