// At mark 1 the newest balance is in the cache, and at mark 2 the cache has a copy of DRAM's.
#include <liteseal.h>
#include <stdio.h>

volatile int balance LITESEAL_LINE;

int main(void) {
    liteseal_flush();
    balance = 1000;
    liteseal_mark(1);
    liteseal_flush();

    int first = balance;
    liteseal_mark(2);
    printf("balance: %d, and again: %d\n", first, balance);
    return 0;
}
