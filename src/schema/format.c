#include "schema/format.h"

#include "base/ascii.h"
#include "schema/pattern.h"

static bool is_uuid(tenon_str text)
{
    static const char layout[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    if (text.len != sizeof layout - 1)
        return false;
    for (size_t i = 0; i < text.len; i++)
        if (layout[i] == '-' ? text.ptr[i] != '-' : !tenon_ascii_is_hex(text.ptr[i]))
            return false;
    return true;
}

static bool is_json_pointer(tenon_str text)
{
    if (text.len > 0 && text.ptr[0] != '/')
        return false;
    for (;;) {
        tenon_take_until(&text, "~");
        if (!tenon_take_one(&text, "~"))
            return true;
        if (!tenon_take_one(&text, "01"))
            return false;
    }
}

static bool is_relative_json_pointer(tenon_str text)
{
    tenon_str levels = tenon_take_digits(&text);
    if (levels.len == 0 || (levels.len > 1 && levels.ptr[0] == '0'))
        return false;
    return tenon_str_is(text, "#") || is_json_pointer(text);
}

static const tenon_schema_format formats[] = {
    {"date-time", "a date and time with an offset, like 2026-01-31T09:30:00Z", tenon_is_date_time},
    {"date", "a date like 2026-01-31", tenon_is_date},
    {"time", "a time with an offset, like 09:30:00Z or 09:30:00+01:00", tenon_is_time},
    {"duration", "a duration like P1DT12H0M5S, in whole numbers and with no unit skipped",
     tenon_is_duration},
    {"email", "an email address", tenon_is_email},
    {"idn-email", "an email address", tenon_is_idn_email},
    {"hostname", "a host name", tenon_is_hostname},
    {"idn-hostname", "a host name", tenon_is_idn_hostname},
    {"ipv4", "an IPv4 address like 192.0.2.1", tenon_is_ipv4},
    {"ipv6", "an IPv6 address like 2001:db8::1", tenon_is_ipv6},
    {"uri", "an absolute URI like https://example.com/a%20b", tenon_is_uri},
    {"uri-reference", "a URI or a relative reference", tenon_is_uri_reference},
    {"iri", "an absolute IRI like https://example.com/a", tenon_is_iri},
    {"iri-reference", "an IRI or a relative reference", tenon_is_iri_reference},
    {"uri-template", "a URI template like /users/{id}", tenon_is_uri_template},
    {"uuid", "a UUID: hex digits in groups of 8-4-4-4-12", is_uuid},
    {"json-pointer", "a JSON Pointer like /items/0", is_json_pointer},
    {"relative-json-pointer", "a relative JSON Pointer like 1/name", is_relative_json_pointer},
    {"regex", "an ECMA-262 regular expression", NULL},
};

const tenon_schema_format *tenon_format_find(tenon_str name)
{
    for (size_t i = 0; i < TENON_COUNT(formats); i++)
        if (tenon_str_is(name, formats[i].name))
            return &formats[i];
    return NULL;
}

bool tenon_format_accepts(const tenon_schema_format *format, tenon_str text, bool *out_of_memory)
{
    if (format->check)
        return format->check(text);
    tenon_status status = tenon_pattern_check_syntax(text);
    *out_of_memory = status == TENON_ERR_NOMEM;
    return status == TENON_OK;
}
