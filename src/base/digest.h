/* SHA-256 in lowercase hex. */
#ifndef TENON_BASE_DIGEST_H
#define TENON_BASE_DIGEST_H

#include "base/error.h"

typedef struct tenon_digest {
    char hex[65];
} tenon_digest;

tenon_status tenon_digest_of(tenon_digest *out, tenon_str bytes, tenon_error *err);

#endif
