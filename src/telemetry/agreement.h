/* Which fields two answers agree on, in a form that holds neither of them. */
#ifndef TENON_TELEMETRY_AGREEMENT_H
#define TENON_TELEMETRY_AGREEMENT_H

#include "request/request.h"

/** Compare two whole answers to `request` with the scorer, and give whether they agree. `fields`
 * becomes an object with true or false for the path of each field that either has. Check `arena`.
 */
bool tenon_agreement(tenon_json *fields, tenon_arena *arena, const tenon_request *request,
                     const tenon_json *expected, const tenon_json *got);

#endif
