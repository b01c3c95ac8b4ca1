/* Reading times in the style of RFC 3339. */
#ifndef TENON_BASE_TIMESTAMP_H
#define TENON_BASE_TIMESTAMP_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/** A date, with or without a time and an offset, in Unix milliseconds. UTC is the default. */
bool tenon_timestamp_parse(int64_t *out, const char *text);

/** gmtime_r(), inside the fork guard. */
bool tenon_timestamp_to_utc(struct tm *out, time_t seconds);

#endif
