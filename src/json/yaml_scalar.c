/* The types that YAML 1.2's core schema gives to scalars. */
#include <openssl/bn.h>
#include <openssl/crypto.h>
#include <yaml.h>

#include "base/buf.h"
#include "json/number.h"
#include "json/yaml_mistakes.h"
#include "json/yaml_reader.h"

enum {
    LONGEST_RADIX_NUMBER = 1000 /* digits; converting takes quadratic time */
};

static bool is_any(tenon_str text, const char *lower, const char *title, const char *upper)
{
    return tenon_str_is(text, lower) || tenon_str_is(text, title) || tenon_str_is(text, upper);
}

/* Cut up to `most` bytes of `set` from the front of `rest`. */
static tenon_str cut(tenon_str *rest, const char *set, size_t most)
{
    tenon_str run = {rest->ptr, 0};
    while (run.len < rest->len && run.len < most && run.ptr[run.len] &&
           strchr(set, run.ptr[run.len]))
        run.len++;
    *rest = tenon_str_skip(*rest, run.len);
    return run;
}

static tenon_str cut_digits(tenon_str *rest)
{
    return cut(rest, "0123456789", SIZE_MAX);
}

/* JSON has no "+1", "007", ".5" or "5.", so those are respelt. */
static bool read_decimal(tenon_json *out, tenon_arena *arena, tenon_str rest)
{
    bool negative = tenon_str_is(cut(&rest, "+-", 1), "-");
    tenon_str whole = cut_digits(&rest);
    cut(&rest, ".", 1);
    tenon_str fraction = cut_digits(&rest);
    tenon_str exponent = rest;
    if (cut(&rest, "eE", 1).len > 0) {
        cut(&rest, "+-", 1);
        if (cut_digits(&rest).len == 0)
            return false;
    }
    if (rest.len > 0 || whole.len + fraction.len == 0)
        return false;
    cut(&whole, "0", SIZE_MAX);
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_puts(&text, negative ? "-" : "");
    tenon_buf_add(&text, whole.len > 0 ? whole : TENON_STR("0"));
    tenon_buf_puts(&text, fraction.len > 0 ? "." : "");
    tenon_buf_add(&text, fraction);
    tenon_buf_add(&text, exponent);
    *out = tenon_json_number(arena, tenon_buf_finish(&text, arena));
    return true;
}

static tenon_json from_radix(tenon_arena *arena, tenon_str digits, unsigned radix)
{
    BIGNUM *value = BN_new();
    bool done = value != NULL;
    for (size_t i = 0; done && i < digits.len; i++) {
        int digit = OPENSSL_hexchar2int((unsigned char)digits.ptr[i]);
        done = BN_mul_word(value, radix) && BN_add_word(value, (BN_ULONG)digit);
    }
    char *text = done ? BN_bn2dec(value) : NULL;
    arena->failed |= !text;
    tenon_json number = tenon_json_number(arena, tenon_str_of(text));
    OPENSSL_free(text);
    BN_free(value);
    return number;
}

static bool read_radix(tenon_json *out, const char **fault, tenon_arena *arena, tenon_str text)
{
    bool hex = tenon_str_starts_with(text, "0x");
    if (!hex && !tenon_str_starts_with(text, "0o"))
        return false;
    tenon_str rest = tenon_str_skip(text, 2);
    tenon_str digits = cut(&rest, hex ? "0123456789abcdefABCDEF" : "01234567", SIZE_MAX);
    if (digits.len == 0 || rest.len > 0)
        return false;
    if (digits.len > LONGEST_RADIX_NUMBER)
        *fault = "a hexadecimal or octal number is over 1000 digits: write it in decimal";
    else
        *out = from_radix(arena, digits, hex ? 16 : 8);
    return true;
}

static tenon_json resolve(const char **fault, tenon_arena *arena, tenon_str text)
{
    tenon_json value = tenon_json_null();
    if (text.len == 0 || tenon_str_is(text, "~") || is_any(text, "null", "Null", "NULL"))
        return value;
    if (is_any(text, "true", "True", "TRUE") || is_any(text, "false", "False", "FALSE"))
        return tenon_json_boolean(text.len == strlen("true"));
    if (read_decimal(&value, arena, text) || read_radix(&value, fault, arena, text))
        return value;
    tenon_str magnitude = text;
    cut(&magnitude, "+-", 1);
    if (is_any(magnitude, ".inf", ".Inf", ".INF") || is_any(text, ".nan", ".NaN", ".NAN"))
        *fault = ".inf and .nan are not JSON numbers: put quotes around text";
    return tenon_json_string(arena, text);
}

static bool fits_tag(const tenon_json *value, const char *tag)
{
    switch (value->type) {
    case TENON_JSON_NULL:
        return strcmp(tag, YAML_NULL_TAG) == 0;
    case TENON_JSON_BOOLEAN:
        return strcmp(tag, YAML_BOOL_TAG) == 0;
    case TENON_JSON_NUMBER:
        return strcmp(tag, YAML_FLOAT_TAG) == 0 ||
               (strcmp(tag, YAML_INT_TAG) == 0 && tenon_number_is_integer(tenon_json_text(value)));
    default:
        return false;
    }
}

tenon_json tenon_yaml_scalar(const char **fault, tenon_arena *arena, tenon_str text,
                             const char *tag)
{
    *fault = NULL;
    if (tag && strcmp(tag, YAML_STR_TAG) == 0)
        return tenon_json_string(arena, text);
    /* The bare tag is refused too: YAML reads the rule "! output.done" as "output.done". */
    tenon_json value = resolve(fault, arena, text);
    if (tag && !*fault && !fits_tag(&value, tag))
        *fault = TENON_YAML_TAG_FAULT;
    return value;
}
