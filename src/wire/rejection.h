/* Works out which of tenon's choices a host's error objects to. */
#ifndef TENON_WIRE_REJECTION_H
#define TENON_WIRE_REJECTION_H

#include "wire/wire.h"

/** For a rule of data/signals.yaml whose `rejects` is `part`. The kind is TENON_REJECTED_NOTHING
 * when the request did not hold that part, so that the rule cannot be the right one. */
tenon_rejection tenon_rejection_of_part(tenon_arena *arena, const tenon_conversation *conversation,
                                        const char *part, tenon_str message);

/** For a request that overflows the context: whether a lower token cap would make it fit. */
tenon_rejection tenon_rejection_of_context(const tenon_conversation *conversation,
                                           tenon_str message);

/** The same for a request that is larger than the tokens that a host allows in a minute. */
tenon_rejection tenon_rejection_of_allowance(tenon_arena *arena,
                                             const tenon_conversation *conversation,
                                             tenon_str message);

/** For an account whose credit does not cover the token cap. */
tenon_rejection tenon_rejection_of_credit(const tenon_conversation *conversation,
                                          tenon_str message);

#endif
