#include "schema/uri.h"

#include <ctype.h>
#include <stdlib.h>
#include <uriparser/Uri.h>

#include "base/buf.h"

/* uriparser recurses once for each character. */
#define LONGEST_URI ((size_t)2048)

tenon_str tenon_uri_take_fragment(tenon_str *reference)
{
    const char *hash = tenon_str_find(*reference, TENON_STR("#"));
    if (!hash)
        return TENON_STR("");
    size_t before = (size_t)(hash - reference->ptr);
    tenon_str fragment = tenon_str_skip(*reference, before + 1);
    reference->len = before;
    return fragment;
}

/* Percent-encode the spaces and accents that users write in file names and ids. */
static tenon_str percent_encode(tenon_arena *arena, tenon_str text)
{
    tenon_buf encoded = TENON_BUF_INIT;
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.ptr[i];
        if (c <= ' ' || c >= 0x7F || strchr("\"<>\\^`{|}", c))
            tenon_buf_printf(&encoded, "%%%02X", c);
        else
            tenon_buf_putc(&encoded, (char)c);
    }
    return tenon_buf_finish(&encoded, arena);
}

static int write_uri(char **out, tenon_arena *arena, UriUriA *uri)
{
    int len = 0;
    int code = uriNormalizeSyntaxA(uri);
    if (code == URI_SUCCESS)
        code = uriToStringCharsRequiredA(uri, &len);
    if (code != URI_SUCCESS)
        return code;
    if ((size_t)len > LONGEST_URI)
        return URI_ERROR_OUTPUT_TOO_LARGE;
    *out = tenon_arena_alloc(arena, (size_t)len + 1);
    return *out ? uriToStringA(*out, uri, len + 1, NULL) : URI_ERROR_MALLOC;
}

const char *tenon_uri_resolve(tenon_arena *arena, const char *base, tenon_str reference)
{
    if (reference.len > LONGEST_URI)
        return NULL;
    reference = percent_encode(arena, reference);
    UriUriA from = {0};
    UriUriA relative = {0};
    UriUriA absolute = {0};
    char *text = NULL;
    int code = uriParseSingleUriA(&from, base, NULL);
    if (code == URI_SUCCESS)
        code = uriParseSingleUriExA(&relative, reference.ptr, reference.ptr + reference.len, NULL);
    if (code == URI_SUCCESS)
        code = uriAddBaseUriA(&absolute, &relative, &from);
    if (code == URI_SUCCESS)
        code = write_uri(&text, arena, &absolute);
    uriFreeUriMembersA(&absolute);
    uriFreeUriMembersA(&relative);
    uriFreeUriMembersA(&from);
    if (code == URI_ERROR_MALLOC)
        arena->failed = true;
    return code == URI_SUCCESS && !arena->failed ? text : NULL;
}

tenon_str tenon_uri_decode(tenon_arena *arena, tenon_str text)
{
    char *decoded = tenon_arena_alloc(arena, text.len + 1);
    if (!decoded)
        return TENON_STR("");
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '%' && i + 2 < text.len && isxdigit((unsigned char)text.ptr[i + 1]) &&
            isxdigit((unsigned char)text.ptr[i + 2])) {
            c = (char)strtol((char[]){text.ptr[i + 1], text.ptr[i + 2], '\0'}, NULL, 16);
            i += 2;
        }
        decoded[len++] = c;
    }
    decoded[len] = '\0';
    return (tenon_str){decoded, len};
}
