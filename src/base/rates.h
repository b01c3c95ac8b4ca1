/* The statistics of a rate, such as the share of answers that are valid. */
#ifndef TENON_BASE_RATES_H
#define TENON_BASE_RATES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct tenon_rate {
    int64_t valid;
    int64_t total;
} tenon_rate;

/** The chance of `count` or fewer events in `trials`, each with the chance `rate`, which is above 0
 * and below 1. */
double tenon_binomial_at_most(size_t count, size_t trials, double rate);

/** The low (`side` is -1) or high (1) end of the 95% Wilson interval. `total` must be above 0. */
double tenon_wilson_interval(tenon_rate rate, int side);

/** Whether `now` is clearly below `before`. The bar is the low end of the interval of `before`,
 * kept between 75% and 95% of that rate. The test is the exact binomial one, at one in a million,
 * so that it can be repeated after every request. */
bool tenon_rate_dropped(tenon_rate now, tenon_rate before);

#endif
