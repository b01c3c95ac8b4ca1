/* The `circuit_breaker` section of the configuration. */
#ifndef TENON_CONFIG_BREAKER_H
#define TENON_CONFIG_BREAKER_H

#include "base/error.h"
#include "json/value.h"

typedef struct tenon_breaker_settings {
    int64_t failures; /* in a row, to open a breaker; 0 turns the breakers off */
    int64_t open_ms;  /* before its first probe */
} tenon_breaker_settings;

/** `section` may be NULL. */
tenon_status tenon_config_breaker(tenon_breaker_settings *out, const tenon_json *section,
                                  const tenon_source *source, tenon_error *err);

#endif
