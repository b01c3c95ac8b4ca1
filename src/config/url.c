#include "config/url.h"

#include <strings.h>

#include <curl/curl.h>

tenon_str tenon_unquoted(tenon_str text)
{
    text = tenon_str_trim(text);
    bool quoted = text.len >= 2 && (text.ptr[0] == '"' || text.ptr[0] == '\'') &&
                  text.ptr[text.len - 1] == text.ptr[0];
    return quoted ? tenon_str_trim((tenon_str){text.ptr + 1, text.len - 2}) : text;
}

/* The same variable tells a server where to listen, so "every address" means this machine. */
static const char *reachable_host(tenon_arena *arena, tenon_str host)
{
    if (host.len == 0 || tenon_str_is(host, "0.0.0.0"))
        return "127.0.0.1";
    return tenon_str_is(host, "[::]") ? "[::1]" : tenon_arena_copy(arena, host).ptr;
}

static const char *complete_host(tenon_arena *arena, const char *text, int default_port)
{
    const char *after_scheme = strstr(text, "://");
    const char *start = after_scheme ? after_scheme + 3 : text;
    const char *rest = start + strcspn(start, "/?");
    for (const char *c = start; c < rest; c++)
        if (*c == '@')
            start = c + 1;
    const char *authority = tenon_arena_copy(arena, (tenon_str){start, (size_t)(rest - start)}).ptr;
    if (authority[0] != '[' && strchr(authority, ':') != strrchr(authority, ':'))
        authority = tenon_arena_printf(arena, "[%s]", authority);
    const char *bracket = strchr(authority, ']');
    const char *port = strchr(bracket ? bracket : authority, ':');
    tenon_str host = {authority, port ? (size_t)(port - authority) : strlen(authority)};
    if (!port)
        port = after_scheme ? "" : tenon_arena_printf(arena, ":%d", default_port);
    return tenon_arena_printf(arena, "%s%.*s%s%s%s", after_scheme ? "" : "http://",
                              (int)(start - text), text, reachable_host(arena, host), port, rest);
}

static const char *part_of(tenon_arena *arena, CURLU *url, CURLUPart part, unsigned flags)
{
    char *text = NULL;
    CURLUcode code = curl_url_get(url, part, &text, flags);
    const char *copy = code == CURLUE_OK && text[0] ? tenon_arena_strdup(arena, text) : NULL;
    arena->failed |= code == CURLUE_OUT_OF_MEMORY;
    curl_free(text);
    return copy;
}

static tenon_status take_apart(tenon_url *out, tenon_arena *arena, CURLU *url, const char *text,
                               const char *origin, tenon_error *err)
{
    CURLUcode code = curl_url_set(url, CURLUPART_URL, text, 0);
    if (code == CURLUE_OUT_OF_MEMORY)
        return tenon_fail_nomem(err);
    if (code != CURLUE_OK)
        return tenon_fail(err, TENON_ERR_CONFIG, "%s is not a valid URL: %s", origin,
                          curl_url_strerror(code));
    const char *scheme = part_of(arena, url, CURLUPART_SCHEME, 0);
    const char *host = part_of(arena, url, CURLUPART_HOST, 0);
    const char *port = part_of(arena, url, CURLUPART_PORT, 0);
    tenon_str path = tenon_str_of(part_of(arena, url, CURLUPART_PATH, 0));
    while (tenon_str_ends_with(path, "/"))
        path.len--;
    *out = (tenon_url){
        .base = tenon_arena_printf(arena, "%s://%s%s%s%.*s", scheme ? scheme : "", host ? host : "",
                                   port ? ":" : "", port ? port : "", TENON_STR_ARG(path)),
        .query = part_of(arena, url, CURLUPART_QUERY, 0),
        .user = part_of(arena, url, CURLUPART_USER, CURLU_URLDECODE),
        .password = part_of(arena, url, CURLUPART_PASSWORD, CURLU_URLDECODE),
    };
    return tenon_arena_check(arena, err);
}

tenon_status tenon_url_read(tenon_url *out, tenon_arena *arena, const char *text, int default_port,
                            const char *origin, tenon_error *err)
{
    text = tenon_arena_copy(arena, tenon_unquoted(tenon_str_of(text))).ptr;
    if (default_port != 0 && text[0])
        text = complete_host(arena, text, default_port);
    if (arena->failed)
        return tenon_fail_nomem(err);
    if (strncasecmp(text, "http://", 7) != 0 && strncasecmp(text, "https://", 8) != 0)
        return tenon_fail(err, TENON_ERR_CONFIG, "%s must start with http:// or https://", origin);
    if (strchr(text, '#'))
        return tenon_fail(err, TENON_ERR_CONFIG, "%s holds a \"#\"; remove it or write it as %%23",
                          origin);
    CURLU *url = curl_url();
    if (!url)
        return tenon_fail_nomem(err);
    tenon_status status = take_apart(out, arena, url, text, origin, err);
    curl_url_cleanup(url);
    return status;
}
