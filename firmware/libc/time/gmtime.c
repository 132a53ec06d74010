/* Conversions between seconds and the Gregorian calendar in UTC. Years start in March here, so that a leap day
 * is the last day of its year. */
#include "time_zone.h"

enum { DAYS_PER_400_YEARS = 146097, DAYS_FROM_MARCH_0000_TO_EPOCH = 719468 };

/* The days from March 1 of a year divisible by 400 to March 1 `years` later, for up to 400 years. */
static unsigned count_days_in_years(unsigned years)
{
    return 365 * years + years / 4 - years / 100 + years / 400;
}

int64_t liteseal_count_days(int64_t year, int month)
{
    int64_t months = 12 * year + month - 2, era = divide_down(months, 400 * 12);
    unsigned month_of_era = (unsigned)(months - era * 400 * 12);
    return era * DAYS_PER_400_YEARS + count_days_in_years(month_of_era / 12) + (153 * (month_of_era % 12) + 2) / 5 -
           DAYS_FROM_MARCH_0000_TO_EPOCH;
}

int liteseal_set_date(struct tm *result, int64_t days)
{
    int64_t era = divide_down(days + DAYS_FROM_MARCH_0000_TO_EPOCH, DAYS_PER_400_YEARS);
    unsigned day_of_era = (unsigned)(days + DAYS_FROM_MARCH_0000_TO_EPOCH - era * DAYS_PER_400_YEARS);
    unsigned year = day_of_era / 365;
    year -= count_days_in_years(year) > day_of_era;
    unsigned day = day_of_era - count_days_in_years(year), month = (5 * day + 2) / 153, is_next_year = month >= 10;
    unsigned is_leap_year = year % 4 == 0 && (year % 100 != 0 || year == 0);
    result->tm_mday = (int)(day - (153 * month + 2) / 5 + 1);
    result->tm_mon = (int)(month + 2) % 12;
    result->tm_yday = (int)(is_next_year ? day - 306 : day + 31 + 28 + is_leap_year);
    /* 400 years are a whole number of weeks, and the first begins on a Wednesday. */
    result->tm_wday = (int)(day_of_era + 3) % 7;
    return !__builtin_add_overflow(400 * era, (int)(year + is_next_year) - TM_YEAR_BASE, &result->tm_year);
}

REPLACEABLE struct tm *gmtime_r(const time_t *time, struct tm *result)
{
    int64_t days = divide_down(*time, SECONDS_PER_DAY);
    int seconds = (int)((uint32_t)*time - (uint32_t)days * SECONDS_PER_DAY);
    if (!liteseal_set_date(result, days)) {
        errno = EOVERFLOW;
        return NULL;
    }
    result->tm_hour = seconds / SECONDS_PER_HOUR;
    result->tm_min = seconds / 60 % 60;
    result->tm_sec = seconds % 60;
    result->tm_isdst = 0;
    result->tm_gmtoff = 0;
    result->tm_zone = "GMT";
    return result;
}

REPLACEABLE struct tm *gmtime(const time_t *time)
{
    static _Thread_local struct tm result;
    return gmtime_r(time, &result);
}

REPLACEABLE time_t timegm(struct tm *fields)
{
    int64_t days = liteseal_count_days((int64_t)fields->tm_year + TM_YEAR_BASE, fields->tm_mon) + fields->tm_mday - 1;
    time_t time = ((days * 24 + fields->tm_hour) * 60 + fields->tm_min) * 60 + fields->tm_sec;
    struct tm normalized;
    if (!gmtime_r(&time, &normalized))
        return -1;
    *fields = normalized;
    return time;
}
