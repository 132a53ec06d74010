/* strptime in the C locale. newlib's has no field widths or ranges, so it misreads "%Y%m%d", and it lacks %z. */
#include "time_zone.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { UNSET = -1 };

/* What has been read. The fields that depend on each other are combined at the end. */
struct parser {
    const char *text;
    struct tm *fields;
    int century, year_of_century, hour_of_12, is_pm, week, first_weekday;
    int has_year, has_month, has_day, has_weekday, has_year_day;
};

static void skip_white_space(struct parser *parser)
{
    while (isspace((unsigned char)*parser->text))
        parser->text++;
}

/* Reads up to `width` digits of a number from `min` to `max`, and stores it plus `bias`. */
static int parse_number(struct parser *parser, int *result, int min, int max, int width, int bias)
{
    skip_white_space(parser);
    const char *start = parser->text;
    int number = 0;
    while (width-- && isdigit((unsigned char)*parser->text) && 10 * number <= max)
        number = 10 * number + *parser->text++ - '0';
    if (parser->text == start || number < min || number > max)
        return 0;
    *result = number + bias;
    return 1;
}

/* Reads one of the space-separated `names`, or its first three letters, and stores its index. */
static int parse_name(struct parser *parser, int *result, const char *names)
{
    for (int index = 0; *names; index++) {
        size_t length = strcspn(names, " ");
        size_t matched = !strncasecmp(parser->text, names, length) ? length : 3;
        if (!strncasecmp(parser->text, names, matched)) {
            parser->text += matched;
            *result = index;
            return 1;
        }
        names += length + (names[length] == ' ');
    }
    return 0;
}

static int parse_two_digits(struct parser *parser, int *result)
{
    const char *text = parser->text;
    if (!isdigit((unsigned char)text[0]) || !isdigit((unsigned char)text[1]))
        return 0;
    *result = 10 * (text[0] - '0') + text[1] - '0';
    parser->text += 2;
    return 1;
}

/* Reads Z, +hh, +hhmm or +hh:mm. */
static int parse_utc_offset(struct parser *parser)
{
    skip_white_space(parser);
    char sign = *parser->text++;
    int hours = 0, minutes = 0;
    if (sign != 'Z') {
        if ((sign != '+' && sign != '-') || !parse_two_digits(parser, &hours))
            return 0;
        parser->text += parser->text[0] == ':' && isdigit((unsigned char)parser->text[1]);
        if (isdigit((unsigned char)*parser->text) && (!parse_two_digits(parser, &minutes) || minutes > 59))
            return 0;
    }
    parser->fields->tm_gmtoff = (sign == '-' ? -60 : 60) * (60 * hours + minutes);
    return 1;
}

static int parse_seconds_since_epoch(struct parser *parser)
{
    if (!isdigit((unsigned char)parser->text[*parser->text == '-']))
        return 0;
    time_t time = strtoll(parser->text, (char **)&parser->text, 10);
    return localtime_r(&time, parser->fields) != NULL;
}

static int parse_format(struct parser *parser, const char *format);

/* `width` is the format's own field width for a year or century, or 0. */
static int parse_conversion(struct parser *parser, char conversion, int width)
{
    struct tm *fields = parser->fields;
    int ignored;
    switch (conversion) {
    case 'a': case 'A':
        return parser->has_weekday = parse_name(parser, &fields->tm_wday, "Sunday Monday Tuesday Wednesday Thursday Friday Saturday");
    case 'b': case 'B': case 'h':
        return parser->has_month = parse_name(
            parser, &fields->tm_mon, "January February March April May June July August September October November December");
    case 'c': return parse_format(parser, "%a %b %e %T %Y");
    case 'C': return parser->has_year = parse_number(parser, &parser->century, 0, 99, 2, 0);
    case 'd': case 'e': return parser->has_day = parse_number(parser, &fields->tm_mday, 1, 31, 2, 0);
    case 'D': case 'x': return parse_format(parser, "%m/%d/%y");
    case 'F': return parse_format(parser, "%Y-%m-%d");
    case 'g': return parse_number(parser, &ignored, 0, 99, 2, 0);
    case 'G': return parse_number(parser, &ignored, 0, 9999, 4, 0);
    case 'H': case 'k':
        parser->hour_of_12 = UNSET;
        return parse_number(parser, &fields->tm_hour, 0, 23, 2, 0);
    case 'I': case 'l': return parse_number(parser, &parser->hour_of_12, 1, 12, 2, 0);
    case 'j': return parser->has_year_day = parse_number(parser, &fields->tm_yday, 1, 366, 3, -1);
    case 'm': return parser->has_month = parse_number(parser, &fields->tm_mon, 1, 12, 2, -1);
    case 'M': return parse_number(parser, &fields->tm_min, 0, 59, 2, 0);
    case 'n': case 't': return parse_format(parser, " ");
    case 'p': case 'P': return parse_name(parser, &parser->is_pm, "AM PM");
    case 'r': return parse_format(parser, "%I:%M:%S %p");
    case 'R': return parse_format(parser, "%H:%M");
    case 's': return parse_seconds_since_epoch(parser);
    case 'S': return parse_number(parser, &fields->tm_sec, 0, 61, 2, 0);
    case 'T': case 'X': return parse_format(parser, "%H:%M:%S");
    case 'u':
        parser->has_weekday = parse_number(parser, &fields->tm_wday, 1, 7, 1, 0);
        fields->tm_wday %= 7;
        return parser->has_weekday;
    case 'U': case 'W':
        parser->first_weekday = conversion == 'W';
        return parse_number(parser, &parser->week, 0, 53, 2, 0);
    case 'V': return parse_number(parser, &ignored, 0, 53, 2, 0);
    case 'w': return parser->has_weekday = parse_number(parser, &fields->tm_wday, 0, 6, 1, 0);
    case 'y': return parser->has_year = parse_number(parser, &parser->year_of_century, 0, 99, 2, 0);
    case 'Y':
        parser->year_of_century = UNSET;
        return parser->has_year = parse_number(parser, &fields->tm_year, 0, 99999999, width ? width : 4, -TM_YEAR_BASE);
    case 'z': return parse_utc_offset(parser);
    case 'Z':
        skip_white_space(parser);
        parser->text += strcspn(parser->text, " \t\n\v\f\r");
        return 1;
    case '%': return *parser->text++ == '%';
    default: return 0;
    }
}

