/* What the workloads share: checking arguments, opening files and reading hexadecimal. */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

static inline void require(int condition, const char *message)
{
    if (!condition) {
        fprintf(stderr, "%s\n", message);
        exit(2);
    }
}

static inline FILE *open_file(const char *name, const char *mode)
{
    FILE *file = fopen(name, mode);
    if (!file) {
        perror(name);
        exit(2);
    }
    return file;
}

static inline unsigned hex_digit(char digit)
{
    return digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10;
}

static inline void read_hex(uint8_t *bytes, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++, text += 2) {
        require(text[0] && text[1], "too few hexadecimal digits");
        bytes[i] = hex_digit(text[0]) << 4 | hex_digit(text[1]);
    }
}

static inline uint32_t rotate_left(uint32_t word, unsigned bits)
{
    return word << bits | word >> (-bits & 31);
}

static inline uint32_t load_big_endian(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

static inline void store_big_endian(uint8_t *bytes, uint32_t word)
{
    bytes[0] = word >> 24;
    bytes[1] = word >> 16;
    bytes[2] = word >> 8;
    bytes[3] = word;
}

#endif
