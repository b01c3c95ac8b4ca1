/* A JSON number taken apart without copying: its significant digits, times a power of ten. */
#ifndef TENON_JSON_DECIMAL_H
#define TENON_JSON_DECIMAL_H

#include <stdint.h>

#include <openssl/ossl_typ.h>

#include "base/str.h"

/** The power of ten is the written exponent, which may be of any length, plus `shift`. Every zero
 * is the zeroed struct. */
typedef struct tenon_decimal {
    const char *digits; /* from the first that is not zero */
    size_t count;       /* up to the last that is not zero */
    size_t point;       /* a "." stands after this many of them */
    tenon_str exponent; /* without its sign */
    int64_t shift;
    bool negative;
    bool exponent_negative;
} tenon_decimal;

/* Powers at or past this, in either direction, are only known to be that large. */
#define TENON_DECIMAL_HUGE ((int64_t)1000000000000000)

tenon_decimal tenon_decimal_parse(tenon_str number);

static inline unsigned tenon_decimal_digit(const tenon_decimal *number, size_t index)
{
    return (unsigned)(number->digits[index + (index >= number->point)] - '0');
}

int64_t tenon_decimal_power(const tenon_decimal *number);

/** The digits followed by `zeros` zeros, at most 19 in all, without the sign. */
uint64_t tenon_decimal_to_word(const tenon_decimal *number, size_t zeros);

/** The same for any length, and with the sign. It takes quadratic time, so limit the digits and the
 * zeros first. False when memory runs out. */
bool tenon_decimal_to_bignum(BIGNUM *out, const tenon_decimal *number, size_t zeros);

#endif
