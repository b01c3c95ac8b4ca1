/* The tokens of JSON, scanned in the reader's window (machine.h). */
#ifndef TENON_JSON_SCAN_H
#define TENON_JSON_SCAN_H

#include <utf8proc.h>

#include "json/block.h"
#include "json/value.h"

/* Always inlined, since a function call would push the cursor out of its register. */
#define TENON_SCAN static inline __attribute__((always_inline))

/** When a scan gives false, it sets `stuck`, and leaves `at` where the scan can start again. */
typedef struct tenon_scan {
    char *at;
    char *decoded;
    const char *stuck;
} tenon_scan;

TENON_SCAN bool tenon_scan_stuck(tenon_scan *scan, const char *byte)
{
    scan->stuck = byte;
    return false;
}

TENON_SCAN void tenon_scan_space(tenon_scan *scan)
{
    while ((unsigned char)*scan->at <= ' ') {
        char c = *scan->at;
        if (c != ' ' && c != '\n' && c != '\r' && c != '\t')
            return;
        scan->at++;
        while (memcmp(scan->at, "    ", 4) == 0)
            scan->at += 4;
    }
}

/** Take `c` if it comes next, after any whitespace. */
TENON_SCAN bool tenon_scan_char(tenon_scan *scan, char c)
{
    if (__builtin_expect(*scan->at != c, 0)) {
        tenon_scan_space(scan);
        if (*scan->at != c)
            return tenon_scan_stuck(scan, scan->at);
    }
    scan->at++;
    return true;
}

TENON_SCAN bool tenon_scan_word(tenon_scan *scan, tenon_str word)
{
    if (memcmp(scan->at, word.ptr, word.len) == 0) {
        scan->at += word.len;
        return true;
    }
    size_t same = 0;
    while (scan->at[same] == word.ptr[same])
        same++;
    return tenon_scan_stuck(scan, scan->at + same);
}

TENON_SCAN bool tenon_scan_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/** Move past one digit or more. */
TENON_SCAN bool tenon_scan_digits(char **at)
{
    const char *start = *at;
    while (tenon_scan_is_digit(**at))
        ++*at;
    return *at > start;
}

/** A number that reaches `open_end` may continue in the next input, so it is not taken yet. */
TENON_SCAN bool tenon_scan_number(tenon_scan *scan, tenon_json *node, const char *open_end)
{
    enum {
        SMALL_DIGITS = 18
    };
    char *whole = scan->at + (*scan->at == '-');
    char *at = whole;
    if (!tenon_scan_digits(&at))
        return tenon_scan_stuck(scan, at);
    if (*whole == '0' && at > whole + 1)
        return tenon_scan_stuck(scan, whole + 1);
    bool small = at - whole <= SMALL_DIGITS;
    if (*at == '.') {
        small = false;
        at++;
        if (!tenon_scan_digits(&at))
            return tenon_scan_stuck(scan, at);
    }
    if (*at == 'e' || *at == 'E') {
        small = false;
        at += at[1] == '+' || at[1] == '-' ? 2 : 1;
        if (!tenon_scan_digits(&at))
            return tenon_scan_stuck(scan, at);
    }
    if (at == open_end)
        return tenon_scan_stuck(scan, at);
    size_t len = (size_t)(at - scan->at);
    char *text = scan->at - TENON_BLOCK;
    for (size_t copied = 0; copied < len; copied += TENON_BLOCK)
        memcpy(text + copied, scan->at + copied, TENON_BLOCK);
    node->type = TENON_JSON_NUMBER;
    node->flags = TENON_JSON_PADDED | (small ? TENON_JSON_SMALL_INTEGER : 0);
    node->len = (uint32_t)len;
    node->text = text;
    scan->at = at;
    return true;
}

