/* Writes one line back 40,000 times, so that its 10-bit minor counter overflows 39 times. */
#include <stdint.h>
#include <stdio.h>

enum { WRITE_BACKS = 40000, SET_WORDS = 2048 / 4, LINE_WORDS = 64 / 4 };

/* The rows fall into one set of the default cache, which has four ways. */
static volatile uint32_t rows[5][SET_WORDS] __attribute__((aligned(4096)));

int main(void)
{
    /* It shares a timestamp block with the counted line, and is sealed again at each overflow. */
    rows[0][LINE_WORDS] = 12345;
    for (unsigned round = 0; round < WRITE_BACKS; round++) {
        rows[0][0]++;
        /* Rows 1 to 3 stay the most recently used, so rows 0 and 4 evict each other. */
        rows[1][0] = 0, rows[2][0] = 0, rows[3][0] = 0;
        (void)rows[4][0];
        rows[1][0] = 0, rows[2][0] = 0, rows[3][0] = 0;
    }
    printf("count %lu, neighbour %lu\n", (unsigned long)rows[0][0], (unsigned long)rows[0][LINE_WORDS]);
    return 0;
}
