/* A provider's subset of JSON Schema, as data. */
#ifndef TENON_CATALOG_DIALECT_H
#define TENON_CATALOG_DIALECT_H

#include "catalog/catalog.h"

struct tenon_dialect {
    const char *name;
    bool strict;  /* the provider is asked to enforce it */
    bool openapi; /* Gemini's older, typed schema message */
};

/** Read one entry of `dialects` (data/dialects.yaml, with overrides laid over it) into `arena`.
 * `json` is borrowed. A wrong entry gives TENON_ERR_CONFIG, positioned in `source`. */
tenon_status tenon_dialect_read(const tenon_dialect **out, tenon_arena *arena, const char *name,
                                const tenon_json *json, const tenon_source *source,
                                tenon_error *err);

#endif
