/* Converts, formats and parses seeded times in several time zones. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <wchar.h>

#include "seeded.h"

static char text[400];

static void print_fields(const char *label, const struct tm *fields)
{
    printf("%s %d-%d-%d %d:%d:%d weekday %d day %d dst %d offset %ld %s\n", label, fields->tm_year, fields->tm_mon,
           fields->tm_mday, fields->tm_hour, fields->tm_min, fields->tm_sec, fields->tm_wday, fields->tm_yday,
           fields->tm_isdst, fields->tm_gmtoff, fields->tm_zone ? fields->tm_zone : "-");
}

/* A time from 1971 to 2107. glibc applies no daylight saving rule before 1970. */
static time_t generate_time(void)
{
    return 40000000 + (time_t)random_word();
}

static void select_time_zone(void)
{
    static const char *const zones[] = {
        "UTC0", "", "<+0530>-5:30", "<-00>0:30", "EST5EDT,M3.2.0,M11.1.0", "CET-1CEST,M3.5.0,M10.5.0/3", "JST-9",
        "AEST-10AEDT,M10.1.0,M4.1.0/3", "<-02>2<-01>,M3.5.0/-1,M10.5.0/0", "IST-2IDT,M3.4.4/26,M10.5.0",
        "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0", "AAA+3:15:20BBB,J60/1:30,J300", "LONGSTANDARDNAME-13LONGSUMMERNAME,59,280",
        "IST-1GMT0,M10.5.0,M3.5.0/1",
    };
    const char *zone = PICK(zones);
    setenv("TZ", zone, 1);
    tzset();
    printf("tzset [%s] %s %s %ld %d\n", zone, tzname[0], tzname[1], timezone, daylight);
}

static void convert_utc(void)
{
    time_t time = (time_t)random_bits();
    time >>= below(40);
    struct tm fields;
    if (!gmtime_r(&time, &fields)) {
        printf("gmtime %lld fails\n", (long long)time);
        return;
    }
    print_fields("gmtime", &fields);
    fields.tm_mon += (int)below(100) - 50;
    fields.tm_mday += (int)below(2000) - 1000;
    fields.tm_hour -= (int)below(100);
    fields.tm_min += (int)below(1 << 23);
    printf("timegm %lld", (long long)timegm(&fields));
    print_fields("", &fields);
}

/* Checks the seconds around the next change of the UTC offset, if there is one within half a year. */
static void convert_local(void)
{
    time_t before = generate_time(), after = before + 180 * 86400;
    for (int is_dst = localtime(&before)->tm_isdst; after - before > 1;) {
        time_t middle = (before + after) / 2;
        *(localtime(&middle)->tm_isdst == is_dst ? &before : &after) = middle;
    }
    print_fields("localtime", localtime(&before));
    struct tm fields = *localtime(&after);
    printf("ctime %s", ctime(&after));
    printf("mktime %lld", (long long)mktime(&fields));
    print_fields("", &fields);
    /* Noon is never skipped or repeated. */
    fields.tm_mday += (int)below(800) - 400;
    fields.tm_hour = 12;
    fields.tm_isdst = daylight ? (int)below(3) - 1 : -1;
    printf("mktime %lld", (long long)mktime(&fields));
    print_fields("", &fields);
}

static void format_time(void)
{
    static const char conversions[] = "aAbBcCdDeFgGhHIjklmMnpPrRsStTuUVwWxXyYzZ%";
    time_t time = generate_time();
    char format[] = {'%', conversions[below(sizeof conversions - 1)], '|', '%', 'E', 'Y', '%', 'O', 'd', 0};
    struct tm *fields = below(3) || format[1] == 's' ? localtime(&time) : gmtime(&time);
    printf("strftime %s %d ", format, (int)strftime(text, sizeof text, format, fields));
    printf("[%s] %d", text, (int)strftime(text + 200, 1 + below(20), format, fields));
    wchar_t wide_format[sizeof format], wide_text[100];
    mbstowcs(wide_format, format, sizeof format);
    printf(" %d", (int)wcsftime(wide_text, COUNT(wide_text), wide_format, fields));
    printf(" [%ls]\n", wide_text);
}

static void parse_time(void)
{
    static const char *const formats[] = {
        "%FT%T%z", "%Y%m%d%H%M%S", "%c", "%D %r", "%d %B %Y", "%A, %e %b %y %R %Z", "%Y %j", "%Y %U %w", "%Y-%W-%u",
        "%p %I", "%C%y-%m-%d", "%s", "%x%n%X%t%%", "%m/%d", "%H:%M %z", "%G-W%V",
    };
    time_t time = generate_time();
    const char *format = PICK(formats);
    size_t length = strftime(text, sizeof text, format, localtime(&time));
    /* glibc's weekday is wrong in the year 0, and ISO C leaves impossible weeks open. */
    if (!below(3) && !strpbrk(format, "UWGjB")) {
        size_t index = below(length);
        text[index] = "09 x:"[below(5)];
    }
    struct tm fields = {.tm_mday = 1};
    const char *end = strptime(text, format, &fields);
    printf("strptime [%s] [%s] %d", format, text, end ? (int)(end - text) : -1);
    end ? print_fields("", &fields) : (void)putchar('\n');
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    for (int rounds = (int)strtol(argv[argc - 1], NULL, 10); rounds--;) {
        select_time_zone();
        convert_utc();
        convert_local();
        for (int repeat = 0; repeat < 3; repeat++) {
            format_time();
            parse_time();
        }
    }
    return 0;
}
