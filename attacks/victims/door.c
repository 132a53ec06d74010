// What follows a greeting depends only on where `greet` returns to.
#include <liteseal.h>
#include <stdio.h>

__attribute__((noipa)) static void greet(unsigned mark, const char *visitor) {
    // The buffer keeps the frames of the calls below out of the line that holds the return address.
    char greeting[128];
    snprintf(greeting, sizeof greeting, "%s knocks", visitor);
    puts(greeting);
    void **return_address = (void **)__builtin_frame_address(0) - 1;
    liteseal_flush();
    liteseal_mark_at(mark, return_address);
}

int main(void) {
    greet(1, "the owner");
    puts("the door opens");
    greet(2, "a stranger");
    puts("the door stays shut");
    return 0;
}
