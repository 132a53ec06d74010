/* Calls what newlib lacks or has wrong, and prints the source of each expectation that fails. */
#define _GNU_SOURCE
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <wchar.h>

#define EXPECT(condition) (void)((condition) || puts(#condition))
#define PRINTS(expected, ...) EXPECT(snprintf(text, sizeof text, __VA_ARGS__) > 0 && !strcmp(text, expected))
#define SETS(error, call) EXPECT((errno = 0, sink = call, errno == error))

static char text[80];
static volatile double sink;

static void mathematics(void)
{
    EXPECT(fma(1 + 0x1p-30, 1 - 0x1p-30, -1) == -0x1p-60);
    EXPECT(fma(0x1p1023, 2, -0x1p1023) == 0x1p1023);
    EXPECT(fmaf(1 + 0x1p-13f, 1 - 0x1p-13f, -1) == -0x1p-26f);
    /* Rounding to double first would land on a tie. */
    EXPECT(fmaf(0x1.001p0f, 0x1.001p0f, 0x1p-100f) == 0x1.002002p0f);
    EXPECT(fmal(1 + 0x1p-60L, 1 - 0x1p-60L, -1) == -0x1p-120L);
#ifdef FE_UPWARD
    EXPECT(fesetround(FE_UPWARD) && fesetround(FE_TOWARDZERO) && feraiseexcept(FE_INVALID));
#endif
    EXPECT(fegetround() == FE_TONEAREST && fesetround(FE_TONEAREST) == 0);
    EXPECT(log2(0x1p29) == 29 && tgamma(11) == 3628800 && strtold("1.5e2", NULL) == 150);
    SETS(EDOM, sqrt(-1));
    SETS(ERANGE, exp(1000));
    SETS(ERANGE, logf(0));
    SETS(0, pow(2, 10));
}

static void positions(void)
{
    PRINTS("second first", "%2$s %1$s", "first", "second");
    PRINTS("   2.500|7|7", "%3$*1$.3f|%2$lld|%2$lld", 8, 7LL, 2.5);
    int first = 0, second = 0;
    EXPECT(sscanf("1 2", "%2$d %1$d", &first, &second) == 2 && first == 2 && second == 1);
    EXPECT(swscanf(L"3 4", L"%2$d %1$d", &first, &second) == 2 && first == 4 && second == 3);
}

#define LEGACY(type)                                                                                \
    {                                                                                               \
        static type value = 5;                                                                      \
        EXPECT(__sync_fetch_and_add(&value, 2) == 5 && __sync_sub_and_fetch(&value, 1) == 6);       \
        EXPECT(__sync_or_and_fetch(&value, 1) == 7 && __atomic_fetch_nand(&value, 3, 0) == 7);      \
        EXPECT(__sync_lock_test_and_set(&value, 1) == (type)~3 && !__sync_bool_compare_and_swap(&value, 2, 3)); \
        EXPECT(__sync_val_compare_and_swap(&value, 1, 9) == 1 && __sync_xor_and_fetch(&value, 1) == 8); \
        __sync_lock_release(&value);                                                                \
        EXPECT(value == 0);                                                                         \
    }

static void atomics(void)
{
    LEGACY(char) LEGACY(short) LEGACY(int) LEGACY(long long)
    static _Atomic struct three { int a, b, c; } three;
    three = (struct three){1, 2, 3};
    EXPECT(atomic_exchange(&three, ((struct three){4, 5, 6})).c == 3 && atomic_load(&three).a == 4);
    static _Atomic long double wide = 1;
    static _Atomic float narrow = 2;
    EXPECT((wide += 2) == 3 && (narrow *= 2) == 4);
    static atomic_flag flag = ATOMIC_FLAG_INIT;
    EXPECT(!atomic_flag_test_and_set(&flag) && atomic_flag_test_and_set(&flag));
}

static void usage(void)
{
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    EXPECT(malloc(1 << 20) && getrusage(RUSAGE_SELF, &after) == 0);
    EXPECT(before.ru_maxrss > 0 && (after.ru_maxrss - before.ru_maxrss + 16) / 32 == 32 && after.ru_nvcsw == 0);
    EXPECT(!malloc(0x7fffffbf) && malloc(1 << 20));
    EXPECT(getrusage(5, &after) == -1 && errno == EINVAL);
}

int main(void)
{
    mathematics();
    positions();
    atomics();
    usage();
    puts("done");
    return 0;
}
