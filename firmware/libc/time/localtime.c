/* Conversions between seconds and local time. */
#include "time_zone.h"

REPLACEABLE struct tm *localtime_r(const time_t *time, struct tm *result)
{
    struct local_time_type type = liteseal_find_time_type(*time);
    time_t local_seconds;
    if (__builtin_add_overflow(*time, type.utc_offset, &local_seconds))
        local_seconds = *time;
    if (!gmtime_r(&local_seconds, result))
        return NULL;
    result->tm_isdst = type.is_dst;
    result->tm_gmtoff = type.utc_offset;
    result->tm_zone = type.name;
    return result;
}

REPLACEABLE struct tm *localtime(const time_t *time)
{
    static _Thread_local struct tm result;
    return localtime_r(time, &result);
}

REPLACEABLE char *ctime_r(const time_t *time, char *text)
{
    struct tm fields;
    return localtime_r(time, &fields) ? asctime_r(&fields, text) : NULL; /* NOLINT: POSIX defines it so */
}

REPLACEABLE time_t mktime(struct tm *fields)
{
    struct tm normalized = *fields;
    normalized.tm_wday = -1;
    time_t local_seconds = timegm(&normalized);
    if (normalized.tm_wday < 0)
        return -1;
    struct local_time_type types[2];
    liteseal_get_time_types(types);
    /* A local time that occurs twice is taken as daylight saving time, and one that is skipped as standard time. */
    int is_dst = fields->tm_isdst < 0 ? liteseal_find_time_type(local_seconds - types[1].utc_offset).is_dst : fields->tm_isdst > 0;
    time_t time = local_seconds - types[is_dst].utc_offset;
    if (!localtime_r(&time, &normalized))
        return -1;
    *fields = normalized;
    return time;
}

REPLACEABLE time_t timelocal(struct tm *fields)
{
    return mktime(fields);
}
