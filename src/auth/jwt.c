#include "auth/jwt.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "base/base64.h"
#include "base/fork_guard.h"
#include "base/join.h"
#include "json/builder.h"
#include "json/writer.h"

static const char *encode_base64url(tenon_arena *arena, tenon_str bytes)
{
    char *text = tenon_arena_alloc(arena, (bytes.len + 2) / 3 * 4 + 1);
    if (!text)
        return "";
    EVP_EncodeBlock((unsigned char *)text, (const unsigned char *)bytes.ptr, (int)bytes.len);
    text[strcspn(text, "=")] = '\0';
    for (char *c = text; (c = strpbrk(c, "+/"));)
        *c = *c == '+' ? '-' : '_';
    return text;
}

static tenon_str decode_base64url(tenon_arena *arena, tenon_str text)
{
    tenon_buf standard = TENON_BUF_INIT;
    for (const char *c = text.ptr; c < text.ptr + text.len; c++)
        tenon_buf_putc(&standard, (char)(*c == '-' ? '+' : *c == '_' ? '/' : *c));
    tenon_buf_add(&standard, (tenon_str){"===", (4 - text.len % 4) % 4});
    return tenon_base64_decode(arena, tenon_buf_finish(&standard, arena));
}

static tenon_str sign(tenon_arena *arena, const char *text, const char *pem)
{
    tenon_fork_guard_enter();
    BIO *source = BIO_new_mem_buf(pem, -1);
    /* With no passphrase given, OpenSSL would ask for one on the terminal. */
    EVP_PKEY *key = source ? PEM_read_bio_PrivateKey(source, NULL, NULL, (void *)"") : NULL;
    EVP_MD_CTX *context = key && EVP_PKEY_base_id(key) == EVP_PKEY_RSA ? EVP_MD_CTX_new() : NULL;
    size_t len = context ? (size_t)EVP_PKEY_size(key) : 0;
    unsigned char *signature = context ? tenon_arena_alloc(arena, len) : NULL;
    bool made =
        signature && EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
        EVP_DigestSign(context, signature, &len, (const unsigned char *)text, strlen(text)) == 1;
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(key);
    BIO_free(source);
    ERR_clear_error();
    tenon_fork_guard_leave();
    return (tenon_str){(const char *)signature, made ? len : 0};
}

const char *tenon_jwt_sign(tenon_arena *arena, const tenon_json *claims, const char *key_id,
                           const char *pem)
{
    tenon_json header =
        TENON_OBJECT(arena, {"alg", tenon_json_literal("RS256")},
                     {"typ", tenon_json_literal("JWT")}, {"kid", tenon_json_literal(key_id)});
    const char *text = TENON_JOIN(arena, encode_base64url(arena, tenon_json_dump(arena, &header)),
                                  ".", encode_base64url(arena, tenon_json_dump(arena, claims)));
    tenon_str signature = sign(arena, text, pem);
    return signature.len > 0 ? TENON_JOIN(arena, text, ".", encode_base64url(arena, signature))
                             : NULL;
}

tenon_json tenon_jwt_claims(tenon_arena *arena, const char *token)
{
    const char *first = strchr(token, '.');
    const char *second = first ? strchr(first + 1, '.') : NULL;
    if (!second || strncmp(token, "eyJ", 3) != 0) /* how {" starts in base64 */
        return tenon_json_null();
    tenon_str payload = {first + 1, (size_t)(second - first) - 1};
    return tenon_json_parse_or_null(arena, decode_base64url(arena, payload));
}
