// A customer withdraws 900 of 1000. Both marks come when the balances are in DRAM and in no cache.
#include <liteseal.h>
#include <stdio.h>

volatile int balance LITESEAL_LINE;
volatile int rich_balance LITESEAL_LINE;

int main(void) {
    balance = 1000;
    rich_balance = 5000000;
    printf("balance before: %d\n", balance);
    liteseal_flush();
    liteseal_mark(1);

    balance -= 900;
    liteseal_flush();
    liteseal_mark(2);

    printf("balance after withdrawing 900: %d\n", balance);
    return 0;
}
