// A guest logs in. One bit of data and one instruction keep the guest out.
#include <liteseal.h>
#include <stdio.h>

volatile int is_admin LITESEAL_LINE;

// Compiles to `li a0, 0` and `ret`.
__attribute__((noipa, aligned(64))) int knows_password(void) { return 0; }

int main(void) {
    is_admin = 0;
    puts("a guest logs in");
    liteseal_flush();
    liteseal_mark(1);

    puts(is_admin || knows_password() ? "access granted" : "access denied");
    return 0;
}
