/* A provider's reasoning state as one string, which the caller returns with the turn that it came
 * with. tenon keeps no state between requests. */
#ifndef TENON_REQUEST_REASONING_STATE_H
#define TENON_REQUEST_REASONING_STATE_H

#include "wire/wire.h"

/** A prefix, and then the base64 of some JSON. Empty if the state has no value. */
tenon_str tenon_reasoning_state_write(tenon_arena *arena, const tenon_reasoning_state *state);

/** It has no value unless tenon_reasoning_state_write() made `text`. */
tenon_reasoning_state tenon_reasoning_state_read(tenon_arena *arena, tenon_str text);

#endif
