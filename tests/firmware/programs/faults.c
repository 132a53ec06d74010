/* Goes wrong in the way that its argument names. Tests look for the lines by their comments. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int *volatile nowhere;
static char bytes[8] __attribute__((aligned(4)));
static char *volatile odd = bytes + 1;

static void __attribute__((noinline)) overflow(void)
{
    volatile char array[7 << 20];
    array[0] = '\n';
    array[0] = (char)putchar(array[0]);
}

int main(int argc, char **argv)
{
    const char *fault = argv[argc - 1];
    puts("before");
    if (!strcmp(fault, "load"))
        return *nowhere; /* load */
    if (!strcmp(fault, "store"))
        *nowhere = 1; /* store */
    if (!strcmp(fault, "misaligned"))
        return *(int *)odd; /* misaligned */
    if (!strcmp(fault, "illegal"))
        __asm__ volatile(".insn r 0x2f, 2, 0, x0, x0, x0"); /* illegal */
    if (!strcmp(fault, "library"))
        printf("%d", (int)strlen((char *)nowhere)); /* library */
    if (!strcmp(fault, "overflow") && (odd = malloc(20 << 20)))
        overflow();
    assert(strcmp(fault, "assert"));
    while (!strcmp(fault, "endless")) {
    }
    return 0;
}
