/* GNU's strverscmp. newlib's compares a number by its length even where the other string has none. */
#define _GNU_SOURCE
#include <ctype.h>
#include <string.h>

#include "../runtime/runtime.h"

REPLACEABLE int strverscmp(const char *first, const char *second)
{
    size_t index = 0, number_start = 0;
    for (; first[index] && first[index] == second[index]; index++)
        if (!isdigit((unsigned char)first[index]))
            number_start = index + 1;
    int byte_order = (unsigned char)first[index] - (unsigned char)second[index];
    int first_digits = (int)strspn(first + index, "0123456789"), second_digits = (int)strspn(second + index, "0123456789");
    if ((unsigned)first[number_start] - '1' < 9 && (unsigned)second[number_start] - '1' < 9)
        return first_digits != second_digits ? first_digits - second_digits : byte_order;
    /* Leading zeros make a fraction, and more of them sort first. */
    int follows_zeros = index > number_start && strspn(first + number_start, "0") >= index - number_start;
    return follows_zeros && !first_digits != !second_digits ? second_digits - first_digits : byte_order;
}
