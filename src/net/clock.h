#ifndef TENON_NET_CLOCK_H
#define TENON_NET_CLOCK_H

#include <stdint.h>
#include <sys/time.h>

/** For durations: it never goes back. */
int64_t tenon_clock_steady_ms(void);
int64_t tenon_clock_unix_ms(void);

struct timeval tenon_clock_interval(int64_t ms);

#endif
