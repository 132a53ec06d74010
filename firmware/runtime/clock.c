/* Tells a program the time.
 *
 * Time normally follows the cycle counter. But a program that prints its own timings would then do different
 * work on a slower SoC. So when two SoCs are compared, time follows retired instructions.
 */
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#include "runtime.h"

#define NANOSECONDS 1000000000u
#define MICROSECONDS 1000000u
/* newlib numbers its clocks from 0, CLOCK_REALTIME_COARSE, to CLOCK_BOOTTIME. */
#define LAST_CLOCK 7u

static int counts_instructions;
static uint32_t start_seconds;
static uint64_t start_ticks, slept_ticks;

static uint64_t busy_ticks(void)
{
    return (counts_instructions ? liteseal_instructions() : liteseal_cycles()) - start_ticks;
}

void liteseal_start_clock(int from_instructions, uint32_t seconds)
{
    counts_instructions = from_instructions;
    start_seconds = seconds;
    start_ticks = busy_ticks();
}

uint64_t liteseal_ticks(void)
{
    return busy_ticks() + slept_ticks;
}

static struct timespec to_time(uint64_t ticks)
{
    uint32_t hertz = CSR(CSR_FEATURES_CLOCK_HZ);
    return (struct timespec){(time_t)(ticks / hertz), (long)(ticks % hertz * NANOSECONDS / hertz)};
}

static clock_t to_clock(uint64_t ticks)
{
    struct timespec time = to_time(ticks);
    return (clock_t)time.tv_sec * CLOCKS_PER_SEC + (clock_t)time.tv_nsec / (NANOSECONDS / CLOCKS_PER_SEC);
}

static struct timeval to_timeval(struct timespec time)
{
    return (struct timeval){time.tv_sec, time.tv_nsec / 1000};
}

static struct timespec now(void)
{
    struct timespec time = to_time(liteseal_ticks());
    time.tv_sec += start_seconds;
    return time;
}

REPLACEABLE int clock_gettime(clockid_t clock, struct timespec *time)
{
    if ((unsigned long)clock > LAST_CLOCK)
        return with_errno(-EINVAL);
    if (clock <= CLOCK_REALTIME)
        *time = now();
    else
        *time = to_time(busy_ticks() + (clock == CLOCK_PROCESS_CPUTIME_ID ? 0 : slept_ticks));
    return 0;
}

REPLACEABLE int clock_getres(clockid_t clock, struct timespec *resolution)
{
    if ((unsigned long)clock > LAST_CLOCK)
        return with_errno(-EINVAL);
    if (resolution)
        *resolution = to_time(1);
    return 0;
}

REPLACEABLE int timespec_get(struct timespec *time, int base)
{
    if (base != TIME_UTC)
        return 0;
    *time = now();
    return base;
}

REPLACEABLE int _gettimeofday(struct timeval *time, void *zone)
{
    if (time)
        *time = to_timeval(now());
    if (zone)
        *(struct timezone *)zone = (struct timezone){0, 0};
    return 0;
}

REPLACEABLE int ftime(struct timeb *result)
{
    struct timespec time = now();
    *result = (struct timeb){.time = time.tv_sec, .millitm = (unsigned short)(time.tv_nsec / 1000000)};
    return 0;
}

REPLACEABLE clock_t _times(struct tms *times)
{
    uint64_t ticks = busy_ticks();
    if (times)
        *times = (struct tms){.tms_utime = to_clock(ticks)};
    return to_clock(ticks + slept_ticks);
}

REPLACEABLE int getrusage(int who, struct rusage *usage)
{
    if (who != RUSAGE_SELF && who != RUSAGE_CHILDREN)
        return with_errno(-EINVAL);
    *usage = (struct rusage){0};
    if (who == RUSAGE_SELF) {
        usage->ru_utime = to_timeval(to_time(busy_ticks()));
        usage->ru_maxrss = (long)((liteseal_memory_used() + 1023) / 1024);
    }
    return 0;
}

/* Whether anything could happen during a sleep. */
static int has_company(void)
{
    return CSR(CSR_TIMER0_EN) || IRQ_MASK() & ~(1u << CSR_SEAL_IRQ | 1u << CSR_FEATURES_IRQ);
}

/* If nothing could, a simulator does not spend the time: the clock jumps. */
static void sleep_for(uint64_t seconds, uint32_t nanoseconds)
{
    uint64_t hertz = CSR(CSR_FEATURES_CLOCK_HZ);
    uint64_t ticks = seconds * hertz + (nanoseconds * hertz + NANOSECONDS - 1) / NANOSECONDS;
    if (hosted() && !has_company()) {
        slept_ticks += ticks;
        return;
    }
    for (uint64_t end = busy_ticks() + ticks; busy_ticks() < end;) {
    }
}

REPLACEABLE int nanosleep(const struct timespec *duration, struct timespec *left)
{
    (void)left;
    if (duration->tv_sec < 0 || (unsigned long)duration->tv_nsec >= NANOSECONDS)
        return with_errno(-EINVAL);
    sleep_for((uint64_t)duration->tv_sec, (uint32_t)duration->tv_nsec);
    return 0;
}

REPLACEABLE unsigned sleep(unsigned seconds)
{
    sleep_for(seconds, 0);
    return 0;
}

REPLACEABLE int usleep(useconds_t microseconds)
{
    sleep_for(microseconds / MICROSECONDS, microseconds % MICROSECONDS * 1000);
    return 0;
}
