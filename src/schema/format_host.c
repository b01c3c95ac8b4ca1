/* Addresses, host names (RFC 1123) and mailboxes (RFC 5321). An international name is checked for
 * its shape and its kinds of character, not against the tables of IDNA. */
#include <strings.h>
#include <utf8proc.h>

#include "schema/format.h"

#include "base/ascii.h"

#define LONGEST_NAME 253
#define LONGEST_LABEL 63
#define LONGEST_LOCAL_PART 64

bool tenon_is_ipv4(tenon_str text)
{
    for (int part = 0; part < 4; part++) {
        if (part > 0 && !tenon_take_one(&text, "."))
            return false;
        tenon_str digits = tenon_take_digits(&text);
        if (digits.len == 0 || digits.len > 3 || (digits.len > 1 && digits.ptr[0] == '0') ||
            (digits.len == 3 && memcmp(digits.ptr, "255", 3) > 0))
            return false;
    }
    return text.len == 0;
}

/* How many 16-bit groups `text` holds, or a number too large for any address. */
static size_t count_groups(tenon_str text, bool may_end_in_ipv4)
{
    enum {
        MALFORMED = 9
    };
    if (text.len == 0)
        return 0;
    for (size_t count = 1; count < MALFORMED; count++) {
        if (may_end_in_ipv4 && tenon_is_ipv4(text))
            return count + 1;
        tenon_str group = tenon_take_until(&text, ":");
        if (group.len == 0 || group.len > 4)
            break;
        for (size_t i = 0; i < group.len; i++)
            if (!tenon_ascii_is_hex(group.ptr[i]))
                return MALFORMED;
        if (!tenon_take_one(&text, ":"))
            return count;
    }
    return MALFORMED;
}

bool tenon_is_ipv6(tenon_str text)
{
    const char *gap = tenon_str_find(text, TENON_STR("::"));
    if (!gap)
        return count_groups(text, true) == 8;
    tenon_str before = {text.ptr, (size_t)(gap - text.ptr)};
    return count_groups(before, false) + count_groups(tenon_str_skip(text, before.len + 2), true) <
           8;
}

static bool fits_in_label(utf8proc_int32_t point, bool first)
{
    /* The signs that IDNA allows in some contexts or by exception. */
    static const utf8proc_int32_t signs[] = {0xB7,  0x375,  0x5F3,  0x5F4,  0x6FD, 0x6FE,
                                             0xF0B, 0x200C, 0x200D, 0x3007, 0x30FB};
    for (size_t i = 0; i < TENON_COUNT(signs); i++)
        if (point == signs[i])
            return true;
    utf8proc_category_t kind = utf8proc_category(point);
    if (kind == UTF8PROC_CATEGORY_MN || kind == UTF8PROC_CATEGORY_MC)
        return !first;
    return (kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_LO) ||
           kind == UTF8PROC_CATEGORY_ND;
}

/* Its length in characters, or 0 if it is no label. */
static size_t label_length(tenon_str label, bool international)
{
    size_t length = 0;
    if (label.len == 0 || label.ptr[0] == '-' || label.ptr[label.len - 1] == '-')
        return 0;
    for (; label.len > 0 && length < LONGEST_LABEL; length++) {
        utf8proc_int32_t point;
        utf8proc_ssize_t size = 1;
        if (!tenon_ascii_is_alnum(label.ptr[0]) && label.ptr[0] != '-') {
            size = utf8proc_iterate((const utf8proc_uint8_t *)label.ptr,
                                    (utf8proc_ssize_t)label.len, &point);
            if (!international || size < 2 || !fits_in_label(point, length == 0))
                return 0;
        }
        label = tenon_str_skip(label, (size_t)size);
    }
    return label.len == 0 ? length : 0;
}

static bool is_host(tenon_str text, bool international)
{
    size_t total = 0;
    do {
        size_t length = label_length(tenon_take_until(&text, "."), international);
        total += length + 1;
        if (length == 0 || total > LONGEST_NAME + 1)
            return false;
    } while (tenon_take_one(&text, "."));
    return true;
}

bool tenon_is_hostname(tenon_str text)
{
    return is_host(text, false);
}

bool tenon_is_idn_hostname(tenon_str text)
{
    return is_host(text, true);
}

static bool is_wide(char c, bool international)
{
    return international && (unsigned char)c >= 0x80;
}

/* After the opening quote. */
static bool take_quoted(tenon_str *text, bool international)
{
    while (!tenon_take_one(text, "\"")) {
        tenon_take_one(text, "\\");
        if (text->len == 0 ||
            !((text->ptr[0] >= ' ' && text->ptr[0] <= '~') || is_wide(text->ptr[0], international)))
            return false;
        *text = tenon_str_skip(*text, 1);
    }
    return true;
}

static bool take_atoms(tenon_str *text, bool international)
{
    do {
        tenon_str atom = tenon_take_until(text, ".@");
        if (atom.len == 0)
            return false;
        for (size_t i = 0; i < atom.len; i++)
            if (!tenon_ascii_is_alnum(atom.ptr[i]) && !is_wide(atom.ptr[i], international) &&
                !tenon_ascii_is_in(atom.ptr[i], "!#$%&'*+-/=?^_`{|}~"))
                return false;
    } while (tenon_take_one(text, "."));
    return true;
}

static bool is_mailbox(tenon_str text, bool international)
{
    size_t len = text.len;
    bool local = tenon_take_one(&text, "\"") ? take_quoted(&text, international)
                                             : take_atoms(&text, international);
    if (!local || len - text.len > LONGEST_LOCAL_PART || !tenon_take_one(&text, "@"))
        return false;
    if (!tenon_take_one(&text, "["))
        return is_host(text, international);
    tenon_str address = tenon_take_until(&text, "]");
    if (text.len != 1)
        return false;
    if (address.len > 5 && strncasecmp(address.ptr, "IPv6:", 5) == 0)
        return tenon_is_ipv6(tenon_str_skip(address, 5));
    return tenon_is_ipv4(address);
}

bool tenon_is_email(tenon_str text)
{
    return is_mailbox(text, false);
}

bool tenon_is_idn_email(tenon_str text)
{
    return is_mailbox(text, true);
}
