/* 256-bit numbers for the software backend. A result may be one of the operands. */
#ifndef LITESEAL_SM2_FIELD_H
#define LITESEAL_SM2_FIELD_H

#include <stdint.h>

#define LIMBS 8

/* The least significant limb comes first. */
typedef struct {
    uint32_t limb[LIMBS];
} number;

extern const number liteseal_sm2_field_prime, liteseal_sm2_group_order;

/* These need a + b below 2 m, and a - b from -m to m - 1. */
void liteseal_sm2_add(number *sum, const number *a, const number *b, const number *m);
void liteseal_sm2_subtract(number *difference, const number *a, const number *b, const number *m);

void liteseal_sm2_multiply_p(number *product, const number *a, const number *b);
/* These need reduced operands. The inverse of 0 is 0. */
void liteseal_sm2_multiply_n(number *product, const number *a, const number *b);
void liteseal_sm2_invert_p(number *inverse, const number *a);
void liteseal_sm2_invert_n(number *inverse, const number *a);

/* All ones if the bit is 1. The empty assembly keeps the compiler from making a branch of it. */
static inline uint32_t mask_of(uint32_t bit)
{
    uint32_t mask = -bit;
    __asm__("" : "+r"(mask));
    return mask;
}

static inline void copy_if(number *to, const number *from, uint32_t mask)
{
    for (int i = 0; i < LIMBS; i++)
        to->limb[i] ^= (to->limb[i] ^ from->limb[i]) & mask;
}

#endif
