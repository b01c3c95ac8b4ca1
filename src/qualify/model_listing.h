/* Checks that providers answer by asking each for its list of models, which costs nothing. */
#ifndef TENON_QUALIFY_MODEL_LISTING_H
#define TENON_QUALIFY_MODEL_LISTING_H

#include "auth/endpoint.h"
#include "base/buf.h"

typedef struct tenon_model_listing {
    const tenon_provider *provider;
    const tenon_endpoint *endpoint; /* NULL for one that is not to be asked */

    int http_status;     /* 0 when no response came */
    const char *failure; /* why no response came */
    bool key_refused;
    const char *header_variable; /* sets a header that the provider complained of; or NULL */
    tenon_json models;           /* an array of names, or null when the answer was no list */
    bool complete;               /* the provider would refuse any name that is not on the list */
} tenon_model_listing;

/** False for the clouds whose address for calls has no such list. These are not asked. */
bool tenon_provider_lists_models(const tenon_provider *provider);

/** Ask them all at once, and wait. The answers live in `arena`. */
tenon_status tenon_model_listings_fetch(tenon_model_listing *const *listings, size_t count,
                                        tenon_arena *arena, int64_t timeout_ms, tenon_error *err);

/** Whether its list has `name`, or the dated or tagged model that `name` stands for. */
bool tenon_model_listing_has(const tenon_model_listing *listing, const char *name);

#endif
