/* Nine loops over one array of WORKING_SET bytes. Each runs once to warm the caches, and once more timed.
 *
 * Standard output has a checksum for each loop, and is the same on every SoC. The counts of the timed runs
 * go to a file. expected.py works out the checksums, and has to follow any change to a loop. */
#include <liteseal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINE_WORDS = LITESEAL_LINE_BYTES / 4,
    WORDS = WORKING_SET / 4,
    LINES = WORDS / LINE_WORDS,
    SLOTS = WORDS / 2,
    PIECE_LINES = 64,
    PIECE_WORDS = PIECE_LINES * LINE_WORDS,
    SAMPLES = 256 /* words that are read back after a loop that writes */
};

/* Only a key of the hash table has this bit, so whatever the other loops leave is an empty slot. */
#define KEY 0x80000000u

static uint32_t words[WORDS] __attribute__((aligned(4096)));
/* The loops that go through the lines in turn each continue where the last one stopped. */
static struct position {
    uint32_t random, line, link;
} now;

static inline uint32_t next(uint32_t random)
{
    return random * 1664525 + 1013904223;
}

/* The high bits of this generator are the good ones. `count` is a power of two. */
static inline uint32_t below(uint32_t count, uint32_t random)
{
    return random >> (32 - __builtin_ctz(count));
}

static inline uint32_t *line_at(uint32_t line)
{
    return &words[line % LINES * LINE_WORDS];
}

/* Lines are taken in pieces. Wrapping round at every step would be work behind which a miss could hide. */
static inline uint32_t *next_piece(void)
{
    now.line += PIECE_LINES;
    return line_at(now.line - PIECE_LINES);
}

static uint32_t line_loads(uint32_t steps)
{
    uint32_t sum = 0;
    for (; steps; steps -= PIECE_LINES) {
        for (const uint32_t *word = next_piece(), *end = word + PIECE_WORDS; word != end; word += LINE_WORDS)
            sum += *word;
    }
    return sum;
}

static uint32_t stream_read(uint32_t steps)
{
    uint32_t sum = 0;
    for (; steps; steps -= PIECE_LINES) {
        for (const uint32_t *word = next_piece(), *end = word + PIECE_WORDS; word != end; word += 8)
            sum += word[0] + word[1] + word[2] + word[3] + word[4] + word[5] + word[6] + word[7];
    }
    return sum;
}

static uint32_t scattered_loads(uint32_t steps)
{
    uint32_t sum = 0, random = now.random;
    while (steps--)
        sum += words[below(WORDS, random = next(random))];
    now.random = random;
    return sum;
}

static uint32_t chase(uint32_t steps)
{
    uint32_t sum = 0, link = now.link;
    while (steps--)
        sum += link = words[link];
    now.link = link;
    return sum;
}

static uint32_t scattered_updates(uint32_t steps)
{
    uint32_t sum = 0, random = now.random;
    while (steps--) {
        random = next(random);
        sum += words[below(WORDS, random)] ^= random >> 1;
    }
    now.random = random;
    return sum;
}

static uint32_t line_stores(uint32_t steps)
{
    while (steps) {
        for (uint32_t *word = next_piece(), *end = word + PIECE_WORDS; word != end; word += LINE_WORDS)
            *word = --steps;
    }
    return now.line;
}

static uint32_t stream_fill(uint32_t steps)
{
    for (; steps; steps -= PIECE_LINES) {
        int byte = now.line / PIECE_LINES % 127 + 1;
        memset(next_piece(), byte, 4 * PIECE_WORDS);
    }
    return now.line;
}

/* From the other half of the array. */
static uint32_t stream_copy(uint32_t steps)
{
    for (; steps; steps -= PIECE_LINES) {
        const uint32_t *source = line_at(now.line + LINES / 2);
        memcpy(next_piece(), source, 4 * PIECE_WORDS);
    }
    return now.line;
}

/* Counts how often each key comes, with linear probing. The keys can fill half of the table. */
static uint32_t hash(uint32_t steps)
{
    uint32_t sum = 0, random = now.random;
    while (steps--) {
        uint32_t key = KEY | below(SLOTS / 2, random = next(random));
        uint32_t slot = below(SLOTS, key * 2654435761u);
        while (words[2 * slot] & KEY && words[2 * slot] != key)
            slot = (slot + 1) % SLOTS;
        if (words[2 * slot] != key) {
            words[2 * slot] = key;
            words[2 * slot + 1] = 0;
        }
        sum += ++words[2 * slot + 1];
    }
    now.random = random;
    return sum;
}

/* Some of the words that a loop has written since `start`. */
static uint32_t read_back(struct position start)
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < SAMPLES; i++) {
        if (start.line == now.line) {
            sum = 31 * sum + words[below(WORDS, start.random = next(start.random))];
        } else {
            const uint32_t *word = line_at(start.line + i * (now.line - start.line) / SAMPLES);
            sum = 31 * sum + word[0] + word[i % LINE_WORDS];
        }
    }
    return sum;
}

/* Those that only read come first, while no cache holds anything that has yet to be written back. */
static const struct loop {
    const char *name;
    uint32_t (*run)(uint32_t steps);
    int is_read_back;
} loops[] = {
    {"line-loads", line_loads, 0},
    {"read", stream_read, 0},
    {"scattered-loads", scattered_loads, 0},
    {"chase", chase, 0},
    {"scattered-updates", scattered_updates, 1},
    {"line-stores", line_stores, 1},
    {"fill", stream_fill, 1},
    {"copy", stream_copy, 1},
    {"hash", hash, 0},
};
enum { LOOPS = sizeof loops / sizeof *loops };

struct counts {
    uint32_t cycles, instructions, events[EVENTS];
};

static uint32_t timed(const struct loop *loop, uint32_t steps, struct counts *counts)
{
    for (int event = 0; event < EVENTS; event++)
        counts->events[event] = liteseal_counter(event);
    uint32_t instructions = liteseal_instructions(), cycles = liteseal_cycles();
    uint32_t checksum = loop->run(steps);
    counts->cycles = liteseal_cycles() - cycles;
    counts->instructions = liteseal_instructions() - instructions;
    for (int event = 0; event < EVENTS; event++)
        counts->events[event] = liteseal_counter(event) - counts->events[event];
    return checksum;
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fputs("usage: loops SEED WARM_STEPS TIMED_STEPS COUNTS_FILE\n", stderr);
        return 2;
    }
    uint32_t seed = now.random = strtoul(argv[1], NULL, 0), warm = atoi(argv[2]), steps = atoi(argv[3]);

    /* A line that was never written has no tag to check, so every line is written first. Its first word
     * links all lines into one cycle, in a scattered order, and its last holds its number. */
    for (uint32_t line = 0; line < LINES; line++) {
        line_at(line)[0] = (line * 1664525 + (seed | 1)) % LINES * LINE_WORDS;
        line_at(line)[LINE_WORDS - 1] = line;
    }
    liteseal_flush();

    static struct counts counts[LOOPS];
    uint32_t checksums[LOOPS];
    for (int i = 0; i < LOOPS; i++) {
        loops[i].run(warm);
        struct position start = now;
        checksums[i] = timed(&loops[i], steps, &counts[i]);
        if (loops[i].is_read_back)
            checksums[i] += read_back(start);
    }

    for (int i = 0; i < LOOPS; i++)
        printf("%s %08lx\n", loops[i].name, (unsigned long)checksums[i]);
    FILE *file = fopen(argv[4], "wb");
    return !file || !fwrite(counts, sizeof counts, 1, file) || fclose(file);
}
