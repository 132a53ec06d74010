// Checks an amount, then reads it again to pay it.
#include <liteseal.h>
#include <stdio.h>

volatile int amount LITESEAL_LINE = 10;

int main(void) {
    liteseal_flush();
    if (amount > 100) {
        puts("refused: over the limit of 100");
        return 1;
    }
    puts("the amount is within the limit of 100");
    liteseal_flush();
    printf("paid %d\n", amount);
    return 0;
}
