/* Turns on newlib's declarations of the clocks that we provide. */
#ifndef LITESEAL_SYS_FEATURES_H
#define LITESEAL_SYS_FEATURES_H

#define _POSIX_TIMERS 1
#define _POSIX_CPUTIME 1
#define _POSIX_MONOTONIC_CLOCK 200112L

#include_next <sys/features.h>

#endif
