#include "json/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <openssl/bn.h>

#include "base/ascii.h"
#include "json/decimal.h"

enum {
    WORD_DIGITS = 18,     /* ten times such a number still fits in 64 bits */
    MOST_DIVIDED = 2000,  /* digits, when the divisor is longer than a word */
    DOUBLE_DIGITS = 800,  /* more than can decide how a double is rounded */
    LONGEST_DOUBLE = 400, /* printed in full, with MOST_DECIMALS */
    MOST_DECIMALS = 40,
};

tenon_decimal tenon_decimal_parse(tenon_str number)
{
    const char *end = number.ptr + number.len;
    const char *first = NULL;
    const char *last = NULL;
    const char *point = NULL;
    const char *at = number.ptr;
    for (; at < end && *at != 'e' && *at != 'E'; at++) {
        if (*at == '.') {
            point = at;
        } else if (*at > '0') {
            first = first ? first : at;
            last = at;
        }
    }
    if (!first)
        return (tenon_decimal){0};
    point = point ? point : at;
    bool split = first < point && point < last;
    tenon_decimal parts = {
        .digits = first,
        .count = (size_t)(last - first) + 1 - split,
        .point = split ? (size_t)(point - first) : SIZE_MAX,
        .shift = point - last - (last < point),
        .negative = number.ptr[0] == '-',
    };
    if (at < end) {
        parts.exponent_negative = at[1] == '-';
        at += tenon_ascii_is_digit(at[1]) ? 1 : 2;
        parts.exponent = (tenon_str){at, (size_t)(end - at)};
    }
    return parts;
}

/* The signed digit of the exponent that counts 10^place. */
static int exponent_digit(const tenon_decimal *number, size_t place)
{
    if (place >= number->exponent.len)
        return 0;
    int digit = number->exponent.ptr[number->exponent.len - 1 - place] - '0';
    return number->exponent_negative ? -digit : digit;
}

/* The power of ten of `a` minus that of `b`. A huge difference ends the subtraction early,
 * since the remaining digits cannot change its sign. */
static int64_t power_gap(const tenon_decimal *a, const tenon_decimal *b)
{
    int64_t gap = 0;
    size_t place = a->exponent.len > b->exponent.len ? a->exponent.len : b->exponent.len;
    while (place-- > 0 && imaxabs(gap) < 2 * TENON_DECIMAL_HUGE)
        gap = gap * 10 + exponent_digit(a, place) - exponent_digit(b, place);
    return gap + a->shift - b->shift;
}

int64_t tenon_decimal_power(const tenon_decimal *number)
{
    return power_gap(number, &(tenon_decimal){0});
}

static int compare_magnitudes(const tenon_decimal *a, const tenon_decimal *b)
{
    int64_t gap = power_gap(a, b) + (int64_t)a->count - (int64_t)b->count;
    for (size_t i = 0; gap == 0 && i < a->count && i < b->count; i++)
        gap = (int64_t)tenon_decimal_digit(a, i) - (int64_t)tenon_decimal_digit(b, i);
    if (gap == 0)
        gap = (int64_t)a->count - (int64_t)b->count;
    return (gap > 0) - (gap < 0);
}

static int sign_of(const tenon_decimal *number)
{
    return number->negative ? -1 : number->count > 0;
}

int tenon_number_compare(tenon_str a, tenon_str b)
{
    tenon_decimal left = tenon_decimal_parse(a);
    tenon_decimal right = tenon_decimal_parse(b);
    int sign = sign_of(&left);
    if (sign != sign_of(&right))
        return sign - sign_of(&right);
    return sign * compare_magnitudes(&left, &right);
}

bool tenon_number_is_integer(tenon_str number)
{
    tenon_decimal parts = tenon_decimal_parse(number);
    return tenon_decimal_power(&parts) >= 0;
}

/* The digits, followed by as many zeros as are asked for. */
static unsigned padded_digit(const tenon_decimal *number, size_t index)
{
    return index < number->count ? tenon_decimal_digit(number, index) : 0;
}

uint64_t tenon_decimal_to_word(const tenon_decimal *number, size_t zeros)
{
    uint64_t value = 0;
    for (size_t i = 0; i < number->count + zeros; i++)
        value = value * 10 + padded_digit(number, i);
    return value;
}

bool tenon_decimal_to_bignum(BIGNUM *out, const tenon_decimal *number, size_t zeros)
{
    BN_zero(out);
    size_t count = number->count + zeros;
    for (size_t i = 0; i < count;) {
        BN_ULONG word = 0;
        BN_ULONG scale = 1;
        for (; i < count && scale < 1000000000; i++, scale *= 10)
            word = word * 10 + padded_digit(number, i);
        if (!BN_mul_word(out, scale) || !BN_add_word(out, word))
            return false;
    }
    BN_set_negative(out, number->negative);
    return true;
}

