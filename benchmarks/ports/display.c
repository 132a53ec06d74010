/* Shows a picture while the CPU works, and prints what the screen saw.
 *
 * Arguments: the load (idle, lookup or copy), the frame's address, its bytes, the pixel clock's step, the
 * pixels to watch, and the eight values of the timing generator. study.py defines the registers. */
#include <liteseal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS_ALONE 64

/* The loads do little but miss: the table is 8 times the cache, and the copy goes through 64 times. */
static volatile uint32_t table[16384];
static char *const from = (char *)LITESEAL_RAM_BASE + (2 << 20);

static void idle(uint32_t round)
{
    (void)round;
}

static void lookup(uint32_t round)
{
    for (uint32_t i = 0; i < 16; i++)
        table[(16 * round + i) * 2654435761u >> 18]++;
}

static void copy(uint32_t round)
{
    uint32_t offset = 512 * (round % 512);
    memcpy(from + (256 << 10) + offset, from + offset, 512);
}

int main(int argc, char **argv)
{
    uint32_t numbers[12];
    if (argc != 14)
        return 2;
    for (int i = 0; i < 12; i++)
        numbers[i] = strtoul(argv[i + 2], NULL, 0);
    void (*load)(uint32_t) = !strcmp(argv[1], "lookup") ? lookup : !strcmp(argv[1], "copy") ? copy : idle;
    uint32_t base = numbers[0], bytes = numbers[1], step = numbers[2], expected = numbers[3];

    for (uint32_t offset = 0; offset < bytes; offset += DOT_SPACING)
        *(volatile uint32_t *)(base + offset) = offset * 2654435761u;
    for (int i = 0; i < 8; i++)
        CSR(DISPLAY(TIMING_HRES) + 4 * i) = numbers[4 + i];
    CSR(DISPLAY(EXPECTED)) = expected;
    CSR(DISPLAY(BUFFER_DMA_BASE)) = base;
    CSR(DISPLAY(BUFFER_DMA_LENGTH)) = bytes;
    CSR(DISPLAY(BUFFER_DMA_ENABLE)) = 1;
    CSR(DISPLAY(STEP)) = step;
    while (!CSR(DISPLAY(SHOWN)))
        ;

    uint32_t rounds = 0, start = liteseal_cycles();
    do
        load(rounds++);
    while (CSR(DISPLAY(SHOWN)) != expected && !CSR(DISPLAY(UNDERRUNS)));
    uint32_t shared = (uint32_t)(liteseal_cycles() - start) / rounds;
    uint32_t underruns = CSR(DISPLAY(UNDERRUNS)), checksum = CSR(DISPLAY(CHECKSUM));

    CSR(DISPLAY(BUFFER_DMA_ENABLE)) = 0;
    start = liteseal_cycles();
    for (int i = 0; i < ROUNDS_ALONE; i++)
        load(rounds++);
    uint32_t alone = (uint32_t)(liteseal_cycles() - start) / ROUNDS_ALONE;
    printf("%lu %lu %lu %lu\n", underruns, checksum, shared, alone);
    return 0;
}
