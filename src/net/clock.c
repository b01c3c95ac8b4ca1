#include "net/clock.h"

#include <time.h>

static int64_t read_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t tenon_clock_steady_ms(void)
{
    return read_ms(CLOCK_MONOTONIC);
}

int64_t tenon_clock_unix_ms(void)
{
    return read_ms(CLOCK_REALTIME);
}

struct timeval tenon_clock_interval(int64_t ms)
{
    return (struct timeval){.tv_sec = (time_t)(ms / 1000),
                            .tv_usec = (suseconds_t)(ms % 1000 * 1000)};
}
