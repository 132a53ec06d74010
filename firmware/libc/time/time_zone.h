/* The time zone that TZ describes, and the calendar arithmetic that the time functions share. */
#ifndef LITESEAL_TIME_ZONE_H
#define LITESEAL_TIME_ZONE_H

#define _GNU_SOURCE
#include <time.h>

#include "../../runtime/runtime.h"

enum { SECONDS_PER_HOUR = 3600, SECONDS_PER_DAY = 24 * SECONDS_PER_HOUR, TM_YEAR_BASE = 1900, EPOCH_WEEKDAY = 4 };

/* Standard time or daylight saving time. */
struct local_time_type {
    long utc_offset; /* in seconds east */
    const char *name;
    int is_dst;
};

/* Reads TZ, and copies its standard time to `types[0]` and its daylight saving time to `types[1]`.
 * Without daylight saving time, the two are equal. */
void liteseal_get_time_types(struct local_time_type types[2]);

/* Reads TZ, and returns the local time type in effect at `time`. */
struct local_time_type liteseal_find_time_type(time_t time);

/* Returns the days from 1970-01-01 to the first of `month`, which counts from 0 and may be outside 0 to 11. */
int64_t liteseal_count_days(int64_t year, int month);

/* Fills the date fields of `result`, weekday included, for `days` since 1970-01-01. Returns 0 on overflow. */
int liteseal_set_date(struct tm *result, int64_t days);

LITESEAL_INLINE int64_t divide_down(int64_t dividend, int divisor)
{
    return (dividend < 0 ? dividend - divisor + 1 : dividend) / divisor;
}

LITESEAL_INLINE int get_weekday(int64_t days)
{
    return (int)((days % 7 + 7 + EPOCH_WEEKDAY) % 7);
}

#endif
