/* The layout of long double: IEEE 754 binary128, least significant word first. */
#ifndef LITESEAL_BINARY128_H
#define LITESEAL_BINARY128_H

#include <stdint.h>

enum {
    FRACTION_BITS = 112,
    EXPONENT_BIAS = 16383,
    MIN_EXPONENT = 1 - EXPONENT_BIAS,
    SPECIAL_EXPONENT_FIELD = 0x7fff, /* infinity or NaN */
};

union binary128 {
    long double value;
    uint32_t words[4];
    struct {
        uint16_t fraction[7];
        uint16_t exponent_field : 15, is_negative : 1;
    };
};

#endif
