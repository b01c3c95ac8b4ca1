/* Checks the syntax of URIs. uriparser, which resolves references elsewhere, cannot do this: it
 * knows no IRIs, and its recursion and memory grow with the text, which may be as long as a
 * reply. */
#include "schema/format.h"

#include "base/ascii.h"

static bool is_escape_at(tenon_str text, size_t at)
{
    return text.ptr[at] == '%' && at + 2 < text.len && tenon_ascii_is_hex(text.ptr[at + 1]) &&
           tenon_ascii_is_hex(text.ptr[at + 2]);
}

/* Any byte past ASCII, other than the start of a C1 control. */
static bool is_wide_at(tenon_str text, size_t at)
{
    unsigned char c = (unsigned char)text.ptr[at];
    return c >= 0x80 && !(c == 0xC2 && at + 1 < text.len && (unsigned char)text.ptr[at + 1] < 0xA0);
}

static bool is_made_of(tenon_str text, const char *also, bool international)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (!tenon_ascii_is_alnum(c) && !tenon_ascii_is_in(c, also) &&
            !tenon_ascii_is_in(c, "-._~!$&'()*+,;=") && !is_escape_at(text, i) &&
            !(international && is_wide_at(text, i)))
            return false;
    }
    return true;
}

static bool is_scheme(tenon_str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!tenon_ascii_is_alnum(text.ptr[i]) && !tenon_ascii_is_in(text.ptr[i], "+-."))
            return false;
    return text.len > 0 && tenon_ascii_is_letter(text.ptr[0]);
}

static bool is_address_literal(tenon_str text)
{
    if (!tenon_take_one(&text, "vV"))
        return tenon_is_ipv6(text);
    tenon_str version = tenon_take_until(&text, ".");
    for (size_t i = 0; i < version.len; i++)
        if (!tenon_ascii_is_hex(version.ptr[i]))
            return false;
    return version.len > 0 && text.len > 1 && is_made_of(text, ":", false);
}

static bool is_authority(tenon_str text, bool international)
{
    if (tenon_str_find(text, TENON_STR("@"))) {
        if (!is_made_of(tenon_take_until(&text, "@"), ":", international))
            return false;
        tenon_take_one(&text, "@");
    }
    bool host = tenon_take_one(&text, "[")
                    ? is_address_literal(tenon_take_until(&text, "]")) && tenon_take_one(&text, "]")
                    : is_made_of(tenon_take_until(&text, ":"), "", international);
    if (tenon_take_one(&text, ":"))
        tenon_take_digits(&text);
    return host && text.len == 0;
}

static bool is_reference(tenon_str text, bool absolute, bool international)
{
    tenon_str rest = text;
    tenon_str scheme = tenon_take_until(&rest, ":/?#");
    if (tenon_take_one(&rest, ":")) {
        if (!is_scheme(scheme))
            return false;
        text = rest;
    } else if (absolute) {
        return false;
    }
    if (tenon_str_starts_with(text, "//")) {
        text = tenon_str_skip(text, 2);
        if (!is_authority(tenon_take_until(&text, "/?#"), international))
            return false;
    }
    tenon_str path_and_query = tenon_take_until(&text, "#");
    tenon_take_one(&text, "#");
    return is_made_of(path_and_query, "/:@?", international) &&
           is_made_of(text, "/:@?", international);
}

bool tenon_is_uri(tenon_str text)
{
    return is_reference(text, true, false);
}

bool tenon_is_uri_reference(tenon_str text)
{
    return is_reference(text, false, false);
}

bool tenon_is_iri(tenon_str text)
{
    return is_reference(text, true, true);
}

bool tenon_is_iri_reference(tenon_str text)
{
    return is_reference(text, false, true);
}

static bool take_variable(tenon_str *text)
{
    do {
        tenon_str part = tenon_take_until(text, ".:*,}");
        if (part.len == 0)
            return false;
        for (size_t i = 0; i < part.len; i++)
            if (!tenon_ascii_is_alnum(part.ptr[i]) && part.ptr[i] != '_' && !is_escape_at(part, i))
                return false;
    } while (tenon_take_one(text, "."));
    if (tenon_take_one(text, "*") || !tenon_take_one(text, ":"))
        return true;
    tenon_str length = tenon_take_digits(text);
    return length.len >= 1 && length.len <= 4 && length.ptr[0] != '0';
}

bool tenon_is_uri_template(tenon_str text)
{
    while (is_made_of(tenon_take_until(&text, "{"), "/:@?#[]", true)) {
        if (!tenon_take_one(&text, "{"))
            return true;
        tenon_take_one(&text, "+#./;?&=,!@|");
        do {
            if (!take_variable(&text))
                return false;
        } while (tenon_take_one(&text, ","));
        if (!tenon_take_one(&text, "}"))
            return false;
    }
    return false;
}
