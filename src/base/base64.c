#include "base/base64.h"

#include <openssl/evp.h>

tenon_str tenon_base64_decode(tenon_arena *arena, tenon_str text)
{
    unsigned char *bytes = tenon_arena_alloc(arena, text.len + 1);
    EVP_ENCODE_CTX *decoder = bytes ? EVP_ENCODE_CTX_new() : NULL;
    int len = 0;
    int rest = 0;
    if (!decoder) {
        arena->failed = true;
        return TENON_STR("");
    }
    EVP_DecodeInit(decoder);
    /* OpenSSL takes a "-" for the end of the text, and would drop what follows. */
    bool sound = !tenon_str_find(text, TENON_STR("-")) &&
                 EVP_DecodeUpdate(decoder, bytes, &len, (const unsigned char *)text.ptr,
                                  (int)text.len) >= 0 &&
                 EVP_DecodeFinal(decoder, bytes + len, &rest) == 1;
    EVP_ENCODE_CTX_free(decoder);
    return (tenon_str){(const char *)bytes, sound ? (size_t)len + (size_t)rest : 0};
}
