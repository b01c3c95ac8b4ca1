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

/** What the replies of a result hold that its answer, if it has one, lacks. */
review_salvage review_salvage_result(tenon_arena *arena, const tenon_result *result);

/** Whether the same comes of the result's cache entry, which keeps only two of its replies. */
bool review_salvage_survives_cache(const tenon_result *result);

#endif
