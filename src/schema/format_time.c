#include "schema/format.h"

#include "base/ascii.h"

#define MINUTES_A_DAY (24 * 60)

/* Exactly `width` digits that come to at most `most`. */
static bool take_number(int *out, tenon_str *text, size_t width, int most)
{
    tenon_str digits = tenon_take_digits(text);
    if (digits.len != width)
        return false;
    *out = 0;
    for (size_t i = 0; i < width; i++)
        *out = *out * 10 + (digits.ptr[i] - '0');
    return *out <= most;
}

static bool take_date(tenon_str *text)
{
    static const int days[] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int year;
    int month;
    int day;
    if (!take_number(&year, text, 4, 9999) || !tenon_take_one(text, "-") ||
        !take_number(&month, text, 2, 12) || !tenon_take_one(text, "-") ||
        !take_number(&day, text, 2, 31))
        return false;
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return day >= 1 && day <= days[month] + (month == 2 && leap);
}

static bool take_minutes(int *out, tenon_str *text)
{
    int hour;
    if (!take_number(&hour, text, 2, 23) || !tenon_take_one(text, ":") ||
        !take_number(out, text, 2, 59))
        return false;
    *out += hour * 60;
    return true;
}

bool tenon_is_date(tenon_str text)
{
    return take_date(&text) && text.len == 0;
}

bool tenon_is_time(tenon_str text)
{
    int minutes;
    int second;
    int offset = 0;
    if (!take_minutes(&minutes, &text) || !tenon_take_one(&text, ":") ||
        !take_number(&second, &text, 2, 60))
        return false;
    if (tenon_take_one(&text, ".") && tenon_take_digits(&text).len == 0)
        return false;
    bool behind = tenon_str_starts_with(text, "-");
    if (!tenon_take_one(&text, "Zz") &&
        !(tenon_take_one(&text, "+-") && take_minutes(&offset, &text)))
        return false;
    /* A leap second ends the day in UTC. */
    int utc = (minutes + (behind ? offset : -offset) + MINUTES_A_DAY) % MINUTES_A_DAY;
    return text.len == 0 && (second < 60 || utc == MINUTES_A_DAY - 1);
}

bool tenon_is_date_time(tenon_str text)
{
    return take_date(&text) && tenon_take_one(&text, "Tt") && tenon_is_time(text);
}

/* One or more amounts whose units follow each other in `units` with none skipped. */
static bool is_amounts(tenon_str text, const char *units)
{
    const char *next = NULL;
    do {
        if (tenon_take_digits(&text).len == 0 || text.len == 0 ||
            !tenon_ascii_is_in(text.ptr[0], units) || (next && *next != text.ptr[0]))
            return false;
        next = strchr(units, text.ptr[0]) + 1;
        text = tenon_str_skip(text, 1);
    } while (text.len > 0);
    return true;
}

bool tenon_is_duration(tenon_str text)
{
    if (!tenon_take_one(&text, "P"))
        return false;
    tenon_str date = tenon_take_until(&text, "T");
    if (!tenon_take_one(&text, "T"))
        return is_amounts(date, "YMD") || is_amounts(date, "W");
    return (date.len == 0 || is_amounts(date, "YMD")) && is_amounts(text, "HMS");
}
