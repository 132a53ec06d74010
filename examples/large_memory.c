/* Writes to 20 MiB of memory and reads it back. The argument is the step in bytes: 64 touches every line. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { BYTES = 20 << 20 };

static uint32_t pattern(size_t index)
{
    return (uint32_t)index * 2654435761u + 1;
}

int main(int argc, char **argv)
{
    size_t step = (argc > 1 ? strtoul(argv[1], NULL, 0) : 64) / sizeof(uint32_t), words = BYTES / sizeof(uint32_t);
    volatile uint32_t *memory = malloc(BYTES);
    if (!memory || !step)
        return 2;

    for (size_t index = 0; index < words; index += step)
        memory[index] = pattern(index);
    unsigned right = 0, wrong = 0;
    for (size_t index = 0; index < words; index += step) {
        if (memory[index] == pattern(index))
            right++;
        else
            wrong++;
    }
    printf("%u words right, %u wrong\n", right, wrong);
    return wrong != 0;
}
