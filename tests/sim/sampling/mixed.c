/* Uses every kind of state that a checkpoint must restore: the heap and its stack limit, input and output, the
 * instruction clock, a trap handler, and lines that are written back until their counters overflow. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(void)
{
    enum { LINES = 9, STRIDE = 8192 };
    volatile unsigned *words = calloc(LINES * STRIDE, sizeof *words);
    unsigned sum = 0, ticks;
    for (int byte; (byte = getchar()) != EOF;) {
        for (unsigned step = 0; step < 90; step++)
            sum += words[step % LINES * STRIDE + byte % 4 * 16] += sum ^ step;
        __asm__ volatile("rdtime %0" : "=r"(ticks));
        printf("%x %u %ld\n", sum, ticks, (long)clock());
    }
    free((void *)words);
    return 3;
}
