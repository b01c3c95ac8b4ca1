#include "base/digest.h"

#include <openssl/sha.h>

tenon_status tenon_digest_of(tenon_digest *out, tenon_str bytes, tenon_error *err)
{
    static const char digits[] = "0123456789abcdef";
    unsigned char hash[SHA256_DIGEST_LENGTH];
    if (!SHA256((const unsigned char *)bytes.ptr, bytes.len, hash))
        return tenon_fail_nomem(err);
    for (size_t i = 0; i < sizeof hash; i++) {
        out->hex[2 * i] = digits[hash[i] >> 4];
        out->hex[2 * i + 1] = digits[hash[i] & 15];
    }
    out->hex[2 * sizeof hash] = '\0';
    return TENON_OK;
}
