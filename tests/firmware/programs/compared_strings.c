/* Calls the string, wide character and pattern functions on seeded inputs. */
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <uchar.h>
#include <wchar.h>
#include <wctype.h>

#include "seeded.h"

/* The bounded copies truncate on purpose. */
#pragma GCC diagnostic ignored "-Wstringop-truncation"

enum { CAPACITY = 600 };
static char first[CAPACITY], second[CAPACITY], buffer[2 * CAPACITY];
static wchar_t wide_first[CAPACITY], wide_second[CAPACITY], wide_buffer[2 * CAPACITY];

/* Joins up to `max_count` of the |-separated `pieces`, in both widths. */
static void generate_text(char *text, wchar_t *wide_text, unsigned max_count, const char *pieces)
{
    char *end = text;
    for (unsigned count = below(max_count + 1); count--;) {
        const char *piece = pieces + below(strlen(pieces));
        while (piece > pieces && piece[-1] != '|')
            piece--;
        end = mempcpy(end, piece, strcspn(piece, "|"));
    }
    *end = '\0';
    for (size_t index = 0; text + index <= end; index++)
        wide_text[index] = (unsigned char)text[index];
}

#define SHOW(expression) printf(" %s=%lld", #expression, (long long)(expression))
#define SIGN(expression) ({ int order = (expression); (order > 0) - (order < 0); })
#define INDEX(base, expression) ({ __typeof__(&*(base)) match = (expression); match ? match - (base) : -1; })

static void compare_strings(void)
{
    generate_text(first, wide_first, below(4) ? 12 : 290, "a|a|b|ab|A|0|1|09|,|\xe9|");
    generate_text(second, wide_second, below(4) ? 3 : 12, "a|a|b|ab|A|0|1|09|,|\xe9|");
    size_t length = strlen(first), size = below(length + 1);
    if (!below(4))
        strcpy(second, first + size / 4), wcscpy(wide_second, wide_first + size / 4);
    int character = "ab,\xe9"[below(5)];
    printf("strings [%s] [%s] %d", first, second, (int)size);
    SHOW(SIGN(strcmp(first, second))), SHOW(SIGN(strncmp(first, second, size))), SHOW(SIGN(strcoll(first, second)));
    SHOW(SIGN(strcasecmp(first, second))), SHOW(SIGN(strncasecmp(first, second, size))), SHOW(SIGN(strverscmp(first, second)));
    SHOW(INDEX(first, strstr(first, second))), SHOW(INDEX(first, strcasestr(first, second)));
    SHOW(INDEX(first, memmem(first, size, second, strlen(second)))), SHOW(INDEX(first, strpbrk(first, second)));
    SHOW(INDEX(first, strchr(first, character))), SHOW(INDEX(first, strrchr(first, character)));
    SHOW(INDEX(first, memchr(first, character, size))), SHOW(INDEX(first, memrchr(first, character, size)));
    SHOW(INDEX(first, strchrnul(first, character))), SHOW(INDEX(buffer, memccpy(buffer, first, character, size)));
    SHOW(strspn(first, second)), SHOW(strcspn(first, second)), SHOW(strnlen(second, size)), SHOW(strxfrm(buffer, second, size));
    SHOW(INDEX(buffer, stpncpy(buffer, second, size)));
    printf(" %s", strncat(strcpy(buffer, second), first, size));
    for (char *state, *token = strtok_r(buffer, ",b", &state); token; token = strtok_r(NULL, ",", &state))
        SHOW(token - buffer);
    printf("\nwide");
    SHOW(SIGN(wcscmp(wide_first, wide_second))), SHOW(SIGN(wcsncmp(wide_first, wide_second, size)));
    SHOW(SIGN(wcscasecmp(wide_first, wide_second))), SHOW(SIGN(wcsncasecmp(wide_first, wide_second, size)));
    SHOW(INDEX(wide_first, wcsstr(wide_first, wide_second))), SHOW(INDEX(wide_first, wcspbrk(wide_first, wide_second)));
    SHOW(INDEX(wide_first, wcschr(wide_first, character))), SHOW(INDEX(wide_first, wcsrchr(wide_first, character)));
    SHOW(wcsspn(wide_first, wide_second)), SHOW(wcscspn(wide_first, wide_second)), SHOW(wcsnlen(wide_second, size));
    SHOW(wcsxfrm(wide_buffer, wide_second, size)), SHOW(INDEX(wide_buffer, wcpncpy(wide_buffer, wide_second, size)));
    wcsncat(wcscpy(wide_buffer, wide_second), wide_first, size);
    for (wchar_t *state, *token = wcstok(wide_buffer, L",b", &state); token; token = wcstok(NULL, L",", &state))
        SHOW(token - wide_buffer);
    putchar('\n');
}

