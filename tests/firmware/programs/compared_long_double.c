/* Calls each long double function on seeded inputs. The host uses _Float128, which has the same format.
 * A line of libm has the function's name, the bits of its inputs and result, its second result, and errno. */
#define _GNU_SOURCE
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

#include "seeded.h"

#ifdef __riscv
typedef long double quad;
#define QUAD(name) name##l
#define parse_quad strtold
#else
typedef _Float128 quad;
#define QUAD(name) name##f128
#define parse_quad strtof128
#endif

static char text[6000];

static quad make_quad(uint64_t high, uint64_t low)
{
    quad value;
    memcpy(&value, (uint64_t[]){low, high}, sizeof value);
    return value;
}

/* Any sign and fraction, and an exponent of at least `min_exponent`. */
static quad generate_in_range(int min_exponent, unsigned exponent_count)
{
    uint64_t exponent = (uint64_t)(16383 + min_exponent) + below(exponent_count);
    uint64_t high = (random_bits() & ~(0x7fffull << 48)) | exponent << 48;
    return make_quad(high, random_bits());
}

static quad generate_quad(void)
{
    switch (below(10)) {
    case 0:
    case 1:
        return any_double(1023);
    case 2:
        return generate_in_range(-16383, 32767);
    case 3:
        return generate_in_range(below(2) ? -16383 : 16382, 2);
    case 4:
        return generate_in_range(-120, 240);
    case 5: {
        quad integer = (int)below(7) - 3;
        return integer + generate_in_range(-40, 40);
    }
    case 6:
        return generate_in_range(0, 14);
    default:
        return generate_in_range(-3, 7);
    }
}

static void print_bits(quad value)
{
    uint32_t words[4];
    memcpy(words, &value, sizeof words);
    if (isnan(value))
        printf(" nan");
    else
        printf(" %08x%08x%08x%08x", (unsigned)words[3], (unsigned)words[2], (unsigned)words[1], (unsigned)words[0]);
}

