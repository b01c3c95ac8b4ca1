/* What one value of `policy` or `params` may be. */
#ifndef TENON_CONTRACT_SETTING_H
#define TENON_CONTRACT_SETTING_H

#include "json/value.h"

/** The parameters that go to a provider as they are, in the field that the catalog names. */
#define TENON_MAPPED_PARAMS                                                                        \
    "stop", "top_k", "frequency_penalty", "presence_penalty", "logit_bias", "user",                \
        "safety_identifier", "metadata", "store", "service_tier", "verbosity", "prompt_cache_key", \
        "prompt_cache_retention", "prompt_cache_options", "cache_control", "thinking"

/** A number between two bounds, which are JSON numbers and inclusive. */
typedef struct tenon_bounds {
    const char *least;
    const char *most;
    bool whole;
} tenon_bounds;

/* These fail with TENON_ERR_USAGE and a message without a position. */

/** "`name` must be `expected`, not `value`". */
tenon_status tenon_setting_refuse(const char *name, const char *expected, const tenon_json *value,
                                  tenon_error *err);

tenon_status tenon_setting_number(const char *name, tenon_bounds bounds, const tenon_json *value,
                                  tenon_error *err);

/** The place of `value` in the NULL-terminated `choices`. */
tenon_status tenon_setting_choice(size_t *out, const char *name, const char *const *choices,
                                  const tenon_json *value, tenon_error *err);

/** Report that `typed` is not in the NULL-terminated `known`. `what` is a noun such as
 * "parameter". */
tenon_status tenon_setting_unknown(const char *what, tenon_str typed, const char *const *known,
                                   tenon_error *err);

#endif