/* Bytes from 128 up are left out: glibc 2.36 rejects some that POSIX has since made characters. */
static void compare_multibyte(void)
{
    generate_text(first, wide_first, 8, "a|b|c|");
    size_t size = below(10), limit = below(10);
    mbstate_t explicit_state = {0}, *state = below(2) ? &explicit_state : NULL;
    char *bytes = below(3) ? buffer : NULL;
    wchar_t *characters = below(3) ? wide_buffer : NULL;
    if (!below(5) && *first)
        wide_first[below(strlen(first))] = 0x20ac;
    const char *source = first;
    const wchar_t *wide_source = wide_first;
    printf("multibyte [%s] %d %d %d %d", first, (int)size, (int)limit, !bytes, !characters);
    SHOW((int)mbstowcs(characters, first, size)), SHOW((int)wcstombs(bytes, wide_first, size));
    SHOW((int)mbsrtowcs(characters, &source, size, state)), SHOW(source ? source - first : -1);
    SHOW((int)wcsrtombs(bytes, &wide_source, size, state)), SHOW(wide_source ? wide_source - wide_first : -1);
    source = first, wide_source = wide_first;
    SHOW((int)mbsnrtowcs(characters, &source, limit, size, state)), SHOW(source ? source - first : -1);
    SHOW((int)wcsnrtombs(bytes, &wide_source, limit, size, state)), SHOW(wide_source ? wide_source - wide_first : -1);
    SHOW((int)mbrtowc(characters, first, size, state)), SHOW((int)mbrlen(first, size, state));
    SHOW((int)wcrtomb(bytes, *wide_first, state)), SHOW(mblen(first, size + 1)), SHOW(wctomb(buffer, *wide_first));
    SHOW((int)c32rtomb(buffer, (char32_t)*wide_first, state)), SHOW((int)mbrtoc16((char16_t[1]){0}, first, size + 1, state));
    SHOW(snprintf(buffer, sizeof buffer, "%lc%.*ls", (wint_t)*wide_first, (int)size, wide_first));
    SHOW(swprintf(wide_buffer, size + 1, L"%s%ls", first, wide_first));
    putchar('\n');
}

