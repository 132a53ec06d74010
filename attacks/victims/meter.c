// A prepaid meter counts its credit down to 0, and each step is a write to DRAM.
#include <liteseal.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_CACHE = 128 * 1024, MOST_WAYS = 4 };

// In every cache, as many of the other rows share a set with the first as the cache has ways. So reading
// them evicts the first, the credit, in fewer cycles than a flush takes.
volatile int credit[MOST_WAYS + 1][LARGEST_CACHE / MOST_WAYS / sizeof(int)] LITESEAL_LINE;

int main(int argc, char **argv) {
    int units = argc > 1 ? atoi(argv[1]) : 1;
    printf("credit bought: %d\n", units);
    credit[0][0] = units;
    liteseal_flush();
    liteseal_mark(1);

    while (units--) {
        credit[0][0] = units;
        for (int way = 1; way <= MOST_WAYS; way++) (void)credit[way][0];
    }
    liteseal_flush();
    liteseal_mark(2);

    printf("credit left: %d\n", credit[0][0]);
    return 0;
}