static int parse_format(struct parser *parser, const char *format)
{
    for (; *format; format++) {
        if (isspace((unsigned char)*format)) {
            skip_white_space(parser);
        } else if (*format == '%') {
            format += 1 + strspn(format + 1, "_-0^#+");
            int width = isdigit((unsigned char)*format) ? (int)strtol(format, (char **)&format, 10) : 0;
            format += *format == 'E' || *format == 'O';
            if (!parse_conversion(parser, *format, width))
                return 0;
        } else if (*parser->text++ != *format) {
            return 0;
        }
    }
    return 1;
}

/* Derives the month and day from a day or week of the year, and the weekday and day of the year from a date. */
static void complete_date(struct parser *parser)
{
    struct tm *fields = parser->fields, date;
    int64_t year = (int64_t)fields->tm_year + TM_YEAR_BASE, first_day = liteseal_count_days(year, 0);
    int has_week_date = parser->week != UNSET && parser->has_weekday;
    if (has_week_date && !parser->has_year_day)
        fields->tm_yday = (7 + parser->first_weekday - get_weekday(first_day)) % 7 + 7 * (parser->week - 1) +
                          (7 + fields->tm_wday - parser->first_weekday) % 7;
    int has_date_part = parser->has_year || parser->has_month || parser->has_day;
    if (has_week_date || (parser->has_year_day && has_date_part)) {
        liteseal_set_date(&date, first_day + fields->tm_yday);
        fields->tm_mon = parser->has_month ? fields->tm_mon : date.tm_mon;
        fields->tm_mday = parser->has_day ? fields->tm_mday : date.tm_mday;
    }
    if (has_date_part && (unsigned)fields->tm_mon < 12) {
        int64_t days = liteseal_count_days(year, fields->tm_mon) + fields->tm_mday - 1;
        fields->tm_wday = parser->has_weekday ? fields->tm_wday : get_weekday(days);
        fields->tm_yday = parser->has_year_day || has_week_date ? fields->tm_yday : (int)(days - first_day);
    }
}

REPLACEABLE char *strptime(const char *text, const char *format, struct tm *fields)
{
    struct parser parser = {
        .text = text, .fields = fields, .century = UNSET, .year_of_century = UNSET, .hour_of_12 = UNSET, .week = UNSET,
    };
    if (!parse_format(&parser, format))
        return NULL;
    if (parser.hour_of_12 != UNSET)
        fields->tm_hour = parser.hour_of_12 % 12 + 12 * parser.is_pm;
    if (parser.century != UNSET)
        fields->tm_year = 100 * parser.century + (parser.year_of_century == UNSET ? 0 : parser.year_of_century) - TM_YEAR_BASE;
    else if (parser.year_of_century != UNSET)
        fields->tm_year = parser.year_of_century + (parser.year_of_century < 69 ? 100 : 0);
    complete_date(&parser);
    return (char *)parser.text;
}

REPLACEABLE char *strptime_l(const char *text, const char *format, struct tm *fields, locale_t locale)
{
    (void)locale;
    return strptime(text, format, fields);
}
