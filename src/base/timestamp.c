#include "base/timestamp.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/fork_guard.h"

/* Read one of `separators`, unless that is empty, and then exactly `digits` digits. */
static bool take_digits(int *out, const char **at, const char *separators, size_t digits)
{
    const char *number = *at + (*separators != '\0');
    if ((*separators && (!**at || !strchr(separators, **at))) ||
        strspn(number, "0123456789") != digits)
        return false;
    *out = (int)strtol(number, NULL, 10);
    *at = number + digits;
    return true;
}

static int take_milliseconds(const char **at)
{
    int milliseconds = 0;
    if (**at != '.')
        return 0;
    for (int weight = 100; *++*at >= '0' && **at <= '9'; weight /= 10)
        milliseconds += (**at - '0') * weight;
    return milliseconds;
}

bool tenon_timestamp_parse(int64_t *out, const char *text)
{
    const char *at = text;
    struct tm when = {0};
    int milliseconds = 0;
    int hours = 0;
    int minutes = 0;
    if (!take_digits(&when.tm_year, &at, "", 4) || !take_digits(&when.tm_mon, &at, "-", 2) ||
        !take_digits(&when.tm_mday, &at, "-", 2))
        return false;
    if (take_digits(&when.tm_hour, &at, "Tt ", 2) && !take_digits(&when.tm_min, &at, ":", 2))
        return false;
    if (take_digits(&when.tm_sec, &at, ":", 2))
        milliseconds = take_milliseconds(&at);
    int sign = *at == '-' ? -1 : 1;
    if (strcasecmp(at, "Z") == 0 || strcmp(at, "UTC") == 0) /* AWS writes both */
        at += strlen(at);
    else if (take_digits(&hours, &at, "+-", 2) &&
             !take_digits(&minutes, &at, *at == ':' ? ":" : "", 2))
        return false;
    when.tm_year -= 1900;
    when.tm_mon--;
    struct tm normal = when;
    tenon_fork_guard_enter();
    int64_t seconds = timegm(&normal);
    tenon_fork_guard_leave();
    *out = (seconds - (int64_t)sign * (hours * 60 + minutes) * 60) * 1000 + milliseconds;
    return !*at && normal.tm_mon == when.tm_mon && normal.tm_mday == when.tm_mday &&
           normal.tm_hour == when.tm_hour && normal.tm_min == when.tm_min;
}

bool tenon_timestamp_to_utc(struct tm *out, time_t seconds)
{
    tenon_fork_guard_enter();
    bool fits = gmtime_r(&seconds, out) != NULL;
    tenon_fork_guard_leave();
    return fits;
}
