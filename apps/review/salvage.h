/* The findings of a reply that is not valid as a whole. */
#ifndef TENON_REVIEW_SALVAGE_H
#define TENON_REVIEW_SALVAGE_H

#include "review/findings.h"

typedef struct review_salvage {
    tenon_json findings; /* an array of those that are valid alone */
    unsigned unreadable; /* a bit for each severity that an invalid finding states */
} review_salvage;

/** Add what one reply holds, leaving out what an earlier reply has said. `salvage` starts zeroed.
 */
void review_salvage_add(review_salvage *salvage, tenon_arena *arena, const tenon_contract *contract,
                        tenon_str reply);

#endif
