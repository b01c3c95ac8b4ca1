/* Exact decimal sums and products of the text of JSON numbers. */
#ifndef TENON_RULES_ARITHMETIC_H
#define TENON_RULES_ARITHMETIC_H

#include "json/decimal.h"
#include "json/value.h"

enum {
    TENON_ARITHMETIC_DIGITS = 4000
};

/* These give TENON_ERR_LIMIT when the result could have more digits than that or a huge exponent,
 * and add the steps that they took to `*cost`. */

tenon_status tenon_decimal_add(tenon_json *out, size_t *cost, tenon_arena *arena,
                               const tenon_decimal *a, const tenon_decimal *b);
tenon_status tenon_decimal_multiply(tenon_json *out, size_t *cost, tenon_arena *arena,
                                    const tenon_decimal *a, const tenon_decimal *b);

#endif
