/* The section `gateway` of the configuration file: what `tenon serve` can change by a reload. */
#ifndef TENON_CONFIG_GATEWAY_H
#define TENON_CONFIG_GATEWAY_H

#include "json/value.h"

/** 0 keeps everything. */
typedef struct tenon_retention {
    int64_t log_days;
    int64_t cache_days;
} tenon_retention;

typedef struct tenon_gateway_settings {
    tenon_json
        default_versions; /* an object from contracts' names to strings or numbers; or null */
    tenon_retention retention;
    bool convert; /* whether it runs converters on its clients' files */
} tenon_gateway_settings;

/** `section` may be NULL. The settings borrow from it. */
tenon_status tenon_config_gateway(tenon_gateway_settings *out, const tenon_json *section,
                                  const tenon_source *source, tenon_error *err);

#endif
