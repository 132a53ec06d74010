// Every boot makes the same writes, so the balance has the same timestamp each time. Only its value differs.
#include <liteseal.h>
#include <stdio.h>

volatile int balance LITESEAL_LINE;

int main(void) {
    printf("boot %u\n", liteseal_boots());
    balance = liteseal_boots() == 1 ? 1000 : 100;
    liteseal_flush();
    liteseal_mark(1);

    printf("balance: %d\n", balance);
    return 0;
}
