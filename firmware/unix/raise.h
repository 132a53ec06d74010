/* What raise.c needs from signal.c. */
#ifndef LITESEAL_RAISE_H
#define LITESEAL_RAISE_H

#include "../runtime/runtime.h"

/* Takes the default action of signal `number`. `process` 0 is this one. */
int _kill(int process, int number);

/* Delivers signal `number`, or leaves it pending if it is blocked. Returns 0. */
int liteseal_generate_signal(int number);

void liteseal_unblock_signal(int number);

#endif
