/* SHA-256 in lowercase hex. */
#ifndef TENON_BASE_DIGEST_H
#define TENON_BASE_DIGEST_H

#include "base/error.h"

typedef struct tenon_digest {
    char hex[65];
} tenon_digest;

tenon_status tenon_digest_of(tenon_digest *out, tenon_str bytes, tenon_error *err);

/** Of the parts one after another. */
tenon_status tenon_digest_of_parts(tenon_digest *out, const tenon_str *parts, size_t count,
                                   tenon_error *err);

#endif
