/* A cookie is KEY_ID.NONCE.PROOF. The proof is made from the key's stored hash, so a made-up cookie
 * never reaches the store. The store has the last word, so that a sign-out holds on every replica
 * at once, and it keeps only the cookie's hash, so that reading it gives no one a session. */
#include "gateway/session.h"

#include <openssl/crypto.h>
#include <openssl/rand.h>

#include "base/digest.h"
#include "gateway/store_route.h"
#include "net/clock.h"
#include "store/sessions.h"
#include "json/builder.h"

#define COOKIE "tenon_session="

enum {
    LIFE_SECONDS = 7 * 24 * 3600,
    DIGEST_DIGITS = sizeof(tenon_digest) - 1,
};

/* "" on failure. */
static const char *digest_of(gw_exchange *exchange, tenon_str first, tenon_str second)
{
    tenon_digest digest;
    const tenon_str parts[] = {first, second};
    if (tenon_digest_of_parts(&digest, parts, TENON_COUNT(parts), NULL) == TENON_OK)
        return tenon_arena_strdup(&exchange->arena, digest.hex);
    exchange->arena.failed = true;
    return "";
}

static tenon_str cookie_for(gw_exchange *exchange, const tenon_api_key *key, tenon_str nonce)
{
    return tenon_str_of(tenon_arena_printf(&exchange->arena, "%s.%.*s.%s", key->id,
                                           TENON_STR_ARG(nonce),
                                           digest_of(exchange, tenon_str_of(key->hash), nonce)));
}

bool gw_cookie_read(gw_cookie *out, const char *header)
{
    const size_t tail = 2 * (size_t)(1 + DIGEST_DIGITS);
    while (header && *header) {
        header += strspn(header, "; ");
        tenon_str pair = {header, strcspn(header, "; ")};
        header += pair.len;
        if (!tenon_str_starts_with(pair, COOKIE) || pair.len <= strlen(COOKIE) + tail)
            continue;
        out->whole = tenon_str_skip(pair, strlen(COOKIE));
        out->key_id = (tenon_str){out->whole.ptr, out->whole.len - tail};
        out->nonce = (tenon_str){out->whole.ptr + out->key_id.len + 1, DIGEST_DIGITS};
        return true;
    }
    return false;
}

const gw_caller *gw_session_identify(gw_exchange *exchange)
{
    gw_cookie cookie;
    if (!gw_cookie_read(&cookie, gw_head_header(exchange->head, "Cookie")))
        return NULL;
    const gw_caller *caller =
        gw_keyring_find(exchange->gateway->keyring, &exchange->arena, cookie.key_id);
    if (!caller)
        return NULL;
    tenon_str expected = cookie_for(exchange, caller->key, cookie.nonce);
    if (expected.len != cookie.whole.len ||
        CRYPTO_memcmp(expected.ptr, cookie.whole.ptr, expected.len) != 0)
        return NULL;
    exchange->session = digest_of(exchange, cookie.whole, TENON_STR(""));
    return caller;
}

static tenon_status check(gw_exchange *exchange, tenon_store *store,
                          const tenon_store_filter *unused, tenon_error *err)
{
    (void)unused;
    bool is_live;
    tenon_status status =
        tenon_session_is_live(&is_live, store, exchange->session, tenon_clock_unix_ms(), err);
    if (!is_live)
        exchange->session = NULL;
    return status;
}

void gw_session_check(gw_exchange *exchange, gw_step *then)
{
    gw_store_route_run(exchange, check, then);
}

static void describe(gw_exchange *exchange)
{
    tenon_arena *arena = &exchange->arena;
    const tenon_api_key *key = exchange->authorized ? exchange->caller->key : NULL;
    tenon_json holder = key ? TENON_OBJECT(arena, {"id", tenon_json_literal(key->id)},
                                           {"name", tenon_json_literal(key->name)},
                                           {"tenant", tenon_json_literal(key->tenant)},
                                           {"monitor", tenon_json_boolean(key->monitor)},
                                           {"reviewer", tenon_json_boolean(key->reviewer)})
                            : tenon_json_null();
    tenon_json json = TENON_WHOLE_OBJECT(
        arena, {"signed_in", tenon_json_boolean(exchange->authorized)},
        {"serves", tenon_json_boolean(!exchange->gateway->console_only)}, {"key", holder});
    gw_reply_json(exchange, &json);
}

void gw_serve_session(gw_exchange *exchange)
{
    describe(exchange);
    gw_exchange_finish(exchange);
}

/* The gateway has no TLS of its own, so it learns of a proxy's from the headers. */
static bool came_over_tls(const gw_head *head)
{
    return tenon_str_starts_with(tenon_str_of(gw_head_header(head, "Origin")), "https:") ||
           tenon_str_starts_with(tenon_str_of(gw_head_header(head, "X-Forwarded-Proto")), "https");
}

/* `data` is the cookie, or NULL to remove it. */
static void finish_with_cookie(gw_exchange *exchange)
{
    const char *cookie = exchange->data;
    if (exchange->status < 400)
        gw_connection_set_header(
            exchange->connection, "Set-Cookie",
            tenon_arena_printf(&exchange->arena,
                               COOKIE "%s; Max-Age=%d; Path=/; HttpOnly; SameSite=Strict%s",
                               cookie ? cookie : "", cookie ? LIFE_SECONDS : 0,
                               came_over_tls(exchange->head) ? "; Secure" : ""));
    gw_exchange_finish(exchange);
}

static tenon_status start(gw_exchange *exchange, tenon_store *store,
                          const tenon_store_filter *unused, tenon_error *err)
{
    (void)unused;
    const tenon_api_key *key = exchange->caller->key;
    char random[32];
    if (RAND_bytes((unsigned char *)random, sizeof random) != 1)
        return tenon_fail(err, TENON_ERR_IO, "the system gives no random bytes");
    const char *nonce = digest_of(exchange, (tenon_str){random, sizeof random}, TENON_STR(""));
    tenon_str cookie = cookie_for(exchange, key, tenon_str_of(nonce));
    const char *hash = digest_of(exchange, cookie, TENON_STR(""));
    int64_t now_ms = tenon_clock_unix_ms();
    tenon_status status = tenon_arena_check(&exchange->arena, err);
    if (status != TENON_OK)
        return status;
    exchange->data = (void *)cookie.ptr;
    describe(exchange);
    return tenon_session_start(store, hash, key->id, now_ms, now_ms + LIFE_SECONDS * 1000LL, err);
}

void gw_serve_sign_in(gw_exchange *exchange)
{
    if (exchange->caller->key && !exchange->session) {
        gw_store_route_run(exchange, start, finish_with_cookie);
        return;
    }
    if (exchange->session) /* or a session could renew itself for ever */
        gw_refuse(exchange, 401, "invalid_api_key", "signing in takes a key");
    else
        gw_refuse(exchange, 400, "no_keys", "this server asks for no key, so there is no sign-in");
    gw_exchange_finish(exchange);
}

static tenon_status end(gw_exchange *exchange, tenon_store *store, const tenon_store_filter *unused,
                        tenon_error *err)
{
    (void)unused;
    exchange->data = NULL;
    tenon_buf_puts(&exchange->output, "{}");
    return exchange->session ? tenon_session_end(store, exchange->session, err) : TENON_OK;
}

void gw_serve_sign_out(gw_exchange *exchange)
{
    gw_store_route_run(exchange, end, finish_with_cookie);
}
