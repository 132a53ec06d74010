/* Seven ways of counting the set bits in a series of words. */
#include "workload.h"

static uint8_t bits_in_byte[256];

static unsigned by_shifting(uint32_t word)
{
    unsigned count = 0;
    for (; word; word >>= 1)
        count += word & 1;
    return count;
}

static unsigned by_clearing(uint32_t word)
{
    unsigned count = 0;
    for (; word; word &= word - 1)
        count++;
    return count;
}

static unsigned by_nibble_table(uint32_t word)
{
    unsigned count = 0;
    for (int shift = 0; shift < 32; shift += 4)
        count += bits_in_byte[word >> shift & 0xf];
    return count;
}

static unsigned by_byte_table(uint32_t word)
{
    return bits_in_byte[word & 0xff] + bits_in_byte[word >> 8 & 0xff] + bits_in_byte[word >> 16 & 0xff] +
           bits_in_byte[word >> 24];
}

static unsigned by_halving(uint32_t word)
{
    word = (word & 0x55555555) + (word >> 1 & 0x55555555);
    word = (word & 0x33333333) + (word >> 2 & 0x33333333);
    word = (word & 0x0f0f0f0f) + (word >> 4 & 0x0f0f0f0f);
    word = (word & 0x00ff00ff) + (word >> 8 & 0x00ff00ff);
    return (word & 0xffff) + (word >> 16);
}

static unsigned by_multiplying(uint32_t word)
{
    word -= word >> 1 & 0x55555555;
    word = (word & 0x33333333) + (word >> 2 & 0x33333333);
    return ((word + (word >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

static unsigned by_recursion(uint32_t word)
{
    return word > 0xf ? bits_in_byte[word & 0xf] + by_recursion(word >> 4) : bits_in_byte[word];
}

static const struct {
    const char *name;
    unsigned (*count)(uint32_t);
} methods[] = {
    {"shifting", by_shifting},     {"clearing", by_clearing}, {"nibble table", by_nibble_table},
    {"byte table", by_byte_table}, {"halving", by_halving},   {"multiplying", by_multiplying},
    {"recursion", by_recursion},
};

int main(int argc, char **argv)
{
    require(argc == 4, "usage: bitcount WORDS FIRST STEP");
    uint32_t words = strtoul(argv[1], NULL, 10);
    uint32_t first = strtoul(argv[2], NULL, 10), step = strtoul(argv[3], NULL, 10);
    for (int byte = 1; byte < 256; byte++)
        bits_in_byte[byte] = bits_in_byte[byte >> 1] + (byte & 1);

    for (size_t method = 0; method < COUNT(methods); method++) {
        unsigned long total = 0;
        for (uint32_t i = 0; i < words; i++)
            total += methods[method].count(first + i * step);
        printf("%s: %lu\n", methods[method].name, total);
    }
    return 0;
}