/* ISO C leaves open whether an underflow sets errno. */
#define COMPARE_IF(name, condition, ...)                                        \
    for (int round = 0; round < rounds; round++) {                              \
        quad x = generate_quad(), y = generate_quad(), part = 0;                \
        quad z = below(2) ? generate_quad() : -x * y;                           \
        int n = (int)below(40000) - 20000, integer = 0;                         \
        y = below(8) ? y : n % 40;                                              \
        if (condition) {                                                        \
            errno = 0;                                                          \
            quad result = QUAD(name)(__VA_ARGS__);                              \
            int error = errno == EDOM || isinf(result) ? errno : 0;             \
            printf(#name);                                                      \
            print_bits(x), print_bits(y), print_bits(result), print_bits(part); \
            printf(" %d %d\n", integer % 8, error), (void)z;                    \
        }                                                                       \
    }
#define COMPARE(name, ...) COMPARE_IF(name, 1, __VA_ARGS__)

static void compare_libm(int rounds)
{
    COMPARE(acos, x) COMPARE(asin, x) COMPARE(atan, x) COMPARE(atan2, x, y) COMPARE(cos, x) COMPARE(sin, x) COMPARE(tan, x)
    COMPARE(acosh, x) COMPARE(asinh, x) COMPARE(atanh, x) COMPARE(cosh, x) COMPARE(sinh, x) COMPARE(tanh, x)
    COMPARE(exp, x) COMPARE(exp2, x) COMPARE(exp10, x) COMPARE(expm1, x) COMPARE(pow, x, y)
    COMPARE(log, x) COMPARE(log2, x) COMPARE(log10, x) COMPARE(log1p, x) COMPARE(logb, x)
    COMPARE(sqrt, x) COMPARE(cbrt, x) COMPARE(hypot, x, y)
    COMPARE(erf, x) COMPARE(erfc, x) COMPARE(lgamma, x) COMPARE(tgamma, x)
    COMPARE(ceil, x) COMPARE(floor, x) COMPARE(trunc, x) COMPARE(round, x) COMPARE(rint, x) COMPARE(nearbyint, x)
    COMPARE(fabs, x) COMPARE_IF(copysign, !isnan(y), x, y) COMPARE(nextafter, x, y) COMPARE(fdim, x, y)
    COMPARE(ldexp, x, n) COMPARE(scalbn, x, n) COMPARE(scalbln, x, n) COMPARE(modf, x, &part)
    COMPARE_IF(fma, isfinite(x * y + z), x, y, z)

    /* A remainder takes one step for each bit of the quotient. */
#define HAS_SHORT_QUOTIENT (!isfinite(x) || y == 0 || !(QUAD(fabs)(x / y) > 1e200))
    COMPARE_IF(fmod, HAS_SHORT_QUOTIENT, x, y) COMPARE_IF(remainder, HAS_SHORT_QUOTIENT, x, y)
    COMPARE_IF(remquo, isfinite(x) && y != 0 && !isnan(y) && HAS_SHORT_QUOTIENT, x, y, &integer)
    COMPARE_IF(fmax, x != 0 || y != 0, x, y) COMPARE_IF(fmin, x != 0 || y != 0, x, y)
    COMPARE_IF(frexp, isfinite(x), x, &integer) COMPARE_IF(ilogb, isfinite(x) && x != 0, x)
    COMPARE_IF(lrint, QUAD(fabs)(x) < 2e9, x) COMPARE_IF(lround, QUAD(fabs)(x) < 2e9, x)
    COMPARE_IF(llrint, QUAD(fabs)(x) < 9e18, x) COMPARE_IF(llround, QUAD(fabs)(x) < 9e18, x)
}

/* A negative `precision` is the default. The SoC alternates between its narrow and its wide printf. */
static void format_quad(quad value, int precision, char conversion)
{
    char format[16];
#ifdef __riscv
    static wchar_t wide_text[sizeof text];
    sprintf(format, "%%.*L%c", conversion);
    if (precision % 2) {
        snprintf(text, sizeof text, format, precision, value);
    } else {
        swprintf(wide_text, sizeof text, (wchar_t[]){L'%', L'.', L'*', L'L', conversion, 0}, precision, value);
        wcstombs(text, wide_text, sizeof text);
    }
#else
    precision < 0 ? sprintf(format, "%%%c", conversion) : sprintf(format, "%%.%d%c", precision, conversion);
    strfromf128(text, sizeof text, format, value);
#endif
}

static void compare_parsing(void)
{
    char *end;
    errno = 0;
    quad value = parse_quad(text, &end), scanned = value;
    printf("text %s %d %d", text, (int)(end - text), isinf(value) && errno == ERANGE);
#ifdef __riscv
    sscanf(text, "%Lf", &scanned);
#endif
    print_bits(value), print_bits(scanned), putchar('\n');
}

static void compare_conversions(int rounds)
{
    static const char *const edge_cases[] = {
        "1e99999999999", "1e-99999999999", "0e99999", "-0", "0x1p16384", "0x1.ffffffffffffffffffffffffffff8p16383",
        "0x1p-16495", "0x1.1p-16495", "0x3p-16495", "0x1.00000000000000000000000000008p0", "0x.8", "0xg", "1e+", "junk",
        "0x1.00000000000000000000000000018p0", "10384593717069655257060992658440193", "-infinity", "nan(1)",
        "10384593717069655257060992658440193.000000000000000000000000000000000000000000000000000000000000000000001",
    };
    for (size_t index = 0; index < COUNT(edge_cases); index++) {
        strcpy(text, edge_cases[index]);
        compare_parsing();
    }
    for (int round = 0; round < 8 * rounds; round++) {
        quad value = generate_quad();
        int precision = below(2) ? (int)below(5) - 1 : (int)below(45);
        char conversion = "aAeEffgG"[below(8)];
        /* ISO C leaves the first digit of a subnormal under %a open. */
        if (isnan(value) || ((conversion | 0x20) == 'a' && value != 0 && !isnormal(value)))
            continue;
        format_quad(value, precision, conversion);
        compare_parsing();
    }
}

int main(int argc, char **argv)
{
    int rounds = (int)strtol(argv[argc - 1], NULL, 10);
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    compare_libm(rounds);
    compare_conversions(rounds);
    return 0;
}
