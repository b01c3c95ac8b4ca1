/* A limit on money that many requests share, such as the budget of a gateway's key. Each call
 * reserves the most that it can cost before it is sent, and is settled when it ends. */
#ifndef TENON_REQUEST_SPENDING_H
#define TENON_REQUEST_SPENDING_H

#include <stdbool.h>
#include <stdint.h>

enum {
    TENON_SPEND_POLL_MS = 20
};

typedef enum tenon_spend_verdict {
    TENON_SPEND_ALLOWED,
    TENON_SPEND_WAIT, /* ask again after TENON_SPEND_POLL_MS */
    TENON_SPEND_REFUSED,
} tenon_spend_verdict;

/** One request's. A front puts it first in a struct of its own. The hooks may run on any thread. */
typedef struct tenon_spending {
    tenon_spend_verdict (*reserve)(struct tenon_spending *spending, double usd, bool may_wait);
    void (*settle)(struct tenon_spending *spending, double reserved_usd, double charged_usd);
    bool skipped_unpriced; /* set when the plan leaves out a model that has no price */
} tenon_spending;

struct tenon_call;
struct tenon_attempt;

/** Reserve for an encoded call, whose request has a limit. `left_ms` is the time that it has. */
tenon_spend_verdict tenon_call_reserve(struct tenon_call *call, int64_t left_ms);

/** Settle what `call` has reserved, if anything. `attempt` is its record, or NULL if it was cut
 * short. `call` may be NULL. */
void tenon_call_settle(struct tenon_call *call, const struct tenon_attempt *attempt);

#endif
