// Writes four lines three times, and prints the first and last word of each as DRAM returns them.
// Mark N follows round N, with every cache empty, and passes the address of line N.
#include <liteseal.h>
#include <stdio.h>

volatile unsigned lines[4][16] LITESEAL_LINE;

int main(void) {
    for (unsigned round = 1; round <= 3; round++) {
        for (unsigned i = 0; i < 4; i++) lines[i][0] = round << 4 | i;
        liteseal_flush();
        liteseal_mark_at(round, lines[round]);
        liteseal_mark(9);
    }
    for (int pass = 0; pass < 2; pass++) {
        for (unsigned i = 0; i < 4; i++) printf("%x.%x ", lines[i][0], lines[i][15]);
        puts("");
        liteseal_flush();
    }
    return 0;
}
