/* Runs the phases that its arguments name, in order: usage is `phases NAME STEPS [NAME STEPS...]`.
 *
 * The phases differ in cycles per instruction and in overhead by two orders of magnitude, and some are short.
 * That makes a run hard to estimate from samples. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_WORDS = 16, WORD_BITS = 18, WORDS = 1 << WORD_BITS, LINES = WORDS / LINE_WORDS, PAGE_WORDS = 1024 };

static uint32_t words[WORDS] __attribute__((aligned(4096)));
static uint32_t random_state = 1;

static uint32_t draw_index(void)
{
    random_state = random_state * 1664525 + 1013904223;
    return random_state >> (32 - WORD_BITS);
}

/* Stays in the CPU's registers. */
static uint32_t run_compute(uint32_t step)
{
    return draw_index() / (step | 1);
}

/* Writes the next line, with the index of another, so that all lines form one cycle. */
static uint32_t run_stream(uint32_t step)
{
    return words[step % LINES * LINE_WORDS] = (step * 1664525 + 1) % LINES * LINE_WORDS;
}

static uint32_t run_chase(uint32_t step)
{
    static uint32_t index;
    return step + (index = words[index] % WORDS);
}

static uint32_t run_update(uint32_t step)
{
    return words[draw_index() | 1] += step;
}

/* Five lines of one set evict each other at every step, so their minor counters overflow. */
static uint32_t run_conflict(uint32_t step)
{
    return words[step % 5 * 8 * PAGE_WORDS + 1] += step;
}

/* Runs more code than the caches hold. */
static uint32_t run_format(uint32_t step)
{
    char text[32];
    snprintf(text, sizeof text, "%.9g", draw_index() / (step + 3.0));
    return (uint32_t)strtod(text, NULL);
}

static const struct phase {
    const char *name;
    uint32_t (*run_step)(uint32_t step);
} phases[] = {
    {"compute", run_compute}, {"stream", run_stream},     {"chase", run_chase},
    {"update", run_update},   {"conflict", run_conflict}, {"format", run_format},
};

int main(int argc, char **argv)
{
    const struct phase *end = phases + sizeof phases / sizeof *phases;
    for (int index = 1; index < argc; index += 2) {
        const struct phase *phase = phases;
        while (phase != end && strcmp(phase->name, argv[index]) != 0)
            phase++;
        if (phase == end || index + 1 == argc) {
            fprintf(stderr, "%s: expected the name of a phase and a number of steps\n", argv[index]);
            return 2;
        }
        uint32_t checksum = 0, step_count = strtoul(argv[index + 1], NULL, 0);
        for (uint32_t step = 0; step < step_count; step++)
            checksum += phase->run_step(step);
        printf("%s %08lx\n", phase->name, (unsigned long)checksum);
    }
    return 0;
}
