/* Formats, scans, converts and seeks on seeded inputs. A line has a subject, the input and the outcome. */
#define _GNU_SOURCE
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

#include "seeded.h"

static char format[200], text[2000];

/* Appends flags, a width and a precision, each or none. */
static char *decorate(char *end, const char *flags)
{
    for (; *flags; flags++) {
        if (!below(4))
            *end++ = *flags;
    }
    if (below(2))
        end += sprintf(end, "%u", (unsigned)below(25) + 1);
    if (below(2))
        end += sprintf(end, ".%u", (unsigned)below(25));
    return end;
}

static void print_integer(void)
{
    static const char *const sizes[] = {"hh", "h", "", "ll", "j"};
    const char *size = PICK(sizes);
    char kind = "diouxX"[below(6)];
    uint64_t value = random_bits();
    value = below(8) ? value >> below(64) : 0;
    sprintf(decorate(stpcpy(format, "%"), strchr("oxX", kind) ? "-#0" : "-+ 0"), "%s%c", size, kind);
    int length = strpbrk(size, "lj") ? sprintf(text, format, value) : sprintf(text, format, (int)value);
    printf("printf-integer %s [%s] %d\n", format, text, length);
}

static void print_real(void)
{
    char kind = "eEfFgGaA"[below(8)];
    double value = any_double(1022);
    /* ISO C leaves open a NaN's sign, and the first digit of a subnormal in hexadecimal. */
    if (isnan(value) || (strchr("aA", kind) && !isnormal(value)))
        value = below(2) ? NAN : 0;
    sprintf(decorate(stpcpy(format, "%"), "-+ #0"), "%c", kind);
    int length = sprintf(text, format, value);
    printf("printf-real %s %llx [%s] %d\n", format, (unsigned long long)bits_of(value), text, length);
}

static void print_text(void)
{
    int wide = below(2);
    size_t room = below(12);
    strcpy(decorate(stpcpy(format, "%c%%%"), "-"), wide ? "ls" : "s");
    strcpy(text, "untouched, untouched");
    int length = snprintf(text, room, format, 'c', wide ? (const void *)L"wide text" : "some text");
    printf("printf-text %s [%s] %d\n", format, text, length);
}

static void print_by_position(void)
{
    static const char *const kinds[] = {"d", "f", "s", "lld", "Lg", "x", "e"};
    char *end = stpcpy(format, "100%% ");
    for (unsigned index = 0, start = below(7), step = 1 + below(6); index < 8; index++) {
        unsigned place = (start + index * step) % 7;
        end += sprintf(end, "%%%u$", place + 1);
        end = below(4) ? decorate(end, "-") : stpcpy(end, below(2) ? "*1$" : "*6$.*1$");
        end += sprintf(end, "%s|", kinds[place]);
    }
    int width = (int)below(20) - 10, length;
    long long large = (long long)random_bits();
    double real = random_double(20);
    if (below(2)) {
        length = sprintf(text, format, width, real, "text", large, 1.5L, 7, -real);
    } else {
        wchar_t wide_format[COUNT(format)], wide_text[500];
        mbstowcs(wide_format, format, COUNT(format));
        length = swprintf(wide_text, COUNT(wide_text), wide_format, width, real, "text", large, 1.5L, 7, -real);
        wcstombs(text, wide_text, sizeof text);
    }
    printf("printf-positional %s [%s] %d\n", format, text, length);
}

/* Writes a number as people and programs spell them, and something after it. */
static void spell_real(void)
{
    static const char *const spellings[] = {"%.*e", "%.*f", "%.*g", "%.*a", " %+.*E", "%030.*g", "%.*A"};
    static const char *const odd[] = {"inf", "-INFINITY", "NaN", ".5", "5.", "-.e1", "0x.8p1", "1e999", "1e-999",
                                      "0e0", "00.00100e003", "-0", "0x10", "abc", "", "2.4703282292062328e-324",
                                      "1.00000005960464477539062501", "16777217.0000000001", "0x1.000001000000001p0"};
    double value = any_double(1022);
    const char *spelling = PICK(spellings);
    if (!below(6) || !isnormal(value))
        strcpy(text, PICK(odd));
    else
        sprintf(text, spelling, (int)below(25), value);
    strcat(text, below(2) ? "" : ",9");
}

static unsigned long long canonical(double value)
{
    return isnan(value) ? 1 : bits_of(value);
}

