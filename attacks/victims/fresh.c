// Relies on fresh memory being zero, as an allocator does with pages that it has never used.
#include <liteseal.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    char *fresh = sbrk(8192);
    volatile int *bonus = (volatile int *)(fresh + 4096);
    liteseal_flush();
    liteseal_mark_at(1, bonus);

    printf("bonus of a new account: %d\n", *bonus);
    return 0;
}
