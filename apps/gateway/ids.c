#include "gateway/ids.h"

#include <openssl/evp.h>

#include "base/base64.h"

#define MARKER "_tenon_"

static void replace_chars(char *text, const char *from, const char *to)
{
    for (char *at = text; (at = strpbrk(at, from)); at++)
        *at = to[*at == from[1]];
}

const char *gw_id_carrying(tenon_arena *arena, const char *id, tenon_str content)
{
    char *encoded = tenon_arena_alloc(arena, content.len / 3 * 4 + 5);
    if (!encoded)
        return id;
    EVP_EncodeBlock((unsigned char *)encoded, (const unsigned char *)content.ptr, (int)content.len);
    replace_chars(encoded, "+/", "-_");
    return tenon_arena_printf(arena, "%s" MARKER "%.*s", id, (int)strcspn(encoded, "="), encoded);
}

tenon_str gw_id_take_content(tenon_arena *arena, tenon_json *id)
{
    const char *whole = tenon_json_cstr(id);
    const char *marker = whole ? strstr(whole, MARKER) : NULL;
    if (!marker)
        return TENON_STR("");
    const char *encoded = marker + strlen(MARKER);
    char *padded =
        (char *)tenon_arena_printf(arena, "%s%.*s", encoded, (int)(-strlen(encoded) & 3), "===");
    *id = tenon_json_string(arena, (tenon_str){whole, (size_t)(marker - whole)});
    replace_chars(padded, "-_", "+/");
    return tenon_arena_copy(arena, tenon_base64_decode(arena, tenon_str_of(padded)));
}
