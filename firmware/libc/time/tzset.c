/* Parses TZ as POSIX.1-2024 specifies it: `std offset [dst [offset] [,start[/time],end[/time]]]`. */
#include "time_zone.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "../newlib/liteseal_hooks.h"

extern void __tz_lock(void), __tz_unlock(void);

/* When a local time type ends. `kind` is 'M' for a weekday of a month, 'J' for a day from 1 that skips
 * February 29, and 0 for a day from 0. */
struct transition_rule {
    int kind;
    int month, week, day;
    long seconds;
};

static struct local_time_type types[2];
static struct transition_rule rules[2];
static const char *parsed_text;

/* Returns a copy that is never freed, since a struct tm may refer to it. Equal strings share one copy. */
static const char *intern_string(const char *text, size_t length)
{
    static struct entry {
        struct entry *next;
        char text[];
    } *entries;
    struct entry *entry = entries;
    while (entry && (strncmp(entry->text, text, length) != 0 || entry->text[length]))
        entry = entry->next;
    if (entry)
        return entry->text;
    entry = calloc(1, sizeof *entry + length + 1);
    if (!entry)
        return NULL;
    entry->next = entries;
    entries = entry;
    return memcpy(entry->text, text, length);
}

/* Each parser advances `text`, and returns 0 for invalid syntax. */
static int parse_character(const char **text, char expected)
{
    int is_match = **text == expected;
    *text += is_match;
    return is_match;
}

static int parse_number(const char **text, int *number, int min, int max)
{
    const char *start = *text;
    for (*number = 0; isdigit((unsigned char)**text) && *number <= max; ++*text)
        *number = 10 * *number + **text - '0';
    return *text != start && min <= *number && *number <= max;
}

static int parse_name(const char **text, const char **name)
{
    int is_quoted = parse_character(text, '<');
    const char *start = *text;
    while (isalpha((unsigned char)**text) || (is_quoted && (isdigit((unsigned char)**text) || **text == '+' || **text == '-')))
        ++*text;
    size_t length = (size_t)(*text - start);
    return length >= 3 && (!is_quoted || parse_character(text, '>')) && (*name = intern_string(start, length));
}

/* Parses [+-]hh[:mm[:ss]], and multiplies it by `sign`. */
static int parse_duration(const char **text, long *duration, int sign)
{
    int hours, minutes = 0, seconds = 0;
    if (!parse_character(text, '+') && parse_character(text, '-'))
        sign = -sign;
    if (!parse_number(text, &hours, 0, 167) || (parse_character(text, ':') && !parse_number(text, &minutes, 0, 59)) ||
        (parse_character(text, ':') && !parse_number(text, &seconds, 0, 59)))
        return 0;
    *duration = sign * ((hours * 60L + minutes) * 60 + seconds);
    return 1;
}

static int parse_rule(const char **text, struct transition_rule *rule)
{
    if (!parse_character(text, ','))
        return 0;
    rule->kind = parse_character(text, 'M') ? 'M' : parse_character(text, 'J') ? 'J' : 0;
    int is_valid = rule->kind != 'M' ? parse_number(text, &rule->day, rule->kind == 'J', 365)
                                     : parse_number(text, &rule->month, 1, 12) && parse_character(text, '.') &&
                                           parse_number(text, &rule->week, 1, 5) && parse_character(text, '.') &&
                                           parse_number(text, &rule->day, 0, 6);
    rule->seconds = 2L * SECONDS_PER_HOUR;
    return is_valid && (!parse_character(text, '/') || parse_duration(text, &rule->seconds, 1));
}

static int parse_time_zone(const char *text)
{
    if (!parse_name(&text, &types[0].name) || !parse_duration(&text, &types[0].utc_offset, -1))
        return 0;
    types[1] = types[0];
    if (!*text)
        return 1;
    types[1].is_dst = 1;
    types[1].utc_offset += SECONDS_PER_HOUR;
    if (!parse_name(&text, &types[1].name) || (*text && *text != ',' && !parse_duration(&text, &types[1].utc_offset, -1)))
        return 0;
    /* The default rules are those of the United States, as with glibc. */
    text = *text ? text : ",M3.2.0,M11.1.0";
    return parse_rule(&text, &rules[0]) && parse_rule(&text, &rules[1]) && !*text;
}

/* The caller holds the lock. */
void __liteseal_update_time_zone(void)
{
    const char *text = getenv("TZ");
    text = text ? text + (*text == ':') : "";
    if (parsed_text && !strcmp(text, parsed_text))
        return;
    parsed_text = *text ? intern_string(text, strlen(text)) : "";
    if (!parse_time_zone(text)) {
        int is_gmt = !strcmp(text, "GMT"), saved_errno = errno;
        if (*text && !is_gmt && strcmp(text, "UTC") != 0 && strcmp(text, "Etc/UTC") != 0)
            liteseal_unsupported("a TZ that is not a POSIX rule such as CET-1CEST,M3.5.0,M10.5.0/3");
        errno = saved_errno;
        types[0] = types[1] = (struct local_time_type){.name = is_gmt ? "GMT" : "UTC"};
    }
    _tzname[0] = (char *)types[0].name;
    _tzname[1] = (char *)types[1].name;
    _timezone = -types[0].utc_offset;
    _daylight = types[1].is_dst;
}

void liteseal_get_time_types(struct local_time_type result[2])
{
    __tz_lock();
    __liteseal_update_time_zone();
    memcpy(result, types, sizeof types);
    __tz_unlock();
}

REPLACEABLE void tzset(void)
{
    struct local_time_type unused[2];
    liteseal_get_time_types(unused);
}

/* Returns when local time type `index` ends in `year`. */
static time_t compute_transition(int index, int64_t year)
{
    const struct transition_rule *rule = &rules[index];
    int64_t days = liteseal_count_days(year, rule->kind == 'M' ? rule->month - 1 : 0);
    if (rule->kind == 'M') {
        days += (rule->day - get_weekday(days) + 7) % 7 + 7 * (rule->week - 1);
        days -= days >= liteseal_count_days(year, rule->month) ? 7 : 0;
    } else if (rule->kind == 'J' && rule->day > 31 + 28) {
        days = liteseal_count_days(year, 2) + rule->day - (31 + 28 + 1);
    } else {
        days += rule->day - (rule->kind == 'J');
    }
    return days * SECONDS_PER_DAY + rule->seconds - types[index].utc_offset;
}

struct local_time_type liteseal_find_time_type(time_t time)
{
    __tz_lock();
    __liteseal_update_time_zone();
    int is_dst = 0;
    struct tm date;
    if (types[1].is_dst && gmtime_r(&time, &date)) {
        /* The latest transition decides. Its time of day may have moved it into a neighbouring year. */
        time_t latest = INT64_MIN;
        for (int step = 0; step < 6; step++) {
            time_t transition = compute_transition(step % 2, (int64_t)date.tm_year + TM_YEAR_BASE + step / 2 - 1);
            if (latest <= transition && transition <= time) {
                latest = transition;
                is_dst = step % 2 == 0;
            }
        }
    }
    struct local_time_type type = types[is_dst];
    __tz_unlock();
    return type;
}