static tenon_status divides_long(bool *out, const tenon_decimal *dividend, size_t zeros,
                                 const tenon_decimal *divisor)
{
    if (dividend->count > MOST_DIVIDED || divisor->count > MOST_DIVIDED)
        return TENON_ERR_LIMIT;
    BN_CTX *pool = BN_CTX_new();
    if (!pool)
        return TENON_ERR_NOMEM;
    BN_CTX_start(pool);
    BIGNUM *top = BN_CTX_get(pool);
    BIGNUM *bottom = BN_CTX_get(pool);
    BIGNUM *rest = BN_CTX_get(pool);
    bool done = rest && tenon_decimal_to_bignum(top, dividend, zeros) &&
                tenon_decimal_to_bignum(bottom, divisor, 0) && BN_mod(rest, top, bottom, pool);
    *out = done && BN_is_zero(rest);
    BN_CTX_end(pool);
    BN_CTX_free(pool);
    return done ? TENON_OK : TENON_ERR_NOMEM;
}

tenon_status tenon_number_is_multiple(bool *out, tenon_str number, tenon_str divisor)
{
    tenon_decimal top = tenon_decimal_parse(number);
    tenon_decimal bottom = tenon_decimal_parse(divisor);
    int64_t gap = power_gap(&top, &bottom);
    *out = top.count == 0;
    if (top.count == 0 || gap < 0)
        return TENON_OK;
    /* Trailing zeros add only factors of 2 and 5. A divisor has fewer than four of either for each
     * of its digits, so further zeros change nothing. */
    size_t zeros = (uint64_t)gap < 4 * bottom.count ? (size_t)gap : 4 * bottom.count;
    if (bottom.count > WORD_DIGITS)
        return divides_long(out, &top, zeros, &bottom);
    uint64_t modulus = tenon_decimal_to_word(&bottom, 0);
    uint64_t rest = 0;
    for (size_t i = 0; modulus > 1 && i < top.count + zeros; i++)
        rest = (rest * 10 + padded_digit(&top, i)) % modulus;
    *out = rest == 0;
    return TENON_OK;
}

bool tenon_json_to_int64(int64_t *out, const tenon_json *node)
{
    if (!tenon_json_is(node, TENON_JSON_NUMBER))
        return false;
    tenon_decimal number = tenon_decimal_parse(tenon_json_text(node));
    int64_t power = tenon_decimal_power(&number);
    if (power < 0 || power + (int64_t)number.count > WORD_DIGITS + 1)
        return false;
    uint64_t magnitude = tenon_decimal_to_word(&number, (size_t)power);
    if (magnitude > (uint64_t)INT64_MAX + number.negative)
        return false;
    *out = number.negative ? -(int64_t)(magnitude - 1) - 1 : (int64_t)magnitude;
    return true;
}

bool tenon_json_to_double(double *out, const tenon_json *node)
{
    if (!tenon_json_is(node, TENON_JSON_NUMBER))
        return false;
    /* Spelt with an exponent and no point, a number reads the same in every locale. */
    tenon_decimal number = tenon_decimal_parse(tenon_json_text(node));
    char text[DOUBLE_DIGITS + 32] = {number.negative ? '-' : '+', '0'};
    size_t kept = number.count < DOUBLE_DIGITS ? number.count : DOUBLE_DIGITS;
    for (size_t i = 0; i < kept; i++)
        text[2 + i] = (char)('0' + tenon_decimal_digit(&number, i));
    snprintf(text + 2 + kept, sizeof text - 2 - kept, "e%" PRId64,
             tenon_decimal_power(&number) + (int64_t)(number.count - kept));
    *out = strtod(text, NULL);
    return true;
}

/* As "%.*f". Every request has a cost to print, and printf() is slow, so it gets only the values
 * that one multiplication might round wrongly. */
static size_t print_fixed(char text[LONGEST_DOUBLE], double value, int decimals)
{
    double scale = 1;
    for (int i = 0; i < decimals; i++)
        scale *= 10;
    double scaled = value * scale;
    bool is_small = scaled >= 0 && scaled < 1e11;
    uint64_t units = is_small ? (uint64_t)(scaled + 0.499) : 0;
    if (!is_small || units != (uint64_t)(scaled + 0.501))
        return (size_t)snprintf(text, LONGEST_DOUBLE, "%.*f", decimals, value);
    size_t start = LONGEST_DOUBLE - 1;
    text[start] = '\0';
    for (int place = -decimals; units > 0 || place <= 0; place++, units /= 10) {
        text[--start] = (char)('0' + units % 10);
        if (place == -1)
            text[--start] = '.';
    }
    memmove(text, text + start, LONGEST_DOUBLE - start);
    return LONGEST_DOUBLE - 1 - start;
}

tenon_json tenon_json_decimal(tenon_arena *arena, double value, int decimals)
{
    char text[LONGEST_DOUBLE];
    decimals = decimals < 0 ? 0 : decimals > MOST_DECIMALS ? MOST_DECIMALS : decimals;
    size_t len = print_fixed(text, value, decimals);
    if (!tenon_ascii_is_digit(text[len - 1]))
        return tenon_json_null();
    if (decimals > 0) {
        /* The locale's point may be any run of bytes. */
        size_t whole = strspn(text, "-0123456789");
        text[whole] = '.';
        memmove(text + whole + 1, text + len - decimals, (size_t)decimals);
        for (len = whole + 1 + (size_t)decimals; text[len - 1] == '0';)
            len--;
        len -= len == whole + 1;
    }
    tenon_str number = {text, len};
    return tenon_json_number(arena, tenon_str_is(number, "-0") ? TENON_STR("0") : number);
}
