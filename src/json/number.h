/* Exact arithmetic on the text of JSON numbers. Nothing passes through a double, and an exponent
 * like 1e999999999 is never expanded. Each argument must be a JSON number. */
#ifndef TENON_JSON_NUMBER_H
#define TENON_JSON_NUMBER_H

#include "json/value.h"

/** Negative, zero or positive. */
int tenon_number_compare(tenon_str a, tenon_str b);

/** 1.0 and 1e3 are integers. */
bool tenon_number_is_integer(tenon_str number);

/** `divisor` is above zero. TENON_ERR_LIMIT when the digits are too many to divide quickly. */
tenon_status tenon_number_is_multiple(bool *out, tenon_str number, tenon_str divisor);

/** False unless `node` is an integer that fits. `node` may be NULL or of any type. */
bool tenon_json_to_int64(int64_t *out, const tenon_json *node);

/** The nearest double, whatever the locale: for settings, never for data. False unless `node` is
 * a number. */
bool tenon_json_to_double(double *out, const tenon_json *node);

/** A finite `value` rounded to at most `decimals` places, without trailing zeros, whatever the
 * locale. */
tenon_json tenon_json_decimal(tenon_arena *arena, double value, int decimals);

#endif
