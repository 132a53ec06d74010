/* Lets strtof and scanf's %f round once.
 *
 * newlib reads a double and rounds that again. The result is wrong only if the double lies just halfway between
 * two floats and the text does not. So in that case the double is moved a little, towards the text.
 */
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A double has 29 bits more than a float, and up to 105 digits if it lies between two of those. */
enum { BELOW_HALF = (1 << 28) - 1, MOST_DIGITS = 120 };

static const char *first_significant(const char *text)
{
    return text + strspn(text, "0.");
}

/* Each says whether the text is further from zero than the number that it was rounded to (1), or nearer (-1). */
static int compare_decimal(const char *text, double value)
{
    int point, sign;
    char *end;
    const char *exact = _dtoa_r(_REENT, value, 2, MOST_DIGITS, &point, &sign, &end);
    for (int seen_point = 0; isdigit(*text & 0xff) || (*text == '.' && !seen_point++); text++) {
        if (*text == '.')
            continue;
        char digit = *exact ? *exact++ : '0';
        if (*text != digit)
            return *text > digit ? 1 : -1;
    }
    return *exact ? -1 : 0;
}

static int compare_hexadecimal(const char *text, uint64_t bits)
{
    uint64_t read = 0, exact = bits << 11 | 1ull << 63;
    int more = 0;
    for (int seen_point = 0; isxdigit(*text & 0xff) || (*text == '.' && !seen_point++); text++) {
        if (*text != '.' && read >> 60)
            more |= *text != '0';
        else if (*text != '.')
            read = read << 4 | (unsigned)((*text & 15) + (*text > '9' ? 9 : 0));
    }
    read <<= __builtin_clzll(read);
    return read == exact ? more : read > exact ? 1 : -1;
}

float __liteseal_narrow(const char *text, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (!(bits & BELOW_HALF) && (double)(float)value != value) {
        text += strspn(text, " \t\n\v\f\r+-");
        if (text[0] == '0' && tolower(text[1] & 0xff) == 'x')
            bits += (uint64_t)compare_hexadecimal(first_significant(text + 2), bits);
        else
            bits += (uint64_t)compare_decimal(first_significant(text), value);
        memcpy(&value, &bits, sizeof bits);
    }
    return (float)value;
}
