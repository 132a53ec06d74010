// Two tasks each catch a number, let the other run, and throw theirs again.
#include <liteseal/tasks.h>

#include <cstdio>

static liteseal_context *other;

static void catch_twice(int number) {
    try {
        try {
            throw number;
        } catch (...) {
            liteseal_yield();
            throw;
        }
    } catch (int caught) {
        std::printf("%d ", caught);
    }
    liteseal_yield();
}

int main() {
    static char stack[16384];
    other = liteseal_new_context(stack, sizeof stack, [](void *) { catch_twice(2); }, nullptr);
    liteseal_on_trap([](liteseal_context *interrupted) {
        liteseal_context *next = other;
        other = interrupted;
        return next;
    });
    catch_twice(1);
}
