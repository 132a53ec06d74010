// Stores one byte into an account number. With an argument, it masks interrupts first.
#include <liteseal.h>
#include <stdio.h>

char payee[64] LITESEAL_LINE = "account 4711-?";

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) {
        liteseal_interrupts_off();
        puts("interrupts are masked");
    }
    liteseal_flush();
    liteseal_mark(1);

    *(volatile char *)&payee[13] = '7';
    printf("paying %s\n", payee);
    return 0;
}
