#include "auth/sigv4.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "base/buf.h"
#include "base/digest.h"
#include "base/fork_guard.h"
#include "base/join.h"
#include "base/timestamp.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

static const char *find_header(const tenon_headers *headers, const char *name)
{
    for (size_t i = 0; i < headers->count; i++)
        if (strcasecmp(headers->items[i].name, name) == 0)
            return headers->items[i].value;
    return NULL;
}

static void add_header(tenon_arena *arena, tenon_headers *headers, const char *name,
                       const char *value)
{
    tenon_header *slot = value && !find_header(headers, name) ? TENON_PUSH(arena, headers) : NULL;
    if (slot)
        *slot = (tenon_header){name, value};
}

static int compare_pairs(const void *one, const void *other)
{
    const tenon_header *a = one;
    const tenon_header *b = other;
    int order = strcmp(a->name, b->name);
    return order != 0 ? order : strcmp(a->value, b->value);
}

static void sort_pairs(tenon_headers *pairs)
{
    if (pairs->count > 1)
        qsort(pairs->items, pairs->count, sizeof *pairs->items, compare_pairs);
}

/* In lower case and in order. Proxies may change other headers, so they are left unsigned. */
static tenon_headers signed_headers(tenon_arena *arena, const tenon_headers *headers)
{
    tenon_headers chosen = {0};
    for (size_t i = 0; i < headers->count; i++) {
        char *name = (char *)tenon_arena_strdup(arena, headers->items[i].name);
        for (char *c = name; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        if (strcmp(name, "host") == 0 || strcmp(name, "content-type") == 0 ||
            strncmp(name, "x-amz", strlen("x-amz")) == 0)
            add_header(arena, &chosen, name, headers->items[i].value);
    }
    sort_pairs(&chosen);
    return chosen;
}

static void add_query(tenon_buf *out, tenon_arena *arena, const char *query)
{
    tenon_headers pairs = {0};
    while (*query) {
        tenon_str pair = {query, strcspn(query, "&")};
        tenon_str name = {query, strcspn(query, "=&")};
        tenon_str value = tenon_str_skip(pair, name.len + (name.len < pair.len));
        tenon_header *slot = TENON_PUSH(arena, &pairs);
        if (slot)
            *slot = (tenon_header){tenon_arena_copy(arena, name).ptr,
                                   tenon_arena_copy(arena, value).ptr};
        query += pair.len + (query[pair.len] == '&');
    }
    sort_pairs(&pairs);
    for (size_t i = 0; i < pairs.count; i++)
        tenon_buf_printf(out, "%s%s=%s", i ? "&" : "", pairs.items[i].name, pairs.items[i].value);
}

/* `target` is the path with its query. The list of signed headers goes to `*names`. */
static tenon_str canonical_request(const char **names, tenon_arena *arena,
                                   const tenon_unsigned_request *request, const char *target,
                                   const tenon_digest *body)
{
    tenon_str path = {target, strcspn(target, "?")};
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf list = TENON_BUF_INIT;
    tenon_buf_puts(&text, request->body.len > 0 ? "POST\n" : "GET\n");
    tenon_buf_percent_encode(&text, path.len > 0 ? path : TENON_STR("/"), "/");
    tenon_buf_putc(&text, '\n');
    add_query(&text, arena, target + path.len + (target[path.len] == '?'));
    tenon_buf_putc(&text, '\n');
    tenon_headers headers = signed_headers(arena, request->headers);
    for (size_t i = 0; i < headers.count; i++) {
        tenon_buf_printf(&list, "%s%s", i ? ";" : "", headers.items[i].name);
        tenon_buf_printf(&text, "%s:", headers.items[i].name);
        for (const char *c = headers.items[i].value; *c; c++)
            if (c[0] != ' ' || c[1] != ' ')
                tenon_buf_putc(&text, *c);
        tenon_buf_putc(&text, '\n');
    }
    *names = tenon_buf_finish(&list, arena).ptr;
    tenon_buf_printf(&text, "\n%s\n%s", *names, body->hex);
    return tenon_buf_finish(&text, arena);
}

/* Each part is authenticated with the result of the one before as its key. */
static const char *chain_hmac(tenon_arena *arena, tenon_str key, const char *const *parts)
{
    unsigned char results[2][SHA256_DIGEST_LENGTH];
    for (size_t i = 0; parts[i]; i++) {
        tenon_fork_guard_enter();
        arena->failed |= !HMAC(EVP_sha256(), key.ptr, (int)key.len, (const unsigned char *)parts[i],
                               strlen(parts[i]), results[i % 2], NULL);
        tenon_fork_guard_leave();
        key = (tenon_str){(const char *)results[i % 2], SHA256_DIGEST_LENGTH};
    }
    tenon_buf hex = TENON_BUF_INIT;
    for (size_t i = 0; !arena->failed && i < key.len; i++)
        tenon_buf_printf(&hex, "%02x", (unsigned char)key.ptr[i]);
    return tenon_buf_finish(&hex, arena).ptr;
}

tenon_status tenon_sigv4_sign(tenon_arena *arena, const tenon_unsigned_request *request,
                              const tenon_aws_keys *keys, const char *region, const char *service,
                              tenon_error *err)
{
    char stamp[sizeof "20260101T000000Z"] = "";
    time_t now = (time_t)(request->now_unix_ms / 1000);
    struct tm utc;
    if (tenon_timestamp_to_utc(&utc, now))
        strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", &utc);
    const char *authority = request->url + strcspn(request->url, "/") + strlen("//");
    tenon_str host = {authority, strcspn(authority, "/?")};

    tenon_headers *headers = request->headers;
    add_header(arena, headers, "Host", tenon_arena_copy(arena, host).ptr);
    add_header(arena, headers, "Content-Type", request->body.len > 0 ? "application/json" : NULL);
    add_header(arena, headers, "X-Amz-Date", TENON_JOIN(arena, stamp));
    add_header(arena, headers, "X-Amz-Security-Token", keys->session_token);

    tenon_digest digest;
    const char *names = "";
    tenon_status status = tenon_digest_of(&digest, request->body, err);
    if (status == TENON_OK)
        status = tenon_digest_of(
            &digest, canonical_request(&names, arena, request, authority + host.len, &digest), err);
    if (status != TENON_OK)
        return status;
    const char *day = tenon_arena_printf(arena, "%.8s", stamp);
    const char *scope = TENON_JOIN(arena, day, "/", region, "/", service, "/aws4_request");
    const char *parts[] = {
        day,
        region,
        service,
        "aws4_request",
        TENON_JOIN(arena, ALGORITHM, "\n", stamp, "\n", scope, "\n", digest.hex),
        NULL,
    };
    const char *signature =
        chain_hmac(arena, tenon_str_of(TENON_JOIN(arena, "AWS4", keys->secret)), parts);
    add_header(arena, headers, "Authorization",
               TENON_JOIN(arena, ALGORITHM, " Credential=", keys->id, "/", scope,
                          ", SignedHeaders=", names, ", Signature=", signature));
    return tenon_arena_check(arena, err);
}
