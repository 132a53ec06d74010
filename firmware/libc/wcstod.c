/* wcstod, wcstof and wcstold. newlib's fail if any later character of the string is not in Latin-1. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <wchar.h>

#include "../runtime/runtime.h"

/* Returns a heap copy of the white space and the printable ASCII characters that `text` begins with. */
static char *copy_ascii_prefix(const wchar_t *text)
{
    size_t length = wcsspn(text, L" \t\n\v\f\r");
    while (text[length] > L' ' && text[length] <= L'~' && text[length] != L',')
        length++;
    char *copy = calloc(length + 1, 1);
    for (size_t index = 0; copy && index < length; index++)
        copy[index] = (char)text[index];
    return copy;
}

#define DEFINE_CONVERSION(type, suffix)                                                              \
    REPLACEABLE type wcsto##suffix(const wchar_t *text, wchar_t **rest)                              \
    {                                                                                                \
        char *copy = copy_ascii_prefix(text), *end = copy;                                           \
        type result = copy ? strto##suffix(copy, &end) : 0;                                          \
        if (rest)                                                                                    \
            *rest = (wchar_t *)text + (end - copy);                                                  \
        free(copy);                                                                                  \
        return result;                                                                               \
    }                                                                                                \
                                                                                                     \
    REPLACEABLE type wcsto##suffix##_l(const wchar_t *text, wchar_t **rest, locale_t locale)         \
    {                                                                                                \
        (void)locale;                                                                                \
        return wcsto##suffix(text, rest);                                                            \
    }

DEFINE_CONVERSION(float, f)
DEFINE_CONVERSION(double, d)
DEFINE_CONVERSION(long double, ld)
