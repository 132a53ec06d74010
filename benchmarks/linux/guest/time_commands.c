/* Runs each argument as a line of shell, with a mark before the first and after each. Stops at one that fails. */
#include <liteseal.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    liteseal_mark(0);
    for (int line = 1; line < argc; line++) {
        if (system(argv[line]))
            return 1;
        liteseal_mark((uint32_t)line);
    }
    return 0;
}
