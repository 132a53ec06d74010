/* The functions of libliteseal that the patched newlib calls, and macros for the patches. */
#ifndef LITESEAL_HOOKS_H
#define LITESEAL_HOOKS_H

#include <stdarg.h>
#include <stddef.h>

struct _reent;
struct __sFILE;

#define LITESEAL_IS_HEX_DIGIT(character) ((unsigned)(character) - '0' < 10 || ((unsigned)(character) | 0x20) - 'a' < 6)

/* positional.c */
size_t __liteseal_order_room(const void *format, size_t unit);
void *__liteseal_order(const void *format, size_t unit, int scans, va_list *arguments, void *room);

/* Replaces the caller's `fmt` and `ap` by the format at `start` without positions, and its reordered arguments.
 * Sets `fmt` to null if that format is invalid. */
#define LITESEAL_REORDER_ARGUMENTS(start, is_scanf)                                 \
    do {                                                                            \
        va_list ordered = ap;                                                       \
        void *buffer = __builtin_alloca(__liteseal_order_room(start, sizeof *fmt)); \
        fmt = __liteseal_order(start, sizeof *fmt, is_scanf, &ordered, buffer);     \
        ap = ordered;                                                               \
    } while (0)

/* narrow.c */
float __liteseal_narrow(const char *text, double value);

/* printf_long_double.c */
double __liteseal_classify_long_double(const long double *value);
void *__liteseal_convert_long_double(const long double *value, int conversion, int precision, int keeps_zeros,
                                     int *point_position, int *digit_count, size_t character_size);

/* scanf_float.c. Each returns the number of characters consumed, or -1 for a matching failure. */
int __liteseal_scan_float(struct __sFILE *file, size_t width, void *result, size_t result_size,
                          int (*refill)(struct _reent *, struct __sFILE *));
int __liteseal_scan_wide_float(struct __sFILE *file, size_t width, void *result, size_t result_size,
                               __WINT_TYPE__ (*get)(struct _reent *, struct __sFILE *),
                               __WINT_TYPE__ (*unget)(struct _reent *, __WINT_TYPE__, struct __sFILE *));
int __liteseal_is_in_scanset(const wchar_t *start, const wchar_t *end, wchar_t character);

/* tzset.c */
void __liteseal_update_time_zone(void);

#endif
