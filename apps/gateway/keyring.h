/* The tenants' keys, as a thread of their own last read them from the store, and their rates. */
#ifndef TENON_GATEWAY_KEYRING_H
#define TENON_GATEWAY_KEYRING_H

#include "config/config.h"
#include "gateway/contracts.h"
#include "gateway/ledger.h"
#include "store/api_keys.h"

typedef struct gw_keyring gw_keyring;

/** Who sent a request, and what they may do. */
typedef struct gw_caller {
    const char *tenant;       /* "" without keys */
    const tenon_api_key *key; /* NULL without keys, when all is allowed */
    tenon_json contracts;
    tenon_json models;
    gw_balance *balance; /* NULL unless its key has a budget */
} gw_caller;

/** Fails if the store cannot be read, since it might hold keys. `config` is borrowed. */
tenon_status gw_keyring_open(gw_keyring **out, const tenon_config *config, tenon_error *err);

/** NULL is allowed. */
void gw_keyring_close(gw_keyring *keyring);

/** Whether the store has ever been seen to hold a key, even a revoked one. */
bool gw_keyring_is_in_use(const gw_keyring *keyring);

/** How the latest reading went. It is TENON_ERR_STORE_TOO_NEW if this release may no longer write.
 */
tenon_status gw_keyring_store_status(const gw_keyring *keyring);

/** The holder of `secret`, for as long as `arena`; NULL if that is unknown, revoked or expired. */
const gw_caller *gw_keyring_identify(gw_keyring *keyring, tenon_arena *arena, tenon_str secret);

/** The same by the key's id, for a caller who has proved in another way that it holds the key. */
const gw_caller *gw_keyring_find(gw_keyring *keyring, tenon_arena *arena, tenon_str id);

/** Count a request against its tenant's rate. 0 if it may go; else the milliseconds to wait. */
int64_t gw_keyring_admit(gw_keyring *keyring, const gw_caller *caller);

bool gw_caller_may_use(const gw_caller *caller, const gw_served *served);
bool gw_caller_may_call(const gw_caller *caller, const char *model);

/** Whether it may see its tenant's cases and log rows that are stored under this workflow. */
bool gw_caller_may_see(const gw_caller *caller, const gw_contracts *contracts, const char *workflow,
                       const char *version);

/** Whether its key allows the metrics whose `contract` label is this. */
bool gw_caller_may_see_series(const gw_caller *caller, const char *contract);

/** The tenant whose figures it sees, or NULL for everyone's. */
const char *gw_caller_view(const gw_caller *caller);

#endif