static void compare_character_classes(void)
{
    static const char *const classes[] = {"alnum", "alpha", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper", "xdigit"};
    for (int character = -1; character < 256; character++) {
        printf("classes %d %d%d%d%d%d%d %d %d ", character, !isalpha(character), !isblank(character), !iscntrl(character),
               !isprint(character), !ispunct(character), !isspace(character), toupper(character), tolower(character));
        for (size_t index = 0; index < COUNT(classes); index++)
            putchar(iswctype((wint_t)character, wctype(classes[index])) ? '1' : '0');
        printf(" %d %d %d\n", (int)towupper((wint_t)character), (int)towlower((wint_t)character), wcwidth(character));
    }
}

static void compare_numbers(void)
{
    static const int bases[] = {0, 8, 10, 16, 16, 36};
    int base = PICK(bases);
    char *end;
    wchar_t *wide_end;
    generate_text(first, wide_first, 4, "0x|0x|0X|0|1|f|g|-|+| |.|e|p|inf|nan|(|)|");
    wcscat(wide_first, L"\x20ac");
    printf("numbers [%s] %d", first, base);
#define PARSE(name)                                               \
    printf(" " #name " %d", (int)strto##name(first, &end, base)), \
    printf(" %d", (int)wcsto##name(wide_first, &wide_end, base)), \
    printf(" %d %d", (int)(end - first), (int)(wide_end - wide_first))
    if (strlen(first) < 6) {
        PARSE(l), PARSE(ul), PARSE(ll), PARSE(ull), PARSE(imax), PARSE(umax);
    }
    printf(" %a %a", fabs(strtod(first, &end)), fabs(wcstod(wide_first, &wide_end)));
    printf(" %d %d\n", (int)(end - first), (int)(wide_end - wide_first));
}

static void compare_scanf(void)
{
    static const char *const conversions[] = {
        "%d", "%i", "%x", "%3o", "%lf", "%4lf", "%f", "%s", "%2s", "%c", "%[a-f0]", "%[^ ]", "%ls", "%l[0-9]", "%lc", "%%", ",", " ",
    };
    generate_text(first, wide_first, 5, " 12 |-7 |0x1.8p3 | 1e5,|.5 |abc| |  |,|%|inf |017 |-0 |");
    const char *conversion = PICK(conversions);
    char format[40];
    sprintf(format, "%s%%1$n%s%s%%2$n", below(2) ? " " : "", strlen(conversion) > 1 && conversion[1] != '%' ? "%3$" : "",
            conversion + (strlen(conversion) > 1 && conversion[1] != '%'));
    mbstowcs(wide_second, format, CAPACITY);
    printf("scanf [%s] [%s]", first, format);
    for (int is_wide = 0; is_wide < 2; is_wide++) {
        uint64_t result[CAPACITY / 2] = {0};
        int before = -1, after = -1;
        int count = is_wide ? swscanf(wide_first, wide_second, &before, &after, result) : sscanf(first, format, &before, &after, result);
        printf(" %d %d %d %llx", count, before, after, count > 0 ? (unsigned long long)*result : 0);
    }
    putchar('\n');
}

static void compare_patterns(void)
{
    static const int flags[] = {0, FNM_PATHNAME, FNM_PERIOD, FNM_PATHNAME | FNM_PERIOD, FNM_NOESCAPE, FNM_CASEFOLD, FNM_LEADING_DIR};
    generate_text(first, wide_first, 4, "*|*|*|*|*|*|?|?|?|a|a|a|/|/|.|.|[a-b]|[!a]|[[:upper:].]|[]a]|\\*|");
    generate_text(second, wide_second, 4, "a|a|b|A|/|.|*|]|");
    printf("fnmatch [%s] [%s]", first, second);
    for (size_t index = 0; index < COUNT(flags); index++)
        printf(" %d", fnmatch(first, second, flags[index]));

    int is_extended = (int)below(2);
    generate_text(first, wide_first, 4, is_extended ? "a|a|b|b|abab|.|a*|b+|c?|[a-c]|[^a]|(ab)*|(a!bc)|b{2}|[[:upper:]]|"
                                                    : "a|a|b|b|abab|.|a*|[a-c]|[^a]|\\(ab\\)*|b\\{1,2\\}|");
    for (char *mark; (mark = strchr(first, '!'));)
        *mark = '|';
    sprintf(buffer, "%s%s", below(5) ? "" : "^", *first ? first : "a");
    strcat(buffer, below(5) ? "" : "$");
    generate_text(second, wide_second, 14, "a|b|ab|ab|c|A|\n|");
    int options = (is_extended ? REG_EXTENDED : 0) | (below(3) ? 0 : REG_ICASE);
    options |= below(3) ? 0 : REG_NEWLINE;
    regex_t pattern;
    regmatch_t matches[2] = {{0}};
    int error = regcomp(&pattern, buffer, options);
    printf("\nregex [%s] [%s] %d", buffer, second, error);
    if (!error && !regexec(&pattern, second, 2, matches, 0))
        printf(" %d %d %d %d", (int)matches[0].rm_so, (int)matches[0].rm_eo, (int)matches[1].rm_so, (int)matches[1].rm_eo);
    if (!error)
        regfree(&pattern);
    putchar('\n');
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    compare_character_classes();
    for (int rounds = (int)strtol(argv[argc - 1], NULL, 10); rounds--;) {
        compare_strings();
        compare_multibyte();
        compare_numbers();
        compare_scanf();
        compare_patterns();
    }
    return 0;
}
