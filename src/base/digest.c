#include "base/digest.h"

/* OpenSSL 3's newer interface looks the algorithm up and allocates at each call, which takes longer
 * than the hash of a short text. */
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>

tenon_status tenon_digest_of_parts(tenon_digest *out, const tenon_str *parts, size_t count,
                                   tenon_error *err)
{
    static const char digits[] = "0123456789abcdef";
    unsigned char hash[SHA256_DIGEST_LENGTH];
    SHA256_CTX state;
    bool hashed = SHA256_Init(&state);
    for (size_t i = 0; hashed && i < count; i++)
        hashed = SHA256_Update(&state, parts[i].ptr, parts[i].len);
    if (!hashed || !SHA256_Final(hash, &state))
        return tenon_fail_nomem(err);
    for (size_t i = 0; i < sizeof hash; i++) {
        out->hex[2 * i] = digits[hash[i] >> 4];
        out->hex[2 * i + 1] = digits[hash[i] & 15];
    }
    out->hex[2 * sizeof hash] = '\0';
    return TENON_OK;
}

tenon_status tenon_digest_of(tenon_digest *out, tenon_str bytes, tenon_error *err)
{
    return tenon_digest_of_parts(out, &bytes, 1, err);
}