static void convert_real(void)
{
    char *end;
    spell_real();
    errno = 0;
    double value = strtod(text, &end);
    /* ISO C leaves open whether an underflow sets errno. */
    printf("strtod [%s] %llx %d %d\n", text, canonical(value), (int)(end - text), isinf(value) && errno == ERANGE);
    errno = 0;
    value = strtof(text, &end);
    printf("strtof [%s] %llx %d %d\n", text, canonical(value), (int)(end - text), isinf(value) && errno == ERANGE);
    value = (float)strtold(text, &end);
    printf("strtold [%s] %.4g %d\n", text, fabs(value), (int)(end - text));
}

static void scan_real(void)
{
    double wide = 7;
    float narrow = 7;
    int used = -1;
    spell_real();
    int count = sscanf(text, "%lf%n", &wide, &used);
    count += 10 * sscanf(text, "%g", &narrow);
    printf("scanf-real [%s] %d %llx %llx %d\n", text, count, canonical(wide), canonical(narrow), used);
}

static void spell_integer(void)
{
    static const char *const spellings[] = {"%llu", "-%llu", " +%llo", "%#llx", "%#llo", "-%#llX", "%llu0", "z%llu"};
    uint64_t value = random_bits();
    value >>= below(64);
    sprintf(text, PICK(spellings), (unsigned long long)value);
}

static void convert_integer(void)
{
    static const int bases[] = {0, 2, 8, 10, 16, 36};
    int base = PICK(bases);
    char *end;
    spell_integer();
    errno = 0;
    long long value = below(2) ? strtoll(text, &end, base) : (long long)strtoull(text, &end, base);
    printf("strtoll [%s] %d %lld %d %d\n", text, base, value, (int)(end - text), errno == ERANGE);
}

static void scan_integer(void)
{
    long long value = 7;
    int used = -1;
    spell_integer();
    /* A width of 4 or more never cuts a number just after 0x, where libraries may differ. */
    unsigned width = 4 + below(14);
    sprintf(format, "%%%ull%c%%n", width, "diuoxX"[below(6)]);
    int count = sscanf(text, format, &value, &used);
    printf("scanf-integer [%s] %s %d %lld %d\n", text, format, count, value, used);
}

static void scan_text(void)
{
    static const char *const formats[] = {
        "%s%s", "%3s%2s", "%[a-c]%[^,]", "%*s %s%s", "%[]a]%*c%s", "%c %c", "%s %%%s", "%1s%%%s", "a%s ,%s",
        "%2$s %1$s", "%*c%2$2s%1$[^%]", "%2$[ab]%*[ ,]%1$c", "%1$1s%%%2$s",
    };
    char first[20] = "", second[20] = "";
    size_t length = below(12);
    for (size_t index = 0; index < length; index++)
        text[index] = "aabc ,%]"[below(8)];
    text[length] = '\0';
    const char *chosen = PICK(formats);
    int count = sscanf(text, chosen, first, second);
    printf("scanf-text [%s] %s %d [%s] [%s]\n", text, chosen, count, first, second);
}

static void use_a_file(void)
{
    static const char *const modes[] = {"w+", "r+", "a+"};
    static const int bufferings[] = {_IOFBF, _IOLBF, _IONBF};
    FILE *file = fopen("scratch", "w");
    fputs("first line\nsecond line\n", file);
    fclose(file);
    const char *mode = PICK(modes);
    file = fopen("scratch", mode);
    setvbuf(file, NULL, PICK(bufferings), 16);
    printf("stream %s", mode);
    for (int step = 0; step < 8; step++) {
        /* ISO C wants a seek between reading and writing. */
        int whence = step ? (int)below(3) : SEEK_SET, kind = (int)below(5), result;
        long offset = whence == SEEK_SET ? (long)below(30) : whence == SEEK_END ? (long)below(3) : 0;
        fseek(file, offset, whence);
        memset(text, 0, 40);
        if (kind == 0)
            result = (int)fwrite("some more\ntext to write", 1, 1 + below(20), file);
        else if (kind == 1)
            result = (int)fread(text, 1, below(20), file);
        else if (kind == 2)
            result = fgets(text, 2 + (int)below(20), file) != NULL;
        else if (kind == 3)
            result = ungetc(getc(file), file);
        else
            result = putc('x', file);
        printf(" %d:%d:%d:%ld:%d:%d:%zu", whence, kind, result, ftell(file), !!feof(file), !!ferror(file), strlen(text));
    }
    putchar('\n');
    fclose(file);
    remove("scratch");
}

int main(int argc, char **argv)
{
    static void (*const subjects[])(void) = {
        print_integer, print_real, print_text,   print_by_position, convert_real,
        scan_real,     scan_text,  scan_integer, convert_integer,   use_a_file,
    };
    for (size_t index = 0; index < COUNT(subjects); index++) {
        seed = 1 + index;
        for (int round = atoi(argv[argc - 1]); round; round--)
            subjects[index]();
    }
    return 0;
}