/** One character of two to four bytes, by table 3-7 of the Unicode standard. */
TENON_SCAN bool tenon_scan_multibyte(tenon_scan *scan)
{
    const unsigned char *bytes = (const unsigned char *)scan->at;
    unsigned lead = bytes[0];
    if (lead < 0xC2 || lead > 0xF4)
        return tenon_scan_stuck(scan, scan->at);
    unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (bytes[1] < low || bytes[1] > high)
        return tenon_scan_stuck(scan, scan->at + 1);
    size_t len = 2;
    if (lead >= 0xE0 && (bytes[len++] & 0xC0) != 0x80)
        return tenon_scan_stuck(scan, scan->at + 2);
    if (lead >= 0xF0 && (bytes[len++] & 0xC0) != 0x80)
        return tenon_scan_stuck(scan, scan->at + 3);
    memcpy(scan->decoded, bytes, 4);
    scan->at += len;
    scan->decoded += len;
    return true;
}

/** The code unit of the "\uXXXX" at `escape`, which must be a low surrogate or must not be one. */
TENON_SCAN bool tenon_scan_unit(int32_t *out, tenon_scan *scan, const char *escape, bool low)
{
    if (escape[0] != '\\' || escape[1] != 'u')
        return tenon_scan_stuck(scan, escape + (escape[0] == '\\'));
    int32_t unit = 0;
    for (const char *at = escape + 2; at < escape + 6; at++) {
        int letter = *at | 0x20;
        if (!tenon_scan_is_digit(*at) && (letter < 'a' || letter > 'f'))
            return tenon_scan_stuck(scan, at);
        unit = unit * 16 + (tenon_scan_is_digit(*at) ? *at - '0' : letter - 'a' + 10);
        if ((at == escape + 2 && low && unit != 0xD) ||
            (at == escape + 3 && low != (unit >= 0xDC && unit <= 0xDF)))
            return tenon_scan_stuck(scan, at);
    }
    *out = unit;
    return true;
}

TENON_SCAN bool tenon_scan_escape(tenon_scan *scan, tenon_json *node)
{
    static const char meanings[256] = {
        ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
    };
    char meaning = meanings[(unsigned char)scan->at[1]];
    if (meaning) {
        *scan->decoded++ = meaning;
        scan->at += 2;
        return true;
    }
    int32_t code_point = 0;
    if (!tenon_scan_unit(&code_point, scan, scan->at, false))
        return false;
    if (code_point >= 0xD800 && code_point <= 0xDBFF) {
        int32_t low = 0;
        if (!tenon_scan_unit(&low, scan, scan->at + 6, true))
            return false;
        code_point = 0x10000 + (code_point - 0xD800) * 0x400 + (low - 0xDC00);
        scan->at += 6;
    }
    if (code_point >= 0x80)
        node->flags = TENON_JSON_PADDED;
    scan->decoded += utf8proc_encode_char(code_point, (utf8proc_uint8_t *)scan->decoded);
    scan->at += 6;
    return true;
}

/** Begin a string whose opening quote, at `offset`, has been taken. */
TENON_SCAN void tenon_scan_string_start(tenon_scan *scan, tenon_json *node, uint32_t offset)
{
    scan->decoded = scan->at - TENON_BLOCK;
    *node = (tenon_json){.type = TENON_JSON_STRING,
                         .flags = TENON_JSON_PADDED | TENON_JSON_ASCII,
                         .offset = offset,
                         .text = scan->decoded};
}

TENON_SCAN bool tenon_scan_string_rest(tenon_scan *scan, tenon_json *node)
{
    for (;;) {
        unsigned plain = tenon_block_plain(scan->at);
        memcpy(scan->decoded, scan->at, TENON_BLOCK);
        if (plain == TENON_BLOCK) {
            /* Stepping by a constant lets the next load start before this compare ends. */
            scan->at += TENON_BLOCK;
            scan->decoded += TENON_BLOCK;
            continue;
        }
        scan->at += plain;
        scan->decoded += plain;
        unsigned char c = (unsigned char)*scan->at;
        if (__builtin_expect(c == '"', 1))
            break;
        if (c == '\\') {
            if (!tenon_scan_escape(scan, node))
                return false;
        } else if (c == 0x7F) {
            *scan->decoded++ = *scan->at++;
        } else {
            do {
                if (!tenon_scan_multibyte(scan))
                    return false;
                node->flags = TENON_JSON_PADDED;
            } while ((unsigned char)*scan->at >= 0x80);
        }
    }
    *scan->decoded = '\0';
    node->len = (uint32_t)(scan->decoded - node->text);
    scan->at++;
    return true;
}

#endif
