#include "base/rates.h"

#include <math.h>

#define DROP_SIGNIFICANCE 1e-6
/* Without the lower limit, a rate from a few samples could never be missed. Without the upper one,
 * a rate from very many would be missed by a trifle. */
#define LOWEST_BAR 0.75
#define HIGHEST_BAR 0.95

static double log_factorial(size_t n)
{
    int sign;
    return lgamma_r((double)n + 1, &sign);
}

/* The terms are summed away from the mean, so they shrink and the sum can stop early. */
double tenon_binomial_at_most(size_t count, size_t trials, double rate)
{
    if (count >= trials)
        return 1;
    if ((double)count > rate * (double)trials)
        return 1 - tenon_binomial_at_most(trials - count - 1, trials, 1 - rate);
    double term = exp(log_factorial(trials) - log_factorial(count) - log_factorial(trials - count) +
                      (double)count * log(rate) + (double)(trials - count) * log1p(-rate));
    double sum = term;
    for (size_t k = count; k > 0 && term > sum * 1e-15; k--) {
        term *= (double)k / (double)(trials - k + 1) * (1 - rate) / rate;
        sum += term;
    }
    return fmin(sum, 1);
}

double tenon_wilson_interval(tenon_rate rate, int side)
{
    const double z = 1.959964;
    double n = (double)rate.total;
    double p = (double)rate.valid / n;
    double spread = z * sqrt(p * (1 - p) / n + z * z / (4 * n * n));
    return fmin(fabs((p + z * z / (2 * n) + side * spread) / (1 + z * z / n)), 1);
}

bool tenon_rate_dropped(tenon_rate now, tenon_rate before)
{
    if (before.valid <= 0)
        return false;
    double rate = (double)before.valid / (double)before.total;
    double bar =
        fmin(fmax(tenon_wilson_interval(before, -1), LOWEST_BAR * rate), HIGHEST_BAR * rate);
    return (double)now.valid < bar * (double)now.total &&
           tenon_binomial_at_most((size_t)now.valid, (size_t)now.total, bar) < DROP_SIGNIFICANCE;
}
